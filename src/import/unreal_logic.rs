//! An Unreal level's triggers, movers and events, as one flow graph. An actor's `Event` fires each actor whose `Tag` it is.

use super::graph::{Graph, node, stand_in};
use super::lua::Lua;
use super::names::clip;
use super::script::{LevelScript, ScriptPart};
use super::unreal::{length, vector, with_reach, with_song};
use crate::base::{Map, Result, fold};
use crate::formats::t3d::T3dActor;
use std::collections::BTreeMap;

/// A player's collision cylinder, which is what touches a trigger's: its radius, and half its height.
const PLAYER: (f64, f64) = (17.0, 39.0);
const TRANSITIONS: [(&str, &str); 5] = [
    ("mtran_none", "instant"),
    ("mtran_instant", "instant"),
    ("mtran_segue", "segue"),
    ("mtran_fastfade", "fast_fade"),
    ("mtran_slowfade", "slow_fade"),
];
const SOUND_KEYS: [&str; 4] = ["entrysound", "exitsound", "sound", "thundersounds(0)"];

struct Wired {
    node: Lua,
    /// The input that its tag fires, if it listens.
    input: Option<&'static str>,
    /// Each output, and the event that it fires.
    outputs: Vec<(String, String)>,
}

/// What one tag joins. Each end is a node and a port.
#[derive(Default)]
struct Tag {
    spelling: String,
    /// The outputs that fire it, and the inputs that it fires.
    outputs: Vec<(String, String)>,
    inputs: Vec<(String, String)>,
}

/// `spawned` has the names of the actors that the script has declared, by their places in the file.
pub fn import(actors: &[T3dActor], mut spawned: Map<usize, String>, script: &mut LevelScript) -> Result<()> {
    let (mut wired, mut graph) = (Vec::new(), Graph::new("level".into()));
    for (index, actor) in actors.iter().enumerate() {
        let position = vector(actor, "location", script)?;
        let body = |script: &mut LevelScript| {
            spawned.entry(index).or_insert_with(|| script.spawn(&actor.name, &actor.class, position, None)).clone()
        };
        wired.push(convert(actor, body, script)?);
    }
    let fired = wired
        .iter()
        .flatten()
        .flat_map(|wired| &wired.outputs)
        .map(|output| &*output.1)
        .chain(actors.iter().filter_map(|actor| actor.text("event")));
    let fired: foldhash::HashSet<_> = fired.map(|event| fold(event).into_owned()).collect();

    let mut tags = BTreeMap::<String, Tag>::new();
    for (actor, wired) in actors.iter().zip(wired) {
        let tag = actor.text("tag").unwrap_or(&actor.class);
        let is_fired = fired.contains(&*fold(tag));
        let has_sound = SOUND_KEYS.iter().any(|key| actor.text(key).is_some());
        let Wired { node, input, outputs } = match wired {
            Some(wired) => wired,
            None if is_fired || has_sound || actor.text("event").is_some() => {
                script.unsupported(&actor.class);
                Wired {
                    node: stand_in(&actor.class),
                    input: is_fired.then_some("Trigger"),
                    outputs: event(actor, "Event"),
                }
            }
            None => continue,
        };
        let name = graph.add(&actor.name, node);
        for (output, event) in outputs {
            tag_called(&mut tags, &event).outputs.push((name.clone(), output));
        }
        if let Some(input) = input {
            tag_called(&mut tags, tag).inputs.push((name, input.into()));
        }
    }
    for Tag { spelling: event, mut outputs, mut inputs } in tags.into_values() {
        // What nothing in the file fires, or hears, is left to the game. Many ends meet in one node, not in an edge for each pair.
        let mut join =
            |kind| graph.add(&event, node(kind).with_some("event", (kind != "Logic:Any").then_some(&clip(&event))));
        match (outputs.len(), inputs.len()) {
            (0, _) => outputs.push((join("Event:Listen"), "Out".into())),
            (_, 0) => inputs.push((join("Event:Emit"), "In".into())),
            (2.., 2..) => {
                let hub = join("Logic:Any");
                outputs.drain(..).for_each(|(from, output)| graph.connect((&from, &output), (&hub, "in1"), None));
                outputs.push((hub, "out".into()));
            }
            _ => {}
        }
        for ((from, output), (to, input)) in
            outputs.iter().flat_map(|output| inputs.iter().map(move |input| (output, input)))
        {
            graph.connect((from, output), (to, input), None);
        }
    }
    if !graph.is_empty() {
        script.add(ScriptPart::Graphs, graph.write(None));
    }
    Ok(())
}

fn tag_called<'a>(tags: &'a mut BTreeMap<String, Tag>, name: &str) -> &'a mut Tag {
    tags.entry(fold(name).into()).or_insert_with(|| Tag { spelling: name.into(), ..Tag::default() })
}

fn event(actor: &T3dActor, output: &str) -> Vec<(String, String)> {
    actor.text("event").map(|event| (output.into(), event.into())).into_iter().collect()
}

