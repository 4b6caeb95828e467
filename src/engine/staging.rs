//! Trying a new version of a script's body, all or nothing, inside one tick.
//!
//! What the new body makes is made at once, and goes with it if it fails. What it changes is changed at once, and
//! changed back. What could not be taken back, such as stopping a voice, is kept for [`Engine::commit`].

use super::declared::{Declared, Setter, Thing};
use super::{BusOptions, Engine};
use crate::base::{ActorId, Map, Owner, Result, Settings, VolumeId};
use crate::music::Music;
use crate::voices::{HdrOptions, Params};
use crate::world::ActorOptions;
use foldhash::HashSet;

type Effect = Box<dyn FnOnce(&mut Engine) + Send>;

/// Copies of the parts that are small enough to put back whole.
struct Before {
    declared: Declared,
    settings: Settings,
    music: Music,
    buses: Vec<(String, BusOptions)>,
    hdr: HdrOptions,
    params: Params,
}

pub struct Staging {
    before: Before,
    /// Each old body, and its new one.
    bodies: Vec<(Owner, Owner)>,
    /// The old bodies' things, by new body and by what their declaration said. The first made is last.
    adoptable: Map<(Owner, u64), Vec<Thing>>,
    /// What a new body has declared again.
    adopted: HashSet<Thing>,
    undo: Vec<Effect>,
    later: Vec<(Owner, Effect)>,
}

impl Staging {
    pub fn replaced_by(&self, new: Owner) -> Option<Owner> {
        self.bodies.iter().find(|pair| pair.1 == new).map(|pair| pair.0)
    }

    pub fn adopt(&mut self, new: Owner, said: u64, fits: impl Fn(Thing) -> bool) -> Option<Thing> {
        let twins = self.adoptable.get_mut(&(new, said))?;
        let thing = twins.remove(twins.iter().rposition(|&thing| fits(thing))?);
        self.adopted.insert(thing);
        Some(thing)
    }
}

impl Engine {
    pub(crate) fn begin_staging(&mut self) {
        let before = Before {
            declared: self.declared.clone(),
            settings: self.settings.clone(),
            music: self.music.clone(),
            buses: self.buses.describe(),
            hdr: self.voices.hdr.options(),
            params: self.patches.parameters.all(),
        };
        self.staging = Some(Box::new(Staging {
            before,
            bodies: Vec::new(),
            adoptable: Map::default(),
            adopted: HashSet::default(),
            undo: Vec::new(),
            later: Vec::new(),
        }));
    }

    #[inline]
    pub(crate) fn is_staging(&self) -> bool {
        self.staging.is_some()
    }

    /// Says that the body `new` is about to run in place of `old`.
    pub(crate) fn stage_body(&mut self, old: Owner, new: Owner) {
        let Some(staging) = &mut self.staging else { return };
        staging.bodies.push((old, new));
        let mut things: Vec<_> = self.declared.keys.iter().filter(|(_, (owner, ..))| *owner == old).collect();
        things.sort_unstable_by_key(|(_, (.., count))| std::cmp::Reverse(*count));
        for (&thing, (_, key, _)) in things {
            staging.adoptable.entry((new, key[0])).or_default().push(thing);
        }
    }

    pub(crate) fn is_new_body(&self, owner: Owner) -> bool {
        self.staging.as_ref().is_some_and(|staging| staging.replaced_by(owner).is_some())
    }

    /// Has the new body take over a thing from the old one.
    pub(super) fn keep(&mut self, thing: Thing) {
        if let Some(staging) = &mut self.staging {
            staging.adopted.insert(thing);
        }
    }

    /// Does what cannot be taken back: now, or once the reload has succeeded.
    #[inline]
    pub(super) fn later(&mut self, effect: impl FnOnce(&mut Self) + Send + 'static) {
        match &mut self.staging {
            Some(staging) => staging.later.push((self.acting, Box::new(effect))),
            None => effect(self),
        }
    }

    #[inline]
    pub(super) fn on_failure(&mut self, undo: impl FnOnce(&mut Self) + Send + 'static) {
        if let Some(staging) = &mut self.staging {
            staging.undo.push(Box::new(undo));
        }
    }

    /// Call it before an actor is changed.
    #[inline]
    pub(super) fn remember_actor(&mut self, id: ActorId) {
        let Some(options) = self.staging.as_ref().and_then(|_| self.actor(id)) else { return };
        let journey = self.actors.journey(id);
        self.on_failure(move |engine| {
            engine.actors.unname(id);
            if let Some(actor) = engine.actors.get_mut(id) {
                actor.class = None;
            }
            // These values were the actor's own, so they pass every check.
            let _ = engine.actors.set(id, &ActorOptions { velocity: Some(Default::default()), ..options.clone() });
            engine.actors.place(id, None, options.velocity);
            if let Some(journey) = journey {
                engine.actors.set_out(id, journey);
            }
            engine.set_ambient(id, None);
        });
    }

