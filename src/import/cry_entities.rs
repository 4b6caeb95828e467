//! CryEngine's audio entities and triggers, as the nodes of one graph that all the others share.

use super::cry_graphs::{End, connect};
use super::cry_scene::{CryScene, Entity, cuboid};
use super::graph::{Graph, node, stand_in};
use super::lua::Lua;
use super::names::{clip, nonblank};
use super::script::LevelScript;
use crate::base::{Map, Result, fold};
use glam::DVec3;

pub const GRAPH: &str = "entities";

/// An entity's node: its name, and its type's.
pub type Placed = (String, &'static str);

pub struct Entities {
    pub graph: Graph,
    /// By the entity's place in the scene.
    pub nodes: Map<usize, Placed>,
}

pub fn import(scene: &mut CryScene, script: &mut LevelScript) -> Result<Entities> {
    let mut entities = Entities { graph: Graph::new(GRAPH.into()), nodes: Map::default() };
    if let Some(start) = scene.entities.iter().find(|entity| entity.class.eq_ignore_ascii_case("SpawnPoint")) {
        script.place_player(start.place.translation, start.place.matrix3.y_axis.normalize_or(DVec3::Y));
    }
    for index in 0..scene.entities.len() {
        let Some((kind, inputs)) = convert(scene, index, script)? else { continue };
        let entity = &scene.entities[index];
        let name = entities.graph.add(entity.name, inputs);
        if let Some(reverb) =
            script.reverb(entity.text("audioEnvironmentEnvironment")).filter(|_| !entity.areas.is_empty())
        {
            entities.graph.add(
                &format!("{name} reverb"),
                node("Zone:Reverb").with("reverb", reverb).with("areas", Lua::list(entity.areas.clone())),
            );
        }
        if let Some(sequence) = super::cry_sequences::named(entity.text("PlaySequence"), &mut scene.declared, script) {
            let player = entities
                .graph
                .add(&format!("{name} sequence"), node("Animations:PlaySequence").with("sequence", sequence));
            entities.graph.connect((&name, "Enter"), (&player, "Trigger"), None);
        }
        entities.nodes.insert(index, (name, kind));
    }
    // Entities can also send events straight to each other.
    for (index, entity) in scene.entities.iter().enumerate() {
        for link in entity.element.within("EventTargets", "EventTarget") {
            let (output, input) = (link.attribute("SourceEvent").unwrap_or(""), link.attribute("Event").unwrap_or(""));
            let Some(to) = scene.find(link, &["Target", "TargetId"]).and_then(|to| entities.nodes.get(&to).cloned())
            else {
                script
                    .note(link.line, &format!("the event {output} of '{}' goes to no audio entity", clip(entity.name)));
                continue;
            };
            let from = entities.nodes.entry(index).or_insert_with(|| {
                script.unsupported(entity.class);
                (entities.graph.add(entity.name, stand_in(entity.class)), "StandIn")
            });
            let from = End { node: &from.0, kind: from.1, port: output };
            connect(&mut entities.graph, from, End { node: &to.0, kind: to.1, port: input }, link, script)?;
        }
    }
    Ok(entities)
}

/// A node's type and inputs, if the entity has to do with audio.
fn convert(scene: &mut CryScene, index: usize, script: &mut LevelScript) -> Result<Option<(&'static str, Lua)>> {
    let entity @ Entity { properties: given, class, .. } = &scene.entities[index];
    let (given, class, units) = (*given, fold(class), script.target.units_per_meter);
    let areas = (!entity.areas.is_empty()).then(|| Lua::list(entity.areas.clone()));
    // Each class has one of these.
    let sound_name =
        ["soundName", "audioTriggerPlayTriggerName", "audioTriggerPlayTrigger"].map(|key| entity.text(key)).concat();
    let enabled = script.flag(given, "bEnabled", true)?;
    // An old class and its successor spell a property differently.
    let number = |script: &LevelScript, keys: [&str; 2], default| {
        script.number(given, keys[0], script.number(given, keys[1], default)?).map(|number| number.max(0.0))
    };
    let is_random = class == "randomsoundvolume" || script.flag(given, "bPlayRandom", false)?;
    let (kind, inputs) = match &*class {
        "randomsoundvolume" | "audiotriggerspot" if is_random => {
            let inputs = node("Sound:Random")
                .with("sounds", Lua::list(script.sound(&sound_name)))
                .unless("enabled", enabled, true);
            let inputs = inputs
                .with("min", number(script, ["MinWaitTime", "fMinDelay"], 2.0)?)
                .with("max", number(script, ["MaxWaitTime", "fMaxDelay"], 5.0)?);
            let scattered = script.flag(given, "bRandomPosition", true)?;
            let inputs = inputs
                .with("scatter", f64::from(scattered) * units * number(script, ["DiscRadius", "fRadiusRandom"], 10.0)?);
            (
                "Sound:Random",
                inputs
                    .with_some("position", areas.is_none().then_some(entity.place.translation))
                    .with_some("areas", areas),
            )
        }
        "soundeventspot" | "soundspot" | "audiotriggerspot" => {
            let (once, is_new) = (script.flag(given, "bOnce", false)?, class == "audiotriggerspot");
            let starts = if is_new { enabled } else { script.flag(given, "bPlay", false)? };
            // Whether an event loops is kept in the sound designer's project. One that starts by itself nearly always does.
            let loops = script.flag(given, "bLoop", (starts && !once) || fold(&sound_name).contains("loop"))?;
            let inputs = node("entity:SoundEventSpot")
                .with_some("sound", script.sound(&sound_name))
                .with("actor", &scene.actor(index, script));
            (
                "entity:SoundEventSpot",
                inputs
                    .unless("Enable", enabled || is_new, true)
                    .unless("Once", once, false)
                    .unless("autoplay", starts, false)
                    .unless("loop", loops, false),
            )
        }
        "ambientvolume" | "audioareaambience" | "audioareaentity" => {
            script.read.ambient_sounds += usize::from(class != "audioareaentity");
            let radius = units
                * script.number(given, "fFadeDistance", number(script, ["OuterRadius", "fRtpcDistance"], 5.0)?)?;
            let inputs = node("Sound:Area").with_some("sound", script.sound(&sound_name)).with("radius", radius);
            ("Sound:Area", inputs.unless("enabled", enabled, true).with_some("areas", areas))
        }
        "reverbvolume" => {
            let inputs =
                node("Zone:Reverb").with_some("reverb", script.reverb(entity.text("reverbpresetReverbPreset")));
            ("Zone:Reverb", inputs.unless("enabled", enabled, true).with("areas", areas.unwrap_or(Lua::table())))
        }
        "areatrigger" | "proximitytrigger" => {
            let size = DVec3::new(
                script.number(given, "DimX", 5.0)?,
                script.number(given, "DimY", 5.0)?,
                script.number(given, "DimZ", 5.0)?,
            );
            let areas = if class == "areatrigger" {
                areas
            } else {
                Some(Lua::list([cuboid(-size / 2.0, size / 2.0, entity.place)]))
            };
            let only = nonblank(entity.text("OnlySelectedEntity")).filter(|name| name != "None");
            let who = if script.flag(given, "bOnlyAI", false)? { "ai" } else { "player" };
            let inputs = only.map_or(node("entity:AreaTrigger").with("class", who), |name| {
                node("entity:AreaTrigger").with("only", &name)
            });
            let inputs = inputs.unless("enabled", enabled, true).unless(
                "once",
                script.flag(given, "bTriggerOnce", false)?,
                false,
            );
            let inputs = inputs.unless("EnterDelay", script.number(given, "EnterDelay", 0.0)?, 0.0).unless(
                "ExitDelay",
                script.number(given, "ExitDelay", 0.0)?,
                0.0,
            );
            ("entity:AreaTrigger", inputs.with_some("areas", areas))
        }
        "musicthemeselector" => {
            let mood = nonblank(entity.text("sMood")).or(nonblank(entity.text("sDefaultMood")));
            let inputs = node("entity:MusicThemeSelector")
                .with_some("song", script.song(entity.text("sTheme")))
                .with_some("mood", mood.as_ref());
            let inputs = inputs.unless("delay", script.number(given, "nDelayInSec", 0.0)?, 0.0);
            let ends = areas.is_some() && script.flag(given, "bEndOnExit", false)?;
            ("entity:MusicThemeSelector", inputs.unless("end_on_exit", ends, false).with_some("areas", areas))
        }
        "musicmoodselector" => (
            "entity:MusicMoodSelector",
            node("entity:MusicMoodSelector").with("mood", &clip(entity.text("sMood"))).with_some("areas", areas),
        ),
        "musicplaypattern" => {
            ("Music:Stinger", node("Music:Stinger").with_some("sound", script.song(entity.text("sPattern"))))
        }
        "musicendtheme" => {
            let inputs = node("Music:Event")
                .with("silence", true)
                .with_some("transition", script.flag(given, "bStopAtOnce", false)?.then_some("instant"));
            ("Music:Event", inputs.with_some("at", script.flag(given, "bPlayEnd", false)?.then_some("end")))
        }
        _ if ["sound", "music", "audio", "reverb"].iter().any(|word| class.contains(word)) => {
            script.unsupported(entity.class);
            ("StandIn", stand_in(entity.class))
        }
        _ => return Ok(None),
    };
    Ok(Some((kind, inputs)))
}
