//! Putting back the Lua values that a failed trial could reach: tables, and the locals that functions have captured.
#![allow(unsafe_code)]

use crate::base::Result;
use crate::script::host_state;
use crate::script::scripts::is_module;
use crate::script::tasks::{self, Job, Trigger};
use crate::vfs::mod_prefix;
use mlua::{Function, Lua, MultiValue, Value, ffi};
use std::collections::BTreeSet;

/// The function that puts the values back.
pub struct HeapCheckpoint(Function);

impl HeapCheckpoint {
    /// New versions of `group` can reach their own `state`, the modules of their mod, the volumes' tables, and whatever
    /// the interceptors of their plays do.
    pub fn take(lua: &Lua, group: &BTreeSet<String>) -> Result<Self> {
        let host = host_state(lua);
        let roots = lua.create_sequence_from([&host.hooks.volume_states])?;
        let mut intercepting = BTreeSet::new();
        for task in host.tasks.waiting_for(&Trigger::Play).into_iter().filter_map(|(_, id)| host.tasks.get(id)) {
            if let Job::Handler(function) = &task.job {
                roots.raw_push(function)?;
                intercepting.insert(task.owner.script);
            }
        }
        let shares_mod = |name: &str| group.iter().any(|member| mod_prefix(member) == mod_prefix(name));
        for (name, script) in host.scripts.iter() {
            if group.contains(name)
                || intercepting.contains(&script.owner.script)
                || (is_module(name) && shares_mod(name))
            {
                let module = host.scripts.modules.get(name).cloned().flatten();
                let values =
                    [Some(Value::Table(script.state.clone())), script.environment.clone().map(Value::Table), module];
                values.into_iter().flatten().try_for_each(|value| roots.raw_push(value))?;
            }
        }
        let checkpoint = host.sandbox.checkpoint.clone();
        drop(host);
        let natives = (lua.create_function(upvalues)?, lua.create_function(set_upvalue)?);
        tasks::unmetered(lua, &checkpoint, (roots, natives.0, natives.1)).map(Self)
    }

    pub fn restore(self, lua: &Lua) -> Result<()> {
        tasks::unmetered(lua, &self.0, ())
    }
}

/// The values that a Lua function has captured. A native function gives none.
fn upvalues(lua: &Lua, function: Function) -> mlua::Result<MultiValue> {
    // SAFETY: the function is at index 1. `lua_getupvalue` pushes one value unless it returns null, and there is room for
    // each, since `luaL_checkstack` raises an error otherwise.
    unsafe {
        lua.exec_raw(function, |state| {
            if ffi::lua_iscfunction(state, 1) == 0 {
                let mut index = 1;
                while {
                    ffi::luaL_checkstack(state, 1, std::ptr::null());
                    !ffi::lua_getupvalue(state, 1, index).is_null()
                } {
                    index += 1;
                }
            }
            ffi::lua_remove(state, 1);
        })
    }
}

/// Only the prelude has this, and it gives a function back a value that `upvalues` found at that index.
fn set_upvalue(lua: &Lua, (function, index, value): (Function, i32, Value)) -> mlua::Result<()> {
    // SAFETY: the function is at index 1, and the value is on top. An index that is out of range changes nothing.
    unsafe {
        lua.exec_raw((function, value), |state| {
            ffi::lua_setupvalue(state, 1, index);
        })
    }
}
