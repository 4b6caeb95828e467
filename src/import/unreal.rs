//! An Unreal level's ambients, song and reverb.

use super::lua::Lua;
use super::names::clip;
use super::script::{LevelScript, ScriptPart};
use crate::base::{Map, Result, fold};
use crate::formats::t3d::T3dActor;
use glam::DVec3;

const UNITS_PER_METER: f64 = 52.5;
/// A zone's box reaches this many of Unreal's units beyond the actors in it.
const MARGIN: f64 = 128.0;

pub fn length(units: f64, script: &LevelScript) -> f64 {
    units / UNITS_PER_METER * script.target.units_per_meter
}

/// Unreal's X is forward and its Y is right.
pub fn vector(actor: &T3dActor, key: &str, script: &LevelScript) -> Result<DVec3> {
    Ok(DVec3::from(actor.numbers(key, ["Y", "X", "Z"])?) * length(1.0, script))
}

/// Adds the radius, volume and pitch that an actor's three bytes give.
pub fn with_reach(options: Lua, actor: &T3dActor, script: &LevelScript) -> Result<Lua> {
    let (radius, volume) = if fold(&actor.class).ends_with("ambientsound") { (64.0, 190.0) } else { (32.0, 128.0) };
    let byte = |key, default| actor.number(key, default).map(|number| number.clamp(0.0, 255.0));
    let options = options
        .with("radius", length(25.0 * (byte("soundradius", radius)? + 1.0), script))
        .with("volume", byte("soundvolume", volume)? / 255.0);
    Ok(options.unless("pitch", (byte("soundpitch", 64.0)? / 64.0).max(0.1), 1.0))
}

/// Adds an actor's song, section and CD track. 255 is silence as a section, and none as a track.
pub fn with_song(options: Lua, actor: &T3dActor, script: &mut LevelScript) -> Result<Lua> {
    let [section, track] = [actor.number("songsection", 0.0)?, actor.number("cdtrack", 255.0)?]
        .map(|number| number.clamp(0.0, 255.0).round());
    script.sections.extend((section < 255.0).then_some(section as u32));
    let options = options.with_some("song", actor.object("song").and_then(|song| script.song(song)));
    Ok(options.unless("section", section, 0.0).unless("cd_track", track, 255.0))
}

pub fn import(actors: &[T3dActor], script: &mut LevelScript) -> Result<()> {
    script.read.actors = actors.len();
    // The actors that have been declared, by their places in the file.
    let mut spawned = Map::default();
    for (index, actor) in actors.iter().enumerate() {
        if let Some(sound) = actor.object("ambientsound").and_then(|sound| script.sound(sound)) {
            let ambient = with_reach(Lua::table().with("sound", sound), actor, script)?;
            spawned.insert(
                index,
                script.spawn(&actor.name, &actor.class, vector(actor, "location", script)?, Some(ambient)),
            );
            script.read.ambient_sounds += 1;
        }
        if actor.class.eq_ignore_ascii_case("LevelInfo") && actor.object("song").is_some() {
            let song = with_song(Lua::table(), actor, script)?;
            script.add(ScriptPart::Mix, Lua::call("music.level", &[song]));
        }
    }
    zones(actors, script)?;
    if let Some(start) = actors.iter().find(|actor| actor.class.eq_ignore_ascii_case("PlayerStart")) {
        let [yaw] = start.numbers("rotation", ["Yaw"])?;
        let (right, ahead) = (yaw / 65_536.0 * std::f64::consts::TAU).sin_cos();
        script.place_player(vector(start, "location", script)?, DVec3::new(right, ahead, 0.0));
    }
    super::unreal_logic::import(actors, spawned, script)
}

fn reverb(zone: &T3dActor) -> Result<Option<Lua>> {
    let slots = (0..6).map(|slot| [format!("delay({slot})"), format!("gain({slot})")]);
    // A game's own class of zone may have reverb by default, which the file then leaves out.
    let is_tuned = slots.clone().flatten().chain(["mastergain".into()]).any(|key| zone.text(&key).is_some());
    if !zone
        .flag("breverbzone")
        .unwrap_or(is_tuned && (fold(&zone.class).contains("zone") || fold(&zone.class) == "levelinfo"))
    {
        return Ok(None);
    }
    let mut taps = Vec::new();
    for ([delay, gain], defaults) in
        slots.zip([(20.0, 150.0), (34.0, 70.0)].into_iter().chain(std::iter::repeat((0.0, 0.0))))
    {
        let (delay, gain) =
            ((2.0 * zone.number(&delay, defaults.0)?).clamp(1.0, 340.0), zone.number(&gain, defaults.1)?.min(255.0));
        taps.extend((gain > 0.0).then(|| Lua::table().with("delay", delay / 1000.0).with("gain", gain / 255.0)));
    }
    let (feedback, cutoff) = (
        zone.number("mastergain", 100.0)?.clamp(0.0, 255.0) / 255.0,
        zone.number("cutoffhz", 6000.0)?.clamp(20.0, 20_000.0),
    );
    Ok((!taps.is_empty())
        .then(|| Lua::table().with("taps", Lua::list(taps)).with("feedback", feedback).with("cutoff", cutoff)))
}

/// A T3D file has no shape for a zone, but each actor says which zone it is in.
fn zones(actors: &[T3dActor], script: &mut LevelScript) -> Result<()> {
    let mut extents = Map::<String, (DVec3, DVec3)>::default();
    for actor in actors {
        let (position, named) = (
            vector(actor, "location", script)?,
            actor.part("region", "Zone").and_then(|zone| zone.trim_end_matches('\'').rsplit(['.', '\'']).next()),
        );
        for zone in named.into_iter().chain([&*actor.name]) {
            let extent = extents.entry(fold(zone).into()).or_insert((position, position));
            *extent = (extent.0.min(position), extent.1.max(position));
        }
    }
    let mut zones = Vec::new();
    for zone in actors {
        let Some(reverb) = reverb(zone)? else { continue };
        let ((low, high), margin) = (extents[&*fold(&zone.name)], length(MARGIN, script));
        script.read.reverbs += 1;
        if zone.class.eq_ignore_ascii_case("LevelInfo") {
            script.add(ScriptPart::Mix, Lua::call("zones.level", &[Lua::table().with("reverb", reverb)]));
            continue;
        }
        script
            .note(zone.place.line.unwrap_or(0), &format!("the zone {} is the box around the actors in it", zone.name));
        let shape = Lua::table().with("min", low - margin).with("max", high + margin);
        zones.push((
            (high - low + margin).element_product(),
            Lua::table().with("name", &clip(&zone.name)).with("box", shape).with("reverb", reverb),
        ));
    }
    // Of two that overlap, the later wins, so the smallest come last.
    zones.sort_by(|a, b| b.0.total_cmp(&a.0));
    zones.into_iter().for_each(|(_, zone)| script.add(ScriptPart::Mix, Lua::call("zones.add", &[zone])));
    Ok(())
}
