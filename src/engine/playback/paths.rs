//! What lies between each 3D voice and the listener: walls, the game's own ray cast, and other rooms.

use super::Playback;
use super::rooms::RoomSlots;
use crate::base::{Event, Frame, Vector, VoiceId, ZoneId};
use crate::dsp::Reverb;
use crate::voices::{Occlusion, Voice};
use crate::world::World;

/// Half the width, in metres, that a sound is taken to have.
const HALF_WIDTH: f64 = 0.5;

/// The game's ray cast, from the listener to a sound. It gives how far the path is blocked, from 0 to 1.
pub type RayCast = Box<dyn FnMut(Vector, Vector) -> f64 + Send>;

/// A voice whose path is to be checked in this tick.
pub struct Ray {
    voice: VoiceId,
    pub from: Vector,
    pub to: Vector,
    /// It is within the setting `rays`, so the game's ray cast is asked about it too.
    pub budgeted: bool,
    /// What a script's ray cast says.
    pub blocked: f64,
}

#[derive(Default)]
pub struct Paths {
    ray_cast: Option<RayCast>,
    /// There were walls, zones or a ray cast in the last tick.
    had_obstacles: bool,
    rooms: RoomSlots,
    /// The zone that the listener is in.
    zone: Option<ZoneId>,
    /// The frame at which the mixer last had a track.
    sounded_at: Frame,
}

fn reverb_in(world: &World, zone: Option<ZoneId>) -> Option<&Reverb> {
    world.reverbs.of(zone.and_then(|id| world.objects.zones.get(id))).map(|(_, reverb)| reverb)
}

impl Paths {
    pub fn set_ray_cast(&mut self, cast: Option<RayCast>) {
        self.ray_cast = cast;
    }

    /// This tick's share of the voices: new ones first, and then those that have waited longest. After them come the
    /// new ones that are over the budget, since no sound may start as if its walls were not there.
    pub fn plan(&mut self, world: &World, playback: &mut Playback, scripted: bool) -> Vec<Ray> {
        let (objects, settings) = (&world.objects, &world.settings);
        let has_obstacles = scripted || self.ray_cast.is_some() || objects.walls.len() + objects.zones.len() > 0;
        let had_obstacles = std::mem::replace(&mut self.had_obstacles, has_obstacles);
        if !has_obstacles {
            if had_obstacles {
                playback.voices.clear_paths(playback.context.now());
            }
            return Vec::new();
        }
        let Some(listener) = playback.heard.listener(&objects.actors) else { return Vec::new() };
        let ears = listener.motion.position;
        let needs_ray = |voice: &&Voice| voice.needs_path() && voice.reaches(ears, settings.units_per_meter);
        let mut voices: Vec<_> = playback.voices.live().iter().filter(needs_ray).collect();
        let budget = settings.rays as usize;
        if voices.len() > budget {
            voices.select_nth_unstable_by_key(budget, |voice| (voice.path.traced_at, voice.serial));
        }
        let due = voices.into_iter().enumerate().filter(|(place, voice)| *place < budget || !voice.path.known);
        let rays = due.filter_map(|(place, voice)| {
            let motion =
                voice.actor.and_then(|actor| objects.actors.get(actor)).map(|actor| actor.motion).or(voice.motion)?;
            Some(Ray {
                voice: voice.id,
                from: Vector(ears),
                to: Vector(motion.position),
                budgeted: place < budget,
                blocked: 0.0,
            })
        });
        rays.collect()
    }

    pub fn cast(&mut self, rays: &[Ray], world: &World, playback: &mut Playback) {
        let Some(first) = rays.first() else { return };
        let (now, objects) = (playback.context.now(), &world.objects);
        let listeners_reverb = reverb_in(world, objects.zones.at(first.from.0));
        for &Ray { voice, from, to, budgeted, blocked } in rays {
            let mut occlusion = objects.walls.between(from.0, to.0, HALF_WIDTH * world.settings.units_per_meter);
            let blocked = self.ray_cast.as_mut().filter(|_| budgeted).map_or(0.0, |cast| cast(from, to)).max(blocked);
            if blocked > 0.0 {
                occlusion = occlusion.and(Occlusion::CLEAR.toward(Occlusion::WALL, blocked.min(1.0) as f32));
            }
            // Two zones that both just have the level's reverb are one room.
            let is_distant = |reverb: &&Reverb| !listeners_reverb.is_some_and(|ours| std::ptr::eq(ours, *reverb));
            let reverb = reverb_in(world, objects.zones.at(to.0)).filter(is_distant);
            let Some(voice) = playback.voices.get_mut(voice) else { continue };
            let room = reverb.and_then(|reverb| self.rooms.distant(&mut playback.context.link, reverb, voice.bus, now));
            voice.set_path(occlusion, room, budgeted.then_some(now));
        }
    }

    /// Sends the mix to the reverb of the listener's zone.
    pub fn listen(&mut self, world: &World, playback: &mut Playback) {
        let (zones, now, context) = (&world.objects.zones, playback.context.now(), &mut playback.context);
        let zone =
            playback.heard.listener(&world.objects.actors).and_then(|listener| zones.at(listener.motion.position));
        if std::mem::replace(&mut self.zone, zone) != zone {
            let name = zone.and_then(|zone| zones.get(zone)).map(|zone| zone.name().unwrap_or(""));
            context.trace.record(|| Event::Zone { zone: name });
        }
        let sounding = context.link.tracks_in_use() > 0;
        if sounding {
            self.sounded_at = now;
        }
        self.rooms.listen(&mut context.link, reverb_in(world, zone), now, sounding);
    }

    /// The frame at which every tail would be over if nothing more sounded. A reverb rings on after the effects that feed
    /// it, whose tail is `effects`.
    pub fn tails_end(&self, effects: Frame) -> Frame {
        self.rooms.quiet_at().max(if effects > 0 { self.sounded_at } else { 0 }) + effects
    }
}
