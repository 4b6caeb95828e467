//! What each run of a script's body has declared and set.
//!
//! A body's *opening* lasts until its first wait on time or an event. When a body runs again, a call in its opening that
//! only repeats what the earlier run set does nothing, so that what has happened since stands.

use super::{Caller, Identity, Owner, Tally, digest};
use crate::base::Map;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The memory of one remembered call.
const CALL_BYTES: u64 = 64;

/// Why a body runs again.
#[derive(Clone, Copy, PartialEq)]
pub enum SourceChange {
    /// A save is loaded, and the script is as it was. Everything stays as it was saved.
    Unchanged,
    /// The script has been edited, and is reloaded or has a save loaded.
    Edited,
    /// A save of version 1 is loaded, which does not say what the script was.
    Unknown,
}

/// How a body made an object.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Declaration {
    /// The digest of its options.
    pub content: u64,
    /// The digest of its name, or else of its line and of how often that line had declared something.
    pub site: u64,
    pub opening: bool,
}

/// For each target that was set, the digests of its values in order.
type Calls = BTreeMap<u64, Vec<u64>>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SavedBody {
    calls: Calls,
    /// Its opening is over.
    opened: bool,
}

impl SavedBody {
    pub fn has_opened(&self) -> bool {
        self.opened
    }
}

#[derive(Clone)]
struct Rerun {
    earlier_calls: Calls,
    /// The restored world already has the effect of every call that the opening will make.
    replays: bool,
    /// Objects from this serial number on are the new run's own.
    first_serial: u64,
    declared_new: bool,
}

#[derive(Clone, Default)]
struct Body {
    record: SavedBody,
    declarations_by_line: Map<Option<u32>, u64>,
    change: Option<SourceChange>,
    rolled_unknown_dice: bool,
    /// Until the opening of a second run is over.
    rerun: Option<Rerun>,
    bytes: u64,
}

#[derive(Clone, Default)]
pub struct Bodies {
    bodies: Map<Owner, Body>,
    last_serial: u64,
    bytes: Tally,
}

