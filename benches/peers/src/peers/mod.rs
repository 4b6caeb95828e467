//! One file per engine.

mod firewheel;
mod hark;
mod kira;
#[cfg(feature = "miniaudio")]
mod miniaudio;
mod oddio;
mod openal;
mod rodio;
#[cfg(feature = "soloud")]
mod soloud;

use crate::workload::{Motion, Scene};

/// A mixer with all of a scene's voices playing, at their tick-0 positions.
pub trait Engine {
    /// Moves the emitters; one entry per voice. Called for spatial scenes only.
    fn update(&mut self, motions: &[Motion]);
    /// Overwrites `out` with one block of interleaved stereo.
    fn render(&mut self, out: &mut [f32]);
}

type Create = Box<dyn Fn(&Scene) -> Box<dyn Engine>>;

/// One configuration of one engine.
pub struct Peer {
    pub name: &'static str,
    pub version: String,
    pub interpolation: String,
    /// Differs from another configuration in 3D only, so other scenes would repeat that one.
    pub spatial_only: bool,
    pub has_reverb: bool,
    pub has_filters: bool,
    pub create: Create,
}

impl Peer {
    pub fn takes(&self, scene: &Scene) -> bool {
        (scene.spatial || !self.spatial_only) && (self.has_filters || !scene.filtered)
    }

    fn new<E: Engine + 'static>(
        name: &'static str,
        version: &str,
        interpolation: &str,
        create: impl Fn(&Scene) -> E + 'static,
    ) -> Self {
        Self {
            name,
            version: version.into(),
            interpolation: interpolation.into(),
            spatial_only: false,
            has_reverb: false,
            has_filters: false,
            create: Box::new(move |scene| Box::new(create(scene))),
        }
    }
}

pub fn all() -> Vec<Peer> {
    let mut peers = hark::peers();
    peers.extend(openal::peers());
    peers.extend(firewheel::peers());
    peers.extend(kira::peers());
    peers.extend(oddio::peers());
    peers.extend(rodio::peers());
    #[cfg(feature = "miniaudio")]
    peers.extend(miniaudio::peers());
    #[cfg(feature = "soloud")]
    peers.extend(soloud::peers());
    peers
}
