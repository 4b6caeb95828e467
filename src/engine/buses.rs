//! Named buses, and pausing the game.

use super::Engine;
use super::declared::Setter;
use crate::base::{Frame, Gain, Result, bail, ensure, fold, options, suggest};
use crate::dsp::{Chain, EffectOptions, Muffle};
use crate::mixer::{BusId, Link, MAX_BUSES, Route};
use crate::voices::BusState;

/// The buses that exist from the start, in the order of their numbers. The mixer makes the first two itself.
pub const FIRST_BUSES: [&str; 4] = ["master", "music", "effects", "dialog"];
const EFFECTS: BusId = BusId(2);

options! {
    /// A bus's place in the tree, its volume and its effects.
    BusOptions {
        /// The bus that it feeds. The default is `master`.
        parent: String,
        /// Linear; 1 is normal.
        volume: Gain,
        /// Filters, echoes and compressors, in order. They replace those that it had.
        effects: Vec<EffectOptions>,
    }
}

options! {
    /// What a pause of the game leaves playing.
    PauseOptions {
        /// These buses, and those under them, play on.
        except: Vec<String>,
    }
}

#[derive(Clone)]
struct Bus {
    name: String,
    parent: BusId,
    volume: Gain,
    effects: Vec<EffectOptions>,
    tail: Frame,
    /// The gain from ducks, and the filter from snapshots.
    bent: (f32, Muffle),
}

impl Bus {
    fn new(name: &str) -> Self {
        Self {
            name: fold(name).into(),
            parent: BusId::MASTER,
            volume: Gain::ONE,
            effects: Vec::new(),
            tail: 0,
            bent: (1.0, Muffle::default()),
        }
    }
}

pub struct Buses {
    buses: Vec<Bus>,
    /// While the game is paused: the buses that play on.
    pub pause: Option<Vec<BusId>>,
    pub states: Vec<BusState>,
    /// Counts the changes.
    pub revision: u64,
}

impl Buses {
    pub fn new(link: &mut Link) -> Result<Self> {
        let [master, music, others @ ..] = FIRST_BUSES;
        let mut buses =
            Self { buses: [master, music].map(Bus::new).into(), pause: None, states: Vec::new(), revision: 0 };
        for name in others {
            buses.set(link, name, &BusOptions::default())?;
        }
        Ok(buses)
    }

    #[inline]
    pub fn find(&self, name: Option<&str>) -> Result<BusId> {
        let Some(name) = name else { return Ok(EFFECTS) };
        let folded = fold(name);
        match self.buses.iter().position(|bus| bus.name == folded) {
            Some(index) => Ok(BusId(index as u8)),
            None => bail!("unknown bus '{name}'{}", suggest(name, self.buses.iter().map(|bus| &*bus.name))),
        }
    }

    pub fn name(&self, id: BusId) -> &str {
        &self.buses[id.index()].name
    }

    /// The bus, and each above it up to the master.
    pub fn chain(&self, id: BusId) -> impl Iterator<Item = BusId> {
        std::iter::successors(Some(id), |&id| (id != BusId::MASTER).then(|| self.buses[id.index()].parent))
    }

    /// Whether `id` is `other` or under it.
    pub fn feeds(&self, id: BusId, other: BusId) -> bool {
        self.chain(id).any(|above| above == other)
    }

    /// How long effects can sound after the last voice.
    pub fn tail(&self) -> Frame {
        self.ids().map(|id| self.chain(id).map(|above| self.buses[above.index()].tail).sum()).max().unwrap_or(0)
    }

    pub fn bend(&mut self, link: &mut Link, id: BusId, gain: f32, muffle: Muffle) {
        if std::mem::replace(&mut self.buses[id.index()].bent, (gain, muffle)) != (gain, muffle) {
            self.route(link, id);
        }
    }

    fn route(&self, link: &mut Link, id: BusId) {
        let Bus { parent, volume, bent: (gain, muffle), .. } = self.buses[id.index()];
        link.set_bus(
            id,
            Route { parent, depth: (self.chain(id).count() - 1) as u8, gain: gain * volume.get() as f32, muffle },
        );
    }

    pub fn ids(&self) -> impl Iterator<Item = BusId> + use<> {
        (0..self.buses.len()).map(|index| BusId(index as u8))
    }

