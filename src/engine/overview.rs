//! The engine at a glance, for dashboards and reports.

use super::Engine;
use crate::base::{Reason, Slot, Status, decibels};
use crate::cache::LoadType;
use crate::mixer::BusId;
use crate::voices::Voice;
use crate::world::Shape;
use glam::DVec3;
use serde::Serialize;

/// How many of each thing there are, for finding leaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Counts {
    /// Heard or not.
    pub voices: usize,
    /// Those that are being mixed.
    pub heard: usize,
    /// The mixer's, including those that are fading out.
    pub tracks: usize,
    /// Players included.
    pub actors: usize,
    /// Reverb zones.
    pub zones: usize,
    /// Open or closed.
    pub walls: usize,
    /// Trigger volumes.
    pub volumes: usize,
    /// Pushed snapshots, and ducks.
    pub mix_layers: usize,
    /// References to stages, levels, hints, files and sounds.
    pub references: usize,
}

/// A voice as it stands.
#[derive(Clone, Debug)]
pub struct VoiceView {
    /// Its file or sample.
    pub sound: String,
    /// The name of the actor that it follows.
    pub actor: Option<String>,
    /// The slot that it holds, unless that is 0.
    pub slot: Option<&'static str>,
    /// Its bus.
    pub bus: String,
    /// What it is doing.
    pub status: Status,
    /// Why it is unheard.
    pub reason: Option<Reason>,
    /// Its gain at the listener, in decibels.
    pub gain: f32,
}

/// Something on the map, seen from above.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mark {
    /// `actor`, `sound`, `zone`, `trigger` or `wall`.
    pub kind: &'static str,
    /// It is empty if the thing has none.
    pub name: String,
    /// The corners of its outline, or else its one position.
    pub points: Vec<[f64; 2]>,
    /// How far a sphere, an ambient or a sound reaches.
    pub radius: f64,
}

impl Mark {
    fn at(kind: &'static str, name: &str, position: DVec3, radius: f64) -> Self {
        Self { kind, name: name.into(), points: vec![position.truncate().into()], radius }
    }

    fn of(kind: &'static str, name: Option<&str>, shape: &Shape) -> Self {
        let points = match shape {
            Shape::Sphere(center, radius) => return Self::at(kind, name.unwrap_or(""), *center, *radius),
            Shape::Box((a, b)) => vec![[a.x, a.y], [b.x, a.y], [b.x, b.y], [a.x, b.y]],
            Shape::Prism(plan, _) => plan.iter().map(|&point| point.into()).collect(),
        };
        Self { kind, name: name.unwrap_or("").into(), points, radius: 0.0 }
    }
}

impl Engine {
    /// How many of each thing there are now.
    pub fn counts(&self) -> Counts {
        let (voices, tracks) = (self.playback.voices.live().len(), self.link().tracks_in_use());
        let heard = self.playback.voices.live().iter().filter(|voice| voice.status() == Status::Playing).count();
        let objects = &self.world.objects;
        Counts {
            voices,
            heard,
            tracks,
            actors: objects.actors.len(),
            zones: objects.zones.len(),
            walls: objects.walls.len(),
            volumes: objects.volumes.len(),
            mix_layers: objects.mix_layers.count(),
            references: objects.references.len(),
        }
    }

    /// Up to `most` voices: those that are heard first, and the loudest of each kind first.
    pub fn voice_views(&self, most: usize) -> Vec<VoiceView> {
        let mut voices: Vec<_> = self.playback.voices.live().iter().collect();
        voices.sort_unstable_by(|a, b| {
            a.status().cmp(&b.status()).then(b.level.total_cmp(&a.level)).then(a.serial.cmp(&b.serial))
        });
        let view = |voice: &Voice| {
            let holder = self.world.objects.actors.get(voice.actor.or(voice.only_for).unwrap_or(self.local));
            let slot =
                holder.and_then(|holder| holder.slots.iter().position(|&id| id == voice.group.unwrap_or(voice.id)));
            VoiceView {
                sound: self.cache().sound_name(voice.sound).into(),
                actor: voice.actor.and(holder).and_then(|actor| actor.name.clone()),
                slot: slot.map(|slot| Slot::NAMES.get(slot).copied().unwrap_or("7")),
                bus: self.world.buses.name(voice.bus).into(),
                status: voice.status(),
                reason: self.playback.voices.reason(voice.id),
                gain: decibels(voice.level),
            }
        };
        voices.into_iter().take(most).map(view).collect()
    }