/// `body` declares the actor, and gives its name.
fn convert(
    actor: &T3dActor,
    mut body: impl FnMut(&mut LevelScript) -> String,
    script: &mut LevelScript,
) -> Result<Option<Wired>> {
    let (class, state) = (fold(&actor.class), fold(actor.text("initialstate").unwrap_or("")));
    let (is, seconds) = (
        |key, default| actor.flag(key).unwrap_or(default),
        |key: &str, default| actor.number(key, default).map(|time| time.max(0.0)),
    );
    let sound = |key: &str, script: &mut LevelScript| actor.object(key).and_then(|name| script.sound(name));
    let slots = |name: &'static str, count| (0..count).map(move |slot| (slot, format!("{name}({slot})")));
    let out_events = |count| {
        slots("outevents", count)
            .filter_map(|(slot, key)| Some((format!("Out{}", slot + 1), actor.text(&key)?.to_string())))
            .collect()
    };
    let (node, input, outputs) = match &*class {
        "trigger" if actor.text("triggertype").is_none_or(|kind| fold(kind) != "tt_shoot") => {
            let who = actor
                .object("classproximitytype")
                .and_then(|class| class.rsplit('.').next())
                .filter(|_| actor.text("triggertype").is_some_and(|kind| fold(kind) == "tt_classproximity"));
            let (radius, height) = (
                actor.number("collisionradius", 40.0)?.max(0.0) + PLAYER.0,
                actor.number("collisionheight", 40.0)?.max(0.0) + PLAYER.1,
            );
            let cylinder = Lua::table()
                .with("center", vector(actor, "location", script)?)
                .with("radius", length(radius, script))
                .with("height", length(2.0 * height, script));
            let node = node("Trigger:Volume")
                .with("cylinder", cylinder)
                .with("class", &clip(who.unwrap_or("player")))
                .unless("once", is("btriggeronceonly", false), false);
            let node = node.unless("enabled", is("binitiallyactive", true), true).unless(
                "retrigger",
                seconds("retriggerdelay", 0.0)?,
                0.0,
            );
            let input = [
                ("othertriggertoggles", "Toggle"),
                ("othertriggerturnson", "Enable"),
                ("othertriggerturnsoff", "Disable"),
            ]
            .into_iter()
            .find(|known| known.0 == state);
            (
                node.unless("repeat_every", seconds("repeattriggertime", 0.0)?, 0.0),
                input.map(|known| known.1),
                event(actor, "Enter"),
            )
        }
        "musicevent" => {
            let transition =
                TRANSITIONS.iter().find(|known| actor.text("transition").is_some_and(|given| fold(given) == known.0));
            let node = if is("bsilence", false) {
                node("Music:Event").with("silence", true)
            } else {
                with_song(node("Music:Event"), actor, script)?
            };
            let node = node.with_some("transition", transition.map(|known| known.1)).unless(
                "Once",
                is("bonceonly", false),
                false,
            );
            (node.unless("everyone", is("baffectallplayers", true), true), Some("Play"), Vec::new())
        }
        "specialevent" if state.contains("soundeffect") => {
            let node = node("Sound:Play").with_some("sound", sound("sound", script));
            let node = match &*state {
                "playersplaysoundeffect" => node,
                "playambientsoundeffect" => {
                    with_reach(node.with("actor", &body(script)).with("loop", true), actor, script)?
                }
                _ => node.with("actor", &body(script)),
            };
            (node, Some("Play"), Vec::new())
        }
        "dispatcher" => {
            let mut delays = slots("outdelays", 8).map(|(_, key)| seconds(&key, 0.0)).collect::<Result<Vec<_>>>()?;
            while delays.pop_if(|delay| *delay == 0.0).is_some() {}
            (node("Time:Dispatcher").with("delays", Lua::list(delays)), Some("In"), out_events(8))
        }
        "roundrobin" => {
            (node("Logic:Sequentializer").unless("loop", is("bloop", false), true), Some("In"), out_events(16))
        }
        "counter" => {
            (node("Logic:Counter").with("count", actor.number("numtocount", 2.0)?), Some("In"), event(actor, "Out"))
        }
        "dynamicambientsound" => {
            let sounds: Vec<_> = slots("sounds", 16).filter_map(|(_, key)| sound(&key, script)).collect();
            let node = node("Sound:Random")
                .with("sounds", Lua::list(sounds))
                .with("position", vector(actor, "location", script)?);
            let node = node
                .with("min", seconds("minrechecktime", 5.0)?)
                .with("max", seconds("maxrechecktime", 10.0)?)
                .with("chance", actor.number("playprobability", 0.6)?);
            let node = node.unless("repeats", !is("bdontrepeat", true), false).unless(
                "enabled",
                is("binitiallyon", true),
                true,
            );
            (with_reach(node, actor, script)?, Some("Toggle"), Vec::new())
        }
        _ if class.ends_with("mover") => {
            let keys = [
                ("opening", "openingsound"),
                ("opened", "openedsound"),
                ("closing", "closingsound"),
                ("closed", "closedsound"),
                ("moving", "moveambientsound"),
            ];
            let node = keys.iter().fold(node("Sound:Mover").with("actor", &body(script)), |node, (input, key)| {
                node.with_some(input, sound(key, script))
            });
            let legs = actor.number("numkeys", 2.0)?.clamp(2.0, 8.0).round() - 1.0;
            let node = node
                .with("offset", vector(actor, &format!("keypos({legs})"), script)?)
                .with("seconds", legs * seconds("movetime", 1.0)?);
            let stays = ["triggertoggle", "triggercontrol"].contains(&&*state) || is("btriggeronceonly", false);
            let node = node.with_some("stay", (!stays).then_some(seconds("stayopentime", 4.0)?)).unless(
                "delay",
                seconds("delaytime", 0.0)?,
                0.0,
            );
            (
                with_reach(node.unless("once", is("btriggeronceonly", false), false), actor, script)?,
                Some("Trigger"),
                event(actor, "Opened"),
            )
        }
        _ => return Ok(None),
    };
    Ok(Some(Wired { node, input, outputs }))
}
