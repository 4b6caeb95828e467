//! What a bus can do to its sound.

use super::biquad::{Biquad, Response};
use super::taps::TapReverb;
use super::{Block, Tap, TapSettings};
use crate::base::{
    Frame, Gain, Layout, Number, RATE, Result, Seconds, TICK, bail, check_range, ensure, options, required, words,
};

const MAX_EFFECTS: usize = 16;

words! {
    /// What an effect does.
    EffectKind as "effect" {
        /// Takes off what is above `frequency`.
        LowPass = "lowpass",
        /// Takes off what is below `frequency`.
        HighPass = "highpass",
        /// Keeps what is near `frequency`.
        BandPass = "bandpass",
        /// Changes what is below `frequency` by `db`.
        LowShelf = "lowshelf",
        /// Changes what is above `frequency` by `db`.
        HighShelf = "highshelf",
        /// Changes what is near `frequency` by `db`.
        Peak = "peak",
        /// Repeats after `delay`.
        Echo = "echo",
        /// Turns down what is over `threshold`.
        Compressor = "compressor",
    }
}

options! {
    /// One effect on a bus.
    #[derive(Copy)]
    EffectOptions {
        /// Which effect it is.
        kind as "type": EffectKind,
        /// A filter's corner or centre, from 10 to 22,000 Hz.
        frequency: Number,
        /// A filter's sharpness, from 0.1 to 40. The default is 0.707.
        q: Number,
        /// The boost or cut of a shelf or a peak, or a compressor's make-up gain, from -60 to 24.
        db: Number,
        /// An echo's delay in seconds, up to 4.
        delay: Seconds,
        /// The first echo's level. The default is 0.5.
        gain: Gain,
        /// Each further echo's level against the one before, up to 0.95.
        feedback: Gain,
        /// The peak level, in dBFS, above which a compressor acts. The default is -18.
        threshold: Number,
        /// Decibels in for each one out above the threshold. The default is 4.
        ratio: Number,
        /// Seconds for a compressor to act. The default is 0.005.
        attack: Seconds,
        /// Seconds for it to let go. The default is 0.15.
        release: Seconds,
    }
}

enum EffectUnit {
    Filter(Box<Biquad>),
    Echo(TapReverb),
    Compressor(Compressor),
}

/// Effects in a row, ready to run.
#[derive(Default)]
pub struct Chain {
    effects: Vec<EffectUnit>,
    /// How long it can sound after its input ends.
    pub tail: Frame,
}

fn within(key: &str, value: Option<Number>, default: Option<f64>, low: f64, high: f64) -> Result<f64> {
    check_range(key, value, low, high)?;
    required(value.map(Number::get).or(default), key)
}

impl Chain {
    pub fn new(effects: &[EffectOptions], layout: Layout) -> Result<Self> {
        Self::for_channels(effects, layout.mixed().len())
    }

    /// Checks `effects`, and returns the memory that a chain of them needs, without building it.
    pub fn bytes(effects: &[EffectOptions], layout: Layout) -> Result<u64> {
        let bytes = |effect: &EffectUnit| match effect {
            EffectUnit::Echo(echo) => echo.bytes_a_channel() * layout.mixed().len(),
            _ => size_of::<Biquad>(),
        };
        Ok(Self::for_channels(effects, 0)?.effects.iter().map(bytes).sum::<usize>() as u64)
    }

    fn for_channels(effects: &[EffectOptions], channels: usize) -> Result<Self> {
        ensure!(effects.len() <= MAX_EFFECTS, "a bus has {MAX_EFFECTS} effects at most");
        let mut chain = Self::default();
        for (index, options) in effects.iter().enumerate() {
            chain.add(options, channels).map_err(|error| error.about(format_args!("effect {}", index + 1)))?;
        }
        Ok(chain)
    }

