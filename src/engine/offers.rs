//! Plays that no script made, the game's own and those of ambients, which scripts may still change or veto before
//! they are mixed.

use super::Engine;
use crate::base::{Reason, Result, VoiceId};
use crate::voices::{Launch, PlayOptions};

pub(crate) struct Offer {
    voice: VoiceId,
    pub launch: Launch,
    pub options: PlayOptions,
}

/// What the interceptors make of a play.
pub(crate) enum Verdict {
    Keep,
    Veto,
    /// Another sound, or other options.
    Change(String, Box<PlayOptions>),
}

impl Engine {
    #[inline]
    pub(super) fn offer(&mut self, voice: VoiceId, launch: Launch, options: &PlayOptions) {
        if let Some(offers) = self.offers.as_mut().filter(|_| self.voices.get(voice).is_some()) {
            offers.push(Offer { voice, launch, options: options.clone() });
        }
    }

    pub(crate) fn settle_offer(&mut self, Offer { voice, launch, .. }: Offer, verdict: Verdict) -> Result<()> {
        match verdict {
            Verdict::Change(name, options) if self.voices.get(voice).is_some() => {
                let Launch { sound, bus, motion, .. } = self.prepare(&name, &options)?;
                let bus = if options.bus.is_some() { bus } else { launch.bus };
                let motion = launch.motion.filter(|_| launch.actor.is_some()).or(motion);
                let successor = self.start(Launch { sound, bus, motion, ..launch }, &options, None);
                self.voices.supersede(&mut self.io, voice, successor);
            }
            Verdict::Veto => self.voices.end(&mut self.io, voice, Reason::Vetoed),
            _ => {}
        }
        Ok(())
    }

    /// Gives a voice that has ended with `vetoed`.
    pub(crate) fn veto(&mut self, name: &str, options: &PlayOptions) -> Result<VoiceId> {
        let launch = self.prepare(name, options)?;
        Ok(self.start(launch, options, Some(Reason::Vetoed)))
    }
}
