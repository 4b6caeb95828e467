//! Buses, snapshots, ducks, the HDR window, and pausing the game.

use crate::base::{MixId, Result, bail, fold, suggest};
use crate::engine::Engine;
use crate::lifecycle::{Declared, json_size};
use crate::voices::HdrOptions;
use crate::world::{BusOptions, DuckOptions, MixLayer, MixLayerOptions, MixLayers, PauseOptions, SnapshotOptions};

impl Engine {
    /// Makes a bus, or changes one. `master`, `music`, `effects` and `dialog` exist from the start.
    pub fn set_bus(&mut self, name: &str, options: &BusOptions) -> Result<()> {
        if self.repeats(&("bus", fold(name)), options) && self.world.buses.named(name).is_some() {
            return Ok(());
        }
        self.world.buses.set(name, self.caller.author(), options)
    }

    /// Holds voices and moving actors until [`Engine::resume_game`]. Scripts and their timers go on.
    pub fn pause_game(&mut self, options: &PauseOptions) -> Result<()> {
        self.world.buses.set_pause(Some(options))
    }

    /// Lets go what [`Engine::pause_game`] holds.
    pub fn resume_game(&mut self) {
        // With no buses to look up, it cannot fail.
        let _ = self.world.buses.set_pause(None);
    }

    /// Whether [`Engine::pause_game`] is in force.
    pub fn is_paused(&self) -> bool {
        self.world.buses.is_paused()
    }

    /// Names a snapshot, for [`Engine::push_snapshot`].
    pub fn define_snapshot(&mut self, name: &str, options: SnapshotOptions) -> Result<()> {
        MixLayer::Snapshot(options.clone()).check(&self.world.buses)?;
        let bytes = name.len() as u64 + 8 * json_size(&options);
        self.world.snapshots.put(fold(name).into(), self.caller.author(), options, bytes);
        Ok(())
    }

    fn snapshot(&self, name: &str) -> Result<MixLayerOptions> {
        let (defined, folded) = (&self.world.snapshots, fold(name));
        let Some(options) = defined.get(&*folded) else {
            bail!("unknown snapshot '{name}'{}", suggest(name, defined.names().map(String::as_str)));
        };
        let borrowed = defined.is_from_mod(&*folded);
        Ok(MixLayerOptions { effect: MixLayer::Snapshot(options.clone()), name: Some(folded.into()), borrowed })
    }

    /// Fades a snapshot in, until [`Engine::release_mix`].
    pub fn push_snapshot(&mut self, name: &str) -> Result<MixId> {
        let push = self.snapshot(name)?;
        let (id, declared) = self.world.objects.declare::<MixLayers>(&self.caller, &push)?;
        let layers = &mut self.world.objects.mix_layers;
        // It may have been pushed under another name, or come from a save of version 1, which has no names.
        if declared == Declared::Adopted && layers.get(id).effect == push.effect {
            layers.replace(id, &push)?;
        }
        Ok(id)
    }

    /// Turns one bus down whenever another sounds, until [`Engine::release_mix`].
    pub fn duck(&mut self, options: DuckOptions) -> Result<MixId> {
        let effect = MixLayer::Duck(options);
        effect.check(&self.world.buses)?;
        self.declare::<MixLayers>(&MixLayerOptions { effect, name: None, borrowed: false })
    }

    /// Fades a snapshot or a duck out.
    pub fn release_mix(&mut self, id: MixId) {
        // Only a mod can be refused.
        let _ = self.remove::<MixLayers>(id);
    }

    /// Fades out every push of the snapshot called `name`. A mod releases only its own.
    pub fn release_snapshot(&mut self, name: &str) -> Result<()> {
        let (layers, defined) = (&self.world.objects.mix_layers, self.snapshot(name));
        let is_push = |&id: &MixId| match &layers.get(id).name {
            Some(own) => *own == fold(name),
            None => defined.as_ref().is_ok_and(|defined| defined.effect == layers.get(id).effect),
        };
        let pushes: Vec<_> = layers.ids().into_iter().filter(is_push).collect();
        if pushes.is_empty() {
            return defined.map(drop);
        }
        if !self.repeats(&("release", fold(name)), &()) || !self.is_replaying() {
            pushes.into_iter().for_each(|id| self.release_mix(id));
        }
        Ok(())
    }

    pub(in crate::engine) fn return_borrowed_snapshots(&mut self) {
        for id in self.world.objects.mix_layers.ids() {
            let MixLayerOptions { name: Some(name), borrowed: true, .. } = self.world.objects.mix_layers.get(id) else {
                continue;
            };
            match self.snapshot(name) {
                Ok(push) => drop(self.world.objects.mix_layers.replace(id, &push)),
                Err(_) => self.world.objects.mix_layers.expire(id, false),
            }
        }
    }

    /// Changes what is given of the HDR window, and leaves the rest.
    pub fn set_hdr(&mut self, options: &HdrOptions) -> Result<()> {
        let change = options.checked()?;
        if !self.repeats(&"hdr", options) {
            let author = self.caller.lasting_author();
            let mut own = self.world.hdr.layer_of(&(), author.owner).copied().unwrap_or_default();
            own.overlay(&change);
            self.world.hdr.put((), author, own, 0);
            self.now_or_on_commit(Self::update_hdr);
        }
        Ok(())
    }

    pub(in crate::engine) fn update_hdr(&mut self) {
        self.playback.voices.hdr.set(&self.world.hdr_options());
    }

    /// The HDR window's top and bottom, in decibels.
    pub fn hdr_window(&self) -> (f64, f64) {
        let mut hdr = self.playback.voices.hdr;
        // The voices take a change from a trial only when that has succeeded.
        hdr.set(&self.world.hdr_options());
        hdr.window()
    }
}
