//! Whether a patch plays at all: its scope, its limit and its cooldown.

use super::compile::{Node, NodeKind};
use super::{Parameters, PatchOptions, Play};
use crate::base::{ActorId, Distance, Frame, Gain, Number, RATE, Result, Seconds, VoiceId, decibels, ensure};
use crate::voices::{Param, Voices};
use glam::DVec3;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

/// A scope remembers this many plays at most.
const MAX_RECENT: usize = 256;
const DEFAULT_METRES: f64 = 30.0;

#[derive(Clone)]
struct Scope {
    time: Frame,
    distance: Option<Distance>,
    louder: f32,
    by: Vec<usize>,
    /// Plays are also told apart by those of their own parameters that are words.
    by_own: bool,
}

#[derive(Clone)]
struct Recent {
    frame: Frame,
    position: Option<DVec3>,
    level: f32,
    character: u64,
    only_for: Option<ActorId>,
}

#[derive(Clone, Default)]
struct PlayHistory {
    last: Option<Frame>,
    recent: VecDeque<Recent>,
    playing: Vec<VoiceId>,
}

#[derive(Clone)]
pub struct Gate {
    scope: Option<Scope>,
    limit: Option<u32>,
    cooldown: Frame,
    loudness: Option<Number>,
    history: RefCell<PlayHistory>,
}

impl Gate {
    pub fn new(options: &PatchOptions, root: &Node, parameters: &mut Parameters) -> Result<Option<Self>> {
        let PatchOptions { limit, cooldown, loudness, .. } = *options;
        ensure!(limit != Some(0), "a limit is 1 or more");
        let mut scope = None;
        if let Some(given) = &options.scope {
            let mut by = given.by.iter().flatten().map(|name| parameters.number(name)).collect::<Vec<_>>();
            root.visit(&mut |node| {
                by.extend(if let (NodeKind::Switch(parameter, ..), None) = (&node.kind, &given.by) {
                    Some(*parameter)
                } else {
                    None
                })
            });
            let (time, louder) = (
                given.time.map_or(5 * Frame::from(RATE), Seconds::frames),
                given.louder.map_or(1.0, Number::get) as f32,
            );
            scope = Some(Scope { time, distance: given.distance, louder, by, by_own: given.by.is_none() });
        }
        let gated = scope.is_some() || limit.is_some() || cooldown.is_some();
        Ok(gated.then(|| Self {
            scope,
            limit,
            cooldown: cooldown.map_or(0, Seconds::frames),
            loudness,
            history: RefCell::default(),
        }))
    }

    /// Returns whether `play` may sound, and if so remembers it. Loudness is taken at the source, so that the answer is the
    /// same for every player.
    pub fn admits(&self, play: &Play, parameters: &Parameters, voices: &Voices) -> bool {
        let PlayHistory { last, recent, playing } = &mut *self.history.borrow_mut();
        if let Some(limit) = self.limit.filter(|&limit| playing.len() >= limit as usize) {
            playing.retain(|&id| voices.get(id).is_some_and(|voice| !voice.is_stopping()));
            if playing.len() >= limit as usize {
                return false;
            }
        }
        if last.is_some_and(|last| play.now < last + self.cooldown) {
            return false;
        }
        if let Some(scope) = &self.scope {
            let own = play.options.params.as_ref();
            let mut character = fnv::FnvHasher::default();
            scope.by.iter().for_each(|&number| parameters.get(number, own).map(Param::word).hash(&mut character));
            let words = own.into_iter().flatten().filter(|(_, value)| scope.by_own && value.amount().is_none());
            let unlisted =
                words.filter(|(name, _)| parameters.find(name).is_none_or(|number| !scope.by.contains(&number)));
            unlisted.for_each(|(_, value)| value.word().hash(&mut character));

            let loudness = play.options.loudness.or(self.loudness).map_or(0.0, Number::get) as f32;
            let level = loudness + decibels(play.options.volume.map_or(1.0, Gain::get) as f32);
            let new = Recent {
                frame: play.now,
                position: play.position,
                level,
                character: character.finish(),
                only_for: play.only_for,
            };
            let reach = scope.distance.map_or(DEFAULT_METRES * play.units_per_meter, Distance::get);
            let shared = |old: &Recent| old.only_for.is_none() || old.only_for == new.only_for;
            let near = |old: &Recent| {
                old.position.zip(new.position).is_none_or(|(a, b)| a.distance_squared(b) <= reach * reach)
            };
            while recent.pop_front_if(|old| old.frame + scope.time <= play.now).is_some() {}
            if recent.iter().any(|old| {
                old.character == new.character
                    && new.level < old.level + scope.louder.max(1e-3)
                    && near(old)
                    && shared(old)
            }) {
                return false;
            }
            recent.drain(..recent.len().saturating_sub(MAX_RECENT - 1));
            recent.push_back(new);
        }
        *last = Some(play.now);
        true
    }

    pub fn count(&self, voice: VoiceId) {
        self.history.borrow_mut().playing.extend(self.limit.map(|_| voice));
    }
}