    /// Each bus's name and its peak level since the last call, in dBFS.
    pub fn meters(&self) -> Vec<(String, f32)> {
        self.bus_names().map(|(id, name)| (name.into(), decibels(self.link().meters.take(id)))).collect()
    }

    pub(crate) fn bus_names(&self) -> impl Iterator<Item = (BusId, &str)> {
        self.world.buses.iter().map(|(id, bus)| (id, &*bus.name))
    }

    /// The sounds that the disk is feeding, but for music and dialog.
    pub(crate) fn streams(&self) -> Vec<&str> {
        let spared = [self.world.buses.find(Some("dialog")).unwrap_or(BusId::MUSIC), BusId::MUSIC];
        let voices = self
            .playback
            .voices
            .live()
            .iter()
            .filter(|voice| voice.load_type() == Some(LoadType::Stream) && voice.status() == Status::Playing);
        let counted = voices.filter(|voice| !spared.iter().any(|&bus| self.world.buses.feeds(voice.bus, bus)));
        counted.map(|voice| self.cache().sound_name(voice.sound)).collect()
    }

    /// The name of the player whose ears are used.
    pub fn heard_player(&self) -> &str {
        self.playback.heard.name()
    }

    /// Where the ears are and which way they face, on the map.
    pub fn listener(&self) -> ([f64; 2], [f64; 2]) {
        let motion = self
            .playback
            .heard
            .listener(&self.world.objects.actors)
            .map(|listener| listener.motion)
            .unwrap_or_default();
        (motion.position.truncate().into(), motion.forward.truncate().into())
    }

    /// Up to `most` of each kind of thing that reaches within `range` of the listener.
    pub fn marks(&self, range: f64, most: usize) -> Vec<Mark> {
        let objects = &self.world.objects;
        let ears = glam::DVec2::from(self.listener().0);
        let near = |shape: &&Shape| {
            ears.clamp(shape.bounds().0.truncate(), shape.bounds().1.truncate()).distance(ears) <= range
        };
        let zones = objects
            .zones
            .iter()
            .filter_map(|zone| Some(Mark::of("zone", zone.name(), Some(&zone.shape).filter(near)?)));
        let volumes = objects.volumes.iter().filter_map(|(_, volume)| {
            Some(Mark::of("trigger", volume.options.name.as_deref(), volume.shape.as_ref().filter(near)?))
        });
        let walls = objects.walls.iter().filter_map(|wall| {
            Some(Mark::of("wall", wall.setting.options.name.as_deref(), Some(&wall.shape).filter(near)?))
        });
        let actors = objects.actors.iter().filter(|(id, _)| Some(*id) != self.playback.heard.player()).filter_map(
            |(id, actor)| {
                let (position, reach) =
                    (actor.motion.position, objects.actors.ambients().get(id).map_or(0.0, |ambient| ambient.reach));
                (position.truncate().distance(ears) <= range + reach)
                    .then(|| Mark::at("actor", actor.name.as_deref().unwrap_or(""), position, reach))
            },
        );
        let sounds = self
            .playback
            .voices
            .live()
            .iter()
            .filter(|voice| voice.actor.is_none() && voice.status() == Status::Playing);
        let sounds = sounds.filter_map(|voice| Some(Mark::at("sound", "", voice.motion?.position, 0.0)));
        zones
            .take(most)
            .chain(volumes.take(most))
            .chain(walls.take(most))
            .chain(actors.take(most))
            .chain(sounds.take(most))
            .collect()
    }
}
