//! Finds what is near a point among any number of things.

use glam::DVec3;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

/// The lowest and highest corners.
pub type Bounds = (DVec3, DVec3);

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

    /// Whatever has bounds that touch these.
    pub fn touching(&self, (low, high): Bounds) -> impl Iterator<Item = K> {
        self.0.locate_in_envelope_intersecting(AABB::from_corners(low.into(), high.into())).map(|entry| entry.data)
    }
}