    pub fn set(&mut self, link: &mut Link, name: &str, options: &BusOptions) -> Result<()> {
        let parent = options.parent.as_deref().map(|parent| self.find(Some(parent))).transpose()?;
        let (known, count) = (self.find(Some(name)).ok(), self.buses.len());
        ensure!(known.is_some() || count < MAX_BUSES, "there can be {MAX_BUSES} buses at most");
        let id = known.unwrap_or(BusId(count as u8));
        if let Some(parent) = parent {
            ensure!(!self.feeds(parent, id), "bus '{name}' would feed itself");
            ensure!(id != BusId::MUSIC || parent == BusId::MASTER, "the music bus feeds the master, to bypass reverb");
        }
        let chain = options.effects.as_deref().map(|effects| Chain::new(effects, link.layout())).transpose()?;
        if known.is_none() {
            self.buses.push(Bus::new(name));
            link.add_bus();
        }
        let bus = &mut self.buses[id.index()];
        (bus.parent, bus.volume) = (parent.unwrap_or(bus.parent), options.volume.unwrap_or(bus.volume));
        if let Some((chain, effects)) =
            chain.zip(options.effects.clone()).filter(|(_, effects)| *effects != bus.effects)
        {
            (bus.effects, bus.tail) = (effects, chain.tail);
            link.set_effects(id, chain);
        }
        self.ids()
            .filter(|&other| other == id || (parent.is_some() && self.feeds(other, id)))
            .for_each(|other| self.route(link, other));
        self.revision += 1;
        self.hold();
        Ok(())
    }

    /// Works out each bus's state again, but for what snapshots do.
    fn hold(&mut self) {
        let state = |id: BusId| {
            let (gain, pitch) = self.states.get(id.index()).map_or((1.0, 1.0), |old| (old.gain, old.pitch));
            let held = self.pause.as_ref().is_some_and(|playing| !playing.iter().any(|&other| self.feeds(id, other)));
            let sliders = self
                .chain(id)
                .filter(|&above| above != BusId::MASTER)
                .map(|above| self.buses[above.index()].volume.get());
            BusState {
                held,
                gain,
                pitch,
                volume: sliders.product::<f64>().min(1e6) as f32,
                reverberates: !self.feeds(id, BusId::MUSIC),
            }
        };
        self.states = self.ids().map(state).collect();
    }

    /// Every bus, each after its parent.
    pub fn describe(&self) -> Vec<(String, BusOptions)> {
        let mut ids: Vec<_> = self.ids().collect();
        ids.sort_by_key(|&id| self.chain(id).count());
        let describe = |id: BusId| {
            let Bus { name, parent, volume, effects, .. } = self.buses[id.index()].clone();
            (
                name,
                BusOptions {
                    parent: (id != BusId::MASTER).then(|| self.name(parent).into()),
                    volume: Some(volume),
                    effects: Some(effects),
                },
            )
        };
        ids.into_iter().map(describe).collect()
    }
}

impl Engine {
    /// Makes a bus, or changes one. `master`, `music`, `effects` and `dialog` exist from the start.
    pub fn set_bus(&mut self, name: &str, options: &BusOptions) -> Result<()> {
        if self.repeats(Setter::Named("bus", fold(name).into()), options) {
            return Ok(());
        }
        self.buses.set(&mut self.io.link, name, options)
    }

    /// Holds voices and moving actors until [`Engine::resume_game`]. Scripts and their timers go on.
    pub fn pause_game(&mut self, options: &PauseOptions) -> Result<()> {
        let playing = options.except.iter().flatten().map(|name| self.buses.find(Some(name)));
        let playing = playing.collect::<Result<_>>()?;
        self.hold_buses(Some(playing));
        Ok(())
    }

    /// Lets go what [`Engine::pause_game`] holds.
    pub fn resume_game(&mut self) {
        self.hold_buses(None);
    }

    /// Whether [`Engine::pause_game`] is in force.
    pub fn is_paused(&self) -> bool {
        self.buses.pause.is_some()
    }

    fn hold_buses(&mut self, pause: Option<Vec<BusId>>) {
        self.later(move |engine| {
            engine.buses.pause = pause;
            engine.buses.hold();
        });
    }
}
