//! CryEngine's reverb presets and sound moods.

use super::lua::Lua;
use super::names::clip;
use super::script::{LevelScript, ScriptPart};
use crate::base::{Result, fold};
use crate::formats::xml::Element;
use std::collections::{BTreeMap, BTreeSet};

pub fn import(root: &Element, script: &mut LevelScript) -> Result<()> {
    if root.is("ReverbPresetDB") {
        root.children.iter().try_for_each(|preset| reverb(preset, script))?;
    }
    let mut buses = BTreeSet::from(["master", "music", "effects", "dialog"].map(String::from));
    let moods = root.all("Mood").filter(|_| root.is("SoundMoods"));
    let snapshots = moods.map(|given| mood(given, &mut buses, script)).collect::<Result<Vec<_>>>()?;
    snapshots.into_iter().for_each(|snapshot| script.add(ScriptPart::Mix, snapshot));
    Ok(())
}

/// The older schema is EAX's, in seconds and hundredths of a decibel. The newer has milliseconds and decibels.
fn reverb(preset: &Element, script: &mut LevelScript) -> Result<()> {
    let value = |name, default| script.number(preset.all(name).next(), "value", default);
    let is_newer = preset.all("fPreDelay").chain(preset.all("nMasterLevel")).next().is_some();
    let (decay, highs, pre_delay, size, decibels);
    if is_newer {
        pre_delay = (value("fPreDelay", 0.0)? + value("fLateDelay", 0.0)?) / 1000.0;
        decay = value("fDecayTime", 1500.0)? / 1000.0;
        highs = value("fHFDecayRatio", 0.5)?;
        size = None;
        decibels = value("nMasterLevel", 0.0)? + value("nLateReflections", 0.0)?;
    } else {
        pre_delay = value("fReflectionsDelay", 0.0)? + value("fReverbDelay", 0.0)?;
        decay = value("fDecayTime", 1.5)?;
        highs = value("fDecayHFRatio", 0.5)?;
        size = Some(value("fEnvSize", 7.5)?.clamp(1.0, 200.0));
        decibels = (value("nRoom", 0.0)? + value("nReverb", 0.0)?) / 100.0;
    }
    let options = Lua::table()
        .with("decay", decay.clamp(0.1, 30.0))
        .with("damping", (1.0 - highs).clamp(0.0, 1.0))
        .with("pre_delay", pre_delay.clamp(0.0, 1.0))
        .with_some("size", size)
        .with("wet", 10f64.powf(decibels / 20.0).min(1.0));
    preset.all("EchoDSP").for_each(|_| script.unsupported("Reverb:EchoDSP"));
    script.read.reverbs += 1;
    script.add(ScriptPart::Mix, Lua::call("zones.preset", &[(&clip(&preset.name)).into(), options]));
    Ok(())
}

/// What a mood does to one category.
#[derive(Clone, Copy, PartialEq)]
struct CategoryChange {
    volume: f64,
    octaves: f64,
    /// In hertz, or 0 for none.
    cutoff: f64,
}

const UNCHANGED: CategoryChange = CategoryChange { volume: 1.0, octaves: 0.0, cutoff: 0.0 };

/// Each category becomes a bus.
fn mood(given: &Element, buses: &mut BTreeSet<String>, script: &mut LevelScript) -> Result<String> {
    let music = CategoryChange { volume: script.number(Some(given), "MusicVolume", 1.0)?, ..UNCHANGED };
    let mut changes = BTreeMap::from([("music".to_string(), music)]);
    for category in given.all("Category") {
        let name = fold(&clip(category.attribute("Name").unwrap_or("master"))).into_owned();
        let number = |key, default| script.number(Some(category), key, default);
        let change = changes.entry(name.clone()).or_insert(UNCHANGED);
        change.volume *= number("Volume", 1.0)?;
        (change.octaves, change.cutoff) = (number("Pitch", 0.0)?, number("LowPassCutoff", 0.0)?);
        let known = ["name", "volume", "pitch", "lowpasscutoff"];
        category
            .attributes
            .iter()
            .filter(|(key, _)| !known.contains(&&*fold(key)))
            .for_each(|(key, _)| script.unsupported(&format!("Mood:{key}")));
        if buses.insert(name.clone()) {
            let parent = if name.contains("dialog") { "dialog" } else { "effects" };
            script.add(ScriptPart::Mix, Lua::call("mix.bus", &[(&name).into(), Lua::table().with("parent", parent)]));
        }
    }
    let changed = changes.into_iter().filter(|(_, change)| *change != UNCHANGED);
    let table = changed.fold(Lua::table(), |table, (bus, CategoryChange { volume, octaves, cutoff })| {
        let decibels = ((20.0 * volume.max(0.0).log10()).clamp(-120.0, 60.0) * 10.0).round() / 10.0;
        let change = Lua::table().unless("db", decibels, 0.0).unless("pitch", octaves.exp2().clamp(0.1, 8.0), 1.0);
        table.with(&bus, change.with_some("cutoff", (cutoff > 0.0).then(|| cutoff.clamp(10.0, 24_000.0))))
    });
    script.read.moods += 1;
    let options =
        Lua::table().unless("priority", script.number(Some(given), "Priority", 0.0)?, 0.0).with("buses", table);
    Ok(Lua::call("mix.snapshot", &[(&clip(given.attribute("Name").unwrap_or("unnamed"))).into(), options]))
}