    /// Puts all back as it was. The caller then releases the new bodies.
    pub(crate) fn roll_back(&mut self) -> Result<()> {
        let Some(staging) = self.staging.take() else { return Ok(()) };
        staging.undo.into_iter().rev().for_each(|undo| undo(self));
        let Before { declared, settings, music, buses, hdr, params } = staging.before;
        (self.declared, self.settings, self.music) = (declared, settings, music);
        self.restore_mix(&buses, &hdr, &params)
    }

    /// Makes the new bodies the real ones. The caller then releases the old ones. Gives each volume whose declaration
    /// was edited, with the one that goes on from it.
    pub(crate) fn commit(&mut self) -> Vec<(VolumeId, VolumeId)> {
        let Some(staging) = self.staging.take() else { return Vec::new() };
        let Staging { before, bodies, adopted, later, .. } = *staging;
        let mut heirs = Vec::new();
        for &(old, new) in &bodies {
            adopted.iter().for_each(|&thing| self.pass(thing, old, new));
            heirs.extend(self.hand_over_edited(old, new, &adopted));
            let was_musical = before.declared.said.contains_key(&(old, Setter::Music));
            if !was_musical || self.declared.said.contains_key(&(new, Setter::Music)) {
                self.music.wanted.values_mut().for_each(|(owner, _)| owner.pass(old, new));
            }
            self.voices.bequeath(old, old.handlers());
        }
        later.into_iter().for_each(|(acting, effect)| self.act_as(acting, effect));
        for (old, new) in bodies {
            let removed =
                before.declared.opened_with.iter().filter(|made| made.0 == old && before.declared.removed[&made.2]);
            let removed: HashSet<_> = removed.map(|(_, key, _)| key[0]).collect();
            let again = self.declared.opened_with.iter().filter(|made| made.0 == new && removed.contains(&made.1[0]));
            let again: Vec<_> = again.map(|made| made.2).filter(|thing| !adopted.contains(thing)).collect();
            again.into_iter().for_each(|thing| self.remove_again(new, thing));
        }
        heirs
    }

    fn pass(&mut self, thing: Thing, from: Owner, to: Owner) {
        let owner = match thing {
            Thing::Actor(id) => {
                let voice = self.ambients.get(id).and_then(|ambient| ambient.voice).unwrap_or_default().0;
                self.voices.each(voice, |voice| voice.owner.pass(from, to));
                self.actors.get_mut(id).map(|actor| &mut actor.owner)
            }
            Thing::Zone(id) => self.zones.get_mut(id).map(|zone| &mut zone.owner),
            Thing::Wall(id) => self.walls.get_mut(id).map(|wall| &mut wall.owner),
            Thing::Volume(id) => self.volumes.get_mut(id).map(|volume| &mut volume.owner),
            Thing::Mix(id) => self.snapshots.layers.get_mut(id).map(|layer| &mut layer.owner),
            Thing::Loop(id) => return self.voices.each(id, |voice| voice.owner.pass(from, to)),
            Thing::Hint(_) => None,
        };
        if let Some(owner) = owner {
            owner.pass(from, to);
        }
    }

    /// Pairs what is new with what is left over, by line or name. This comes last, so that a declaration which has only
    /// moved is never taken for another.
    fn hand_over_edited(&mut self, old: Owner, new: Owner, adopted: &HashSet<Thing>) -> Vec<(VolumeId, VolumeId)> {
        let of = |body| {
            self.declared.keys.iter().filter(move |(thing, (owner, ..))| *owner == body && !adopted.contains(*thing))
        };
        let left: Map<_, _> = of(old).map(|(&thing, (_, key, _))| (key[1], thing)).collect();
        let mut pairs: Vec<_> =
            of(new).filter_map(|(&thing, (_, key, count))| Some((*count, *left.get(&key[1])?, thing))).collect();
        pairs.sort_unstable_by_key(|pair| pair.0);
        let mut heirs = Vec::new();
        for (_, from, to) in pairs {
            match (from, to) {
                (Thing::Volume(from), Thing::Volume(to)) => {
                    self.volumes.hand_over(from, to);
                    heirs.push((from, to));
                }
                (Thing::Actor(from), Thing::Actor(to)) => self.continue_ambient(from, to),
                _ => {}
            }
        }
        heirs
    }
}
