//! The arguments that a script writes out, put to the bindings' own readers. So a wrong key, word, type or range is found
//! in code that no run reaches, and in the words that a run would use.

use super::calls::{Call, Constant, Written};
use super::{Checked, Severity};
use crate::base::{Error, ErrorKind, Place, Result, Settings, fold};
use crate::formats::is_sound;
use crate::script::api;
use crate::script::binding::{Binding, Parameter, too_many_arguments};
use mlua::{Lua, Value};

/// Makes what stands for a value that is not written out. No script can write out a buffer or a thread.
type Placeholder = fn(&Lua) -> mlua::Result<Value>;
const BUFFER: Placeholder = |lua| lua.create_buffer([]).map(Value::Buffer);
const THREAD: Placeholder = |lua| Ok(Value::Thread(lua.current_thread()));

/// The binding that a call is of, and its parameters after any handle.
pub fn binding_of(call: &Call) -> Option<(&'static Binding, &'static [Parameter])> {
    let Some(method) = call.name.strip_prefix(':') else {
        return api::all().find(|binding| binding.name == call.name).map(|binding| (binding, binding.parameters));
    };
    // Any object may have a method `play`, so there the name must look like a sound's.
    let is_named = |name: &str| {
        let (name, file) = (fold(name), |name: &str| name.rsplit_once('.').is_some_and(|(_, end)| is_sound(end)));
        name.split('#').next().is_some_and(file) || name.matches(':').count() == 2
    };
    let binding = api::all().find(|binding| binding.method().is_some_and(|own| own.1 == method))?;
    (method == "set_music" || is_named(call.argument(0)?.text()?)).then(|| (binding, &binding.parameters[1..]))
}

pub fn check(calls: &[Call], checked: &mut Checked) -> Result<()> {
    let lua = Lua::new();
    for call in calls {
        let mut errors = Vec::new();
        if let Some((binding, parameters)) = binding_of(call) {
            for (parameter, argument) in parameters.iter().zip(call.arguments.iter().flatten()) {
                errors.extend(try_argument(&lua, binding, parameter, argument)?);
            }
            errors.extend(surplus(call, binding, parameters));
        }
        match &*call.name {
            "settings.set" => errors.extend(try_setting(call)),
            "trackview.sequence" => errors.extend(try_keys(&lua, call)?),
            _ => {}
        }
        for (line, error) in errors {
            checked.drop_found_by_run(call, &error.message);
            checked.add(Severity::Error, "bad_argument", error.at(Place::new(call.file.clone(), line)), None);
        }
    }
    Ok(())
}

/// Gives each error with its line.
fn try_argument(lua: &Lua, binding: &Binding, parameter: &Parameter, argument: &Written) -> Result<Vec<(u32, Error)>> {
    let errors_with = |unknown: Placeholder| -> Result<Vec<_>> {
        let mut trials = Vec::new();
        // Each option is tried alone, so that one which is wrong or unknown hides no other.
        if parameter.name == "options" && argument.items().is_empty() && !argument.fields().is_empty() {
            for (key, value) in argument.fields() {
                let option = (make(lua, key, unknown)?, make(lua, value, unknown)?);
                trials.push((key.line, Value::Table(lua.create_table_from([option])?)));
            }
        } else if !argument.is_unknown() {
            trials.push((argument.line, make(lua, argument, unknown)?));
        }
        let error_of = |(line, value)| Some((line, binding.explain((parameter.check)(value).err()?)));
        Ok(trials.into_iter().filter_map(error_of).collect())
    };
    // An error that changes with the placeholder is about the placeholder.
    let (mut errors, with_threads) = (errors_with(BUFFER)?, errors_with(THREAD)?);
    errors.retain(|error| with_threads.contains(error));
    Ok(errors)
}

/// An argument too many, if it is written out. One that is worked out may be nil.
fn surplus(call: &Call, binding: &Binding, parameters: &[Parameter]) -> Option<(u32, Error)> {
    let takes_any = parameters.last().is_some_and(|last| (last.kind)(&mut Default::default()) == "...");
    let mut extra = call.arguments.as_ref()?.iter().skip(parameters.len());
    let written = extra.find(|argument| !matches!(argument.value, Constant::Unknown | Constant::Nil))?;
    let names: Vec<_> = parameters.iter().map(|parameter| parameter.name).collect();
    (!takes_any).then(|| (written.line, binding.explain(too_many_arguments(&names))))
}

fn try_setting(call: &Call) -> Option<(u32, Error)> {
    let name = call.argument(0)?;
    let result = match &call.argument(1)?.value {
        Constant::Text(value) => Settings::default().set(name.text()?, value),
        Constant::Number(value) => Settings::default().set(name.text()?, &value.to_string()),
        _ => Settings::find(name.text()?).map(drop),
    };
    Some((name.line, result.err()?.about(&call.name)))
}

/// A sequence hands on the options of a key only when that key's time comes.
fn try_keys(lua: &Lua, call: &Call) -> Result<Vec<(u32, Error)>> {
    let mut errors = Vec::new();
    for key in call.argument(1).and_then(|options| options.field("keys")).into_iter().flat_map(Written::items) {
        let (name, options) = match key.field("music") {
            Some(music) => ("music.event", music),
            None if key.field("sound").or(key.field("say")).is_some() => ("sound.play", key),
            None => continue,
        };
        let Some(binding) = api::all().find(|binding| binding.name == name) else { continue };
        let Some(parameter) = binding.parameters.last() else { continue };
        // A sound's key has other options too, which the library checks for itself.
        let is_wrong = |(_, error): &(u32, Error)| name == "music.event" || error.kind != ErrorKind::UnknownOption;
        errors.extend(try_argument(lua, binding, parameter, options)?.into_iter().filter(is_wrong));
    }
    Ok(errors)
}

fn make(lua: &Lua, written: &Written, unknown: Placeholder) -> Result<Value> {
    Ok(match &written.value {
        Constant::Nil => Value::Nil,
        Constant::Bool(flag) => Value::Boolean(*flag),
        Constant::Number(number) => Value::Number(*number),
        Constant::Text(text) => Value::String(lua.create_string(text)?),
        // A call at the end of a list may give any number of items.
        Constant::Table { items, fields } if !items.last().is_some_and(Written::is_unknown) => {
            let table = lua.create_table()?;
            for (item, index) in items.iter().zip(1..) {
                table.raw_set(index, make(lua, item, unknown)?)?;
            }
            for (key, value) in fields {
                table.raw_set(make(lua, key, unknown)?, make(lua, value, unknown)?)?;
            }
            Value::Table(table)
        }
        _ => unknown(lua)?,
    })
}
