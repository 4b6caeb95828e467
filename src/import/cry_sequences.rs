//! TrackView's sequences, with their sound and event keys.

use super::cry_scene::CryScene;
use super::lua::{Lua, comment};
use super::names::{clip, nonblank};
use super::script::{LevelScript, ScriptPart};
use crate::base::{Result, fold};
use crate::formats::xml::Element;
use foldhash::HashSet;

/// Bits of a sequence's `Flags`.
const PLAY_ON_RESET: u32 = 1;
const LOOP: u32 = 4;
/// A sound track's type, in files that give it as a number.
const SOUND_TRACK: &str = "7";

pub fn import(scene: &mut CryScene, script: &mut LevelScript) -> Result<()> {
    for sequence in std::mem::take(&mut scene.sequences) {
        let name = clip(sequence.attribute("Name").unwrap_or("unnamed"));
        let start = script.number(Some(sequence), "StartTime", 0.0)?;
        let flags = script.number(Some(sequence), "Flags", 0.0)? as u32;
        let length = (script.number(Some(sequence), "EndTime", 0.0)? - start).max(0.0);
        script.read.sequences += 1;
        if !scene.declared.insert(fold(&name).into()) {
            let note = format!("a second sequence is called '{name}', and takes the first one's place");
            script.note(sequence.line, &note);
        }
        let options = Lua::table()
            .with("length", length)
            .unless("loop", flags & LOOP != 0, false)
            .with("keys", keys(sequence, start, length, scene, script)?);
        let declaration = Lua::call("trackview.sequence", &[(&name).into(), options]);
        script.add(ScriptPart::Sequences, declaration + if flags & PLAY_ON_RESET != 0 { ":play()" } else { "" });
    }
    Ok(())
}

/// The keys of all its tracks, by their times from `start`.
fn keys(sequence: &Element, start: f64, length: f64, scene: &mut CryScene, script: &mut LevelScript) -> Result<Lua> {
    let mut keys = Vec::new();
    for (holder, track) in
        sequence.within("Nodes", "Node").flat_map(|holder| holder.all("Track").map(move |track| (holder, track)))
    {
        let kind = track.attribute("paramType").or(track.attribute("ParamId")).unwrap_or("");
        let is_sound = kind.eq_ignore_ascii_case("Sound") || kind == SOUND_TRACK;
        if !is_sound && track.all("Key").all(|key| key.attribute("event").is_none_or(str::is_empty)) {
            // An empty track of events has nothing to lose.
            if !fold(kind).ends_with("event") {
                script.unsupported(&format!("Track:{kind}"));
            }
            continue;
        }
        for given in track.all("Key") {
            let time = script.number(Some(given), "time", 0.0)? - start;
            let key = Lua::table().with("time", time);
            let key = if !(0.0..=length).contains(&time) {
                None
            } else if is_sound {
                with_sound(key, given, holder, scene, script)?
            } else {
                with_event(key, given)
            };
            match key {
                Some(key) => keys.push((time, key)),
                None => script.note(given.line, "the key names nothing, or lies outside its sequence, and is left out"),
            }
        }
    }
    keys.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(Lua::list(keys.into_iter().map(|(_, key)| key)))
}

/// None if `given` names no event.
fn with_event(key: Lua, given: &Element) -> Option<Lua> {
    let text = |attribute| given.attribute(attribute).and_then(nonblank);
    Some(key.with("event", &text("event")?).with_some("value", text("eventValue").as_ref()))
}

/// None if `given` names no sound. It plays on the entity of `holder`, which is its track's node.
fn with_sound(
    key: Lua,
    given: &Element,
    holder: &Element,
    scene: &mut CryScene,
    script: &mut LevelScript,
) -> Result<Option<Lua>> {
    let duration = Some(script.number(Some(given), "Duration", 0.0)?).filter(|duration| *duration > 0.0);
    let loops = script.flag(Some(given), "loop", false)?;
    let actor = scene.find(holder, &["EntityGUID"]).map(|entity| scene.actor(entity, script));
    let name = given.attribute("StartTrigger").or(given.attribute("filename")).and_then(nonblank);
    let Some(sound) = name.and_then(|name| script.sound(&name)) else { return Ok(None) };
    let key = key.with("sound", sound).with_some("actor", actor.as_ref());
    Ok(Some(key.with_some("duration", duration).unless("loop", loops, false)))
}

/// A sequence that something plays. One that the file lacks gets a stand-in.
pub fn named(name: &str, declared: &mut HashSet<String>, script: &mut LevelScript) -> Option<Lua> {
    let name = nonblank(name)?;
    if declared.insert(fold(&name).into()) {
        let stand_in = Lua::call("trackview.sequence", &[(&name).into(), Lua::table().with("length", 1.0)]);
        script.add(ScriptPart::Sequences, format!("{stand_in} {}", comment("a placeholder: it is in another file")));
        script.read.missing.push(name.clone());
    }
    Some((&name).into())
}
