//! Lowering a sample's rate as far as its spectrum allows.

use hark::LoopRange;
use hark::formats::SoundInfo;
use rustfft::FftPlannerScalar;
use rustfft::num_complex::Complex;

/// The new rate as a fraction of the old, lowest first.
const RATIOS: [(usize, usize); 7] = [(1, 8), (1, 6), (1, 4), (1, 3), (1, 2), (2, 3), (3, 4)];
/// Every ratio divides a length that is a multiple of this.
const COMMON_MULTIPLE: usize = 24;
/// A whole sample is transformed at once, which takes over 50 bytes a frame.
pub const MAX_FRAMES: u64 = 1 << 25;
const LOWEST_RATE: usize = 4000;
/// The share of a rate up to which Hark plays a sound back cleanly.
const CLEAN_BAND: f64 = 0.3;
/// The power of the noise that 16 bits have anyway, with dither.
const NOISE_FLOOR: f64 = 0.25;
/// Silence after a one-shot keeps its end from wrapping round to its start.
const PADDING: usize = 4096;

/// The share of a sound's power that may be lost at `quality`: -80 dB at 100, and -20 dB at 0.
fn allowed_loss(quality: u8) -> f64 {
    10f64.powf(-2.0 - 0.06 * f64::from(quality))
}

/// Resamples the interleaved `samples` in place, and changes `sound` to match. A loop keeps its exact period.
pub fn lower_rate(sound: &mut SoundInfo, samples: &mut Vec<i16>, quality: u8) {
    let (frames, channels, rate) = (sound.frames as usize, sound.channels, sound.rate as usize);
    let circular = sound.loop_range == Some(LoopRange { start: 0, end: sound.frames });
    let length = if circular { frames } else { (frames + PADDING).next_multiple_of(COMMON_MULTIPLE << 8) };
    let mut planner = FftPlannerScalar::<f64>::new();
    let forward = planner.plan_fft_forward(length);
    let mut spectra = Vec::new();
    for channel in 0..channels {
        let mut spectrum = vec![Complex::default(); length];
        spectrum
            .iter_mut()
            .zip(samples.iter().skip(channel).step_by(channels))
            .for_each(|(out, &sample)| out.re = sample.into());
        forward.process(&mut spectrum);
        spectrum.truncate(length / 2 + 1);
        spectrum.shrink_to_fit();
        spectra.push(spectrum);
    }

    let energy_from = |bin: usize| {
        spectra.iter().flat_map(|bins| &bins[bin..]).map(Complex::norm_sqr).sum::<f64>() * 2.0 / length as f64
    };
    let allowed = (energy_from(0) * allowed_loss(quality)).max(NOISE_FLOOR * samples.len() as f64);
    let period = sound.loop_range.map_or(0, |range| (range.end - range.start) as usize);
    let fits = |&(up, down): &(usize, usize)| {
        let whole =
            [rate, period].iter().all(|count| (count * up).is_multiple_of(down)) && rate * up / down >= LOWEST_RATE;
        whole && energy_from((CLEAN_BAND * (length * up / down) as f64) as usize) <= allowed
    };
    let Some((up, down)) = RATIOS.into_iter().find(fits) else { return };

    let (inverse, kept) = (planner.plan_fft_inverse(length * up / down), (frames * up).div_ceil(down));
    *samples = vec![0; kept * channels];
    for (channel, mut spectrum) in spectra.into_iter().enumerate() {
        // The real part of the inverse is the signal, once each bin stands for its mirror image too.
        spectrum.truncate(inverse.len().div_ceil(2));
        spectrum.iter_mut().skip(1).for_each(|bin| *bin *= 2.0);
        spectrum.resize(inverse.len(), Complex::default());
        inverse.process(&mut spectrum);
        let out = samples.iter_mut().skip(channel).step_by(channels);
        out.zip(spectrum).for_each(|(out, sample)| *out = (sample.re / length as f64).round() as i16);
    }
    let scaled = |frame: u64| frame * up as u64 / down as u64;
    sound.loop_range = sound
        .loop_range
        .map(|range| LoopRange { start: scaled(range.start), end: scaled(range.start) + scaled(period as u64) });
    (sound.frames, sound.rate) = (kept as u64, (rate * up / down) as u32);
}
