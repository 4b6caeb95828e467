//! A call that scripts can make, declared once: its name, help, parameters and code.

mod arguments;
mod data;
mod handle;
pub mod reference;

pub use arguments::expected;
pub use data::{Data, HeldValues};
pub use handle::{Handle, classify, handle_of_class};

use super::budget::work;
use super::{diagnose, host_state};
use crate::base::{Classes, Error, FromValue, Result, suggest};
use mlua::{Function, Lua, MultiValue, Table, Value};
use std::collections::BTreeMap;

pub struct Binding {
    /// `wait`, `sound.play` or `Voice:stop`.
    pub name: &'static str,
    pub help: &'static str,
    /// A method's first is its handle.
    pub parameters: &'static [Parameter],
    /// A call is closed to mods unless it is declared `pub`.
    pub open_to_mods: bool,
    /// In LuaLS's notation.
    pub returns: &'static str,
    pub run: fn(&Lua, MultiValue) -> Result<MultiValue>,
}

pub struct Parameter {
    pub name: &'static str,
    /// Its type in LuaLS's notation.
    pub kind: fn(&mut Classes) -> String,
    /// Reads an argument as a call would, and does nothing with it.
    pub check: fn(Value) -> Result<()>,
}

/// The arguments that are left.
pub struct Rest(pub MultiValue);

pub trait Argument: Sized {
    fn take(arguments: &mut MultiValue) -> Result<Self>;
    fn kind(classes: &mut Classes) -> String;
}

impl<T: FromValue<Value>> Argument for T {
    #[inline]
    fn take(arguments: &mut MultiValue) -> Result<Self> {
        T::read(arguments.pop_front().unwrap_or(Value::Nil))
    }

    fn kind(classes: &mut Classes) -> String {
        T::describe(classes)
    }
}

impl Argument for Rest {
    fn take(arguments: &mut MultiValue) -> Result<Self> {
        Ok(Self(std::mem::take(arguments)))
    }

    fn kind(_: &mut Classes) -> String {
        "...".into()
    }
}

