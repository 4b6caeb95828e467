//! Plain data: what `state` may hold, and what events carry between scripts and the game.

use super::Handle;
use super::arguments::{entries, kind_of};
use crate::base::{ActorId, Error, FromValue, Result, ensure};
use mlua::{IntoLua, Lua, MultiValue, RegistryKey, Table, Value};
use serde::{Deserialize, Serialize};

const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 1 << 22;

/// A Lua value with no functions in it. In a save, `A` is a handle of any kind.
#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Data<A = ActorId> {
    /// An actor's handle.
    #[serde(rename = "handle", alias = "actor")]
    Actor(A),
    /// A string that is not UTF-8.
    Bytes(Vec<u8>),
    /// Infinity or NaN, as its bits.
    NotFinite(u64),
    /// No value.
    #[serde(untagged)]
    Nil,
    /// True or false.
    #[serde(untagged)]
    Bool(bool),
    /// A finite number.
    #[serde(untagged)]
    Number(f64),
    /// A string.
    #[serde(untagged)]
    Text(String),
    /// Keys and values, in the order of the keys.
    #[serde(untagged)]
    Table(Vec<(Data<A>, Data<A>)>),
}

impl<A> From<&str> for Data<A> {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl<A> From<f64> for Data<A> {
    fn from(number: f64) -> Self {
        if number.is_finite() { Self::Number(number) } else { Self::NotFinite(number.to_bits()) }
    }
}

impl<A> From<bool> for Data<A> {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

/// Turns what is neither a table nor a simple value into data. None if it cannot be.
type ReadHandle<'a, A> = &'a dyn Fn(&Value) -> Option<Result<Data<A>>>;

/// Tables can share their parts, so what is read is counted as it goes.
struct Reader<'a, A> {
    handle: ReadHandle<'a, A>,
    values: usize,
    bytes: usize,
    max_bytes: usize,
}

impl<A: PartialOrd> Reader<'_, A> {
    fn read(&mut self, value: &Value, depth: usize) -> Result<Data<A>> {
        self.values += 1;
        self.bytes += 8 + value.as_string().map_or(0, |text| text.as_bytes().len());
        ensure!(self.values <= MAX_VALUES, " is past the limit of {MAX_VALUES} values");
        ensure!(self.bytes <= self.max_bytes, " is past the limit of {} MiB", self.max_bytes >> 20);
        Ok(match value {
            Value::Nil => Data::Nil,
            Value::Boolean(flag) => Data::Bool(*flag),
            Value::Integer(_) | Value::Number(_) => f64::read(value.clone())?.into(),
            Value::String(text) => String::from_utf8(text.as_bytes().to_vec())
                .map_or_else(|error| Data::Bytes(error.into_bytes()), Data::Text),
            Value::Table(table) => self.read_table(table, depth)?,
            _ => (self.handle)(value)
                .ok_or_else(|| Error::new(format!(" is {}, which is not plain data", kind_of(value))))??,
        })
    }

    fn read_table(&mut self, table: &Table, depth: usize) -> Result<Data<A>> {
        ensure!(depth < MAX_DEPTH, " nests more than {MAX_DEPTH} tables deep, or holds itself");
        let mut pairs = Vec::new();
        entries(table, |key, value| {
            let mut read = |part| self.read(part, depth + 1).map_err(|error| under(&key, error));
            let pair = (read(&key)?, read(&value)?);
            if !matches!(pair, (Data::Nil, _) | (_, Data::Nil)) {
                pairs.push(pair);
            }
            Ok(())
        })?;
        // Lua's own order depends on a table's history, and on addresses.
        pairs.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        Ok(Data::Table(pairs))
    }
}

impl<A> Data<A> {
    /// What one table may come to: its strings, and 8 bytes for each value.
    pub(in crate::script) const MAX_BYTES: usize = 256 << 20;

    /// The value under `key`, if this is a table.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Table(entries) = self else { return None };
        entries.iter().find(|(other, _)| matches!(other, Self::Text(other) if other == key)).map(|(_, value)| value)
    }

    /// An error starts with the path to the value at fault.
    pub(in crate::script) fn from_lua(value: &Value, max_bytes: usize, handle: ReadHandle<A>) -> Result<Self>
    where
        A: PartialOrd,
    {
        Reader { handle, values: 0, bytes: 0, max_bytes }.read(value, 0)
    }

    /// Checks each handle, and that Lua can take each key.
    pub(in crate::script) fn check(&self, handle: &impl Fn(&A) -> Result<()>) -> Result<()> {
        match self {
            Self::Actor(own) => handle(own),
            Self::Table(pairs) => pairs.iter().try_for_each(|(key, value)| {
                ensure!(
                    !matches!(key, Self::NotFinite(bits) if f64::from_bits(*bits).is_nan()),
                    "a table has NaN as a key"
                );
                key.check(handle).and_then(|()| value.check(handle))
            }),
            _ => Ok(()),
        }
    }

    /// An entry whose key becomes nil is left out.
    pub(in crate::script) fn to_lua(&self, lua: &Lua, handle: &impl Fn(&A) -> Result<Value>) -> Result<Value> {
        Ok(match self {
            Self::Nil => Value::Nil,
            Self::Bool(flag) => Value::Boolean(*flag),
            Self::Number(number) => Value::Number(*number),
            Self::NotFinite(bits) => Value::Number(f64::from_bits(*bits)),
            Self::Text(text) => Value::String(lua.create_string(text)?),
            Self::Bytes(bytes) => Value::String(lua.create_string(bytes)?),
            Self::Actor(own) => handle(own)?,
            Self::Table(pairs) => {
                let table = lua.create_table()?;
                for (key, value) in pairs {
                    let key = key.to_lua(lua, handle)?;
                    if !key.is_nil() {
                        table.raw_set(key, value.to_lua(lua, handle)?)?;
                    }
                }
                Value::Table(table)
            }
        })
    }
}

impl Data {
    /// The values of an event, as the game gets them. One that is not plain data is nil.
    pub(in crate::script) fn from_event(values: &MultiValue) -> Vec<Self> {
        let actor = |value: &Value| ActorId::read(value.clone()).ok().map(|id| Ok(Self::Actor(id)));
        let mut reader = Reader { handle: &actor, values: 0, bytes: 0, max_bytes: Self::MAX_BYTES };
        let read = values.iter().map(|value| reader.read(value, 0).unwrap_or(Self::Nil)).collect();
        crate::script::budget::work::add_bytes(reader.bytes as u64);
        read
    }

    pub(in crate::script) fn to_lua_with_actors(&self, lua: &Lua) -> Result<Value> {
        self.to_lua(lua, &|&actor| Ok(Handle(actor).into_lua(lua)?))
    }
}

fn under(key: &Value, error: Error) -> Error {
    let step = match key {
        Value::String(name) => format!(".{}", name.display()),
        Value::Integer(index) => format!("[{index}]"),
        _ => format!("[{}]", kind_of(key)),
    };
    Error::new(step + &error.message)
}

/// Values that are kept for later. They lie in Lua's registry, which holds any number and counts them as Lua's memory.
pub struct HeldValues(RegistryKey, usize);

impl HeldValues {
    pub fn new(lua: &Lua, values: &MultiValue) -> Result<Self> {
        Ok(Self(lua.create_registry_value(lua.create_sequence_from(values)?)?, values.len()))
    }

    pub fn values(self, lua: &Lua) -> Result<MultiValue> {
        let table: Table = lua.registry_value(&self.0)?;
        lua.remove_registry_value(self.0)?;
        Ok((1..=self.1).map(|index| table.raw_get(index)).collect::<mlua::Result<_>>()?)
    }
}
