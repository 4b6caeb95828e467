//! Running scripts' bodies, and removing all that a script made.

use super::{Script, file_of, source_digest};
use crate::base::{Place, Result};
use crate::lifecycle::Owner;
use crate::script::binding::Handle;
use crate::script::sandbox::compile;
use crate::script::tasks::{self, Trigger};
use crate::script::{HostState, host_state};
use mlua::{Function, Lua, Value};

impl HostState {
    /// The script called `name`, which is made if it is not running yet.
    pub(in crate::script) fn script(&mut self, lua: &Lua, name: &str) -> Result<&mut Script> {
        if self.scripts.get(name).is_none() {
            let owner = self.engine.caller.owners.new_body(name);
            let random = self.scripts.stream(owner.script, name).clone();
            self.scripts.insert(name, owner, lua.create_table()?, random);
            self.trial.iter_mut().for_each(|trial| trial.add_body(owner));
        }
        Ok(self.scripts.get_mut(name).expect("it was running, or has just been made"))
    }

    /// Whether the project has a module of that name.
    pub fn has_module(&self, name: &str) -> bool {
        file_of(&self.project, &format!("lib/{name}")).is_some()
    }

    /// Whether `owner` is a script that is running, or its present body.
    pub(in crate::script) fn is_live(&self, owner: Owner) -> bool {
        let script = self.scripts.get(self.engine.caller.owners.name(owner));
        [Owner::RUN, Owner::GAME].contains(&owner)
            || script.is_some_and(|script| !script.is_stopped && owner.covers(script.owner))
    }

    /// Has the acting script reloaded when one of `uses` changes.
    pub(in crate::script) fn depend_on(&mut self, uses: impl IntoIterator<Item = (String, bool)>) {
        let caller = &self.engine.caller;
        self.scripts
            .add_uses(caller.name(), uses.into_iter().map(|(used, early)| (used, early && caller.is_opening())));
    }

    /// Ends a script, and removes all that it made.
    pub(in crate::script) fn close(&mut self, name: &str) {
        self.empty(name, false);
        if let Some(script) = self.scripts.remove(name).filter(|script| !script.owner.is_mod()) {
            self.accounts.close(script.owner);
        }
    }

    /// Removes all that a script made. It stays known, so that an edit starts it again.
    pub(in crate::script) fn empty(&mut self, name: &str, with_state: bool) {
        let Some(Script { owner, state, .. }) = self.scripts.get(name) else { return };
        let (body, _) = (*owner, with_state.then(|| state.clear()));
        self.scripts.note_ended(name, (!self.tasks.is_idle()).then_some(body));
        // The level stays loaded, whatever becomes of its script.
        if let Some(level) = self.scripts.level.as_ref().filter(|level| level.owner.script == body.script) {
            self.engine.hold_level(Owner::RUN, &level.name);
        }
        self.release(body, &|owner| body.handlers().covers(owner));
    }

    /// Removes all that the `doomed` owners have. They are all of the same script or mod as `member`.
    pub(in crate::script) fn release(&mut self, member: Owner, doomed: &dyn Fn(Owner) -> bool) {
        let interceptors = self.tasks.waiting_for(&Trigger::Play).len();
        self.tasks.remove_all(|task| doomed(task.owner));
        self.hooks.release(doomed);
        self.engine.release(doomed);
        if member.is_mod() {
            self.engine.return_borrowed();
            if self.tasks.waiting_for(&Trigger::Play).len() < interceptors {
                self.engine.restart_intercepted();
            }
        }
        self.follow_removals();
    }

    /// Takes away what a mod has set for the rest of the run. Its scripts have been emptied.
    pub(in crate::script) fn release_mod(&mut self, own: Owner) {
        self.release(own, &|owner| owner == own.lasting());
        self.engine.world.objects.mix_layers.kind_mut().hurry(own);
    }

    /// Removes what tasks have made since their scripts ended.
    pub(in crate::script) fn release_outlived(&mut self) {
        while let Some(body) = self.scripts.pop_outlived() {
            let runs_again = self.scripts.iter().any(|(_, script)| script.owner.script == body.script);
            let doomed = if runs_again { body } else { body.handlers() };
            self.release(body, &|owner| doomed.covers(owner));
        }
    }

    /// Drops the tasks and the tables of the timers and volumes that have been removed, unless a trial may bring them back.
    pub(in crate::script) fn follow_removals(&mut self) {
        if self.trial.is_some() {
            return;
        }
        let objects = &mut self.engine.world.objects;
        objects.timers.kind_mut().take_cancelled().into_iter().for_each(|task| self.tasks.remove(task));
        for volume in objects.volumes.kind_mut().take_removed() {
            self.tasks.waiting_for(&Trigger::Volume(volume)).into_iter().for_each(|(_, task)| self.tasks.remove(task));
            // Setting a key to nil allocates nothing, so it cannot fail.
            let _ = self.hooks.volume_states.raw_set(Handle(volume), Value::Nil);
        }
    }

    /// Call it when a body's opening is over. A body that runs again has more to come, at `reload::finish_reruns`, unless
    /// it has failed: then all that the earlier run made stays.
    pub(in crate::script) fn end_opening(&mut self, body: Owner, has_failed: bool) {
        let is_running =
            self.scripts.get(self.engine.caller.owners.name(body)).is_some_and(|script| script.owner == body);
        let bodies = &mut self.engine.world.objects.bodies;
        if is_running && (has_failed || !bodies.is_rerunning(body)) {
            bodies.end_opening(body);
        }
    }

    /// `source` is the text of the script's file, or of the built-in library that stands in for one.
    pub(super) fn compile(&mut self, lua: &Lua, name: &str, chunk: &str, source: &str) -> Result<(Owner, Function)> {
        let Script { owner, state, .. } = self.script(lua, name)?.clone();
        let environment = self.sandbox.environment(lua, &state, owner.is_mod())?;
        self.script(lua, name)?.environment = Some(environment.clone());
        self.scripts.note_text(chunk, source);
        self.charge();
        let function = compile::load(lua, chunk, source, Some(environment));
        self.accounts.skip_time();
        Ok((owner, function.map_err(|error| self.scripts.explain(&error, Some(Place::new(chunk, None))))?))
    }
}

/// Runs the body of the script called `name` up to its first wait. With no file, it is watched for one.
pub fn run(lua: &Lua, name: &str) {
    let mut host = host_state(lua);
    let body = match host.script(lua, name) {
        Ok(script) => script.owner,
        Err(error) => return host.report(error),
    };
    let file = file_of(&host.project, name).cloned();
    let source = file.as_ref().map(|file| file.text());
    host.scripts.sources.insert(name.into(), source_digest(source.as_ref().map(|text| text.as_deref().unwrap_or(""))));
    let Some((file, source)) = file.zip(source) else { return host.end_opening(body, false) };
    match source.and_then(|source| host.compile(lua, name, file.name(), &source)) {
        Ok((owner, function)) => {
            drop(host);
            tasks::start_body(lua, owner, function);
        }
        Err(error) => {
            host.report(error);
            host.end_opening(body, true);
        }
    }
}

/// Does `work` as a part of the opening of `body`.
pub fn in_opening<T>(lua: &Lua, body: Owner, work: impl FnOnce() -> T) -> T {
    let outer = host_state(lua).engine.caller.set_opening(Some(body));
    let result = work();
    host_state(lua).engine.caller.set_opening(outer);
    result
}
