//! CryEngine's flow graphs.

use super::cry_entities::{self, Entities};
use super::cry_scene::CryScene;
use super::graph::{Graph, node, stand_in};
use super::lua::Lua;
use super::names::{UniqueNames, clip};
use super::script::{LevelScript, ScriptPart};
use crate::base::{Map, Result, fold};
use crate::formats::xml::Element;
use crate::script::Data;

/// CryEngine's classes that Hark has under another name.
const CLASSES: [(&str, &str); 7] = [
    ("sound:dialog", "Dialog:PlayDialog"),
    ("sound:playsound", "Sound:Play"),
    ("sound:playsoundui", "Sound:Play"),
    ("sound:playsoundevent", "Sound:Play"),
    ("audio:trigger", "Sound:Play"),
    ("audio:rtpc", "Sound:Parameter"),
    ("audio:switch", "Sound:Switch"),
];

/// For a port that a type lacks, the ports that may stand for it.
const PORTS: [(&str, &[&str]); 14] = [
    ("playtrigger", &["play"]),
    ("stoptrigger", &["stop"]),
    ("playpattern", &["play"]),
    ("stop", &["play", "disable"]),
    ("enable", &["play"]),
    ("disable", &["stop"]),
    ("activate", &["enable"]),
    ("deactivate", &["disable"]),
    ("entityid", &["actor"]),
    ("actor1", &["actor"]),
    ("in0", &["input1"]),
    ("donefoa", &["done"]),
    ("reset", &["endtheme"]),
    ("setdefaultmood", &["setmood"]),
];

/// A node's name, and its type's.
type KnownNode = (String, String);

pub fn import(scene: &mut CryScene, entities: Entities, script: &mut LevelScript) -> Result<()> {
    let (mut names, mut statements, mut is_shared) = (UniqueNames::default(), Vec::new(), false);
    names.take(cry_entities::GRAPH);
    for (element, holder) in scene.graphs.clone() {
        let mut graph = Graph::new(names.take(holder.map_or("main", |holder| scene.entities[holder].name)));
        let shares = fill(&mut graph, element, holder, &entities, scene, script)?;
        let mut text = graph.write(shares.then_some(cry_entities::GRAPH));
        if !script.flag(Some(element), "enabled", true)? {
            let indented = text.replace('\n', "\n  ");
            text = format!("-- The file has this graph switched off.\nif false then\n  {indented}\nend");
        }
        script.read.graphs += 1;
        is_shared |= shares;
        statements.push(text);
    }
    if !entities.graph.is_empty() {
        let local = if is_shared { format!("local {} = ", cry_entities::GRAPH) } else { String::new() };
        script.add(ScriptPart::Graphs, local + &entities.graph.write(None));
    }
    statements.into_iter().for_each(|text| script.add(ScriptPart::Graphs, text));
    Ok(())
}

/// Adds the nodes and edges of `element`, which the entity `holder` has. Gives whether it uses a node of `entities`.
fn fill(
    graph: &mut Graph,
    element: &Element,
    holder: Option<usize>,
    entities: &Entities,
    scene: &mut CryScene,
    script: &mut LevelScript,
) -> Result<bool> {
    let (mut known, mut shares) = (Map::<&str, KnownNode>::default(), false);
    for given in element.within("Nodes", "Node") {
        let (id, class) = (given.attribute("Id").unwrap_or(""), given.attribute("Class").unwrap_or(""));
        let entity = scene
            .find(given, &["EntityGUID_64", "EntityGUID"])
            .or(holder.filter(|_| given.attribute("GraphEntity") == Some("0")));
        let placed = entity.and_then(|entity| entities.nodes.get(&entity)).filter(|_| class.starts_with("entity:"));
        script.read.nodes += 1;
        if class.starts_with("_comment") {
            if let Some(text) = given.attribute("Name") {
                graph.remark(&text.replace("\\n", " ").replace('_', " "));
            }
        } else if let Some((name, kind)) = placed {
            known.insert(id, (name.clone(), kind.to_string()));
            shares = true;
        } else {
            let (kind, inputs) = convert(given, class, entity, scene, script)?;
            let stem: String =
                class.rsplit(':').next().unwrap_or("").chars().filter(char::is_ascii_alphanumeric).collect();
            let mut name = format!("{stem}_{id}");
            // An edge would find this node in place of an entity's of the same name.
            while entities.graph.names.has(&name) {
                name.push('_');
            }
            known.insert(id, (graph.add(&name, inputs), kind));
        }
    }
    for edge in element.within("Edges", "Edge") {
        let end = |node, port| {
            let (node, kind) = known.get(edge.attribute(node)?)?;
            Some(End { node, kind, port: edge.attribute(port)? })
        };
        script.read.edges += 1;
        match end("nodeOut", "portOut").zip(end("nodeIn", "portIn")) {
            Some((from, to)) => connect(graph, from, to, edge, script)?,
            None => script.note(edge.line, "the edge leads to no node, and is left out"),
        }
    }
    Ok(shares)
}

