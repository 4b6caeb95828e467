//! Saving the engine, and restoring it. These names are a stored format: a change needs a new version and a migration.

use super::Engine;
use crate::base::{Error, Frame, Reason, Result, Settings, ensure};
use crate::cache::Claim;
use crate::lifecycle::{Owner, Owners, RestoredHandles, Restoring, Saving};
use crate::music::{Deck, SavedDeck, Tune};
use crate::world::{LOCAL_PLAYER, SavedWorld, World};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct SavedEngine {
    world: SavedWorld,
    /// The player whose music is on the deck.
    heard_player: String,
    deck: SavedDeck,
    /// `game.time()`, in frames.
    time: Frame,
}

impl SavedEngine {
    /// Restores it into a world of its own, so that nothing can fail once the running game has been given up. `scripts`
    /// is the save's list of them.
    pub fn check<'a>(&self, scripts: impl Iterator<Item = &'a str>) -> Result<RestoredHandles> {
        ensure!(self.time < 1 << 53, "its time is out of range");
        let mut owners = Owners::default();
        let bodies = scripts.map(|name| Some(owners.new_body(name))).collect();
        let mut restoring = Restoring::new(&owners, bodies);
        let mut world = World::new(Settings::default(), 0);
        world.restore(&self.world, &mut restoring)?;
        let (actors, loops) = (&world.objects.actors, &world.objects.loops);
        let local = actors.find_player(LOCAL_PLAYER).and_then(|local| actors.owner(local));
        ensure!(local == Some(Owner::RUN), "it has no local player");
        loops.ids().into_iter().try_for_each(|id| world.buses.find(loops.get(id).play.bus.as_deref()).map(drop))?;
        Ok(restoring.handles)
    }
}

impl Engine {
    /// Gives `saving` the objects' handles too.
    pub(crate) fn save(&mut self, saving: &mut Saving) -> Result<SavedEngine> {
        self.expire_ended_loops();
        self.note_progress_of_loops();
        let heard = self.world.objects.actors.find_player(self.heard_player());
        let requests = &self.world.music.requests;
        let finished =
            heard.filter(|&player| self.current_music(player).is_none()).and_then(|player| requests.current(player));
        let pending = requests.pending_cues().into_iter().filter(|cue| heard.is_some_and(|player| cue.is_for(player)));
        Ok(SavedEngine {
            world: self.world.save(saving, finished)?,
            heard_player: self.heard_player().into(),
            deck: self.deck.save(&self.playback.voices, pending.map(|cue| cue.cue)),
            time: self.game_time(),
        })
    }

    /// Puts the saved world in place of all but what the game itself has made. `bodies` own what the saved scripts'
    /// bodies had. Run those bodies next, and then call [`Engine::commit`]. The save must have passed its check.
    pub(crate) fn restore(&mut self, saved: &SavedEngine, bodies: Vec<Option<Owner>>) -> Result<RestoredHandles> {
        let is_scripts = |owner: Owner| ![Owner::RUN, Owner::GAME].contains(&owner.handlers());
        self.pass_on_globals(&|owner| is_scripts(owner) && !owner.is_mod());
        self.playback.end_voices(Reason::Stopped, |voice| voice.owner != Owner::GAME);
        self.ambients.forget_ended(&self.playback);
        let hints = self.world.release_definitions(&is_scripts);
        // The old references go last, so that the banks which both worlds hold never leave memory.
        self.pending.postpone_effects();
        self.now_or_on_commit(move |engine| engine.update_hints(&hints));

        let mut restoring = Restoring::new(&self.caller.owners, bodies);
        self.world.restore(&saved.world, &mut restoring)?;
        let handles = restoring.handles;
        self.world.patches.take_edited();
        self.world.time_lead = saved.time as i64 - self.frame() as i64;
        // Nobody has travelled here from where they were before the load, or been destroyed by it.
        self.world.objects.actors.kind_mut().take_moved(false);
        self.world.objects.actors.kind_mut().destroyed_mut().clear();

        let cache = &mut self.playback.context.cache;
        self.world.objects.references.kind_mut().claim_restored(|hint| {
            let set = cache.hint_set(hint);
            cache.claim(set);
            Claim::Set(set)
        });
        self.follow_removals(false);
        self.reserve_restored_loops();
        self.update_hdr();
        self.restore_music(saved);
        Ok(handles)
    }

    /// A song that the content no longer has is left out, and the level's song takes its place.
    fn restore_music(&mut self, saved: &SavedEngine) {
        let (context, settings) = (&mut self.playback.context, &self.world.settings);
        let mut lost_any = false;
        let mut is_playable = |tune: &Option<Tune>| {
            let Some(tune) = tune else { return true };
            let sound = context.cache.sound_id(&tune.chosen(settings).sound);
            let problem: Option<Error> = sound.map_or_else(Some, |sound| context.cache.missing(sound));
            problem
                .iter()
                .for_each(|problem| context.trace.warn(&problem.clone().about("the save's music is left out")));
            lost_any |= problem.is_some();
            problem.is_none()
        };
        let requests = &mut self.world.music.requests;
        requests.edit(|request| is_playable(&request.tune));
        let same_player = saved.heard_player == self.playback.heard.name();
        self.deck = Deck::restored(&saved.deck, |change| same_player && is_playable(&change.tune));

        self.playback.heard.follow(&self.world.objects.actors);
        let wanted = self.playback.heard.player().and_then(|player| self.world.music.requests.current(player));
        if lost_any || !self.deck.leads_to(wanted) {
            self.world.music.requests.cue_current();
            self.now_or_on_commit(Self::uncover_music);
        }
        self.network.resend_music(&self.world);
    }
}
