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
    /// A wall or a door.
    pub struct WallId;
    /// A pushed snapshot, or a duck.
    pub struct MixId;
    pub struct StreamId;
}

/// Whom a voice, actor, reference, task or handler belongs to. It goes when its owner goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Owner {
    pub script: u32,
    /// Which run of the script's body declared it, from 1. It is 0 for what the script's handlers started.
    pub body: u32,
}

impl Owner {
    /// The run itself, which is also the game that embeds Hark.
    pub const RUN: Self = Self { script: 0, body: 0 };

    /// The owner of what this script's handlers start.
    pub fn handlers(self) -> Self {
        Self { body: 0, ..self }
    }

    /// Whether `other` goes when this goes. A script takes its body's things with it.
    pub fn covers(self, other: Self) -> bool {
        self.script == other.script && (self.body == 0 || self.body == other.body)
    }
}
