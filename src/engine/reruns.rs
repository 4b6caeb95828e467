//! Taking owners away, and running bodies again: on trial for a reload, or over a restored world for a load.
//!
//! A trial lasts one tick at most. The world changes at once, and a failure puts back a clone of it. What could not be
//! taken back, such as stopping a voice, is postponed until the commit.

use super::Engine;
use super::calls::MUSIC;
use crate::base::Reason;
use crate::cache::{Claim, Request};
use crate::lifecycle::{ObjectId, Owner, SavedBody, SourceChange};
use crate::world::World;

type Effect = Box<dyn FnOnce(&mut Engine) + Send>;

struct Trial {
    checkpoint: World,
    /// Voices with higher serial numbers are the trial's.
    plays: u64,
    claims: Vec<Claim>,
    /// The sets whose earlier references it has adopted.
    adopted: Vec<Request>,
    defined_hints: Vec<String>,
}

/// What waits for the end of a trial or a load.
#[derive(Default)]
pub struct Pending {
    /// None while effects happen at once.
    effects: Option<Vec<(Owner, Effect)>>,
    trial: Option<Box<Trial>>,
}

impl Pending {
    pub fn postpone_effects(&mut self) {
        self.effects.get_or_insert_default();
    }

    pub fn is_on_trial(&self) -> bool {
        self.trial.is_some()
    }

    pub fn note_claim(&mut self, claim: Claim) {
        self.trial.iter_mut().for_each(|trial| trial.claims.push(claim));
    }

    pub fn note_adopted(&mut self, set: Request) {
        self.trial.iter_mut().for_each(|trial| trial.adopted.push(set));
    }

    pub fn note_defined_hint(&mut self, name: &str) {
        self.trial.iter_mut().for_each(|trial| trial.defined_hints.push(name.into()));
    }
}

impl Engine {
    #[inline]
    pub(super) fn now_or_on_commit(&mut self, effect: impl FnOnce(&mut Self) + Send + 'static) {
        match &mut self.pending.effects {
            Some(effects) => effects.push((self.caller.owner(), Box::new(effect))),
            None => effect(self),
        }
    }

    pub(crate) fn begin_trial(&mut self) {
        self.expire_ended_loops();
        let (checkpoint, plays) = (self.world.clone(), self.playback.voices.plays());
        let trial = Trial { checkpoint, plays, claims: Vec::new(), adopted: Vec::new(), defined_hints: Vec::new() };
        self.pending = Pending { effects: Some(Vec::new()), trial: Some(Box::new(trial)) };
    }

    /// Puts all back as it was before the trial. With `keep_files`, returns claims on the files that it had asked for.
    pub(crate) fn roll_back(&mut self, keep_files: bool) -> Vec<Claim> {
        let Some(trial) = std::mem::take(&mut self.pending).trial else { return Vec::new() };
        self.world = trial.checkpoint;
        self.playback.end_voices(Reason::Stopped, |voice| voice.serial > trial.plays);
        let cache = self.cache_mut();
        let mut kept = Vec::new();
        for claim in trial.claims {
            match claim {
                Claim::Asset(_) if keep_files => kept.push(claim),
                Claim::Set(set) if keep_files => {
                    kept.extend(cache.claim_banks_of(set));
                    cache.give_up(claim, false);
                }
                _ => cache.give_up(claim, false),
            }
        }
        if keep_files {
            kept.extend(trial.adopted.into_iter().flat_map(|set| cache.claim_banks_of(set)));
        }
        // No voice ends for the sake of a reference that never counted.
        cache.take_unloaded();
        self.update_hints(&trial.defined_hints);
        kept
    }

    /// Ends a trial or a load, and does what was postponed.
    pub(crate) fn commit(&mut self) {
        let objects = &mut self.world.objects;
        // No script is to hear that a stand-in has been destroyed.
        let destroyed = objects.actors.kind_mut().destroyed_mut().len();
        objects.stores_mut().for_each(|store| store.remove_stand_ins());
        objects.actors.kind_mut().destroyed_mut().truncate(destroyed);
        self.start_restored_loops();
        let effects = std::mem::take(&mut self.pending).effects;
        effects.into_iter().flatten().for_each(|(owner, effect)| self.act_for(owner, effect));
        self.follow_removals(false);
    }

    /// Has `body` run in the place of its script's earlier bodies. `earlier` is what the last of those had set.
    pub(crate) fn begin_rerun(&mut self, body: Owner, earlier: SavedBody, change: SourceChange) {
        self.world.objects.bodies.begin_rerun(body, earlier, change);
        self.world.objects.stores_mut().for_each(|store| store.begin_rerun(body));
    }

    /// Call it when a body's opening is over. If it follows an edit, the objects that it no longer declares go, and this
    /// returns each of those that has an heir, with that heir. The caller then releases the earlier bodies.
    pub(crate) fn finish_opening(&mut self, body: Owner) -> Option<Vec<(ObjectId, ObjectId)>> {
        let keeps_music = !self.world.objects.bodies.has_dropped(body, &MUSIC);
        if !self.world.objects.bodies.end_opening(body) {
            return None;
        }
        self.world.music.requests.edit(|request| {
            if keeps_music && body.supersedes(request.owner) {
                request.owner = body;
            }
            true
        });
        self.playback.voices.pass_on_one_shots(|owner| body.supersedes(owner), body.handlers());
        Some(self.world.objects.stores_mut().flat_map(|store| store.finish_edit(body)).collect())
    }

    /// Removes all that the `doomed` owners have.
    pub(crate) fn release(&mut self, doomed: &dyn Fn(Owner) -> bool) {
        self.pass_on_globals(doomed);
        self.playback.end_voices(Reason::Stopped, |voice| doomed(voice.owner));
        let hints = self.world.release(doomed);
        self.follow_removals(false);
        self.update_hints(&hints);
        self.update_hdr();
        self.uncover_music();
    }

    /// After a mod's definitions have gone: what the game had made from them is made from its own again.
    pub(crate) fn return_borrowed(&mut self) {
        self.return_borrowed_reverbs();
        self.return_borrowed_snapshots();
        self.return_borrowed_music();
    }

    /// Has the voices and the cache follow the objects that have been removed. With `now`, files that are left with no
    /// references leave memory at once.
    pub(super) fn follow_removals(&mut self, now: bool) {
        let stopped = self.world.objects.loops.kind_mut().take_stopped();
        let given_up = self.world.objects.references.kind_mut().take_given_up();
        if stopped.is_empty() && given_up.is_empty() {
            return;
        }
        self.now_or_on_commit(move |engine| {
            stopped.into_iter().for_each(|voice| engine.playback.end(voice, Reason::Stopped));
            for (claim, holder) in given_up {
                engine.cache_mut().give_up(claim, now);
                engine.playback.end_unloaded(holder);
            }
        });
    }
}
