//! CryEngine's reverb presets and sound moods.

use super::lua::Lua;
use super::script::{Part, Script, clip};
use crate::base::{Result, fold};
use crate::formats::xml::Element;
use std::collections::{BTreeMap, BTreeSet};

pub fn import(root: &Element, script: &mut Script) -> Result<()> {
    if root.is("ReverbPresetDB") {
        root.children.iter().try_for_each(|preset| reverb(preset, script))?;
    }
    let mut buses = BTreeSet::from(["master", "music", "effects", "dialog"].map(String::from));
    let moods = root.all("Mood").filter(|_| root.is("SoundMoods"));
    let snapshots = moods.map(|given| mood(given, &mut buses, script)).collect::<Result<Vec<_>>>()?;
    snapshots.into_iter().for_each(|snapshot| script.add(Part::Mix, snapshot));
    Ok(())
}

/// The older schema is EAX's, in seconds and hundredths of a decibel. The newer has milliseconds and decibels.
fn reverb(preset: &Element, script: &mut Script) -> Result<()> {
    let value = |name, default| script.number(preset.all(name).next(), "value", default);
    let (decay, highs, pre_delay, size, decibels) =
        if preset.all("fPreDelay").chain(preset.all("nMasterLevel")).next().is_some() {
            let delay = (value("fPreDelay", 0.0)? + value("fLateDelay", 0.0)?) / 1000.0;
            (
                value("fDecayTime", 1500.0)? / 1000.0,
                value("fHFDecayRatio", 0.5)?,
                delay,
                None,
                value("nMasterLevel", 0.0)? + value("nLateReflections", 0.0)?,
            )
        } else {
            let (delay, level) = (
                value("fReflectionsDelay", 0.0)? + value("fReverbDelay", 0.0)?,
                value("nRoom", 0.0)? + value("nReverb", 0.0)?,
            );
            (
                value("fDecayTime", 1.5)?,
                value("fDecayHFRatio", 0.5)?,
                delay,
                Some(value("fEnvSize", 7.5)?.clamp(1.0, 200.0)),
                level / 100.0,
            )
        };
    let options = Lua::table()
        .with("decay", decay.clamp(0.1, 30.0))
        .with("damping", (1.0 - highs).clamp(0.0, 1.0))
        .with("pre_delay", pre_delay.clamp(0.0, 1.0));
    let options = options.with_some("size", size).with("wet", 10f64.powf(decibels / 20.0).min(1.0));
    preset.all("EchoDSP").for_each(|_| script.unsupported("Reverb:EchoDSP"));
    script.read.reverbs += 1;
    script.add(Part::Mix, Lua::call("zones.preset", &[(&clip(&preset.name)).into(), options]));
    Ok(())
}

/// Each category becomes a bus. A pitch is in octaves.
fn mood(given: &Element, buses: &mut BTreeSet<String>, script: &mut Script) -> Result<String> {
    let mut changes =
        BTreeMap::from([("music".to_string(), (script.number(Some(given), "MusicVolume", 1.0)?, 0.0, 0.0))]);
    for category in given.all("Category") {
        let (name, number) =
            (fold(&clip(category.attribute("Name").unwrap_or("master"))).into_owned(), |key, default| {
                script.number(Some(category), key, default)
            });
        let change = changes.entry(name.clone()).or_insert((1.0, 0.0, 0.0));
        *change = (change.0 * number("Volume", 1.0)?, number("Pitch", 0.0)?, number("LowPassCutoff", 0.0)?);
        let known = ["name", "volume", "pitch", "lowpasscutoff"];
        category
            .attributes
            .iter()
            .filter(|(key, _)| !known.contains(&&*fold(key)))
            .for_each(|(key, _)| script.unsupported(&format!("Mood:{key}")));
        if buses.insert(name.clone()) {
            let parent = if name.contains("dialog") { "dialog" } else { "effects" };
            script.add(Part::Mix, Lua::call("mix.bus", &[(&name).into(), Lua::table().with("parent", parent)]));
        }
    }
    let changed = changes.into_iter().filter(|(_, change)| *change != (1.0, 0.0, 0.0));
    let table = changed.fold(Lua::table(), |table, (bus, (volume, octaves, cutoff))| {
        let decibels = ((20.0 * volume.max(0.0).log10()).clamp(-120.0, 60.0) * 10.0).round() / 10.0;
        let change = Lua::table().unless("db", decibels, 0.0).unless("pitch", octaves.exp2().clamp(0.1, 8.0), 1.0);
        table.with(&bus, change.with_some("cutoff", (cutoff > 0.0).then(|| cutoff.clamp(10.0, 24_000.0))))
    });
    script.read.moods += 1;
    let options =
        Lua::table().unless("priority", script.number(Some(given), "Priority", 0.0)?, 0.0).with("buses", table);
    Ok(Lua::call("mix.snapshot", &[(&clip(given.attribute("Name").unwrap_or("unnamed"))).into(), options]))
}
