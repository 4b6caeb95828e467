use slotmap::new_key_type;

new_key_type! {
    /// A sound that was asked to play. It stays valid after the sound ends.
    pub struct VoiceId;
    /// A thing in the world that sounds come from. Players are actors too.
    pub struct ActorId;
    /// One reference to a loaded sound.
    pub struct AssetId;
    /// A reverb zone.
    pub struct ZoneId;
    pub struct StreamId;
}

/// Whom a voice, actor, reference, task or handler belongs to. It goes when its owner goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Owner(pub u32);

impl Owner {
    /// The run itself, which is also the game that embeds Hark.
    pub const RUN: Self = Self(0);
}
