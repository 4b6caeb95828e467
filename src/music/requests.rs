//! Who has asked for which music, and the cues that this gives.

use super::{Change, Cue, MusicEvent, Transition, Tune};
use crate::base::ActorId;
use crate::lifecycle::{Owner, Tally, json_size};
use serde::{Deserialize, Serialize};

/// A save holds these with its own names for owners and players, so the names here are a stored format.
#[derive(Clone, Serialize, Deserialize)]
pub struct MusicRequest<O = Owner, P = ActorId> {
    pub owner: O,
    /// None is everyone.
    pub player: Option<P>,
    /// None is silence.
    pub tune: Option<Tune>,
    /// The event, if a mod's definitions had a say in the tune. It is resolved again when they go.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub borrowed: Option<MusicEvent>,
}

/// A cue for one player, or for everyone.
#[derive(Clone)]
pub struct AddressedCue {
    pub owner: Owner,
    pub player: Option<ActorId>,
    pub cue: Cue,
}

impl AddressedCue {
    pub fn is_for(&self, player: ActorId) -> bool {
        self.player.is_none_or(|only| only == player)
    }
}

#[derive(Clone, Default)]
pub struct MusicRequests {
    /// The oldest first. The last that applies to a player counts. A mod's covers the game's, and replaces only its own.
    requests: Vec<MusicRequest>,
    /// This tick's.
    cues: Vec<AddressedCue>,
    cue_bytes: Tally,
    /// A request that counted has gone in this tick. Its music fades only once the tick's scripts have run, so that the
    /// next level can keep the same song.
    uncovered: bool,
}

impl MusicRequests {
    /// Notes `request`, and cues `change` to its tune.
    pub fn request(&mut self, request: MusicRequest, change: Change) {
        let MusicRequest { owner, player, .. } = request;
        let is_replaced = |old: &MusicRequest| {
            (player.is_none() || old.player == player) && (!owner.is_mod() || old.owner.mod_number == owner.mod_number)
        };
        self.requests.retain(|old| !is_replaced(old));
        self.requests.push(request);
        self.uncovered &= player.is_some();
        self.cue(owner, player, Cue::Change(Box::new(change)));
    }

    pub fn cue(&mut self, owner: Owner, player: Option<ActorId>, cue: Cue) {
        self.cue_bytes.add(owner, size_of::<Change>() as u64 + json_size(&cue));
        self.cues.push(AddressedCue { owner: owner.lasting(), player, cue });
    }

    pub fn current(&self, player: ActorId) -> Option<&Tune> {
        self.requests.iter().rfind(|request| request.player.is_none_or(|only| only == player))?.tune.as_ref()
    }

    /// Whether the music for everyone has lost its last request in this tick.
    pub fn is_orphaned(&self) -> bool {
        self.uncovered && self.requests.iter().all(|request| request.player.is_some())
    }

    pub fn all(&self) -> &[MusicRequest] {
        &self.requests
    }

    /// Changes the requests with no cue. `edit` returns whether to keep each.
    pub fn edit(&mut self, edit: impl FnMut(&mut MusicRequest) -> bool) {
        self.requests.retain_mut(edit);
    }

    /// Has everyone fade to the music that now counts.
    pub fn cue_current(&mut self) {
        self.uncovered = true;
    }

    pub fn restore(&mut self, requests: Vec<MusicRequest>) {
        *self = Self { requests, ..Self::default() };
    }

    pub(super) fn release(&mut self, doomed: &dyn Fn(Owner) -> bool) {
        self.uncovered |= self.in_force().iter().any(|request| doomed(request.owner));
        self.requests.retain(|request| !doomed(request.owner));
        self.cues.retain(|cue| !doomed(cue.owner));
    }

    /// The last request for everyone, and those after it.
    fn in_force(&self) -> &[MusicRequest] {
        &self.requests[self.requests.iter().rposition(|request| request.player.is_none()).unwrap_or(0)..]
    }

    pub(super) fn bytes_of(&self, account: u32) -> u64 {
        self.cue_bytes.of(account)
    }

    pub fn has_cues(&self) -> bool {
        !self.cues.is_empty() || self.uncovered
    }

    /// This tick's cues so far.
    pub fn pending_cues(&self) -> Vec<AddressedCue> {
        let mut cues = self.cues.clone();
        if self.uncovered {
            let mut fade_to = |player, tune: Option<&Tune>| {
                let cue = Cue::Change(Box::new(Change::to(tune.cloned(), Transition::Fade)));
                cues.push(AddressedCue { owner: Owner::RUN, player, cue });
            };
            if self.is_orphaned() {
                fade_to(None, None);
            }
            self.in_force().iter().for_each(|request| fade_to(request.player, request.tune.as_ref()));
        }
        cues
    }

    pub fn take_cues(&mut self) -> Vec<AddressedCue> {
        if !self.has_cues() {
            return Vec::new();
        }
        let cues = self.pending_cues();
        *self = Self { requests: std::mem::take(&mut self.requests), ..Self::default() };
        cues
    }
}