impl Bodies {
    pub(super) fn next_serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }

    /// After a load: objects are numbered on from the highest number that is in use.
    pub fn number_from(&mut self, last_serial: u64) {
        self.last_serial = last_serial;
    }

    /// None unless the caller is a body.
    pub(super) fn declaration(
        &mut self,
        caller: &Caller,
        identify: impl FnOnce() -> Option<Identity>,
    ) -> Option<Declaration> {
        if caller.owner().body == 0 {
            return None;
        }
        let Identity { content, name } = identify()?;
        let site = name.unwrap_or_else(|| {
            let line = caller.line();
            let count = self.bodies.entry(caller.owner()).or_default().declarations_by_line.entry(line).or_default();
            *count += 1;
            digest(&(line, *count - 1))
        });
        Some(Declaration { content, site, opening: caller.is_opening() })
    }

    /// Notes that the caller sets `target` to `value`. Returns whether an earlier run of the body had done so by this
    /// point, in which case the call must do nothing.
    #[inline]
    pub fn repeats(&mut self, caller: &Caller, target: &impl Serialize, value: &impl Serialize) -> bool {
        caller.is_opening() && self.note_call(caller.owner(), digest(target), digest(value))
    }

    fn note_call(&mut self, owner: Owner, target: u64, value: u64) -> bool {
        let body = self.bodies.entry(owner).or_default();
        if body.record.opened {
            return body.rerun.is_some();
        }
        body.bytes += CALL_BYTES;
        self.bytes.add(owner, CALL_BYTES);
        let values = body.record.calls.entry(target).or_default();
        values.push(value);
        let Some(rerun) = &mut body.rerun else { return false };
        let earlier = rerun.earlier_calls.get(&target).and_then(|earlier| earlier.get(values.len() - 1));
        let repeats = earlier.is_some_and(|&earlier| earlier == value || body.change != Some(SourceChange::Edited));
        if !repeats {
            // Once one value differs, the later ones must be set again on top of it.
            rerun.earlier_calls.get_mut(&target).into_iter().for_each(Vec::clear);
        }
        repeats || rerun.replays
    }

    /// Whether the earlier run of `body` set `target`, and the new run has not.
    pub fn has_dropped(&self, body: Owner, target: &impl Serialize) -> bool {
        let target = digest(target);
        self.bodies.get(&body).is_some_and(|Body { record, rerun, .. }| {
            !record.calls.contains_key(&target)
                && rerun.as_ref().is_some_and(|rerun| rerun.earlier_calls.contains_key(&target))
        })
    }

    /// Whether the caller is the opening of an unchanged body in a load, which must leave the saved world as it is.
    #[inline]
    pub fn is_replaying(&self, caller: &Caller) -> bool {
        caller.is_opening() && self.rerun(caller.owner()).is_some_and(|rerun| rerun.replays)
    }

    /// Whether the caller is replaying, and the object with this serial number came from the save.
    pub fn must_keep(&self, caller: &Caller, serial: u64) -> bool {
        self.is_replaying(caller) && self.rerun(caller.owner()).is_some_and(|rerun| serial < rerun.first_serial)
    }

    fn rerun(&self, body: Owner) -> Option<&Rerun> {
        self.bodies.get(&body)?.rerun.as_ref()
    }

    /// Whether `body` is a second run whose opening is not over.
    pub fn is_rerunning(&self, body: Owner) -> bool {
        self.rerun(body).is_some()
    }

    pub fn any_rerunning(&self) -> bool {
        self.bodies.values().any(|body| body.rerun.is_some())
    }

    pub fn change(&self, body: Owner) -> Option<SourceChange> {
        self.bodies.get(&body)?.change
    }

    /// Whether a declaration whose content has changed is still the same one, because its values are random.
    pub(super) fn matches_by_site(&self, body: Owner) -> bool {
        self.bodies
            .get(&body)
            .is_some_and(|body| body.change == Some(SourceChange::Unchanged) || body.rolled_unknown_dice)
    }

    /// A save of version 1 has no random streams, so a body that rolls dice may not declare what it did before.
    pub fn note_random(&mut self, owner: Owner) {
        if let Some(body) = self.bodies.get_mut(&owner) {
            body.rolled_unknown_dice = body.change == Some(SourceChange::Unknown);
        }
    }

    pub(super) fn note_new_declaration(&mut self, body: Owner) {
        if let Some(rerun) = self.bodies.get_mut(&body).and_then(|body| body.rerun.as_mut()) {
            rerun.declared_new = true;
        }
    }

    /// `earlier` is what the run that `body` follows had set.
    pub fn begin_rerun(&mut self, body: Owner, earlier: SavedBody, change: SourceChange) {
        let replays = change == SourceChange::Unknown || (change == SourceChange::Unchanged && earlier.opened);
        let record = if replays && earlier.opened { earlier.clone() } else { SavedBody::default() };
        let rerun =
            Rerun { earlier_calls: earlier.calls, replays, first_serial: self.last_serial + 1, declared_new: false };
        self.bodies.insert(body, Body { record, change: Some(change), rerun: Some(rerun), ..Body::default() });
    }

    /// A save of version 1 does not say how far each opening had got, so from a wait on a load on, its calls count.
    pub fn stop_unknown_replays(&mut self) {
        let unknown = self.bodies.values_mut().filter(|body| body.change == Some(SourceChange::Unknown));
        unknown.filter_map(|body| body.rerun.as_mut()).for_each(|rerun| rerun.replays = false);
    }

    /// Returns whether the body has been edited, so that what it no longer declares must go. Of an unknown source, a
    /// new declaration is the only sign.
    pub fn end_opening(&mut self, body: Owner) -> bool {
        let body = self.bodies.entry(body).or_default();
        body.record.opened = true;
        body.rerun.take().is_some_and(|rerun| match body.change {
            Some(SourceChange::Unknown) => rerun.declared_new && !body.rolled_unknown_dice,
            change => change == Some(SourceChange::Edited),
        })
    }

    pub fn record_of(&self, body: Owner) -> SavedBody {
        self.bodies.get(&body).map(|body| body.record.clone()).unwrap_or_default()
    }

    pub fn bytes_of(&self, account: u32) -> u64 {
        self.bytes.of(account)
    }

    pub fn release(&mut self, doomed: impl Fn(Owner) -> bool) {
        for (owner, body) in self.bodies.extract_if(|&owner, _| doomed(owner)).filter(|(_, body)| body.bytes > 0) {
            self.bytes.subtract(owner, body.bytes);
        }
    }
}
