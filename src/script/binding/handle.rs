//! Handles, as light userdata that hold a kind and an id. They cost no allocation, compare by value, and order a
//! table's keys the same way in every run.

use crate::base::{ActorId, AssetId, Classes, FromValue, MixId, Result, TaskId, VoiceId, VolumeId, WallId, ZoneId};
use crate::cache::Request;
use mlua::{IntoLua, LightUserData, Lua, Value};
use slotmap::{Key, KeyData};

const _: () = assert!(usize::BITS == 64, "a handle needs a 64-bit pointer");

/// A slot map's key has its index in the low 32 bits. No map has 2^28 slots, so the kind fits above the index.
const KIND_SHIFT: u32 = 28;
const KIND_MASK: u64 = 15 << KIND_SHIFT;

/// By kind.
pub const CLASSES: [&str; 9] = ["Voice", "Actor", "Asset", "Request", "Zone", "Task", "Wall", "Mix", "Volume"];

/// A handle on its way to Lua.
pub struct Handle<T>(pub T);

/// The name of a handle's class, and a number for it.
pub fn classify(value: &Value) -> Option<(&'static str, u64)> {
    let Value::LightUserData(LightUserData(pointer)) = value else { return None };
    let bits = pointer.addr() as u64;
    Some((CLASSES.get(((bits & KIND_MASK) >> KIND_SHIFT) as usize)?, bits & !KIND_MASK))
}

/// The handle of that class with that number. Nil if there is no such class.
pub fn handle_of_class(class: &str, bits: u64) -> Value {
    CLASSES.iter().position(|&known| known == class).map_or(Value::Nil, |kind| handle(kind as u64, bits))
}

#[inline]
fn handle(kind: u64, bits: u64) -> Value {
    Value::LightUserData(LightUserData(std::ptr::without_provenance_mut(
        (bits & !KIND_MASK | kind << KIND_SHIFT) as usize,
    )))
}

macro_rules! handles {
    ($($kind:literal $type:ty: $to_bits:expr, $from_bits:expr;)+) => {$(
        impl IntoLua for Handle<$type> {
            fn into_lua(self, _: &Lua) -> mlua::Result<Value> {
                Ok(handle($kind, ($to_bits)(self.0)))
            }
        }

        impl FromValue<Value> for $type {
            #[inline]
            fn read(value: Value) -> Result<Self> {
                match classify(&value) {
                    Some((class, bits)) if class == CLASSES[$kind] => Ok(($from_bits)(bits)),
                    _ => Err(super::arguments::expected(&super::arguments::article(CLASSES[$kind]), &value)),
                }
            }

            fn describe(_: &mut Classes) -> String {
                CLASSES[$kind].into()
            }
        }
    )+};
}

fn key_bits(key: impl Key) -> u64 {
    key.data().as_ffi()
}

fn key<K: Key>(bits: u64) -> K {
    KeyData::from_ffi(bits).into()
}

handles! {
    0 VoiceId: key_bits, key;
    1 ActorId: key_bits, key;
    2 AssetId: key_bits, key;
    3 Request: |request: Request| u64::from(request.0) << 32, |bits: u64| Request((bits >> 32) as u32);
    4 ZoneId: key_bits, key;
    5 TaskId: key_bits, key;
    6 WallId: key_bits, key;
    7 MixId: key_bits, key;
    8 VolumeId: key_bits, key;
}
