//! Tables of options, declared once. The declaration gives the Rust struct, the reading of a Lua table, and the help.

use super::{Number, Result, ensure};
use std::collections::BTreeMap;

/// One key of a table.
pub struct Field {
    pub key: &'static str,
    /// In LuaLS's notation.
    pub kind: String,
    pub help: &'static str,
}

/// The tables that a description has mentioned, by name.
pub type Classes = BTreeMap<&'static str, Vec<Field>>;

/// A type that can be read from a script's value `V`.
pub trait FromValue<V>: Sized {
    fn read(value: V) -> Result<Self>;
    /// Its type in LuaLS's notation.
    fn describe(classes: &mut Classes) -> String;
}

/// A script's value that may be a table of options.
pub trait OptionTable: Sized {
    /// Passes each key and value to `set`, which returns None for a key that is not among `keys`.
    fn read_options(self, keys: &[&str], set: impl FnMut(&[u8], Self) -> Option<Result<()>>) -> Result<()>;
}

/// Declares a struct whose fields are all optional.
macro_rules! options {
    ($(#[$meta:meta])* $name:ident { $($(#[doc = $help:literal])+ $field:ident $(as $key:literal)?: $type:ty,)+ }) => {
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        pub struct $name {$(
            $(#[doc = $help])+
            #[serde(default, skip_serializing_if = "Option::is_none" $(, rename = $key)?)]
            pub $field: Option<$type>,
        )+}

        impl $name {
            /// Overwrites each option that `top` sets.
            #[allow(dead_code)]
            pub(crate) fn overlay(&mut self, top: &Self) {
                $(if top.$field.is_some() {
                    self.$field.clone_from(&top.$field);
                })+
            }
        }

        impl<V: $crate::base::OptionTable> $crate::base::FromValue<V> for $name
        where
            $($type: $crate::base::FromValue<V>,)+
        {
            fn read(table: V) -> $crate::base::Result<Self> {
                let mut options = Self::default();
                table.read_options(&[$([$($key,)? stringify!($field)][0]),+], |key, value| {
                    $(if key == [$($key,)? stringify!($field)][0].as_bytes() {
                        return Some($crate::base::FromValue::read(value).map(|value| options.$field = Some(value)));
                    })+
                    None
                })?;
                Ok(options)
            }

            fn describe(classes: &mut $crate::base::Classes) -> String {
                let fields = vec![$($crate::base::Field {
                    key: [$($key,)? stringify!($field)][0],
                    kind: <$type as $crate::base::FromValue<V>>::describe(classes),
                    help: concat!($($help),+),
                }),+];
                classes.insert(stringify!($name), fields);
                stringify!($name).into()
            }
        }
    };
}

pub(crate) use options;

/// An option that must be given.
pub fn required<T>(value: Option<T>, key: &str) -> Result<T> {
    value.ok_or_else(|| super::Error::new(format!("'{key}' is missing")))
}

/// Checks an option, if it is given, against its range.
pub fn check_range(key: &str, value: Option<Number>, low: f64, high: f64) -> Result<()> {
    if let Some(value) = value.map(Number::get) {
        ensure!((low..=high).contains(&value), "{key} is from {low} to {high}, not {value}");
    }
    Ok(())
}
