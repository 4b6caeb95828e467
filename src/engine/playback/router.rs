//! Has the mixer's buses follow the world's, with the snapshots and ducks over them.

use super::Playback;
use crate::base::{Frame, decibels, gain_of};
use crate::dsp::{Chain, EffectOptions, LowPass};
use crate::mixer::{BusId, MixerLink, Overload, Route};
use crate::voices::{BusState, TickContext, overload_warning};
use crate::world::{BusModulation, Buses, World};

/// What the mixer has been told of one bus.
#[derive(Default)]
struct RoutedBus {
    route: Option<Route>,
    effects: Vec<EffectOptions>,
    /// How long its effects can sound after their input ends.
    tail: Frame,
}

#[derive(Default)]
pub struct BusRouter {
    buses: Vec<RoutedBus>,
    states: Vec<BusState>,
    revision: u64,
    /// There were snapshots or ducks in the last tick.
    was_modulated: bool,
    has_retired: bool,
}

impl BusRouter {
    /// By bus.
    pub fn states(&self) -> &[BusState] {
        &self.states
    }

    /// How long effects can sound after the last voice.
    pub fn tail(&self, buses: &Buses) -> Frame {
        let tail = |id: BusId| self.buses.get(id.index()).map_or(0, |bus| bus.tail);
        buses.ids().map(|id| buses.path(id).map(tail).sum()).max().unwrap_or(0)
    }

    pub fn report_overloads(&self, buses: &Buses, context: &mut TickContext) {
        for overload in context.link.meters.take_overloads() {
            let source = match overload {
                Overload::Bus(id) => format!("bus '{}'", buses.name(id)),
                Overload::Reverb => "a reverb with taps".into(),
            };
            context.trace.warn(&overload_warning(&source));
        }
    }

    /// Moves the snapshots' and ducks' fades on by a tick, and sends the mixer what has changed.
    pub fn follow(&mut self, world: &mut World, playback: &mut Playback) {
        let Playback { context, voices, .. } = playback;
        if self.has_retired {
            world.buses.free_retired(|buses, id| voices.live().iter().any(|voice| buses.feeds(voice.bus, id)));
        }
        let buses = &world.buses;
        let has_changed = std::mem::replace(&mut self.revision, buses.revision()) != buses.revision();
        let is_modulated = world.objects.mix_layers.count() > 0;
        if !std::mem::replace(&mut self.was_modulated, is_modulated) && !is_modulated && !has_changed {
            return;
        }
        if has_changed {
            self.has_retired = buses.ids().any(|id| buses.get(id).is_some_and(|bus| bus.is_retired));
            self.send_effects(buses, &mut context.link);
        }
        let mut peaks = vec![None; self.buses.len()];
        let loudest = |id: BusId| {
            let under = voices.live().iter().filter(|voice| buses.feeds(voice.bus, id));
            let measure = || decibels(under.map(|voice| voice.sounding_level(context)).fold(0.0, f32::max)).into();
            *peaks[id.index()].get_or_insert_with(measure)
        };
        let modulations = world.objects.mix_layers.kind_mut().advance(buses, loudest);
        self.states.clear();
        for id in buses.ids() {
            self.states.push(state(buses, id, &modulations));
            let route = route(buses, id, modulations[id.index()]);
            if self.buses[id.index()].route.replace(route) != Some(route) {
                context.link.set_bus(id, route);
            }
        }
    }

    fn send_effects(&mut self, buses: &Buses, link: &mut MixerLink) {
        for id in buses.ids() {
            if id.index() == self.buses.len() {
                self.buses.push(RoutedBus::default());
                if ![BusId::MASTER, BusId::MUSIC].contains(&id) {
                    link.add_bus();
                }
            }
            let (routed, effects) = (&mut self.buses[id.index()], buses.get(id).map_or(&[][..], |bus| &bus.effects));
            if routed.effects != effects {
                // The world has checked them.
                let chain = Chain::new(effects, link.layout()).unwrap_or_default();
                routed.effects = effects.into();
                routed.tail = chain.tail;
                link.set_effects(id, chain);
            }
        }
    }
}

fn volume(buses: &Buses, id: BusId) -> f64 {
    buses.get(id).map_or(1.0, |bus| bus.volume.get())
}

fn state(buses: &Buses, id: BusId, modulations: &[BusModulation]) -> BusState {
    let above = || buses.path(id).map(|above| modulations[above.index()]);
    let volumes = buses.path(id).filter(|&above| above != BusId::MASTER).map(|above| volume(buses, above));
    BusState {
        held: buses.is_held(id),
        gain: gain_of(above().map(|bus| bus.db).sum::<f64>().min(60.0) as f32),
        pitch: above().map(|bus| bus.pitch).sum::<f64>().exp(),
        volume: volumes.product::<f64>().min(1e6) as f32,
        reverberates: !buses.feeds(id, BusId::MUSIC),
    }
}

fn route(buses: &Buses, id: BusId, BusModulation { cutoff, duck_db, .. }: BusModulation) -> Route {
    Route {
        parent: buses.path(id).nth(1).unwrap_or(BusId::MASTER),
        depth: (buses.path(id).count() - 1) as u16,
        gain: gain_of(duck_db as f32) * volume(buses, id) as f32,
        low_pass: if cutoff < BusModulation::default().cutoff {
            LowPass::at(cutoff.exp() as f32)
        } else {
            LowPass::default()
        },
    }
}
