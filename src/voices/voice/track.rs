//! A voice's hold on one of the mixer's tracks.

use crate::mixer::{MixerLink, Source, Start, TrackId, TrackParams};

#[derive(Default)]
pub struct TrackHandle {
    /// The track, and the parameters that it was last sent.
    track: Option<(TrackId, TrackParams)>,
    was_ever_attached: bool,
}

impl TrackHandle {
    pub fn is_attached(&self) -> bool {
        self.track.is_some()
    }

    pub fn was_ever_attached(&self) -> bool {
        self.was_ever_attached
    }

    pub fn attach(&mut self, link: &mut MixerLink, start: Start) {
        let params = start.params;
        self.track = Some((link.start(start), params));
        self.was_ever_attached = true;
    }

    /// Sends only what has changed.
    #[inline]
    pub fn update(&mut self, link: &mut MixerLink, params: TrackParams, new_source: Option<Source>) {
        let Some((track, sent)) = &mut self.track else { return };
        if let Some(source) = new_source {
            link.feed(*track, source);
        }
        if std::mem::replace(sent, params) != params {
            link.set_params(*track, params);
        }
    }

    /// Fades the track out over the coming tick, and gives it up.
    #[inline]
    pub fn detach(&mut self, link: &mut MixerLink) {
        if let Some((track, params)) = self.track {
            link.set_params(track, TrackParams { gains: Default::default(), ..params });
            self.release(link);
        }
    }

    /// Gives up a track that falls silent by itself in this tick.
    pub fn release(&mut self, link: &mut MixerLink) {
        if let Some((track, _)) = self.track.take() {
            link.release(track);
        }
    }
}
