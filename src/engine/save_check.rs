//! Checking a save before anything is given up for it.

use super::save_format::{Save, SavedActor};
use super::{LOCAL_PLAYER, buses::Buses};
use crate::base::{AssetPath, Author, Owner, Result, ensure, fold, required};
use crate::voices::PlayOptions;
use crate::world::{Actors, AmbientChoice, Walls, Zones};

/// A save cannot hold more references to hints than this. Each is taken again in turn.
const MAX_REFS: u64 = 1 << 24;

impl Save {
    /// Builds all of it in a world of its own, so that nothing can fail once the running game has been given up.
    pub(crate) fn check(&self) -> Result<()> {
        let music = &self.music;
        let owners = self.actors.iter().map(|actor| actor.owner).chain(self.loops.iter().map(|saved| saved.owner));
        let owners =
            owners.chain(self.zones.iter().map(|zone| zone.0)).chain(self.level_reverbs.iter().map(|level| level.0));
        let owners = owners.chain(self.hints.iter().map(|hint| hint.0)).chain(music.level.iter().map(|level| level.0));
        let owners = owners.chain(self.walls.iter().map(|wall| wall.0)).chain(self.mix.iter().map(|layer| layer.0));
        let owners = owners.chain(self.volumes.iter().map(|volume| volume.owner));
        let owners = owners.chain(music.wanted.iter().map(|wanted| wanted.1)).map(|owner| owner.0);
        let mut scripts =
            owners.chain(self.gone.iter().map(|gone| gone.0)).chain(music.fired.iter().map(|fired| fired.0));
        ensure!(scripts.all(|script| script < self.scripts.len()), "it refers to a script that it does not hold");
        let pairs = self.players.iter().map(|&(player, camera)| [Some(player), camera]);
        let numbers = pairs.chain(self.loops.iter().map(|saved| [saved.actor, saved.only_for])).flatten();
        let numbers = numbers.chain(self.volumes.iter().flat_map(|volume| &volume.inside).map(|&actor| Some(actor)));
        let mut numbers = numbers.chain(music.wanted.iter().map(|wanted| wanted.0)).flatten();
        ensure!(numbers.all(|number| number < self.actors.len()), "it refers to an actor that it does not hold");
        let is_local =
            |actor: &SavedActor| actor.options.name.as_deref().is_some_and(|name| fold(name) == LOCAL_PLAYER);
        ensure!(self.actors.iter().any(is_local), "it has no local player");
        let references: u64 = self.hints.iter().map(|hint| u64::from(hint.2)).sum();
        ensure!(references <= MAX_REFS, "it has more than {MAX_REFS} references to hints");

        let (mut link, _) = crate::mixer::connect(crate::base::Layout::Mono);
        let (mut buses, mut actors, mut zones) = (Buses::new(&mut link)?, Actors::default(), Zones::default());
        self.buses.iter().try_for_each(|(name, options)| buses.set(&mut link, name, options))?;
        let playable = |sound: &str, bus: Option<&str>, options: &PlayOptions| {
            AssetPath::new(sound).and(buses.find(bus)).and(options.check())
        };
        for actor in &self.actors {
            actors.spawn(Owner::RUN, &actor.options)?;
            if let Some(AmbientChoice(Some(ambient))) = &actor.options.ambient {
                playable(required(ambient.sound.as_ref(), "sound")?, ambient.bus.as_deref(), &ambient.play_options())?;
            }
        }
        self.loops.iter().try_for_each(|saved| playable(&saved.sound, saved.options.bus.as_deref(), &saved.options))?;
        self.zones
            .iter()
            .try_for_each(|zone| zones.add(Author { owner: Owner::RUN, ranks: &[0] }, zone.2.clone()).map(drop))?;
        self.walls.iter().try_for_each(|wall| Walls::default().add(Owner::RUN, wall.2.clone()).map(drop))?;
        ensure!(self.mix.len() <= super::snapshots::MAX_LAYERS, "it has too many snapshots");
        self.mix.iter().try_for_each(|layer| layer.2.buses(&buses).map(drop))?;
        crate::voices::Voices::default().hdr.set(&self.hdr)?;
        self.level_reverbs.iter().try_for_each(|level| level.1.resolve().map(drop))
    }
}
