use super::{Motion, Trim};
use crate::base::{ActorId, Frame, Seconds};
use crate::cache::SoundId;
use crate::lifecycle::Owner;
use crate::mixer::BusId;

/// What the engine decides about a new voice, beside its options.
#[derive(Clone)]
pub struct Launch {
    pub owner: Owner,
    pub sound: SoundId,
    pub bus: BusId,
    /// The actor that it follows.
    pub actor: Option<ActorId>,
    /// Where it is. None for a 2D sound.
    pub motion: Option<Motion>,
    /// The one player who hears it.
    pub only_for: Option<ActorId>,
    /// Music is streamed, and is never stolen.
    pub music: bool,
    /// It does not start until [`Voice::release`].
    pub held: bool,
    /// Frames that it may wait for its file.
    pub deadline: Option<Frame>,
    /// For a loop: it starts as far into its sound as if it had played since this frame.
    pub since: Option<Frame>,
    /// Plays only these seconds of the sound, or from the first to its end.
    pub region: Option<(Seconds, Option<Seconds>)>,
    pub trim: Option<Box<Trim>>,
    /// The name that was played, if that was a patch or has been replaced by `sound`.
    pub asked: Option<SoundId>,
}

impl Launch {
    /// A 2D sound that starts as soon as it can.
    pub fn new(owner: Owner, sound: SoundId, bus: BusId) -> Self {
        Self {
            owner,
            sound,
            bus,
            actor: None,
            motion: None,
            only_for: None,
            music: false,
            held: false,
            deadline: None,
            since: None,
            region: None,
            trim: None,
            asked: None,
        }
    }
}
