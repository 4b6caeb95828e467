use crate::base::{ActorId, Gain, Number, Result, Seconds, Section, check_range, ensure, options, required, words};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

words! {
    /// How one song gives way to the next.
    Transition as "transition" {
        /// A cut.
        Instant = "instant",
        /// A cut too, as in Unreal.
        Segue = "segue",
        /// The old song fades out over a second, and then the new one starts at full volume.
        Fade = "fade",
        /// As `Fade`, over a third of a second.
        FastFade = "fast_fade",
        /// As `Fade`, over five seconds.
        SlowFade = "slow_fade",
        /// The new song fades in while the old one fades out.
        Crossfade = "crossfade",
    }
}

impl Transition {
    pub(super) fn seconds(self) -> f64 {
        match self {
            Self::Instant | Self::Segue => 0.0,
            Self::Fade => 1.0,
            Self::FastFade => 1.0 / 3.0,
            Self::SlowFade => 5.0,
            Self::Crossfade => 2.0,
        }
    }
}

words! {
    /// When, in the song that is playing, a change begins.
    At as "moment" {
        /// At once.
        Now = "now",
        /// On its next beat.
        Beat = "beat",
        /// At the start of its next bar.
        Bar = "bar",
        /// At its end.
        End = "end",
    }
}

options! {
    /// Where a section lies in its song.
    SectionOptions {
        /// Seconds into the song.
        start: Seconds,
        /// Seconds. Without it the section runs until the next one starts.
        length: Seconds,
    }
}

/// A section's options, or just its start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SectionChoice(pub SectionOptions);

options! {
    /// A file that plays in step with a song, and its volume.
    LayerOptions {
        /// A file as long as the song. Only for `music.define`.
        sound: String,
        /// Linear; 1 is normal.
        volume: Gain,
        /// Seconds to take over the change. Only for `music.layer`.
        fade: Seconds,
        /// Only this player's music changes. Only for `music.layer`.
        instigator: ActorId,
    }
}

/// A layer's options, or just its sound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerChoice(pub LayerOptions);

options! {
    /// A song's tempo, sections and layers.
    SongOptions {
        /// Beats a minute. A module has its own.
        bpm: Number,
        /// Beats in a bar. The default is 4.
        beats: u32,
        /// Each key is a section's number or name. A section loops on itself.
        sections: BTreeMap<Section, SectionChoice>,
        /// More files, by name, that play in step with the song.
        layers: BTreeMap<Section, LayerChoice>,
    }
}

impl SongOptions {
    pub(super) fn check(&self) -> Result<()> {
        check_range("bpm", self.bpm, 1.0, 1000.0)?;
        ensure!(self.beats.is_none_or(|beats| (1..=64).contains(&beats)), "a bar has 1 to 64 beats");
        for (name, SectionChoice(section)) in self.sections.iter().flatten() {
            required(section.start, "start").map_err(|error| error.about(format_args!("section {name}")))?;
            ensure!(section.length != Some(Seconds::ZERO), "section {name} has a length of 0");
        }
        for (name, LayerChoice(layer)) in self.layers.iter().flatten() {
            required(layer.sound.as_ref(), "sound").map_err(|error| error.about(format_args!("layer {name}")))?;
            ensure!(layer.fade.is_none() && layer.instigator.is_none(), "layer {name} takes only 'sound' and 'volume'");
        }
        Ok(())
    }
}

options! {
    /// A level's own song.
    LevelMusic {
        /// A sound file or a module.
        song: String,
        /// Where it starts.
        section: Section,
        /// Plays `music/cd/trackNN` in the song's place when the setting `cd_music` is 1.
        cd_track: u32,
    }
}

options! {
    /// A change of music.
    MusicEvent {
        /// The default is the level's song.
        song: String,
        /// A module's order number, or a section from `music.define`. 255 is silence.
        section: Section,
        /// Plays `music/cd/trackNN` in the song's place when the setting `cd_music` is 1.
        cd_track: u32,
        /// The default is `fade`.
        transition: Transition,
        /// The default is `now`.
        at: At,
        /// Only this player's music changes.
        instigator: ActorId,
        /// Changes to no music.
        silence: bool,
        /// The same event from the same script is ignored after the first time.
        once: bool,
        /// Goes on from where this song and section were left.
        resume: bool,
        /// `false` plays it once.
        looping as "loop": bool,
        /// Linear; 1 is normal.
        volume: Gain,
        /// Seconds, in place of the transition's own.
        fade: Seconds,
    }
}

options! {
    /// When a stinger plays, how loud, and for whom.
    StingerOptions {
        /// The default is `now`.
        at: At,
        /// Linear; 1 is normal.
        volume: Gain,
        /// Only this player hears it.
        instigator: ActorId,
    }
}
