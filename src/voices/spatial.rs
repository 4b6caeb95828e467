//! How a sound's place changes what a listener hears: gain, direction and Doppler shift.

use super::{Cone, PlayOptions, Rolloff, RolloffKind};
use crate::base::{ActorId, Distance, Gain, Number};
use glam::DVec3;

/// 4,096 Unreal units, in metres: how far a sound of volume 1 carries when it has no radius.
const DEFAULT_REACH: f64 = 4096.0 / 52.5;
const SPEED_OF_SOUND: f64 = 343.0;
/// An inverse roll-off never reaches 0, so it fades out over this last share of its radius.
const INVERSE_FADE: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Motion {
    pub position: DVec3,
    pub velocity: DVec3,
    /// A unit vector.
    pub forward: DVec3,
}

impl Default for Motion {
    fn default() -> Self {
        Self { position: DVec3::ZERO, velocity: DVec3::ZERO, forward: DVec3::Y }
    }
}

#[derive(Clone, Copy)]
pub struct Listener {
    pub player: ActorId,
    pub motion: Motion,
    /// A unit vector.
    pub right: DVec3,
}

/// How far a 3D sound carries.
#[derive(Clone)]
pub struct Falloff {
    pub radius: Option<Distance>,
    pub min_distance: Option<Distance>,
    /// None is linear, with no cone.
    pub shaped: Option<Box<(Option<Rolloff>, Option<Cone>)>>,
}

pub struct Heard {
    /// The volume, after distance and the cone.
    pub gain: f32,
    pub right: f32,
    pub ahead: f32,
    pub doppler: f64,
    pub distance: f64,
    /// It is outside its radius.
    pub beyond: bool,
}

impl Falloff {
    pub fn new(options: &PlayOptions) -> Self {
        let shaped = options.rolloff.is_some() || options.cone.is_some();
        let shaped = shaped.then(|| Box::new((options.rolloff.clone(), options.cone)));
        Self { radius: options.radius, min_distance: options.min_distance, shaped }
    }

    #[inline]
    fn rolloff(&self) -> Option<&Rolloff> {
        self.shaped.as_ref()?.0.as_ref()
    }

    /// The distance from which it cannot be heard.
    #[inline]
    pub fn reach(&self, volume: f64, units_per_meter: f64) -> f64 {
        match (self.radius, self.rolloff()) {
            (Some(radius), _) => radius.get(),
            (_, Some(Rolloff::Curve(points))) => points.last().map_or(0.0, |point| point.0.get()),
            _ => self.min_distance.map_or(0.0, Distance::get) + DEFAULT_REACH * units_per_meter * volume.max(1.0),
        }
    }

    #[inline]
    pub fn hear(&self, source: &Motion, volume: f64, listener: &Listener, units_per_meter: f64) -> Heard {
        let offset = source.position - listener.motion.position;
        let distance = offset.length();
        let toward = if distance > 1e-9 { offset * (1.0 / distance) } else { DVec3::ZERO };
        let (near, reach) = (self.min_distance.map_or(0.0, Distance::get), self.reach(volume, units_per_meter));
        let past = (distance - near).max(0.0);
        let mut gain = match self.rolloff() {
            _ if distance >= reach => 0.0,
            Some(Rolloff::Curve(points)) => volume * along(points, distance),
            Some(Rolloff::Kind(RolloffKind::Inverse)) => {
                let near = self.min_distance.map_or(units_per_meter, Distance::get);
                volume * near / distance.max(near) * ((1.0 - distance / reach) / INVERSE_FADE).min(1.0)
            }
            _ if self.radius.is_some() => volume * (1.0 - past / (reach - near)),
            _ => (volume - past / (DEFAULT_REACH * units_per_meter)).max(0.0),
        };
        if let Some(cone) = self.shaped.as_ref().and_then(|shaped| shaped.1.as_ref()).filter(|_| distance > 1e-9) {
            gain *= cone_gain(cone, source.forward, -toward);
        }
        let speed = SPEED_OF_SOUND * units_per_meter;
        // Both speeds are times the distance here, so that this division need not wait for the last.
        let closing = |motion: &Motion| speed * distance + motion.velocity.dot(offset);
        let doppler = if distance > 1e-9 { closing(&listener.motion) / closing(source).max(1e-18) } else { 1.0 };
        Heard {
            gain: gain as f32,
            right: toward.dot(listener.right) as f32,
            ahead: toward.dot(listener.motion.forward) as f32,
            doppler: doppler.clamp(0.5, 2.0),
            distance,
            beyond: distance >= reach,
        }
    }
}

pub fn along(points: &[(Number, Gain)], distance: f64) -> f64 {
    let next = points.partition_point(|point| point.0.get() <= distance).clamp(1, points.len() - 1);
    let [(from, low), (to, high)] = [points[next - 1], points[next]].map(|point| (point.0.get(), point.1.get()));
    low + (high - low) * ((distance - from) / (to - from)).clamp(0.0, 1.0)
}

fn cone_gain(cone: &Cone, forward: DVec3, to_listener: DVec3) -> f64 {
    let facing = cone.direction.and_then(|direction| direction.0.try_normalize()).unwrap_or(forward);
    let (width, (inner, outer)) = (2.0 * facing.dot(to_listener).clamp(-1.0, 1.0).acos().to_degrees(), cone.widths());
    let outside = ((width - inner) / (outer - inner).max(1e-9)).clamp(0.0, 1.0);
    1.0 + outside * (cone.outer_volume.map_or(0.0, Gain::get) - 1.0)
}
