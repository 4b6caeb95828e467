//! The scripts' share of a tick: who is woken, and in what order.

use super::binding::Handle;
use super::tasks::{self, Trigger};
use super::{Data, Host, budget, hooks, host_state, reload, saves, scripts};
use crate::base::{Result, TICK_FRAMES, Word, to_seconds};
use crate::engine::Notice;
use crate::voices;
use mlua::{IntoLuaMulti, Lua, MultiValue};
use std::time::Instant;

impl Host {
    /// Reloads first, then voices, loads, timers and the `tick` event, and last the volumes.
    pub fn tick(&mut self) {
        let notices = {
            let host = &mut *self.state();
            host.tasks.begin_tick();
            host.accounts.begin_tick(!host.mods.active().is_empty());
            host.engine.begin_tick()
        };
        let began = Instant::now();
        if !self.has_quit()
            && let Err(error) = self.run_scripts(notices)
        {
            self.state().report(error);
        }
        self.script_time = began.elapsed();

        let mut host = self.state();
        if host.quit {
            host.engine.silence();
        }
        let cues = host.engine.gather_voices();
        drop(host);
        hooks::settle_intercepts(&self.lua).unwrap_or_else(|error| self.state().report(error));
        let rays = hooks::cast_rays(&self.lua);
        let mut host = self.state();
        host.engine.end_tick(&rays, &cues);
        budget::close_tick(&mut host, &self.lua);
    }

    fn run_scripts(&mut self, notices: Vec<Notice>) -> Result<()> {
        let lua = &self.lua;
        if let Some(level) = self.first_level.take() {
            // The main script's handlers hear of the first level too, though it is loaded before them.
            let level = level.map(|name| scripts::enter_first_level(lua, &name)).transpose()?;
            scripts::run(lua, scripts::MAIN);
            scripts::start_mods(lua);
            level.into_iter().try_for_each(|owner| scripts::announce_level(lua, owner, true))?;
        }
        reload::tend(lua)?;
        scripts::start_guests(lua);
        notices.into_iter().try_for_each(|notice| deliver(lua, notice))?;
        tasks::wake_loaded(lua)?;
        tasks::wake_due(lua)?;
        tasks::emit(lua, "tick", &to_seconds(TICK_FRAMES).into_lua_multi(lua)?);
        report_crossings(lua)?;
        tasks::announce_ends(lua)?;
        tasks::wake_joined(lua);
        saves::load_pending(lua)
    }

    pub fn emit(&self, name: &str, values: &[Data]) -> Result<()> {
        let values = values.iter().map(|value| value.to_lua_with_actors(&self.lua));
        tasks::emit(&self.lua, name, &values.collect::<Result<_>>()?);
        Ok(())
    }

    /// Values that are not plain data or actors reach `handler` as [`Data::Nil`].
    pub fn on(&self, name: &str, mut handler: impl FnMut(&[Data]) + Send + 'static) -> Result<()> {
        let function = self.lua.create_function_mut(move |_, values: MultiValue| {
            handler(&Data::from_event(&values));
            Ok(())
        })?;
        self.state().add_handler(Trigger::Event(name.into()), function).map(drop)
    }
}

fn report_crossings(lua: &Lua) -> Result<()> {
    host_state(lua).engine.sweep_volumes();
    let next = || host_state(lua).engine.world.objects.volumes.kind_mut().next_crossing();
    while let Some((volume, actor, crossing)) = next() {
        let waiting = host_state(lua).tasks.waiting_for(&Trigger::Volume(volume));
        tasks::deliver(lua, waiting, &(Handle(actor), crossing.as_str()).into_lua_multi(lua)?);
    }
    Ok(())
}

fn deliver(lua: &Lua, notice: Notice) -> Result<()> {
    match notice {
        Notice::Voice(voices::VoiceNotice::Ended(voice, reason)) => {
            let waiting = host_state(lua).tasks.waiting_for(&Trigger::Voice(voice));
            for (_, id) in waiting {
                tasks::resume(lua, id, reason.as_str().into_lua_multi(lua)?);
            }
        }
        Notice::Voice(voices::VoiceNotice::Marker(voice, name)) => {
            tasks::emit(lua, "marker", &(name, Handle(voice)).into_lua_multi(lua)?)
        }
        Notice::Voice(voices::VoiceNotice::Haptic(voice, cue, gain, frame)) => {
            let (name, values) = cue.values(gain);
            let table = lua
                .create_table_from(values.into_iter().chain([("frame", frame as f64), ("time", to_seconds(frame))]))?;
            tasks::emit(lua, name, &(table, Handle(voice)).into_lua_multi(lua)?);
        }
        Notice::Subtitle { text, speaker, voice } => {
            tasks::emit(lua, "subtitle", &(&*text, speaker.map(Handle), Handle(voice)).into_lua_multi(lua)?);
        }
    }
    Ok(())
}
