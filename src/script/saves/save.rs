//! Writing a save.

use super::format::{SavedGame, SavedLevel, SavedRun, SavedScript};
use crate::base::{Error, Place, Result, VoiceId, ensure};
use crate::lifecycle::{Kind, ObjectId, Owner, SavedHandle, Saving};
use crate::script::binding::{Handle, classify};
use crate::script::tasks::{self, Job, place_of};
use crate::script::{Data, Host, HostState, host_state, reload};
use crate::world::{Actors, Loops, Timers, Volumes};
use mlua::{Lua, Value};
use slotmap::KeyData;

/// A warning lists this many of the handlers that a save leaves out.
const MAX_LISTED: usize = 8;

impl Host {
    /// The save, and where the waiting handlers are that it leaves out.
    pub fn save(&self) -> Result<(Vec<u8>, Vec<Place>)> {
        tasks::emit_if_heard(&self.lua, "game_saving");
        let host = &mut *self.state();
        Ok((save(host)?, lost_handlers(host)))
    }
}

/// Writes `saves/NAME.save`: now, or once the running reload or load is over. Returns the lines of the handlers that it
/// leaves out.
pub fn save_named(lua: &Lua, name: &str) -> Result<Vec<String>> {
    let mut host = host_state(lua);
    host.saves.path(name)?;
    if let Some(load) = &mut host.load {
        load.saves.push(name.into());
        return Ok(Vec::new());
    }
    if host.trial.is_some() {
        let name = name.to_string();
        drop(host);
        return reload::now_or_on_commit(lua, move |lua| save_named(lua, &name).map(drop)).map(|()| Vec::new());
    }
    drop(host);
    tasks::emit_if_heard(lua, "game_saving");
    let host = &mut *host_state(lua);
    let bytes = save(host)?;
    host.saves.write(name, bytes)?;
    let lost: Vec<_> = lost_handlers(host).iter().map(Place::to_string).collect();
    if !lost.is_empty() {
        let listed = lost[..lost.len().min(MAX_LISTED)].join(", ");
        host.engine
            .trace()
            .warn_here(format!("the save leaves out what handlers are waiting for or have set up: {listed}"));
    }
    Ok(lost)
}

fn save(host: &mut HostState) -> Result<Vec<u8>> {
    let lasting = [""].into_iter().chain(host.mods.active().iter().map(String::as_str));
    let names: Vec<_> = lasting.chain(host.scripts.iter().map(|(name, _)| &**name)).map(String::from).collect();
    let mut saving = Saving::new(names.iter().map(|name| host.engine.caller.owners.named(name)));
    let engine = host.engine.save(&mut saving)?;
    let scripts = names.into_iter().map(|name| save_script(host, name, &saving)).collect::<Result<Vec<_>>>()?;

    let mut volume_states = Vec::new();
    for id in host.engine.world.objects.volumes.ids() {
        let (state, owner) =
            (host.hooks.volume_states.raw_get::<Value>(Handle(id))?, host.engine.world.objects.volumes.owner(id));
        if let Some((handle, owner)) = saving.handle_of::<Volumes>(id).zip(owner).filter(|_| state.is_table()) {
            let state = plain_state(host, &state, owner, "a volume's state", &saving)?;
            volume_states.extend((state != Data::Table(Vec::new())).then_some((handle, state)));
        }
    }
    let used = host.scripts.iter().flat_map(|(name, script)| script.uses.keys().chain([name]));
    let name_of = |script: u32| host.engine.caller.owners.name(host.engine.caller.owners.numbered(script));
    let streams = host.scripts.random.iter().filter(|&(&script, _)| script != Owner::RUN.script);
    let level = host.scripts.level.as_ref();
    SavedGame {
        scripts,
        level: level.map(|level| SavedLevel {
            name: level.name.to_string(),
            mode: level.mode.clone(),
            is_first: level.is_first,
        }),
        sources: used.filter_map(|name| Some((name.clone(), *host.scripts.sources.get(name)?))).collect(),
        random: streams.map(|(&script, stream)| (name_of(script).into(), stream.get_seed())).collect(),
        volume_states,
        engine,
    }
    .to_bytes()
}

