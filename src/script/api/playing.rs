use super::with;
use crate::base::{ActorId, Result, Seconds, Status, VoiceId, Word};
use crate::engine::Engine;
use crate::script::binding::{Handle, bindings};
use crate::script::tasks::Trigger;
use crate::script::{hooks, host_state};
use crate::voices::{PlayOptions, VoiceChange};
use mlua::{BorrowedStr, Lua};

/// Acts on a voice, unless a mod is acting on another's loop.
fn control(lua: &Lua, voice: VoiceId, act: impl FnOnce(&mut Engine)) -> Result<()> {
    with(lua, |engine| engine.require_control(voice).map(|()| act(engine)))
}

bindings! {
    /// Plays a file (`"sounds/shot.wav"`) or a bank's sample (`"sounds/guns.fsb#shot"`, or `#0` by number), or a patch.
    /// It is 2D unless it has a `position`.
    pub fn "sound.play"(lua, name: BorrowedStr, options: Option<PlayOptions>) -> "Voice" {
        Handle(hooks::play(lua, &name, &options.unwrap_or_default(), None, Engine::play)?)
    }

    /// Plays a sound that follows the actor.
    pub fn "Actor:play"(lua, actor: ActorId, name: BorrowedStr, options: Option<PlayOptions>) -> "Voice" {
        let start = |engine: &mut Engine, name: &str, options: &_| engine.play_on(actor, name, options);
        Handle(hooks::play(lua, &name, &options.unwrap_or_default(), Some(actor), start)?)
    }

    /// Plays a sound for this player alone.
    pub fn "Player:hear"(lua, player: ActorId, name: BorrowedStr, options: Option<PlayOptions>) -> "Voice" {
        let start = |engine: &mut Engine, name: &str, options: &_| engine.hear(player, name, options);
        Handle(hooks::play(lua, &name, &options.unwrap_or_default(), Some(player), start)?)
    }

    /// Plays `localization/LANGUAGE/LINE` once the speaker's earlier lines are over. With no speaker it is 2D.
    /// It takes no `slot` or `loop`.
    pub fn "dialog.say"(lua, speaker: Option<ActorId>, line: BorrowedStr, options: Option<PlayOptions>) -> "Voice" {
        let start = |engine: &mut Engine, line: &str, options: &_| engine.say(speaker, line, options);
        Handle(hooks::play(lua, &line, &options.unwrap_or_default(), speaker, start)?)
    }

    /// Fades out over `fade` seconds, or else over one tick, and ends with `stopped`.
    pub fn "Voice:stop"(lua, voice: VoiceId, fade: Option<Seconds>) {
        control(lua, voice, |engine| engine.stop(voice, fade.unwrap_or(Seconds::ZERO)))?
    }

    /// Holds it where it is.
    pub fn "Voice:pause"(lua, voice: VoiceId) {
        control(lua, voice, |engine| engine.pause(voice))?
    }

    /// Goes on after `:pause()`.
    pub fn "Voice:resume"(lua, voice: VoiceId) {
        control(lua, voice, |engine| engine.resume(voice))?
    }

    /// Goes to `seconds` into the sound.
    pub fn "Voice:seek"(lua, voice: VoiceId, seconds: Seconds) {
        control(lua, voice, |engine| engine.seek(voice, seconds))?
    }

    /// Seconds into the sound.
    pub fn "Voice:tell"(lua, voice: VoiceId) -> "number" {
        with(lua, |engine| engine.tell(voice))
    }

    /// The sound's length in seconds at pitch 1, or nil until it has loaded.
    pub fn "Voice:duration"(lua, voice: VoiceId) -> "number?" {
        with(lua, |engine| engine.duration(voice))
    }

    /// Changes it, with no click.
    pub fn "Voice:set"(lua, voice: VoiceId, options: VoiceChange) {
        with(lua, |engine| engine.check_change(voice, &options))?;
        control(lua, voice, |engine| engine.change(voice, &options))?
    }

    /// What it is doing.
    pub fn "Voice:status"(lua, voice: VoiceId) -> "Status" {
        with(lua, |engine| engine.status(voice)).as_str()
    }

    /// Why it is unheard or has ended, or else nil.
    pub fn "Voice:reason"(lua, voice: VoiceId) -> "Reason?" {
        with(lua, |engine| engine.reason(voice)).map(Word::as_str)
    }

    /// Waits until it ends, for a tick at least, and gives the reason. Gives nil after `timeout` seconds.
    pub fn "Voice:wait"(lua, voice: VoiceId, timeout: Option<Seconds>) -> "Reason?" {
        let mut host = host_state(lua);
        if host.engine.status(voice) == Status::Ended {
            let (answer, next) = (host.engine.reason(voice), host.after(Seconds::ZERO));
            if let Some(task) = host.tasks.running() { task.answer = answer; }
            host.park(Trigger::Time(next), None)?
        } else {
            host.park(Trigger::Voice(voice), timeout)?
        }
    }
}
