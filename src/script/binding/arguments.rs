//! Reading Lua values as checked Rust ones. Nothing is coerced, and no metamethod runs.

use crate::base::{
    AssetPath, Classes, Distance, Error, ErrorKind, FromValue, Gain, Number, OptionTable, Pitch, Result, Seconds,
    Section,
};
use crate::base::{SettingValue, Slot, Vector, bail, ensure, suggest};
use crate::music::{LayerChoice, LayerOptions, SectionChoice, SectionOptions};
use crate::patches::{Case, PatchChoice, PatchOptions, Spread};
use crate::script::budget::work;
use crate::voices::{Param, Rolloff, RolloffKind};
use crate::world::{AmbientChoice, AmbientOptions, Openness, ReverbChoice, ReverbOptions};
use mlua::{BorrowedStr, FromLua, Function, Table, Value};
use std::cell::Cell;
use std::collections::BTreeMap;

/// The longest name or other string that a call takes, in bytes.
const MAX_STRING: usize = 4096;
const MAX_NESTING: u32 = 16;
const MAX_PARTS: u32 = 4096;

pub fn article(noun: &str) -> String {
    let noun = noun.to_lowercase();
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" })
}

/// What a value is, for messages.
pub fn kind_of(value: &Value) -> String {
    match (value, super::handle::classify(value)) {
        (Value::Nil, _) => "nil".into(),
        (Value::Integer(_), _) => "a number".into(),
        (_, Some((class, _))) => article(class),
        _ => article(value.type_name()),
    }
}

pub fn expected(what: &str, value: &Value) -> Error {
    Error::of(ErrorKind::WrongType, format!("expected {what}, got {}", kind_of(value)))
}

/// Gives each entry to `visit`, and stops at its first error.
pub fn entries(table: &Table, visit: impl FnMut(Value, Value) -> Result<()>) -> Result<()> {
    try_each(table, visit)?
}

/// The outer error is a key that is no `K`.
#[inline]
fn try_each<K: FromLua>(table: &Table, mut visit: impl FnMut(K, Value) -> Result<()>) -> mlua::Result<Result<()>> {
    let mut failure = None;
    let walk = table.for_each(|key, value| {
        work::add(work::ENTRY);
        visit(key, value).map_err(|error| {
            failure = Some(error);
            mlua::Error::StackError
        })
    });
    failure.map_or(walk.map(Ok), |failure| Ok(Err(failure)))
}

fn table(value: Value, what: &str) -> Result<Table> {
    if let Value::Table(table) = value { Ok(table) } else { Err(expected(what, &value)) }
}

impl OptionTable for Value {
    fn read_options(self, keys: &[&str], mut set: impl FnMut(&[u8], Self) -> Option<Result<()>>) -> Result<()> {
        let unnamed = || Error::new(format!("every option needs a name{}", suggest("", keys.iter().copied())));
        // mlua reads a key fastest as a `String`. It spells a number out, and fails on any other kind.
        let walk =
            try_each(&table(self, "a table of options")?, |key: String, value| match set(key.as_bytes(), value) {
                Some(result) => result.map_err(|error| error.about(key)),
                None if key.parse::<f64>().is_ok() => Err(unnamed()),
                None => {
                    let advice = suggest(&key, keys.iter().copied());
                    Err(Error::of(ErrorKind::UnknownOption, format!("unknown option '{key}'{advice}")))
                }
            });
        walk.unwrap_or_else(|_| Err(unnamed()))
    }
}

/// Each line is a type, its name for LuaLS, and how to read it. `{}` in the name stands for a listed type's name.
macro_rules! readers {
    ($($type:ty as $name:literal $([$($part:ty),+])?: |$value:ident| $read:expr;)+) => {$(
        impl FromValue<Value> for $type {
            #[inline]
            fn read($value: Value) -> Result<Self> {
                $read
            }

            fn describe(_classes: &mut Classes) -> String {
                format!($name $($(, <$part as FromValue<Value>>::describe(_classes))+)?)
            }
        }
    )+};
}

fn read<T: FromValue<Value>>(value: Value) -> Result<T> {
    T::read(value)
}

