//! Volumes of space.

use super::index::{Bounds, clip};
use crate::base::{Distance, Number, Result, Vector, bail, ensure, options, required};
use glam::{DVec2, DVec3, Vec3Swizzles};

options! {
    /// A box along the axes.
    BoxOptions {
        /// One corner.
        min: Vector,
        /// The opposite corner.
        max: Vector,
    }
}

options! {
    /// A sphere.
    SphereOptions {
        /// Its middle.
        center: Vector,
        /// In world units.
        radius: Distance,
    }
}

options! {
    /// A floor plan, between two heights.
    PolygonOptions {
        /// The corners of its floor plan, each `{x, y}`.
        points: Vec<(Number, Number)>,
        /// The Z of its floor.
        bottom: Number,
        /// The Z of its ceiling.
        top: Number,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Box(Bounds),
    Sphere(DVec3, f64),
    /// A floor plan, and its bounds, which give its floor and ceiling.
    Prism(Vec<DVec2>, Bounds),
}

impl Shape {
    pub fn new(
        r#box: &Option<BoxOptions>,
        sphere: &Option<SphereOptions>,
        polygon: &Option<PolygonOptions>,
    ) -> Result<Self> {
        Ok(match (r#box, sphere, polygon) {
            (Some(BoxOptions { min, max }), None, None) => {
                let (a, b) = (required(*min, "box.min")?.0, required(*max, "box.max")?.0);
                Self::Box((a.min(b), a.max(b)))
            }
            (None, Some(SphereOptions { center, radius }), None) => {
                Self::Sphere(required(*center, "sphere.center")?.0, required(*radius, "sphere.radius")?.get())
            }
            (None, None, Some(PolygonOptions { points, bottom, top })) => {
                let points = required(points.as_ref(), "polygon.points")?.iter();
                let plan: Vec<_> = points.map(|(x, y)| DVec2::new(x.get(), y.get())).collect();
                let (bottom, top) = (required(*bottom, "polygon.bottom")?.get(), required(*top, "polygon.top")?.get());
                ensure!(plan.len() >= 3, "a polygon has three or more points");
                ensure!(bottom <= top, "a polygon's bottom ({bottom}) is above its top ({top})");
                let (low, high) = plan.iter().fold((plan[0], plan[0]), |(low, high), &p| (low.min(p), high.max(p)));
                Self::Prism(plan, (low.extend(bottom), high.extend(top)))
            }
            _ => bail!("give exactly one of 'box', 'sphere' and 'polygon'"),
        })
    }

    fn corners(&self) -> u64 {
        if let Self::Prism(plan, _) = self { plan.len() as u64 } else { 0 }
    }

    /// The memory of its floor plan, here and in the options that it was made from.
    pub fn bytes(&self) -> u64 {
        32 * self.corners()
    }

    /// What a test of a point or a line costs, in steps of a script's budget.
    pub fn test_cost(&self) -> u64 {
        2 + self.corners() / 4
    }

    pub fn bounds(&self) -> Bounds {
        match self {
            Self::Box(bounds) | Self::Prism(_, bounds) => *bounds,
            Self::Sphere(center, radius) => (center - radius, center + radius),
        }
    }

    /// Whether the line between two points passes through it. One that only starts or ends on its face does not, nor
    /// does one along its top, so that what stands on a floor is not behind it. One along its bottom does.
    pub fn is_crossed(&self, from: DVec3, to: DVec3) -> bool {
        let (from, to) = (from.lerp(to, 1e-6), from.lerp(to, 1.0 - 1e-6));
        let Some((enters, leaves)) = clip(self.bounds(), from, to) else { return false };
        let (bottom, top) = (self.bounds().0.z, self.bounds().1.z);
        match self {
            _ if from.z == top && to.z == top && bottom < top => false,
            Self::Box((low, high)) => {
                let middle = enters.midpoint(leaves);
                (0..2).all(|axis| from[axis] != to[axis] || (low[axis] < middle[axis] && middle[axis] < high[axis]))
            }
            Self::Sphere(center, _) => {
                let way = to - from;
                self.contains(from + way * ((center - from).dot(way) / way.length_squared().max(1e-18)).clamp(0.0, 1.0))
            }
            Self::Prism(plan, _) => {
                let parts =
                    |a: DVec2, b: DVec2, c: DVec2, d: DVec2| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0;
                let (near, far) = (enters.xy(), leaves.xy());
                let mut edges = plan.iter().zip(plan.iter().cycle().skip(1));
                self.contains(enters.midpoint(leaves))
                    || edges.any(|(&a, &b)| parts(a, b, near, far) && parts(near, far, a, b))
            }
        }
    }

    /// How far a point is from it. That is 0 inside.
    pub fn distance(&self, point: DVec3) -> f64 {
        match self {
            Self::Box((low, high)) => point.clamp(*low, *high).distance(point),
            Self::Sphere(center, radius) => (center.distance(point) - radius).max(0.0),
            Self::Prism(plan, (low, high)) => {
                let (p, z) = (point.xy(), point.z.clamp(low.z, high.z));
                let to_edge = |(&a, &b): (&DVec2, &DVec2)| {
                    p.distance(a.lerp(b, ((p - a).dot(b - a) / a.distance_squared(b).max(1e-18)).clamp(0.0, 1.0)))
                };
                let edges = plan.iter().zip(plan.iter().cycle().skip(1));
                (point.z - z).hypot(if self.contains(p.extend(z)) {
                    0.0
                } else {
                    edges.map(to_edge).fold(f64::INFINITY, f64::min)
                })
            }
        }
    }

    pub fn contains(&self, point: DVec3) -> bool {
        let (low, high) = self.bounds();
        point.cmpge(low).all()
            && point.cmple(high).all()
            && match self {
                Self::Box(_) => true,
                Self::Sphere(center, radius) => center.distance_squared(point) <= radius * radius,
                Self::Prism(plan, _) => {
                    // A ray from inside crosses an odd number of edges.
                    let p = point.xy();
                    let crosses = |(a, b): &(&DVec2, &DVec2)| {
                        (a.y > p.y) != (b.y > p.y) && p.x < a.x + (p.y - a.y) / (b.y - a.y) * (b.x - a.x)
                    };
                    plan.iter().zip(plan.iter().cycle().skip(1)).filter(crosses).count() % 2 == 1
                }
            }
    }
}
