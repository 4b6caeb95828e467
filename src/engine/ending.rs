//! Whether a run is over, and ending it.

use super::Engine;
use crate::base::{Error, Frame, Reason, Status};
use crate::music::Deck;
use crate::voices::Voice;

impl Engine {
    /// Whether a one-shot is under way, an actor may yet reach a trigger, or a script has yet to hear of something.
    pub(crate) fn is_busy(&self) -> bool {
        let ends_by_itself = |voice: &Voice| !voice.looping || voice.is_stopping();
        !self.notices.is_empty()
            || (self.volumes.count() > 0 && self.actors.has_journeys() && !self.is_paused())
            || self.voices.live().iter().any(|voice| ends_by_itself(voice) && voice.status() != Status::Paused)
    }

    /// The frame at which the reverbs' tails would be over if nothing more sounded.
    pub(crate) fn tails_end(&self) -> Frame {
        // A reverb rings on after the effects that feed it.
        let effects = self.buses.tail();
        self.rooms.quiet_at().max(if effects > 0 { self.sounded_at } else { 0 }) + effects
    }

    /// Fades out everything, for the end of a run.
    pub(crate) fn silence(&mut self) {
        self.silenced = true;
        self.deck = Deck::default();
        self.voices.end_all(&mut self.io, Reason::Stopped, |_, _| true);
    }

    /// Whether a track sounded for the last time in the tick just sent.
    pub(crate) fn is_fading(&self) -> bool {
        self.io.link.is_fading()
    }

    /// Gives the reports that are due at the end of a run.
    pub(crate) fn finish(&mut self) {
        self.show_cache_info(true);
        if !self.heard.ever_joined && self.find_player(&self.heard.name).is_none() {
            self.io.trace.error(&Error::new(format!("no player called '{}' was ever added", self.heard.name)));
        }
    }
}