readers! {
    Value as "any": |value| Ok(value);
    bool as "boolean": |value| value.as_boolean().ok_or_else(|| expected("true or false", &value));
    Function as "function": |value| value.as_function().cloned().ok_or_else(|| expected("a function", &value));
    Table as "table": |value| table(value, "a table");
    f64 as "number": |value| match value {
        Value::Integer(number) => Ok(number as f64),
        Value::Number(number) => Ok(number),
        _ => Err(expected("a number", &value)),
    };
    u32 as "integer": |value| {
        let number: f64 = read(value)?;
        ensure!(f64::from(number as u32) == number, "expected a whole number from 0 up, got {number}");
        Ok(number as u32)
    };
    BorrowedStr as "string": |value| {
        let Value::String(text) = &value else { return Err(expected("a string", &value)) };
        let Ok(text) = text.to_str() else { bail!("the string is not UTF-8") };
        ensure!(text.len() <= MAX_STRING, "the string has {} bytes, over the limit of {MAX_STRING}", text.len());
        work::read_argument(text.len())?;
        Ok(text)
    };
    String as "string": |value| Ok(read::<BorrowedStr>(value)?.to_string());
    AssetPath as "string": |value| AssetPath::new(&read::<BorrowedStr>(value)?);
    Number as "number": |value| Number::new(read(value)?);
    Gain as "number": |value| Gain::new(read(value)?);
    Pitch as "number": |value| Pitch::new(read(value)?);
    Distance as "number": |value| Distance::new(read(value)?);
    Seconds as "number": |value| Seconds::new(read(value)?);
    Slot as "Slot": |value| match value {
        Value::String(_) => Slot::named(&read::<BorrowedStr>(value)?),
        _ => Slot::new(read::<u32>(value)?.into()),
    };
    Vector as "Vector": |value| vector(value);
    Section as "integer|string": |value| match value {
        Value::String(_) => read(value).map(Section::Name),
        _ => read(value).map(Section::Number),
    };
    SectionChoice as "number|{}" [SectionOptions]: |value| Ok(SectionChoice(match value {
        Value::Table(_) => read(value)?,
        _ => SectionOptions { start: Some(read(value)?), length: None },
    }));
    LayerChoice as "string|{}" [LayerOptions]: |value| Ok(LayerChoice(match value {
        Value::Table(_) => read(value)?,
        _ => LayerOptions { sound: Some(read(value)?), ..Default::default() },
    }));
    AmbientChoice as "{}|false" [AmbientOptions]: |value| Ok(AmbientChoice(match value {
        Value::Boolean(false) => None,
        _ => Some(Box::new(read(value)?)),
    }));
    ReverbChoice as "string|{}" [ReverbOptions]: |value| match value {
        Value::String(_) => read(value).map(ReverbChoice::Preset),
        _ => read(value).map(|options| ReverbChoice::Custom(Box::new(options))),
    };
    Param as "number|string|boolean": |value| match value {
        Value::String(_) => read(value).map(Param::Word),
        Value::Boolean(flag) => Ok(Param::Word(flag.to_string())),
        _ => read(value).map(Param::Amount),
    };
    SettingValue as "number|string|boolean": |value| match value {
        Value::String(_) => read(value).map(SettingValue::Text),
        Value::Boolean(flag) => Ok(SettingValue::Number(flag.into())),
        _ => read(value).map(SettingValue::Number),
    };
    Case as "number|string": |value| Ok(Case(read::<Param>(value)?.word().into()));
    PatchChoice as "string|PatchOptions": |value| {
        work::read_argument(size_of::<PatchOptions>())?;
        Ok(PatchChoice(Box::new(match value {
            Value::Table(_) => nested(|| read(value))?,
            _ => PatchOptions { sound: Some(read(value)?), ..Default::default() },
        })))
    };
    Openness as "number|boolean": |value| match value {
        Value::Boolean(open) => Ok(Openness::Whole(open)),
        _ => read(value).map(Openness::Share),
    };
    Rolloff as "{}|number[][]" [RolloffKind]: |value| match value {
        Value::Table(_) => read(value).map(Rolloff::Curve),
        _ => read(value).map(Rolloff::Kind),
    };
}

