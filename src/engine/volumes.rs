//! Volumes, on which triggers are built.

use super::Engine;
use super::declared::{Setter, Thing};
use crate::base::{ActorId, Event, Result, VolumeId, Word};
use crate::world::{Crossing, VolumeOptions};

impl Engine {
    pub(crate) fn add_volume(&mut self, options: &VolumeOptions) -> Result<VolumeId> {
        let shape = options.shape(&self.zones)?;
        let known = self.restored(options, |thing| if let Thing::Volume(id) = thing { Some(id) } else { None });
        let id = known.unwrap_or_else(|| {
            let id = self.volumes.add(self.acting, options.clone());
            self.declare(options, Thing::Volume(id));
            id
        });
        self.volumes.declare(id, options, shape);
        Ok(id)
    }

    pub(crate) fn enable_volume(&mut self, id: VolumeId, enabled: bool) {
        let saved = self.is_restoring() && self.declared.is_restored(Thing::Volume(id));
        if !self.repeats(Setter::Thing(Thing::Volume(id)), &enabled) && !saved {
            self.later(move |engine| engine.volumes.enable(id, enabled));
        }
    }

    pub(crate) fn remove_volume(&mut self, id: VolumeId) {
        self.remove(Thing::Volume(id));
    }

    /// Who has entered, left or stayed in each volume since the last call.
    pub(crate) fn sweep_volumes(&mut self) -> Vec<(VolumeId, ActorId, Crossing)> {
        let reports = self.volumes.sweep(&mut self.actors, &self.zones);
        for &(volume, actor, crossing) in reports.iter().filter(|report| report.2 != Crossing::Stay) {
            self.io.trace.record(|| Event::Trigger {
                volume: self.volumes.get(volume).and_then(|volume| volume.options.name.as_deref()),
                actor: self.actors.get(actor).and_then(|actor| actor.name.as_deref()),
                crossing: crossing.as_str(),
            });
        }
        reports
    }
}
