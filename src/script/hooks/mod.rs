//! The Lua values that scripts leave with the host: interceptors, ray casts, libraries' definitions and volumes' tables.

mod intercept;
mod ray_cast;

pub use intercept::{add_interceptor, play, settle_intercepts};
pub use ray_cast::cast_rays;

use crate::base::Result;
use crate::lifecycle::{Definitions, Owner};
use mlua::{Function, Lua, RegistryKey, Table};
use std::sync::Arc;

#[derive(Clone)]
pub struct Hooks {
    /// A layer of None turns the ray cast off.
    pub ray_casts: Definitions<(), Option<Function>>,
    /// What `script.define` was given, by the mod's prefix and the name. The registry holds any number of values.
    pub defined: Definitions<String, Arc<RegistryKey>>,
    /// Each volume's table, by its handle.
    pub volume_states: Table,
    /// An interceptor is running.
    intercepting: bool,
}

impl Hooks {
    pub fn new(lua: &Lua) -> Result<Self> {
        Ok(Self {
            ray_casts: Definitions::default(),
            defined: Definitions::default(),
            volume_states: lua.create_table()?,
            intercepting: false,
        })
    }

    pub fn bytes_of(&self, account: u32) -> u64 {
        self.defined.bytes_of(account)
    }

    pub fn release(&mut self, doomed: &dyn Fn(Owner) -> bool) {
        self.ray_casts.release(doomed);
        self.defined.release(doomed);
    }
}