fn save_script(host: &mut HostState, name: String, saving: &Saving) -> Result<SavedScript> {
    let Some(script) = host.scripts.get(&name).cloned() else {
        return Ok(SavedScript { name, state: None, run: None });
    };
    let state = plain_state(host, &Value::Table(script.state), script.owner, &format!("in {name}, state"), saving)?;
    let body = host.engine.world.objects.bodies.record_of(script.owner);
    let run = SavedRun { body, uses: script.uses, random_at_start: script.random_at_start.get_seed() };
    Ok(SavedScript { name, state: Some(state), run: Some(run) })
}

/// A mod cannot block a save: its table is left out, with a warning. An error starts with `what`.
fn plain_state(
    host: &mut HostState,
    table: &Value,
    owner: Owner,
    what: &str,
    saving: &Saving,
) -> Result<Data<SavedHandle>> {
    let limit = if owner.is_mod() { Data::<()>::MAX_BYTES / 16 } else { Data::<()>::MAX_BYTES };
    let state = Data::from_lua(table, limit, &|value| save_handle(host, value, saving));
    match state.map_err(|error| Error::new(format!("{what}{}", error.message))) {
        Err(error) if owner.is_mod() => {
            host.engine.trace().warn(&error.about("the save leaves out a mod's state"));
            Ok(Data::Table(Vec::new()))
        }
        state => state,
    }
}

/// An actor that is gone is saved as nil, and any other handle as one whose object is gone. None if no save can hold it.
fn save_handle(host: &HostState, value: &Value, saving: &Saving) -> Option<Result<Data<SavedHandle>>> {
    let (class, bits) = classify(value)?;
    let (objects, key) = (&host.engine.world.objects, KeyData::from_ffi(bits));
    if class == "Voice" {
        let voice = VoiceId::from(key);
        let handle = objects.loops.of_voice(voice).and_then(|id| saving.handle_of::<Loops>(id));
        let is_lost = handle.is_none()
            && host.engine.playback.voices.get(voice).is_some_and(|voice| voice.looping && !voice.is_stopping());
        let checked = || {
            ensure!(!is_lost, " is a loop that no save keeps; play it with an 'id'");
            Ok(Data::Actor(handle.unwrap_or_else(|| SavedHandle::gone(class))))
        };
        return Some(checked());
    }
    if class == "Task" {
        return match host.tasks.get(key.into()).map(|task| &task.job) {
            Some(&Job::EventTimer(timer)) => saving.handle_of::<Timers>(timer).map(|handle| Ok(Data::Actor(handle))),
            Some(_) => None,
            None => Some(Ok(Data::Actor(SavedHandle::gone(class)))),
        };
    }
    objects.stores().find(|store| store.kind_name() == class)?;
    let gone = || if class == Actors::NAME { Data::Nil } else { Data::Actor(SavedHandle::gone(class)) };
    Some(Ok(saving.handle(ObjectId { kind: class, key }).map_or_else(gone, Data::Actor)))
}

/// Where the functions are that handlers have left waiting. What a body started, it starts again.
fn lost_handlers(host: &HostState) -> Vec<Place> {
    let is_lost = |owner: Owner| owner.body == 0 && ![Owner::RUN, Owner::GAME].contains(&owner);
    let lost = host.tasks.iter().filter(|(id, task)| is_lost(task.owner) && !host.tasks.is_running(*id));
    let place = |job: &Job| match job {
        Job::Running { function, .. }
        | Job::Timer { function, .. }
        | Job::Handler(function)
        | Job::OnLoaded(function) => place_of(function),
        Job::EventTimer(_) | Job::Deferred(_) => None,
    };
    lost.filter_map(|(_, task)| task.origin.as_deref().cloned().or_else(|| place(&task.job))).collect()
}
