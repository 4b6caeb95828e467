//! Finds what is near a point among any number of things.

use glam::DVec3;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree, RTreeObject, SelectionFunction};

/// The lowest and highest corners.
pub type Bounds = (DVec3, DVec3);

#[derive(Clone)]
pub struct Index<K>(RTree<GeomWithData<Rectangle<[f64; 3]>, K>>);

impl<K> Default for Index<K> {
    fn default() -> Self {
        Self(RTree::new())
    }
}

impl<K: Copy + PartialEq> Index<K> {
    pub fn insert(&mut self, key: K, (low, high): Bounds) {
        self.0.insert(GeomWithData::new(Rectangle::from_corners(low.into(), high.into()), key));
    }

    /// `bounds` are those that it was inserted with.
    pub fn remove(&mut self, key: K, (low, high): Bounds) {
        self.0.remove(&GeomWithData::new(Rectangle::from_corners(low.into(), high.into()), key));
    }

    /// Whatever has bounds that the line between two points passes through.
    pub fn along(&self, from: DVec3, to: DVec3) -> impl Iterator<Item = K> {
        self.0.locate_with_selection_function(Segment(from, to)).map(|entry| entry.data)
    }

    /// Whatever has bounds that touch these.
    pub fn touching(&self, bounds: Bounds) -> impl Iterator<Item = K> {
        self.touching_with_bounds(bounds).map(|(key, _)| key)
    }

    pub fn touching_with_bounds(&self, (low, high): Bounds) -> impl Iterator<Item = (K, Bounds)> {
        let found = self.0.locate_in_envelope_intersecting(AABB::from_corners(low.into(), high.into()));
        found.map(|entry| (entry.data, (entry.geom().lower().into(), entry.geom().upper().into())))
    }
}

struct Segment(DVec3, DVec3);

impl<T: RTreeObject<Envelope = AABB<[f64; 3]>>> SelectionFunction<T> for Segment {
    fn should_unpack_parent(&self, envelope: &T::Envelope) -> bool {
        clip((envelope.lower().into(), envelope.upper().into()), self.0, self.1).is_some()
    }

    fn should_unpack_leaf(&self, leaf: &T) -> bool {
        SelectionFunction::<T>::should_unpack_parent(self, &leaf.envelope())
    }
}

/// The ends of the part of a line that lies inside `bounds`.
pub fn clip((low, high): Bounds, from: DVec3, to: DVec3) -> Option<(DVec3, DVec3)> {
    let (way, mut enters, mut leaves) = (to - from, 0f64, 1f64);
    for axis in 0..3 {
        if way[axis] != 0.0 {
            let (a, b) = ((low[axis] - from[axis]) / way[axis], (high[axis] - from[axis]) / way[axis]);
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        } else if !(low[axis]..=high[axis]).contains(&from[axis]) {
            return None;
        }
    }
    (enters <= leaves).then(|| (from + way * enters, from + way * leaves))
}
