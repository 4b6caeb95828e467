//! TrackView's sequences, with their sound and event keys.

use super::cry_scene::Scene;
use super::lua::{Lua, comment};
use super::script::{Part, Script, clip};
use crate::base::{Result, fold};
use foldhash::HashSet;

const PLAY_ON_RESET: u32 = 1;
const LOOP: u32 = 4;

pub fn import(scene: &mut Scene, script: &mut Script) -> Result<()> {
    for sequence in scene.sequences.clone() {
        let name = clip(sequence.attribute("Name").unwrap_or("unnamed"));
        let (start, flags) =
            (script.number(Some(sequence), "StartTime", 0.0)?, script.number(Some(sequence), "Flags", 0.0)? as u32);
        let (length, mut keys) = ((script.number(Some(sequence), "EndTime", 0.0)? - start).max(0.0), Vec::new());
        script.read.sequences += 1;
        if !scene.declared.insert(fold(&name).into()) {
            script
                .note(sequence.line, &format!("a second sequence is called '{name}', and takes the first one's place"));
        }
        for (holder, track) in
            sequence.within("Nodes", "Node").flat_map(|holder| holder.all("Track").map(move |track| (holder, track)))
        {
            let kind = track.attribute("paramType").or(track.attribute("ParamId")).unwrap_or("");
            let is_sound = kind.eq_ignore_ascii_case("Sound") || kind == "7";
            if !is_sound && track.all("Key").all(|key| key.attribute("event").is_none_or(str::is_empty)) {
                // An empty track of events has nothing to lose.
                (!fold(kind).ends_with("event")).then(|| script.unsupported(&format!("Track:{kind}")));
                continue;
            }
            for given in track.all("Key") {
                let time = script.number(Some(given), "time", 0.0)? - start;
                let text = |keys: &[&str]| {
                    keys.iter().find_map(|key| given.attribute(key)).map(clip).filter(|text| !text.is_empty())
                };
                let key = Lua::table().with("time", time);
                let key = match is_sound {
                    false => text(&["event"])
                        .map(|event| key.with("event", &event).with_some("value", text(&["eventValue"]).as_ref())),
                    true => {
                        let duration =
                            Some(script.number(Some(given), "Duration", 0.0)?).filter(|duration| *duration > 0.0);
                        let loops = script.flag(Some(given), "loop", false)?;
                        let actor = scene.find(holder, &["EntityGUID"]).map(|entity| scene.actor(entity, script));
                        let sound = text(&["StartTrigger", "filename"]).and_then(|name| script.sound(&name));
                        sound.map(|sound| {
                            key.with("sound", sound)
                                .with_some("actor", actor.as_ref())
                                .with_some("duration", duration)
                                .unless("loop", loops, false)
                        })
                    }
                };
                match key.filter(|_| (0.0..=length).contains(&time)) {
                    Some(key) => keys.push((time, key)),
                    None => {
                        script.note(given.line, "the key names nothing, or lies outside its sequence, and is left out")
                    }
                }
            }
        }
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        let options = Lua::table()
            .with("length", length)
            .unless("loop", flags & LOOP != 0, false)
            .with("keys", Lua::list(keys.into_iter().map(|key| key.1)));
        let declaration = Lua::call("trackview.sequence", &[(&name).into(), options]);
        script.add(Part::Sequences, declaration + if flags & PLAY_ON_RESET != 0 { ":play()" } else { "" });
    }
    Ok(())
}

/// A sequence that something plays. One that the file lacks gets a stand-in.
pub fn named(name: &str, declared: &mut HashSet<String>, script: &mut Script) -> Option<Lua> {
    let name = Some(clip(name)).filter(|name| !name.is_empty())?;
    if declared.insert(fold(&name).into()) {
        let stand_in = Lua::call("trackview.sequence", &[(&name).into(), Lua::table().with("length", 1.0)]);
        script.add(Part::Sequences, format!("{stand_in} {}", comment("a placeholder: it is in another file")));
        script.read.missing.push(name.clone());
    }
    Some((&name).into())
}
