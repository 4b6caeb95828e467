//! One play of a patch: walking its tree to find the files to play.

use super::compile::{Node, NodeKind};
use super::{Parameters, Patch, Patches, Replacements};
use crate::base::{ActorId, Error, Frame, Result, Seconds, VoiceId, ensure};
use crate::cache::SoundId;
use crate::lifecycle::Definitions;
use crate::voices::{Blend, Control, HapticCue, Param, PlayOptions, Trim, Voices};
use glam::DVec3;

/// Counted over patches that play other patches.
const MAX_DEPTH: usize = 32;
const MAX_LEAVES: usize = 64;
const MAX_STEPS: usize = 4096;

pub struct Play<'a> {
    pub options: &'a PlayOptions,
    pub position: Option<DVec3>,
    pub now: Frame,
    /// The one player who hears it.
    pub only_for: Option<ActorId>,
    /// An ambient's play skips the patch's scope, limit and cooldown.
    pub ambient: bool,
    pub units_per_meter: f64,
    /// The name of the play's zone. It is the default of the parameter `environment`.
    pub zone: &'a dyn Fn() -> Option<&'a str>,
}

/// A file to play.
pub struct Leaf {
    pub sound: SoundId,
    pub options: PlayOptions,
    pub trim: Trim,
}

#[derive(Default)]
pub struct Evaluation {
    pub leaves: Vec<Leaf>,
    /// The patches whose gates admitted this leaf, and so must count its voice.
    pub gated: Vec<SoundId>,
    /// A parameter's value that a switch or a blend could not use. The rest of the patch plays.
    pub problem: Option<Error>,
}

struct Walk<'a> {
    patches: &'a Definitions<SoundId, Patch>,
    replacements: &'a Replacements,
    /// The sounds replaced on the path to this node. Inside its own replacement, a sound is not replaced again.
    replaced: Vec<SoundId>,
    parameters: &'a Parameters,
    random: &'a mut fastrand::Rng,
    voices: &'a Voices,
    play: &'a Play<'a>,
    /// The nodes from the top to here, each with the volume, pitch and delay that it picked.
    path: Vec<(&'a Node, [f64; 3])>,
    /// The shakes and rumbles that the next leaf will start.
    haptic_cues: Vec<HapticCue>,
    steps: usize,
    outcome: Evaluation,
}

impl Patches {
    pub fn evaluate<'a>(&'a mut self, name: SoundId, play: &'a Play<'a>, voices: &'a Voices) -> Result<Evaluation> {
        let mut walk = Walk {
            patches: &self.patches,
            replacements: &self.replacements,
            replaced: Vec::new(),
            parameters: &self.parameters,
            random: &mut self.random,
            voices,
            play,
            path: Vec::new(),
            haptic_cues: Vec::new(),
            steps: 0,
            outcome: Evaluation::default(),
        };
        walk.sound(name).map(|()| walk.outcome)
    }

    /// Counts `voice` against the limits of the patches that let it through.
    pub fn count(&self, gated: &[SoundId], voice: VoiceId) {
        gated.iter().filter_map(|name| self.patches.get(name)?.gate.as_ref()).for_each(|gate| gate.count(voice));
    }
}

impl<'a> Walk<'a> {
    fn sound(&mut self, sound: SoundId) -> Result<()> {
        let Some(&other) = self.replacements.get(&sound).filter(|_| !self.replaced.contains(&sound)) else {
            return self.patch(sound);
        };
        self.replaced.push(sound);
        self.patch(other)?;
        self.replaced.pop();
        Ok(())
    }

    fn patch(&mut self, sound: SoundId) -> Result<()> {
        let Some(patch) = self.patches.get(&sound) else { return self.leaf(sound) };
        if let Some(gate) = patch.gate.as_ref().filter(|_| !self.play.ambient) {
            if !gate.admits(self.play, self.parameters, self.voices) {
                return Ok(());
            }
            self.outcome.gated.push(sound);
        }
        self.node(&patch.root)
    }

    fn node(&mut self, node: &'a Node) -> Result<()> {
        self.steps += 1;
        ensure!(self.path.len() < MAX_DEPTH, "it nests more than {MAX_DEPTH} deep, or plays itself");
        ensure!(self.steps <= MAX_STEPS, "one play of it has over {MAX_STEPS} parts");
        let picked =
            node.spreads.map(|(low, high)| if low == high { low } else { low + (high - low) * self.random.f64() });
        self.path.push((node, picked));
        let inherited = self.haptic_cues.len();
        self.haptic_cues.extend(&node.haptic_cues);
        match &node.kind {
            NodeKind::Sound(sound) => self.sound(*sound)?,
            NodeKind::Layers(nodes) => nodes.iter().try_for_each(|node| self.node(node))?,
            NodeKind::Random(nodes, last) => {
                let avoided = last.get().filter(|_| nodes.len() > 1);
                let pick = self.random.usize(..nodes.len() - usize::from(avoided.is_some()));
                let pick = pick + usize::from(avoided.is_some_and(|avoided| pick >= avoided));
                last.set(Some(pick));
                self.node(&nodes[pick])?;
            }
            NodeKind::Sequence(nodes, next) => self.node(&nodes[next.replace((next.get() + 1) % nodes.len())])?,
            NodeKind::Switch(parameter, keys, nodes) => {
                let zone = || {
                    (self.parameters.find("environment") == Some(*parameter))
                        .then(self.play.zone)
                        .flatten()
                        .map(crate::base::fold)
                };
                let value =
                    self.parameters.get(*parameter, self.play.options.params.as_ref()).map(Param::word).or_else(zone);
                let case = |value: &str| keys.iter().position(|key| key == value);
                match value.as_deref().and_then(case).or_else(|| case("default")) {
                    Some(case) => self.node(&nodes[case])?,
                    None => {
                        let value = value.map_or("nil".into(), |value| format!("'{value}'"));
                        let name = self.parameters.name(*parameter);
                        let problem = format!("the switch on '{name}' has no case for {value}, and no default");
                        self.outcome.problem = Some(Error::new(problem));
                    }
                }
            }
        }
        self.haptic_cues.truncate(inherited);
        self.path.pop();
        Ok(())
    }

    fn leaf(&mut self, sound: SoundId) -> Result<()> {
        ensure!(self.outcome.leaves.len() < MAX_LEAVES, "one play of it has over {MAX_LEAVES} sounds");
        let asked = self.play.options;
        let mut options = asked.clone();
        options.params = None;
        let mut trim =
            Trim { volume: 1.0, pitch: 1.0, blends: Vec::new(), haptic_cues: std::mem::take(&mut self.haptic_cues) };
        let mut delay = asked.delay.map_or(0.0, Seconds::get);
        for (node, [volume, pitch, later]) in self.path.iter().rev() {
            trim.volume *= volume;
            trim.pitch *= pitch;
            delay += later;
            trim.blends.extend(node.blend.clone());
            if let Some(given) = &node.options {
                given.fill(&mut options);
                options.looping = options.looping.or(given.looping);
            }
        }
        for blend in &mut trim.blends {
            if let Control::Parameter(number, own) = &mut blend.control {
                *own = self.parameters.own(*number, asked.params.as_ref()).and_then(Param::amount);
                if let Some(Param::Word(word)) = self.parameters.get(*number, asked.params.as_ref()) {
                    self.outcome.problem = Some(Blend::refuse(self.parameters.name(*number), word));
                }
            }
        }
        (options.delay, trim.volume) = (Some(Seconds::nearest(delay)), trim.volume.min(1000.0));
        options.check()?;
        self.outcome.leaves.push(Leaf { sound, options, trim });
        Ok(())
    }
}
