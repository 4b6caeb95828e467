//! What lies between each 3D voice and the listener: walls, the game's own ray cast, and other rooms.

use super::Engine;
use super::declared::{Setter, Thing};
use crate::base::{Result, Vector, VoiceId, WallId};
use crate::voices::Occlusion;
use crate::world::WallOptions;

/// Half the width, in metres, that a sound is taken to have.
const HALF_WIDTH: f64 = 0.5;

/// The game's ray cast, from the listener to a sound. It gives how far the way is blocked, from 0 to 1.
pub type RayCast = Box<dyn FnMut(Vector, Vector) -> f64 + Send>;

/// A voice whose path is to be looked at in this tick.
pub(crate) struct Ray {
    voice: VoiceId,
    pub from: Vector,
    pub to: Vector,
    /// It is within the setting `rays`, so the game's ray cast is asked about it too.
    pub budgeted: bool,
    /// What a script's ray cast says.
    pub blocked: f64,
}

impl Engine {
    /// Adds a wall, which dulls and lowers the sounds behind it.
    pub fn add_wall(&mut self, options: &WallOptions) -> Result<WallId> {
        if let Some(id) = self.restored(options, |thing| if let Thing::Wall(id) = thing { Some(id) } else { None }) {
            return Ok(id);
        }
        let id = self.walls.add(self.acting, options.clone())?;
        self.declare(options, Thing::Wall(id));
        Ok(id)
    }

    /// An open wall lets sound through.
    pub fn open_wall(&mut self, wall: WallId, open: bool) {
        if !self.repeats(Setter::Thing(Thing::Wall(wall)), &open) {
            self.later(move |engine| engine.walls.set_open(wall, open));
        }
    }

    /// Removes a wall.
    pub fn remove_wall(&mut self, wall: WallId) {
        self.remove(Thing::Wall(wall));
    }

    /// Asks the game about occlusion, besides the walls. It is called inside the tick, `rays` times at most.
    pub fn set_ray_cast(&mut self, cast: Option<RayCast>) {
        self.ray_cast = cast;
    }

    /// This tick's share of the voices: new ones first, and then those that have waited longest. After them come the
    /// new ones that are over the budget, since no sound may start as if its walls were not there.
    pub(crate) fn plan_rays(&mut self, scripted: bool) -> Vec<Ray> {
        let matters = scripted || self.ray_cast.is_some() || !self.walls.is_empty() || !self.zones.is_empty();
        if std::mem::replace(&mut self.paths_matter, matters) && !matters {
            self.voices.clear_paths(self.io.trace.now);
        }
        let Some(listener) = matters.then(|| self.ears()).flatten() else {
            return Vec::new();
        };
        let ears = listener.motion.position;
        let wanting = self
            .voices
            .live()
            .iter()
            .filter(|voice| voice.needs_path() && voice.reaches(ears, self.settings.units_per_meter));
        let mut wanting: Vec<_> = wanting.collect();
        let budget = self.settings.rays as usize;
        if wanting.len() > budget {
            wanting.select_nth_unstable_by_key(budget, |voice| (voice.path.traced_at, voice.serial));
        }
        let due = wanting.into_iter().enumerate().filter(|(place, voice)| *place < budget || !voice.path.known);
        let rays = due.filter_map(|(place, voice)| {
            let to = voice
                .actor
                .and_then(|actor| self.position(actor))
                .or(voice.motion.map(|motion| Vector(motion.position)))?;
            Some(Ray { voice: voice.id, from: Vector(ears), to, budgeted: place < budget, blocked: 0.0 })
        });
        rays.collect()
    }

    pub(super) fn cast_rays(&mut self, rays: &[Ray]) {
        let (now, here) = (self.io.trace.now, rays.first().and_then(|ray| self.zones.at(ray.from.0)));
        for &Ray { voice, from, to, budgeted, blocked } in rays {
            let mut occlusion = self.walls.between(from.0, to.0, HALF_WIDTH * self.settings.units_per_meter);
            let blocked = self.ray_cast.as_mut().filter(|_| budgeted).map_or(0.0, |cast| cast(from, to)).max(blocked);
            if blocked > 0.0 {
                occlusion = occlusion.and(Occlusion::CLEAR.toward(Occlusion::WALL, blocked.min(1.0) as f32));
            }
            let zone = self.zones.at(to.0);
            // Two zones that both just have the level's reverb are one room.
            let own = |zone| self.zones.reverb(zone).map(|(_, reverb)| reverb);
            let reverb = own(zone).filter(|&reverb| !own(here).is_some_and(|ours| std::ptr::eq(ours, reverb)));
            let Some(voice) = self.voices.get_mut(voice) else { continue };
            let room = reverb.and_then(|reverb| self.rooms.distant(&mut self.io.link, reverb, voice.bus, now));
            voice.set_path(occlusion, room, budgeted.then_some(now));
        }
    }
}
