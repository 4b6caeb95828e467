//! From a definition to a tree, with every name looked up and every value checked.

use super::gate::Gate;
use super::{Parameters, Patch, PatchChoice, PatchOptions, Spread};
use crate::base::{Gain, Number, Pitch, Result, Seconds, bail, ensure, fold, required};
use crate::cache::{Cache, SoundId};
use crate::lifecycle::json_size;
use crate::voices::{Blend, Control, HapticCue, PlayOptions};
use std::cell::Cell;
use std::sync::Arc;

#[derive(Clone)]
pub enum NodeKind {
    Sound(SoundId),
    Layers(Vec<Node>),
    /// The choices, and the index of the last that played.
    Random(Vec<Node>, Cell<Option<usize>>),
    /// The steps, and the index of the next to play.
    Sequence(Vec<Node>, Cell<usize>),
    /// A parameter's number, and a node for each of its values.
    Switch(usize, Vec<String>, Vec<Node>),
}

#[derive(Clone)]
pub struct Node {
    pub kind: NodeKind,
    /// The ends of the ranges of its volume, pitch and delay.
    pub spreads: [(f64, f64); 3],
    /// The options that it gives its sounds, if any.
    pub options: Option<Box<PlayOptions>>,
    pub blend: Option<Blend>,
    pub haptic_cues: Vec<HapticCue>,
}

impl Node {
    pub fn visit(&self, visitor: &mut impl FnMut(&Self)) {
        visitor(self);
        if let NodeKind::Layers(nodes)
        | NodeKind::Random(nodes, _)
        | NodeKind::Sequence(nodes, _)
        | NodeKind::Switch(_, _, nodes) = &self.kind
        {
            nodes.iter().for_each(|node| node.visit(visitor));
        }
    }
}

struct Compiler<'a> {
    cache: &'a mut Cache,
    parameters: &'a mut Parameters,
    check_bus: &'a dyn Fn(&str) -> Result<()>,
}

impl Patch {
    pub fn compile(
        options: &PatchOptions,
        cache: &mut Cache,
        parameters: &mut Parameters,
        check_bus: &dyn Fn(&str) -> Result<()>,
    ) -> Result<Self> {
        let body = PatchOptions { scope: None, limit: None, cooldown: None, ..options.clone() };
        let root = Compiler { cache, parameters, check_bus }.node(&body, None)?;
        Ok(Self { options: Arc::new(options.clone()), gate: Gate::new(options, &root, parameters)?, root })
    }
}

impl Patch {
    /// The bytes that it takes, as it was defined and as it is compiled.
    pub fn bytes(&self) -> u64 {
        let mut nodes = 0;
        self.root.visit(&mut |_| nodes += 1);
        let node_bytes = size_of::<PatchOptions>() + size_of::<Node>() + size_of::<PlayOptions>();
        nodes * node_bytes as u64 + 4 * json_size(&self.options)
    }
}

impl Compiler<'_> {
    /// `control` is the distance or parameter that the parent node's blend follows.
    fn node(&mut self, options: &PatchOptions, control: Option<Control>) -> Result<Node> {
        let PatchOptions { looping, volume, pitch, delay, .. } = *options;
        let gated = options.scope.is_some() || options.limit.is_some() || options.cooldown.is_some();
        ensure!(!gated, "'scope', 'limit' and 'cooldown' go at the top of a patch");
        let mut given = PlayOptions { looping, ..Default::default() };
        options.fill(&mut given);
        given.bus.as_deref().map_or(Ok(()), self.check_bus)?;
        given.check()?;
        fn ends<T: Copy>(spread: Option<Spread<T>>, get: fn(T) -> f64, default: f64) -> (f64, f64) {
            spread.map_or((default, default), |Spread(low, high)| (get(low), get(high)))
        }
        Ok(Node {
            kind: self.kind(options)?,
            spreads: [ends(volume, Gain::get, 1.0), ends(pitch, Pitch::get, 1.0), ends(delay, Seconds::get, 0.0)],
            options: (given != PlayOptions::default()).then(|| Box::new(given)),
            blend: blend(options, control)?,
            haptic_cues: options
                .shake
                .map(HapticCue::Shake)
                .into_iter()
                .chain(options.rumble.map(HapticCue::Rumble))
                .collect(),
        })
    }

    fn kind(&mut self, options: &PatchOptions) -> Result<NodeKind> {
        ensure!(options.blend.is_none() || options.layers.is_some(), "'blend' needs 'layers'");
        ensure!(options.switch.is_none() || options.cases.is_some(), "'switch' needs 'cases'");
        Ok(match (&options.sound, &options.layers, &options.random, &options.sequence, &options.cases) {
            (Some(sound), None, None, None, None) => NodeKind::Sound(self.cache.sound_id(sound)?),
            (None, Some(layers), None, None, None) => {
                let control = options.blend.as_deref().map(|name| match &*fold(name) {
                    "distance" => Control::Distance,
                    name => Control::Parameter(self.parameters.number(name), None),
                });
                NodeKind::Layers(self.nodes("layers", layers, control)?)
            }
            (None, None, Some(parts), None, None) => {
                NodeKind::Random(self.nodes("random", parts, None)?, Cell::default())
            }
            (None, None, None, Some(parts), None) => {
                NodeKind::Sequence(self.nodes("sequence", parts, None)?, Cell::default())
            }
            (None, None, None, None, Some(cases)) => {
                let parameter = self.parameters.number(required(options.switch.as_ref(), "switch")?);
                let nodes = cases.iter().map(|(key, part)| {
                    self.node(&part.0, None).map_err(|error| error.about(format_args!("cases: {key}")))
                });
                NodeKind::Switch(
                    parameter,
                    cases.keys().map(|key| fold(&key.0).into()).collect(),
                    nodes.collect::<Result<_>>()?,
                )
            }
            _ => bail!("give exactly one of 'sound', 'layers', 'random', 'sequence', and 'switch' with 'cases'"),
        })
    }

    fn nodes(&mut self, key: &str, parts: &[PatchChoice], control: Option<Control>) -> Result<Vec<Node>> {
        ensure!(!parts.is_empty(), "'{key}' is empty");
        let node = |(part, number): (&PatchChoice, usize)| {
            self.node(&part.0, control).map_err(|error| error.about(format_args!("{key}: item {number}")))
        };
        parts.iter().zip(1..).map(node).collect()
    }
}

fn blend(options: &PatchOptions, control: Option<Control>) -> Result<Option<Blend>> {
    if options.range.is_none() && options.pitch_curve.is_none() {
        return Ok(None);
    }
    let Some(control) = control else { bail!("'range' and 'pitch_curve' are for the layers of a 'blend'") };
    let range = match options.range.iter().flatten().copied().map(Number::get).collect::<Vec<_>>()[..] {
        [] => [f64::MIN, f64::MIN, f64::MAX, f64::MAX],
        [rise, full] => [rise, full, f64::MAX, f64::MAX],
        [rise, full, fall, gone] => [rise, full, fall, gone],
        _ => bail!("a range has two numbers or four"),
    };
    ensure!(range.is_sorted(), "a range's numbers must rise");
    let rising = |curve: &Vec<(Number, Gain)>| curve.len() > 1 && curve.is_sorted_by(|a, b| a.0 < b.0);
    ensure!(options.pitch_curve.as_ref().is_none_or(rising), "a pitch curve has two or more points, at rising values");
    Ok(Some(Blend { control, range, pitch_curve: options.pitch_curve.as_deref().map(Into::into) }))
}
