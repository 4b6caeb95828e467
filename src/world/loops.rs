//! The loops that may have to start again: after a load if they have an `id`, or in a new version of their patch.

use super::Actors;
use crate::base::{ActorId, AssetPath, Frame, Map, Result, Vector, VoiceId};
use crate::lifecycle::{Identity, Kind, Origin, Owner, Restoring, SavedHandle, Saving};
use crate::voices::{PlayOptions, VoiceChange};
use serde::{Deserialize, Serialize};
use slotmap::{SlotMap, new_key_type};

new_key_type! { pub struct LoopId; }

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LoopOptions {
    /// Its file, sample or patch.
    pub sound: String,
    /// As it was played, with the changes since.
    pub play: PlayOptions,
    /// The sound and the options that were asked for, if an interceptor changed them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked: Option<Box<(String, PlayOptions)>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub velocity: Option<Vector>,
    pub paused: bool,
    #[serde(skip)]
    pub actor: Option<ActorId>,
    #[serde(skip)]
    pub only_for: Option<ActorId>,
    /// When the play's own delay is over.
    #[serde(skip)]
    pub starts_at: Frame,
    /// It is a patch with an `id` that has turned out not to loop.
    #[serde(skip)]
    pub is_one_shot: bool,
}

impl LoopOptions {
    pub fn apply(&mut self, change: &VoiceChange) {
        self.play.apply(change);
        self.asked.iter_mut().for_each(|asked| asked.1.apply(change));
        self.velocity = change.velocity.or(self.velocity);
    }

    /// As it would be now with no interceptor.
    pub fn as_asked(&self) -> Self {
        let Some((sound, play)) = self.asked.as_deref().cloned() else { return self.clone() };
        let PlayOptions { start, delay, fade_in, .. } = self.play;
        Self { sound, play: PlayOptions { start, delay, fade_in, ..play }, asked: None, ..self.clone() }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct LoopProgress {
    actor: Option<SavedHandle>,
    only_for: Option<SavedHandle>,
}

#[derive(Clone)]
struct Loop {
    options: LoopOptions,
    script: u32,
    voice: Option<VoiceId>,
}

#[derive(Clone, Default)]
pub struct Loops {
    loops: SlotMap<LoopId, Loop>,
    /// By script and `id`.
    named: Map<(u32, String), LoopId>,
    by_voice: Map<VoiceId, LoopId>,
    /// The voices of the loops that have gone, until the engine ends them.
    stopped: Vec<VoiceId>,
}

impl Loops {
    pub fn get(&self, id: LoopId) -> &LoopOptions {
        &self.loops[id].options
    }

    pub fn get_mut(&mut self, id: LoopId) -> &mut LoopOptions {
        &mut self.loops[id].options
    }

    pub fn voice(&self, id: LoopId) -> Option<VoiceId> {
        self.loops.get(id)?.voice
    }

    #[inline]
    pub fn of_voice(&self, voice: VoiceId) -> Option<LoopId> {
        self.by_voice.get(&voice).copied()
    }

    /// Returns the voice that it had, which is the caller's to stop.
    pub fn set_voice(&mut self, id: LoopId, voice: Option<VoiceId>) -> Option<VoiceId> {
        let old = std::mem::replace(&mut self.loops[id].voice, voice);
        old.map(|old| self.by_voice.remove(&old));
        self.by_voice.extend(voice.map(|voice| (voice, id)));
        old
    }

    pub fn take_stopped(&mut self) -> Vec<VoiceId> {
        std::mem::take(&mut self.stopped)
    }
}

impl Kind for Loops {
    type Id = LoopId;
    type Options = LoopOptions;
    type Progress = LoopProgress;
    const NAME: &str = "Loop";

    fn add(&mut self, options: &LoopOptions, Origin { owner, .. }: Origin) -> Result<LoopId> {
        AssetPath::new(&options.sound)?;
        options.play.check()?;
        let id = self.loops.insert(Loop { options: options.clone(), script: owner.script, voice: None });
        self.named.extend(options.play.id.clone().map(|name| ((owner.script, name), id)));
        Ok(id)
    }

    fn options(&self, id: LoopId) -> LoopOptions {
        self.get(id).clone()
    }

    /// Its `id` stays.
    fn replace(&mut self, id: LoopId, options: &LoopOptions) -> Result<()> {
        let name = self.get_mut(id).play.id.take();
        self.get_mut(id).clone_from(options);
        self.get_mut(id).play.id = name;
        Ok(())
    }

    fn remove(&mut self, id: LoopId) {
        let voice = self.set_voice(id, None);
        self.stopped.extend(voice);
        if let Some(Loop { options, script, .. }) = self.loops.remove(id) {
            options.play.id.map(|name| self.named.remove(&(script, name)));
        }
    }

    fn weigh(&self, id: LoopId) -> u64 {
        let LoopOptions { sound, play, asked, .. } = self.get(id);
        let weigh = |sound: &str, play: &PlayOptions| {
            let params = play.params.iter().flatten().map(|(name, value)| 96 + name.len() + value.word_bytes());
            let names = [&play.id, &play.bus].into_iter().flatten().map(|name| 2 * name.len());
            size_of::<Loop>()
                + sound.len()
                + params.chain(names).sum::<usize>()
                + play.rolloff.as_ref().map_or(0, |_| 4096)
        };
        (weigh(sound, play) + asked.as_ref().map_or(0, |asked| weigh(&asked.0, &asked.1))) as u64
    }

    fn name(options: &LoopOptions) -> Option<&str> {
        options.play.id.as_deref()
    }

    /// An edit of its options changes it in place, so its `id` is all that identifies it.
    fn identity(options: &LoopOptions) -> Option<Identity> {
        let content = Identity::new(Self::name(options)?, None).content;
        Some(Identity { content, name: Some(content) })
    }

    fn namesake(&self, options: &LoopOptions, owner: Owner) -> Option<LoopId> {
        self.named.get(&(owner.script, options.play.id.clone()?)).copied()
    }

    fn is_saved(&self, id: LoopId, _: Owner) -> bool {
        self.get(id).play.id.is_some() && !self.get(id).is_one_shot
    }

    fn progress(&self, id: LoopId, saving: &Saving) -> LoopProgress {
        let gone = || SavedHandle::gone(Actors::NAME);
        let handle = |actor: Option<ActorId>| actor.map(|actor| saving.handle_of::<Actors>(actor).unwrap_or_else(gone));
        LoopProgress { actor: handle(self.get(id).actor), only_for: handle(self.get(id).only_for) }
    }

    /// An actor that this run does not have becomes one that is gone, so the loop does not start.
    fn resume(&mut self, id: LoopId, progress: &LoopProgress, restoring: &Restoring) -> Result<()> {
        let actor = |handle: &Option<SavedHandle>| -> Result<_> {
            Ok(handle.as_ref().and(Some(restoring.id::<Actors>(handle.as_ref())?.unwrap_or_default())))
        };
        self.get_mut(id).actor = actor(&progress.actor)?;
        self.get_mut(id).only_for = actor(&progress.only_for)?;
        Ok(())
    }
}
