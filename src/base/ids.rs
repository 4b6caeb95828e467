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
    /// A volume that reports who enters and leaves it.
    pub struct VolumeId;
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

    /// Becomes `to`, if this is `from`.
    pub fn pass(&mut self, from: Self, to: Self) {
        *self = if *self == from { to } else { *self };
    }

    /// Whether `other` goes when this goes. A script takes its body's things with it.
    pub fn covers(self, other: Self) -> bool {
        self.script == other.script && (self.body == 0 || self.body == other.body)
    }
}

/// How many of something each script has.
#[derive(Default)]
pub struct Tally(Vec<u32>);

impl Tally {
    #[inline]
    pub fn add(&mut self, owner: Owner, change: i32) {
        let script = owner.script as usize;
        if script >= self.0.len() {
            self.0.resize(script + 1, 0);
        }
        self.0[script] = self.0[script].saturating_add_signed(change);
    }

    pub fn of(&self, script: u32) -> u32 {
        self.0.get(script as usize).copied().unwrap_or(0)
    }

    pub fn total(&self) -> usize {
        self.0.iter().map(|&count| count as usize).sum()
    }
}
