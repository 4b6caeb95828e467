//! Plain data: what `state` may hold, and what events carry between scripts and the game.

use super::arguments::{entries, kind_of};
use super::handle::Handle;
use crate::base::{ActorId, Error, FromValue, Result, ensure};
use mlua::{IntoLua, Lua, Value};
use serde::{Deserialize, Serialize};

const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 1 << 22;

/// A Lua value with no functions in it. In a save, `A` is an actor's number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Data<A = ActorId> {
    /// An actor's handle.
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
    /// Keys and values.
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

impl<A> Data<A> {
    /// The value under `key`, if this is a table.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Table(entries) = self else { return None };
        entries.iter().find(|(other, _)| matches!(other, Self::Text(other) if other == key)).map(|(_, value)| value)
    }

    /// An actor for which `actor` gives None becomes nil. An error starts with the path to the value at fault.
    pub(super) fn from_lua(value: &Value, actor: &impl Fn(ActorId) -> Option<A>) -> Result<Self> {
        Self::read(value, actor, 0, &mut 0)
    }

    fn read(value: &Value, actor: &impl Fn(ActorId) -> Option<A>, depth: usize, count: &mut usize) -> Result<Self> {
        *count += 1;
        ensure!(*count <= MAX_VALUES, " is past the limit of {MAX_VALUES} values");
        Ok(match value {
            Value::Nil => Self::Nil,
            Value::Boolean(flag) => Self::Bool(*flag),
            Value::Integer(_) | Value::Number(_) => f64::read(value.clone())?.into(),
            Value::String(text) => String::from_utf8(text.as_bytes().to_vec())
                .map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text),
            Value::Table(table) => {
                ensure!(depth < MAX_DEPTH, " nests more than {MAX_DEPTH} tables deep, or holds itself");
                let mut pairs = Vec::new();
                entries(table, |key, value| {
                    let mut read = |part| Self::read(part, actor, depth + 1, count).map_err(|error| under(&key, error));
                    let pair = (read(&key)?, read(&value)?);
                    pairs.extend(Some(pair).filter(|pair| !matches!(pair, (Self::Nil, _) | (_, Self::Nil))));
                    Ok(())
                })?;
                Self::Table(pairs)
            }
            _ => match ActorId::read(value.clone()) {
                Ok(id) => actor(id).map_or(Self::Nil, Self::Actor),
                Err(_) => return Err(Error::new(format!(" is {}, which is not plain data", kind_of(value)))),
            },
        })
    }

    pub(super) fn to_lua(&self, lua: &Lua, actor: &impl Fn(&A) -> Option<ActorId>) -> Result<Value> {
        Ok(match self {
            Self::Nil => Value::Nil,
            Self::Bool(flag) => Value::Boolean(*flag),
            Self::Number(number) => Value::Number(*number),
            Self::NotFinite(bits) => Value::Number(f64::from_bits(*bits)),
            Self::Text(text) => Value::String(lua.create_string(text)?),
            Self::Bytes(bytes) => Value::String(lua.create_string(bytes)?),
            Self::Actor(id) => actor(id).map(Handle).into_lua(lua)?,
            Self::Table(pairs) => {
                let table = lua.create_table()?;
                for (key, value) in pairs {
                    table.raw_set(key.to_lua(lua, actor)?, value.to_lua(lua, actor)?)?;
                }
                Value::Table(table)
            }
        })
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