/// A port's name may start with its type, as in `sound_SoundEvent`.
fn untyped(port: &str) -> String {
    port.rsplit('_').next().unwrap_or(port).to_lowercase()
}

/// One end of an edge.
#[derive(Clone, Copy)]
pub struct End<'a> {
    pub node: &'a str,
    /// The node's type in Hark.
    pub kind: &'a str,
    /// As the file spells it.
    pub port: &'a str,
}

/// An edge that is disabled, or that needs a port which Hark lacks, becomes a comment.
pub fn connect(graph: &mut Graph, from: End, to: End, edge: &Element, script: &mut LevelScript) -> Result<()> {
    let resolve = |End { kind, port, .. }, is_input: bool| {
        let Some((_, ports)) = script.target.types.get(&*fold(kind)).filter(|_| kind != "StandIn") else {
            return Some(port.to_string());
        };
        let (ports, plain) = (if is_input { &ports.inputs } else { &ports.outputs }, untyped(port));
        let others = PORTS.iter().filter(|alias| alias.0 == plain).flat_map(|alias| alias.1.iter().copied());
        [&*plain].into_iter().chain(others).find_map(|name| ports.get(name)).map(|port| port.0.clone())
    };
    let (output, input) = (resolve(from, false), resolve(to, true));
    let lacking = output.is_none().then_some(from).or(input.is_none().then_some(to));
    let lacking = lacking.map(|End { kind, port, .. }| format!("{kind} has no port {port}"));
    if let Some(text) = &lacking {
        script.note(edge.line, &format!("{text}, so the edge is only a comment"));
    }
    let off = lacking.or((!script.flag(Some(edge), "enabled", true)?).then(|| "disabled".into()));
    graph.connect(
        (from.node, output.as_deref().unwrap_or(from.port)),
        (to.node, input.as_deref().unwrap_or(to.port)),
        off.as_deref(),
    );
    Ok(())
}

/// A node's type, and the node.
fn convert(
    given: &Element,
    class: &str,
    entity: Option<usize>,
    scene: &mut CryScene,
    script: &mut LevelScript,
) -> Result<(String, Lua)> {
    let (inputs, folded) = (given.all("Inputs").next(), fold(class));
    let wanted = CLASSES.iter().find(|alias| alias.0 == folded).map_or(folded.clone(), |alias| fold(alias.1));
    // An entity's node gets here only if the file lacks that entity.
    let Some((kind, ports)) =
        script.target.types.get(&*wanted).filter(|_| !folded.starts_with("entity:") || folded == "entity:entityid")
    else {
        script.unsupported(class);
        return Ok((
            "StandIn".into(),
            stand_in(class).with_some("entity", entity.map(|entity| clip(scene.entities[entity].name)).as_ref()),
        ));
    };
    let (kind, mut node, takes_actor) = (kind.clone(), node(kind), ports.inputs.contains_key("actor"));
    let attributes = || inputs.into_iter().flat_map(|inputs| &inputs.attributes);
    for (key, text) in attributes() {
        node = match ports.inputs.get(&untyped(key)) {
            Some((port, Data::Bool(default))) => node.unless(port, script.flag(inputs, key, *default)?, *default),
            Some((port, Data::Number(default))) => node.unless(port, script.number(inputs, key, *default)?, *default),
            Some((port, Data::Text(default))) => node.unless(port, &clip(text), default),
            _ => node,
        };
    }
    let text = |keys: &[&str]| {
        attributes()
            .find(|(key, _)| keys.iter().any(|wanted| key.eq_ignore_ascii_case(wanted)))
            .map_or("", |(_, text)| text)
    };
    let sound = text(&["sound_SoundEvent", "sound_SoundName", "audioTrigger_PlayTrigger", "dialog_Dialog"]);
    let line = fold(sound)
        .trim_start_matches("languages/")
        .trim_start_matches("dialog/")
        .trim_end_matches(".mp3")
        .trim_end_matches(".wav")
        .replace('.', "/");
    node = match &*kind {
        "Dialog:PlayDialog" if script.target.has_line(&line) => node.with("line", &line),
        "Dialog:PlayDialog" => node.with_some("sound", script.sound(sound)),
        "Sound:Play" => {
            let radius = Some(script.number(inputs, "OuterRadius", 0.0)? * script.target.units_per_meter)
                .filter(|radius| *radius >= 1e-3);
            let node = node.with_some("sound", script.sound(sound)).with_some("radius", radius);
            node.unless("volume", script.number(inputs, "Volume", 255.0)?.clamp(0.0, 255.0) / 255.0, 1.0)
        }
        "Sound:Parameter" => node.with("name", &clip(text(&["audioRTPC_Name"]))),
        "Animations:PlaySequence" => node.with_some(
            "sequence",
            super::cry_sequences::named(text(&["seq_Sequence_File", "seq_Sequence"]), &mut scene.declared, script),
        ),
        _ => node,
    };
    Ok((
        kind,
        node.with_some("actor", entity.filter(|_| takes_actor).map(|entity| scene.actor(entity, script)).as_ref()),
    ))
}
