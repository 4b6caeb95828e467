//! `math.random`, with a stream for each script.

use super::diagnose;
use crate::base::{Error, Number, Result, ensure};
use crate::script::binding::Argument;
use crate::script::host_state;
use mlua::{Lua, MultiValue, Table};

/// Replaces `math.random` and `math.randomseed` with ones that use the acting script's stream.
pub fn install(lua: &Lua, math: &Table) -> mlua::Result<()> {
    fn with_stream<T>(lua: &Lua, roll: impl FnOnce(&mut fastrand::Rng) -> T) -> T {
        let host = &mut *host_state(lua);
        let caller = &host.engine.caller;
        if caller.is_opening() {
            host.engine.world.objects.bodies.note_random(caller.owner());
        } else if host.load.is_some()
            && let Some(saved) =
                host.scripts.get_mut(caller.name()).and_then(|script| script.random_after_opening.as_mut())
        {
            // The script's stream is the body's for now, and what a library carries on with follows the save.
            return roll(saved);
        }
        roll(host.scripts.stream(caller.owner().script, caller.name()))
    }
    let random = |lua: &Lua, mut arguments: MultiValue| -> Result<f64> {
        let mut bound =
            || Ok::<_, Error>(<Option<Number> as Argument>::take(&mut arguments)?.map(|bound| bound.get() as i64));
        let (low, high) = match (bound()?, bound()?) {
            (None, _) => return Ok(with_stream(lua, fastrand::Rng::f64)),
            (Some(high), None) => (1, high),
            (Some(low), Some(high)) => (low, high),
        };
        ensure!(low <= high, "the interval is empty");
        Ok(with_stream(lua, |stream| stream.i64(low..=high)) as f64)
    };
    let random = move |lua: &Lua, arguments| {
        random(lua, arguments).map_err(|error| diagnose::raise(lua, error.about("math.random")))
    };
    math.raw_set("random", lua.create_function(random)?)?;
    let reseed = |lua: &Lua, seed: f64| {
        with_stream(lua, |stream| stream.seed(seed.to_bits()));
        Ok(())
    };
    math.raw_set("randomseed", lua.create_function(reseed)?)
}
