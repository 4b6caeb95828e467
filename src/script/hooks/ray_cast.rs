//! `world.raycast`: a script's own geometry.

use crate::base::{Error, Result};
use crate::engine::Ray;
use crate::lifecycle::Owner;
use crate::script::tasks::{self, place_of};
use crate::script::{api, host_state};
use mlua::{Function, IntoLuaMulti, Lua};

/// This tick's rays, with the answers of the ray cast that counts. One that fails is removed.
pub fn cast_rays(lua: &Lua) -> Vec<Ray> {
    let mut host = host_state(lua);
    let top = host.hooks.ray_casts.layers(&()).next_back().and_then(|(owner, cast)| Some((owner, cast.clone()?)));
    let mut rays = host.engine.plan_rays(top.is_some());
    drop(host);
    let budgeted = rays.partition_point(|ray| ray.budgeted);
    if let Some((owner, cast)) = top.filter(|_| budgeted > 0) {
        let answered = ask(lua, owner, &cast, &mut rays[..budgeted]);
        let mut host = host_state(lua);
        if answered != Ok(true) {
            host.hooks.ray_casts.remove(&(), |other, _| other == owner);
        }
        answered.map(drop).unwrap_or_else(|error| host.report(error.about("world.raycast").at(place_of(&cast))));
    }
    rays
}

/// Returns whether every ray was answered. If not, the function's own error has been reported.
fn ask(lua: &Lua, owner: Owner, cast: &Function, rays: &mut [Ray]) -> Result<bool> {
    let sources = lua.create_table()?;
    rays.iter().try_for_each(|ray| Ok::<_, Error>(sources.raw_push(api::vector(lua, Some(ray.to))?)?))?;
    let (answers, cast_each) = (lua.create_table()?, host_state(lua).sandbox.cast_rays.clone());
    let arguments = (cast, api::vector(lua, Some(rays[0].from))?, sources, &answers).into_lua_multi(lua)?;
    let task = tasks::spawn(lua, owner.handlers(), cast_each, arguments, None)?;
    let mut host = host_state(lua);
    if host.tasks.get(task).is_some() {
        host.tasks.remove(task);
        return Err(Error::new("the function cannot wait"));
    }
    for (ray, blocked) in rays.iter_mut().zip(answers.sequence_values::<f64>()) {
        let blocked = blocked.ok().filter(|blocked| !blocked.is_nan());
        ray.blocked =
            blocked.ok_or_else(|| Error::new("the function must give a number from 0 to 1, or true or false"))?;
    }
    Ok(answers.raw_len() == rays.len())
}