/// Declares `BINDINGS`. A body gives any value that Lua can take, and may use `?`. Mods may make only the calls
/// that are declared `pub fn`.
macro_rules! bindings {
    ($($(#[doc = $help:literal])+ $access:vis fn $name:literal($lua:ident $(, $parameter:ident: $type:ty)*) $(-> $returns:literal)? $body:block)+) => {
        pub const BINDINGS: &[$crate::script::binding::Binding] = &[$($crate::script::binding::Binding {
            name: $name,
            help: concat!($($help),+),
            parameters: &[$($crate::script::binding::Parameter {
                name: stringify!($parameter),
                kind: <$type as $crate::script::binding::Argument>::kind,
                check: |value| {
                    $crate::script::binding::take::<$type>(stringify!($parameter), &mut vec![value].into()).map(drop)
                },
            }),*],
            open_to_mods: !stringify!($access).is_empty(),
            returns: concat!($($returns)?),
            run: |$lua, mut _arguments| {
                $(let $parameter = $crate::script::binding::take::<$type>(stringify!($parameter), &mut _arguments)?;)*
                if !_arguments.is_empty() {
                    let names: &[&str] = &[$(stringify!($parameter)),*];
                    $crate::script::binding::refuse_surplus($lua, &names[usize::from($name.contains(':'))..], &_arguments)?;
                }
                let result = $body;
                Ok(mlua::IntoLuaMulti::into_lua_multi(result, $lua)?)
            },
        }),+];
    };
}

pub(crate) use bindings;

/// Takes the next argument. An error names its parameter, unless it is in a table of options and so names its key.
#[inline]
pub fn take<T: Argument>(parameter: &str, arguments: &mut MultiValue) -> Result<T> {
    T::take(arguments).map_err(|error| if parameter == "options" { error } else { error.about(parameter) })
}

/// Fails if a user's script passed more than `parameters`. A call that is itself a handler is given its event's values,
/// and ignores those that it does not take.
pub fn refuse_surplus(lua: &Lua, parameters: &[&str], surplus: &MultiValue) -> Result<()> {
    if surplus.iter().all(Value::is_nil) || !diagnose::is_called_by_user(lua) {
        return Ok(());
    }
    Err(too_many_arguments(parameters))
}

pub fn too_many_arguments(parameters: &[&str]) -> Error {
    match parameters {
        [] => Error::new("too many arguments: it takes none"),
        _ => Error::new(format!("too many arguments: it takes only ({})", parameters.join(", "))),
    }
}

impl Binding {
    /// The class and the name of a method. A player is an actor.
    pub fn method(&self) -> Option<(&'static str, &'static str)> {
        self.name.split_once(':').map(|(class, name)| (if class == "Player" { "Actor" } else { class }, name))
    }

    #[inline]
    pub fn call(&self, lua: &Lua, arguments: MultiValue) -> mlua::Result<MultiValue> {
        work::begin_call();
        let allowed = if self.open_to_mods { Ok(()) } else { host_state(lua).engine.caller.require_game() };
        allowed.and_then(|()| (self.run)(lua, arguments)).map_err(|error| diagnose::raise(lua, self.explain(error)))
    }

    /// Puts the call's name before an error. One in a file that the call read speaks for itself.
    pub fn explain(&self, error: Error) -> Error {
        match self.name.split_once(':') {
            _ if error.place.is_some() => error,
            Some((class, name)) => error.about(format_args!("{}:{name}", class.to_lowercase())),
            None => error.about(self.name),
        }
    }
}

/// Puts every binding in `hark`, or in `methods`. `blocking` wraps those that may suspend their task.
pub fn install(lua: &Lua, hark: &Table, methods: &Table, blocking: &Function) -> mlua::Result<()> {
    let finish = |name: &str, function: Function| if name == "wait" { blocking.call(function) } else { Ok(function) };
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for binding in super::api::all() {
        if let Some((class, name)) = binding.method() {
            by_name.entry(name).or_default().push((class, binding));
            continue;
        }
        let function = lua.create_function(move |lua, arguments| binding.call(lua, arguments))?;
        let Some((module, name)) = binding.name.split_once('.') else {
            hark.raw_set(binding.name, finish(binding.name, function)?)?;
            continue;
        };
        if hark.raw_get::<Value>(module)?.is_nil() {
            hark.raw_set(module, module_table(lua, module)?)?;
        }
        hark.raw_get::<Table>(module)?.raw_set(name, finish(name, function)?)?;
    }
    // Handles of all classes share one metatable, so a name leads to one function, which looks at the class.
    for (name, overloads) in by_name {
        let function = lua.create_function(move |lua, arguments: MultiValue| {
            let class = arguments.front().and_then(handle::classify).map(|(class, _)| class);
            match overloads.iter().find(|overload| Some(overload.0) == class) {
                Some((_, binding)) => binding.call(lua, arguments),
                None => Err(diagnose::raise(lua, no_method(class, name))),
            }
        })?;
        methods.raw_set(name, finish(name, function)?)?;
    }
    let missing = lua.create_function(|lua, (_, name): (Value, String)| {
        let known = super::api::all().filter_map(Binding::method).map(|(_, name)| name);
        let message = format!("a handle has no '{name}'{}", suggest(&name, known));
        Err::<(), _>(diagnose::raise(lua, Error::new(message)))
    })?;
    methods.set_metatable(Some(lua.create_table_from([("__index", missing)])?))
}

/// A table in which a misspelt call names the nearest real one.
fn module_table(lua: &Lua, module: &'static str) -> mlua::Result<Table> {
    let missing = lua.create_function(move |lua, (_, name): (Value, String)| {
        let known = super::api::all().filter_map(|binding| binding.name.strip_prefix(module)?.strip_prefix('.'));
        Err::<(), _>(diagnose::raise(lua, Error::new(format!("there is no {module}.{name}{}", suggest(&name, known)))))
    })?;
    let (table, metatable) = (lua.create_table()?, lua.create_table_from([("__index", missing)])?);
    metatable.set_readonly(true);
    table.set_metatable(Some(metatable))?;
    Ok(table)
}

fn no_method(class: Option<&str>, name: &str) -> Error {
    let Some(class) = class else { return Error::new(format!("call it with a colon, as in handle:{name}()")) };
    let own = super::api::all().filter_map(Binding::method).filter(|method| method.0 == class).map(|method| method.1);
    Error::new(format!("{} has no method '{name}'{}", arguments::article(class), suggest(name, own)))
}
