//! Giving voices to the ambients that a listener is near, and taking them away again.

use super::{Playback, retunable};
use crate::base::{ActorId, Frame, RATE, Reason, Seconds, VoiceId};
use crate::cache::SoundId;
use crate::voices::{Launch, PlayOptions};
use crate::world::{AmbientOptions, World};
use foldhash::HashSet;
use glam::DVec3;
use std::sync::Arc;

/// An ambient keeps its voice a little beyond its reach, so that a listener on the edge does not restart it.
const LINGER: f64 = 1.05;
/// An ambient that the cache refused asks again after this long.
const RETRY: Frame = RATE as Frame / 2;

struct AmbientVoice {
    actor: ActorId,
    voice: VoiceId,
    sound: SoundId,
    /// What the voice was last given.
    options: Arc<AmbientOptions>,
    /// When it may try again if its voice has ended. None while its file is missing or bad.
    retry_at: Option<Frame>,
}

#[derive(Default)]
pub struct AmbientVoices {
    voices: Vec<AmbientVoice>,
    voiced: HashSet<ActorId>,
    /// The sounds that have been reported as missing at the line that declared them.
    reported: HashSet<SoundId>,
}

impl AmbientVoices {
    pub fn note_reported(&mut self, sound: SoundId) {
        self.reported.insert(sound);
    }

    /// Lets the ambients that gave up on a missing or bad file ask again.
    pub fn retry_failed(&mut self) {
        self.retain(|own| own.retry_at.is_some());
    }

    /// Lets those whose voices have been ended start again at once.
    pub fn forget_ended(&mut self, playback: &Playback) {
        self.retain(|own| playback.voices.get(own.voice).is_some());
    }

    /// Has the ambients whose sounds are `chosen` start again from where they are.
    pub fn restart(&mut self, playback: &mut Playback, chosen: impl Fn(SoundId) -> bool) {
        self.retain(|own| {
            let restarts = chosen(own.sound);
            if restarts {
                playback.end(own.voice, Reason::Replaced);
            }
            !restarts
        });
    }

    fn retain(&mut self, mut keep: impl FnMut(&mut AmbientVoice) -> bool) {
        self.voices.retain_mut(|own| keep(own) || !self.voiced.remove(&own.actor));
    }

    /// `remote` are the players that a network client hears for.
    pub fn tend(&mut self, world: &mut World, playback: &mut Playback, remote: impl Iterator<Item = ActorId>) {
        let actors = &world.objects.actors;
        if actors.ambients().is_empty() && self.voices.is_empty() {
            return;
        }
        let players = playback.heard.player().into_iter().chain(remote);
        let ears: Vec<_> = players.filter_map(|id| Some(actors.listener(id)?.motion.position)).collect();
        self.retain(|own| own.follow(world, playback, &ears));

        let has_arrived = |&(id, ear): &(ActorId, DVec3)| {
            let (Some(actor), Some(ambient)) = (actors.get(id), actors.ambients().get(id)) else { return false };
            actors.note_upkeep(actor, 6);
            actor.motion.position.distance(ear) < ambient.reach && !self.voiced.contains(&id)
        };
        let near = ears.iter().flat_map(|&ear| actors.ambients().near(ear).map(move |id| (id, ear)));
        let mut arrived = actors.in_order(near.filter(has_arrived).map(|(id, _)| id));
        arrived.dedup();
        for actor in arrived {
            if let Some(own) = self.start(actor, world, playback) {
                self.voiced.insert(actor);
                self.voices.push(own);
            }
        }
    }

    fn start(&self, actor: ActorId, world: &mut World, playback: &mut Playback) -> Option<AmbientVoice> {
        let (actors, now) = (&world.objects.actors, playback.context.now());
        let options = actors.ambients().get(actor)?.options.clone();
        let sound = playback.context.cache.sound_id(options.sound.as_deref()?).ok()?;
        if self.reported.contains(&sound) && playback.lacks(world, sound).is_some() {
            return Some(AmbientVoice { actor, voice: VoiceId::default(), sound, options, retry_at: None });
        }
        let launch = Launch {
            actor: Some(actor),
            motion: Some(actors.get(actor)?.motion),
            since: Some(now),
            deadline: options.deadline.map(Seconds::frames),
            ..Launch::new(actors.owner(actor)?.handlers(), sound, world.buses.find_or_default(options.bus.as_deref()))
        };
        let play =
            PlayOptions { start: Some(Seconds::nearest(actors.ambients().seconds(actor))), ..options.play_options() };
        let voice = playback.start(world, launch.clone(), &play, None);
        playback.offer(voice, launch, &play);
        Some(AmbientVoice { actor, voice, sound, options, retry_at: Some(now + RETRY) })
    }
}

impl AmbientVoice {
    /// Brings the voice in line with its ambient. Returns false once it has none.
    fn follow(&mut self, world: &World, playback: &mut Playback, ears: &[DVec3]) -> bool {
        let actors = &world.objects.actors;
        let (Some(actor), Some(ambient)) = (actors.get(self.actor), actors.ambients().get(self.actor)) else {
            playback.end(self.voice, Reason::Stopped);
            return false;
        };
        if !Arc::ptr_eq(&self.options, &ambient.options) {
            let (old, new) = (self.options.play_options(), ambient.options.play_options());
            let keeps_params =
                old.params.iter().flatten().all(|(name, _)| new.params.iter().any(|new| new.contains_key(name)));
            if self.options.sound != ambient.options.sound || !keeps_params || !retunable(world, self.sound, &old, &new)
            {
                playback.end(self.voice, Reason::Stopped);
                return false;
            }
            playback.retune(world, self.voice, self.sound, &new);
            self.options = ambient.options.clone();
        }
        if matches!(playback.voices.reason(self.voice), Some(Reason::NotFound | Reason::Failed)) {
            self.retry_at = None;
        }
        let Some(retry_at) = self.retry_at else { return true };
        let is_near = ears.iter().any(|ear| ear.distance(actor.motion.position) < ambient.reach * LINGER);
        let stays = is_near && (playback.context.now() < retry_at || playback.voices.get(self.voice).is_some());
        if !stays {
            playback.end(self.voice, Reason::OutOfRange);
        }
        stays
    }
}
