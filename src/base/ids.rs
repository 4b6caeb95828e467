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
    /// A stream that is open.
    pub struct StreamId;
    /// A script's task, timer or handler.
    pub struct TaskId;
}
