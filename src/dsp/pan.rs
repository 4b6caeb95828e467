//! Which speakers a sound comes from.

use crate::base::{Layout, MAX_CHANNELS, Speaker};
use std::f32::consts::{FRAC_1_SQRT_2 as HALF_POWER, FRAC_PI_2};

/// A gain for each of [`Layout::mixed`].
pub type Gains = [f32; MAX_CHANNELS];

/// Equal-power gains for a direction, given by its parts to the listener's right and ahead. The rest of a
/// unit vector is height, or nearness, and is spread over all speakers.
#[inline]
pub fn pan(layout: Layout, right: f32, ahead: f32) -> Gains {
    let mut gains = Gains::default();
    let sides = |width: f32, right: f32| [-right, right].map(|side| (0.5 * width * (width + side)).max(0.0).sqrt());
    match layout {
        Layout::Mono => gains[0] = 1.0,
        Layout::Stereo => [gains[0], gains[1]] = sides(1.0, right),
        Layout::Matrix => {
            gains[2] = (-ahead).clamp(0.0, 1.0);
            [gains[0], gains[1]] = sides((1.0 - gains[2] * gains[2]).sqrt(), right);
        }
        Layout::Quad => around(&[(1, 45.0), (3, 135.0), (2, 225.0), (0, 315.0)], right, ahead, &mut gains),
        Layout::Surround51 => {
            around(&[(2, 0.0), (1, 30.0), (5, 110.0), (4, 250.0), (0, 330.0)], right, ahead, &mut gains);
        }
        Layout::Surround71 => {
            let ring = [(2, 0.0), (1, 30.0), (7, 90.0), (5, 150.0), (4, 210.0), (6, 270.0), (0, 330.0)];
            around(&ring, right, ahead, &mut gains);
        }
    }
    gains
}

/// `ring` gives each speaker's channel and its bearing in degrees, clockwise from ahead.
fn around(ring: &[(usize, f32)], right: f32, ahead: f32, gains: &mut Gains) {
    let bearing = right.atan2(ahead).to_degrees().rem_euclid(360.0);
    let next = ring.iter().position(|speaker| speaker.1 > bearing).unwrap_or(0);
    let (before, after) = (ring[(next + ring.len() - 1) % ring.len()], ring[next]);
    let between = (bearing - before.1).rem_euclid(360.0) / (after.1 - before.1).rem_euclid(360.0);
    let level = (right * right + ahead * ahead).min(1.0);
    // Rounding must not put a level sound in every speaker, which would cost more to mix.
    let level = if level > 0.9999 { 1.0 } else { level };
    ring.iter().for_each(|speaker| gains[speaker.0] = (1.0 - level) / ring.len() as f32);
    let share = (between * FRAC_PI_2).sin().powi(2);
    gains[before.0] += level * (1.0 - share);
    gains[after.0] += level * share;
    *gains = gains.map(f32::sqrt);
}

/// How much of each channel of a file goes to each speaker, before the voice's own gains.
#[derive(Clone, Copy)]
pub struct Routing(pub [Gains; MAX_CHANNELS]);

impl Routing {
    /// For a 2D sound: each channel goes to its own speaker, or is folded into the nearest that exist.
    pub fn bed(layout: Layout, channels: usize) -> Self {
        let mut routing = Self(Default::default());
        for (gains, &speaker) in routing.0.iter_mut().zip(Speaker::of_file(channels)) {
            match (channels, layout) {
                (1, Layout::Mono) | (2.., _) => fold(layout.mixed(), speaker, 1.0, gains),
                _ => gains[..2].fill(HALF_POWER),
            }
        }
        routing
    }

    /// For a 3D sound: the channels are mixed down to one, which the voice's gains then place.
    pub fn point(channels: usize) -> Self {
        Self(Self::bed(Layout::Mono, channels).0.map(|gains| [gains[0]; MAX_CHANNELS]))
    }
}

/// The downmix of ITU-R BS.775, which leaves out the LFE channel.
fn fold(present: &[Speaker], speaker: Speaker, gain: f32, gains: &mut Gains) {
    use Speaker::*;
    if let Some(channel) = present.iter().position(|&other| other == speaker) {
        return gains[channel] += gain;
    }
    let nearest: &[Speaker] = match speaker {
        SideLeft => return fold(present, RearLeft, gain, gains),
        SideRight => return fold(present, RearRight, gain, gains),
        Left | Right => &[Centre],
        Centre => &[Left, Right],
        RearLeft | RearRight if present.contains(&RearCentre) => &[RearCentre],
        RearLeft => &[Left],
        RearRight => &[Right],
        RearCentre => &[RearLeft, RearRight],
        Lfe => &[],
    };
    nearest.iter().for_each(|&speaker| fold(present, speaker, gain * HALF_POWER, gains));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Word;

    #[test]
    fn power_is_the_same_in_every_direction() {
        for &layout in Layout::ALL {
            for (degrees, level) in (0..360).flat_map(|degrees| [0.0, 0.5, 1.0].map(|level| (degrees, level))) {
                let (right, ahead) = (degrees as f32).to_radians().sin_cos();
                let power: f32 = pan(layout, right * level, ahead * level).iter().map(|gain| gain * gain).sum();
                assert!((power - 1.0).abs() < 1e-3, "{layout} at {degrees}: {power}");
            }
        }
    }
}