    fn add(&mut self, options: &EffectOptions, channels: usize) -> Result<()> {
        let mut rest = *options;
        let kind = required(rest.kind.take(), "type")?;
        let mut filter = |response, has_db: bool| -> Result<_> {
            let hertz = within("frequency", rest.frequency.take(), None, 10.0, 22_000.0)?;
            let q = within("q", rest.q.take(), Some(std::f64::consts::FRAC_1_SQRT_2), 0.1, 40.0)?;
            let db = if has_db { within("db", rest.db.take(), None, -60.0, 24.0)? } else { 0.0 };
            // A resonance takes about 3 Q cycles to fall by 80 dB, and longer if it is boosted.
            let ring = 3.0 * q.max(1.0 / q) * 10f64.powf(db.abs() / 40.0) / hertz;
            Ok((EffectUnit::Filter(Box::new(Biquad::new(response, hertz, q, db))), (ring * f64::from(RATE)) as Frame))
        };
        let (effect, tail) = match kind {
            EffectKind::LowPass => filter(Response::LowPass, false)?,
            EffectKind::HighPass => filter(Response::HighPass, false)?,
            EffectKind::BandPass => filter(Response::BandPass, false)?,
            EffectKind::LowShelf => filter(Response::LowShelf, true)?,
            EffectKind::HighShelf => filter(Response::HighShelf, true)?,
            EffectKind::Peak => filter(Response::Peak, true)?,
            EffectKind::Echo => {
                let tap = Tap {
                    delay: required(rest.delay.take(), "delay")?,
                    gain: rest.gain.take().unwrap_or(Gain::nearest(0.5)),
                };
                let feedback =
                    rest.feedback.take().map(|feedback| Gain::nearest(feedback.get() / tap.gain.get().max(1e-9)));
                let settings = TapSettings::new(&[tap], feedback, None)?;
                let tail = settings.tail();
                (EffectUnit::Echo(TapReverb::new(settings, channels)), tail)
            }
            EffectKind::Compressor => {
                let follow = |time: Option<Seconds>, default: f64| {
                    1.0 - (-1.0 / (time.map_or(default, Seconds::get) * f64::from(RATE))).exp() as f32
                };
                let release = rest.release.take();
                let compressor = Compressor {
                    threshold: 10f32
                        .powf(within("threshold", rest.threshold.take(), Some(-18.0), -80.0, 24.0)? as f32 / 20.0),
                    slope: 1.0 / within("ratio", rest.ratio.take(), Some(4.0), 1.0, 1000.0)? as f32 - 1.0,
                    make_up: 10f32.powf(within("db", rest.db.take(), Some(0.0), -60.0, 24.0)? as f32 / 20.0),
                    attack: follow(rest.attack.take(), 0.005),
                    release: follow(release, 0.15),
                    peak: 0.0,
                    level: 0.0,
                };
                (EffectUnit::Compressor(compressor), 0)
            }
        };
        let left = serde_json::to_value(rest).unwrap_or_default();
        if let Some((key, _)) = left.as_object().into_iter().flatten().find(|(_, value)| !value.is_null()) {
            bail!("a {kind} takes no '{key}'");
        }
        self.effects.push(effect);
        self.tail += tail;
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.effects.is_empty()
    }

    /// `spare` is overwritten.
    pub fn process(&mut self, block: &mut Block, spare: &mut Block) {
        for effect in &mut self.effects {
            match effect {
                EffectUnit::Filter(filter) => filter.process(block),
                EffectUnit::Echo(echo) => {
                    spare.planes_mut().copy_from_slice(block.planes());
                    echo.process(spare, block);
                }
                EffectUnit::Compressor(compressor) => compressor.process(block),
            }
            block.clip(super::overload::HEADROOM);
        }
    }

    /// Called in place of `process` for a tick in which the bus is silent.
    pub fn rest(&mut self) {
        for effect in &mut self.effects {
            if let EffectUnit::Compressor(compressor) = effect {
                compressor.peak = super::reverb::flush(compressor.peak * (1.0 - compressor.release).powi(TICK as i32));
                compressor.level = compressor.peak;
            }
        }
    }
}

struct Compressor {
    threshold: f32,
    slope: f32,
    make_up: f32,
    attack: f32,
    release: f32,
    /// Rises at once and falls at the release's pace. `level` follows it at the attack's.
    peak: f32,
    level: f32,
}

impl Compressor {
    fn process(&mut self, block: &mut Block) {
        for frame in 0..TICK {
            let loudest = block.planes().iter().fold(1e-10, |peak, plane| plane[frame].abs().max(peak));
            self.peak = loudest.max(self.peak * (1.0 - self.release));
            self.level += self.attack * (self.peak - self.level);
            let over = self.level / self.threshold;
            let gain = self.make_up * if over > 1.0 { over.powf(self.slope) } else { 1.0 };
            block.planes_mut().iter_mut().for_each(|plane| plane[frame] *= gain);
        }
    }
}
