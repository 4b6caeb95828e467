//! The last step for a body that has run again, after an edit or for a load: what the earlier run left is cleared away.

use crate::base::{ActorId, Map, Result, VolumeId};
use crate::lifecycle::{ObjectId, Owner};
use crate::script::binding::{Handle, classify, handle_of_class};
use crate::script::scripts::{Uses, is_module};
use crate::script::tasks::{self, Job, Trigger};
use crate::script::{HostState, host_state};
use crate::world::Volumes;
use mlua::{Function, IntoLuaMulti, Lua, Table, Value};
use std::collections::{BTreeSet, HashSet};

/// A volume with actors in it. If an edit removes it they leave it, so that what their entering took is given back.
struct OccupiedVolume {
    id: VolumeId,
    owner: Owner,
    inside: Vec<ActorId>,
    handler: Function,
    state: Table,
}

impl OccupiedVolume {
    /// Those of the earlier runs of `body`.
    fn all(host: &HostState, body: Owner) -> Vec<Self> {
        let objects = &host.engine.world.objects;
        let occupied = objects.volumes.iter().filter(|(_, volume)| !volume.inside.is_empty());
        let describe = |(id, volume): (VolumeId, &crate::world::Volume)| {
            let owner = objects.volumes.owner(id).filter(|&owner| body.supersedes(owner))?.handlers();
            let (_, task) = *host.tasks.waiting_for(&Trigger::Volume(id)).first()?;
            let Job::Handler(handler) = host.tasks.get(task)?.job.clone() else { return None };
            let state = host.hooks.volume_states.raw_get(Handle(id)).ok()?;
            Some(Self { id, owner, inside: objects.actors.in_order(volume.inside.iter().copied()), handler, state })
        };
        occupied.filter_map(describe).collect()
    }

    fn report_leaving(self, lua: &Lua) -> Result<()> {
        let states = host_state(lua).hooks.volume_states.clone();
        states.raw_set(Handle(self.id), self.state)?;
        for actor in self.inside {
            tasks::start(lua, self.owner, self.handler.clone(), (Handle(actor), "leave").into_lua_multi(lua)?, None);
        }
        Ok(states.raw_set(Handle(self.id), Value::Nil)?)
    }
}

/// An object whose declaration has changed is made anew. Each `state` that holds the old handle gets the new one.
fn pass_on_handles(host: &HostState, heirs: &[(ObjectId, ObjectId)]) -> Result<()> {
    let heirs: Map<_, _> = heirs.iter().map(|(old, new)| ((old.kind, old.key.as_ffi()), new.key.as_ffi())).collect();
    if heirs.is_empty() {
        return Ok(());
    }
    let mut waiting: Vec<_> = host.scripts.iter().map(|(_, script)| script.state.clone()).collect();
    let mut seen = HashSet::new();
    while let Some(table) = waiting.pop() {
        if table.is_readonly() || !seen.insert(table.to_pointer()) {
            continue;
        }
        table.for_each(|key: Value, value: Value| {
            waiting.extend(value.as_table().cloned());
            match classify(&value).and_then(|old| Some((old.0, *heirs.get(&old)?))) {
                Some((class, new)) => table.raw_set(key, handle_of_class(class, new)),
                None => Ok(()),
            }
        })?;
    }
    Ok(())
}

/// Ends the openings of `bodies`, and the engine's trial or load. Returns those that had been edited.
pub(super) fn finish_bodies(lua: &Lua, bodies: &[Owner]) -> Vec<Owner> {
    let mut host = host_state(lua);
    let (mut edited, mut abandoned) = (Vec::new(), Vec::new());
    for &body in bodies {
        let mut occupied = OccupiedVolume::all(&host, body);
        let Some(heirs) = host.engine.finish_opening(body) else { continue };
        pass_on_handles(&host, &heirs).unwrap_or_else(|error| host.report(error));
        for (old, new) in
            heirs.into_iter().filter_map(|(old, new)| old.as_kind::<Volumes>().zip(new.as_kind::<Volumes>()))
        {
            occupied.retain(|volume| volume.id != old);
            let states = &host.hooks.volume_states;
            let moved = states.raw_get::<Value>(Handle(old)).and_then(|state| states.raw_set(Handle(new), state));
            moved.unwrap_or_else(|error| host.report(error.into()));
        }
        abandoned.extend(occupied);
        edited.push(body);
    }
    host.engine.commit();
    edited.iter().for_each(|&body| host.release(body, &|owner| body.supersedes(owner)));
    host.follow_removals();
    drop(host);
    abandoned
        .into_iter()
        .for_each(|volume| volume.report_leaving(lua).unwrap_or_else(|error| host_state(lua).report(error)));
    edited
}

/// In a load, or after one: finishes each body whose opening is over. One that waits on files is finished when they are in.
pub fn finish_reruns(lua: &Lua) {
    let mut host = host_state(lua);
    let opening: BTreeSet<_> =
        host.tasks.iter().filter(|(_, task)| task.is_opening).map(|(_, task)| task.owner).collect();
    let mut bodies = Vec::new();
    for name in host.scripts.names_where(|_, script| !opening.contains(&script.owner)) {
        let Some(script) = host.scripts.get_mut(&name) else { continue };
        let (body, random) = (script.owner, script.random_after_opening.take());
        host.scripts.random.extend(random.map(|random| (body.script, random)));
        bodies.extend(host.engine.world.objects.bodies.is_rerunning(body).then_some(body));
    }
    drop(host);
    for body in finish_bodies(lua, &bodies) {
        let name = host_state(lua).engine.caller.owners.name(body).to_string();
        announce(lua, &name).unwrap_or_else(|error| host_state(lua).report(error));
    }
}

pub(super) fn announce(lua: &Lua, name: &str) -> Result<()> {
    let version = host_state(lua).scripts.get(name).map(|script| script.owner.body);
    tasks::emit(lua, "script_reloaded", &(name, version).into_lua_multi(lua)?);
    Ok(())
}

/// Gives an edited script what its handlers had asked for, since they will again. Returns the modules that its old body
/// had required.
pub fn inherit_uses(host: &mut HostState, name: &str, old: &Uses) -> Vec<String> {
    let (early, late): (Vec<_>, Vec<_>) = old.clone().into_iter().partition(|(_, in_opening)| *in_opening);
    host.scripts.add_uses(name, late);
    early.into_iter().map(|(used, _)| used).filter(|used| is_module(used)).collect()
}

/// A module ends with the last body that required it.
pub fn close_unneeded_modules(host: &mut HostState, candidates: &BTreeSet<String>) {
    let others = host.scripts.iter().filter(|(name, _)| !candidates.contains(*name));
    let needed: BTreeSet<_> = others.flat_map(|(_, script)| script.uses.keys().cloned()).collect();
    candidates.difference(&needed).for_each(|name| host.close(name));
}
