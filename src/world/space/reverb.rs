//! Reverbs as scripts describe them.

use super::zones::Zone;
use crate::base::{Gain, Number, Result, Seconds, bail, did_you_mean, ensure, fold, nearest, options, required};
use crate::dsp::{DenseSettings, Reverb, Tap, TapSettings};
use crate::lifecycle::{Author, Definitions, Owner, Restoring, SavedLayers, Saving};
use serde::{Deserialize, Serialize};

options! {
    /// One echo of the six-tap reverb.
    TapOptions {
        /// Seconds, up to 4.
        delay: Seconds,
        /// Linear.
        gain: Gain,
    }
}

options! {
    /// With `taps` it is the six-tap reverb, and without them the dense one.
    ReverbOptions {
        /// Up to six echoes.
        taps: Vec<TapOptions>,
        /// With taps: how much of their sum goes round again. It is lowered if the echoes would not die away.
        feedback: Gain,
        /// With taps: a low-pass filter on their sum, in hertz.
        cutoff: Number,
        /// The preset that the settings below start from.
        preset: String,
        /// Seconds to fall by 60 dB, from 0.1 to 30.
        decay: Seconds,
        /// How much sooner the highs die, from 0 to 1.
        damping: Number,
        /// Seconds before the reverberation starts, up to 1.
        pre_delay: Seconds,
        /// Metres across the room, from 1 to 200.
        size: Number,
        /// The reverberation's level against a steady dry sound, up to 4.
        wet: Gain,
    }
}

/// A preset's name, `"none"`, or settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ReverbChoice {
    /// A preset's name, or `none`.
    Preset(String),
    /// Settings of its own.
    Custom(Box<ReverbOptions>),
}

impl ReverbChoice {
    pub(crate) fn none() -> Self {
        Self::Preset("none".into())
    }

    pub(crate) fn resolve(&self) -> Result<Option<Reverb>> {
        let options = match self {
            Self::Preset(name) if name.eq_ignore_ascii_case("none") => return Ok(None),
            Self::Preset(name) => return DenseSettings::preset(name)?.checked().map(Some),
            Self::Custom(options) => &**options,
        };
        let ReverbOptions { taps, feedback, cutoff, preset, decay, damping, pre_delay, size, wet } = options.clone();
        if let Some(taps) = taps {
            let dense = ReverbOptions { taps: None, feedback: None, cutoff: None, ..options.clone() };
            ensure!(dense == ReverbOptions::default(), "a reverb with taps takes only 'feedback' and 'cutoff' besides");
            let tap =
                |tap: &TapOptions| Ok(Tap { delay: required(tap.delay, "delay")?, gain: required(tap.gain, "gain")? });
            let taps = taps.iter().map(tap).collect::<Result<Vec<_>>>()?;
            return Ok(Some(Reverb::Taps(TapSettings::new(&taps, feedback, cutoff.map(Number::get))?)));
        }
        ensure!(feedback.is_none() && cutoff.is_none(), "'feedback' and 'cutoff' are for a reverb with 'taps'");
        let base = preset.map_or(Ok(DenseSettings::default()), |name| DenseSettings::preset(&name))?;
        let settings = DenseSettings {
            decay: decay.map_or(base.decay, Seconds::get),
            damping: damping.map_or(base.damping, Number::get),
            pre_delay: pre_delay.map_or(base.pre_delay, Seconds::get),
            size: size.map_or(base.size, Number::get),
            wet: wet.map_or(base.wet, Gain::get),
        };
        settings.checked().map(Some)
    }
}

/// The memory that a reverb's settings point to.
const SETTINGS_BYTES: u64 = 512;

/// A preset that a script defined is spelt out, so that saves and clients need no definition.
#[derive(Clone, Serialize, Deserialize)]
pub struct SpeltReverb {
    pub choice: ReverbChoice,
    /// The name of that preset, if a mod defined it. It is looked up again when a mod goes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub borrowed: Option<String>,
}

/// The presets that scripts define, and the reverb outside every zone.
#[derive(Clone, Default)]
pub struct Reverbs {
    presets: Definitions<String, ReverbChoice>,
    level: Definitions<(), (SpeltReverb, Option<Reverb>)>,
}

impl Reverbs {
    pub fn define(&mut self, name: &str, author: Author, choice: ReverbChoice) -> Result<()> {
        let choice = self.spell_out(choice)?.choice;
        choice.resolve()?;
        self.presets.put(fold(name).into(), author, choice, SETTINGS_BYTES + name.len() as u64);
        Ok(())
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.presets.get(&*fold(name)).is_some()
    }

    pub fn spell_out(&self, choice: ReverbChoice) -> Result<SpeltReverb> {
        let ReverbChoice::Preset(name) = &choice else { return Ok(SpeltReverb { choice, borrowed: None }) };
        let defined = self.presets.get(&*fold(name));
        if defined.is_none()
            && choice.resolve().is_err()
            && let Some(meant) = nearest(name, self.presets.names().map(String::as_str))
        {
            bail!("unknown reverb '{name}'{}", did_you_mean(meant));
        }
        let borrowed = self.presets.is_from_mod(&*fold(name)).then(|| name.clone());
        Ok(SpeltReverb { choice: defined.cloned().unwrap_or(choice), borrowed })
    }

    /// What a borrowed preset's name stands for now. With nothing of that name, it is no reverb.
    pub fn look_up_again(&self, name: &str) -> SpeltReverb {
        let spelt =
            self.spell_out(ReverbChoice::Preset(name.into())).ok().filter(|spelt| spelt.choice.resolve().is_ok());
        spelt.unwrap_or(SpeltReverb { choice: ReverbChoice::none(), borrowed: None })
    }

    pub fn set_level(&mut self, author: Author, spelt: SpeltReverb) -> Result<()> {
        let reverb = spelt.choice.resolve()?;
        self.level.put((), author, (spelt, reverb), SETTINGS_BYTES);
        Ok(())
    }

    /// Looks up the level's borrowed presets again.
    pub fn return_borrowed(&mut self) {
        let borrowed = self.level.layers(&()).filter_map(|(owner, (spelt, _))| Some((owner, spelt.borrowed.clone()?)));
        for (owner, name) in borrowed.collect::<Vec<_>>() {
            let spelt = self.look_up_again(&name);
            let reverb = spelt.choice.resolve().unwrap_or_default();
            self.level.update(&(), owner, (spelt, reverb));
        }
    }

    /// The reverb in a zone, or outside them all.
    pub fn of<'a>(&'a self, zone: Option<&'a Zone>) -> Option<(&'a ReverbChoice, &'a Reverb)> {
        let level = || self.level.get(&()).map(|(spelt, reverb)| (&spelt.choice, reverb));
        let (choice, reverb) = zone.and_then(Zone::own_reverb).or_else(level)?;
        Some((choice, reverb.as_ref()?))
    }

    pub fn bytes_of(&self, account: u32) -> u64 {
        self.presets.bytes_of(account)
    }

    pub fn release(&mut self, doomed: &dyn Fn(Owner) -> bool) {
        self.presets.release(doomed);
        self.level.release(doomed);
    }

    pub fn save_level(&self, saving: &Saving) -> SavedLayers<(), SpeltReverb> {
        self.level.save(saving, |(spelt, _)| spelt.clone())
    }

    pub fn restore_level(&mut self, saved: &SavedLayers<(), SpeltReverb>, restoring: &Restoring) -> Result<()> {
        self.level.restore(saved, restoring, |spelt| Ok((spelt.clone(), spelt.choice.resolve()?)))
    }
}