/// Reads a table inside a patch. Tables can hold themselves, or share parts so as to multiply without end.
fn nested<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local! {
        /// The depth, and the tables read since it was last 0.
        static READ: Cell<(u32, u32)> = const { Cell::new((0, 0)) };
    }
    let (depth, count) = READ.get();
    let count = if depth == 0 { 1 } else { count + 1 };
    ensure!(
        depth < MAX_NESTING && count <= MAX_PARTS,
        "a patch nests {MAX_NESTING} deep, with {MAX_PARTS} tables in a part, at most"
    );
    READ.set((depth + 1, count));
    let result = read();
    READ.set((depth, READ.get().1));
    result
}

impl<T: FromValue<Value> + Copy + PartialOrd> FromValue<Value> for Spread<T> {
    fn read(value: Value) -> Result<Self> {
        let (low, high) = if value.is_table() { read(value)? } else { read(value).map(|both: T| (both, both))? };
        ensure!(low <= high, "expected {{low, high}}, in that order");
        Ok(Self(low, high))
    }

    fn describe(_: &mut Classes) -> String {
        "number|number[]".into()
    }
}

/// `{1, 2, 3}`, `{x = 1, y = 2, z = 3}` or Luau's own vector.
fn vector(value: Value) -> Result<Vector> {
    if let Value::Vector(vector) = value {
        return Vector::new(vector.x().into(), vector.y().into(), vector.z().into());
    }
    let mut parts = [None; 3];
    entries(&table(value, "{x, y, z}")?, |key, value| {
        let named = || ["x", "y", "z"].iter().position(|name| key.as_string().is_some_and(|key| key == name));
        match key.as_usize().map_or_else(named, |index| index.checked_sub(1)).and_then(|index| parts.get_mut(index)) {
            Some(part @ None) => *part = Some(read(value)?),
            _ => bail!("expected just three numbers, {{x, y, z}}"),
        }
        Ok(())
    })?;
    let [Some(x), Some(y), Some(z)] = parts else { bail!("expected three numbers, {{x, y, z}}") };
    Vector::new(x, y, z)
}

impl<T: FromValue<Value>> FromValue<Value> for Option<T> {
    #[inline]
    fn read(value: Value) -> Result<Self> {
        if value.is_nil() { Ok(None) } else { T::read(value).map(Some) }
    }

    fn describe(classes: &mut Classes) -> String {
        format!("{}?", T::describe(classes))
    }
}

impl<T: FromValue<Value>> FromValue<Value> for Vec<T> {
    fn read(value: Value) -> Result<Self> {
        let mut items = Self::new();
        let table = table(value, "a list")?;
        let length = table.raw_len();
        work::read_argument(length * size_of::<T>())?;
        entries(&table, |key, _| match key.as_usize() {
            Some(index) if (1..=length).contains(&index) => Ok(()),
            _ => bail!("expected a list, with no named keys and no gaps"),
        })?;
        for index in 1..=length {
            items.push(T::read(table.raw_get(index)?).map_err(|error| error.about(format_args!("item {index}")))?);
        }
        Ok(items)
    }

    fn describe(classes: &mut Classes) -> String {
        let item = T::describe(classes);
        if item.contains('|') { format!("({item})[]") } else { format!("{item}[]") }
    }
}

impl<A: FromValue<Value>, B: FromValue<Value>> FromValue<Value> for (A, B) {
    fn read(value: Value) -> Result<Self> {
        ensure!(value.as_table().is_none_or(|table| table.raw_len() == 2), "expected two numbers");
        let Ok([a, b]) = <[Value; 2]>::try_from(read::<Vec<Value>>(value)?) else { bail!("expected two numbers") };
        Ok((A::read(a)?, B::read(b)?))
    }

    fn describe(classes: &mut Classes) -> String {
        format!("{}[]", A::describe(classes))
    }
}

impl<K: FromValue<Value> + Ord + std::fmt::Display, V: FromValue<Value>> FromValue<Value> for BTreeMap<K, V> {
    fn read(value: Value) -> Result<Self> {
        let mut map = Self::new();
        entries(&table(value, "a table")?, |key, value| {
            work::read_argument(size_of::<(K, V)>())?;
            let key = K::read(key)?;
            let value = V::read(value).map_err(|error| error.about(&key))?;
            map.insert(key, value);
            Ok(())
        })?;
        Ok(map)
    }

    fn describe(classes: &mut Classes) -> String {
        format!("table<{}, {}>", K::describe(classes), V::describe(classes))
    }
}
