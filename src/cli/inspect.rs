//! `hark inspect`.

use super::arguments::Common;
use super::{count_errors, has_ending, say, show, sources};
use hark::formats::preloads::{Item, ItemKind, Preloads};
use hark::formats::xml::Element;
use hark::formats::{Codec, FileKind, SoundFile, SoundInfo};
use hark::vfs::File;
use hark::{byte_size, printable};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::path::Path;

/// The description as JSON, and as lines of text.
type Described = (Value, Vec<String>);

pub fn inspect(common: &Common, path: &Path, as_json: bool) -> anyhow::Result<()> {
    let (file, mut errors) = (File::at(path), 0);
    let (value, lines) = if has_ending(path, &["xml"]) {
        let root = Element::read(&file)?;
        if root.is("PreloadData") {
            let read = Preloads::from_root(&root, file.name(), &common.builder().settings()?.platform)?;
            for warning in &read.warnings {
                say(format!("warning: {warning}"));
            }
            for error in &read.errors {
                say(format!("error: {error}"));
            }
            errors = read.errors.len() as u64;
            preloads(&read)
        } else {
            other_xml(&root)
        }
    } else {
        sounds(&sources::open(file)?, &mut errors)?
    };
    if as_json {
        show(format!("{value:#}"));
    } else {
        show(lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n"));
    }
    count_errors(errors)
}

fn sounds(file: &SoundFile, errors: &mut u64) -> anyhow::Result<Described> {
    let catalog = &file.catalog;
    let seconds = |sound: &SoundInfo| sound.frames as f64 / f64::from(sound.rate);
    if let (FileKind::Module, Some(first)) = (catalog.kind, catalog.sounds.first()) {
        let songs =
            catalog.sounds.iter().filter(|sound| matches!(sound.codec, Codec::Module(start) if start.starts_a_song()));
        let (format, orders, duration) = (first.codec.name(), catalog.sounds.len(), songs.map(seconds).sum::<f64>());
        let sections: Vec<_> = catalog
            .sounds
            .iter()
            .map(|section| json!({ "duration": seconds(section), "bpm": section.tempo }))
            .collect();
        let value =
            json!({ "kind": "module", "format": format, "orders": orders, "duration": duration, "sections": sections });
        return Ok((value, vec![format!("{format} module, {orders} orders, {duration:.2} s")]));
    }
    let version = if let (FileKind::Fsb, Some(version)) = (catalog.kind, catalog.version) {
        version.to_string()
    } else {
        String::new()
    };
    let (size, held) = (byte_size(catalog.bytes), byte_size(catalog.held_bytes));
    let (mut values, mut lines) = (Vec::new(), vec![format!("{}{version}, {size}; {held} in the cache", catalog.kind)]);
    if catalog.kind == FileKind::Studio {
        lines.push("Hark reads an FMOD Studio bank's samples. It does not read its events.".into());
    }
    let width = hark::column_width(catalog.sounds.iter().map(|sound| &sound.name)).max(4);
    lines.push(format!("   # {:width$} codec     rate ch  seconds peak dB  rms dB loop", "name"));
    for (index, sound) in catalog.sounds.iter().enumerate() {
        let (mut squares, mut peak) = (0.0, 0f32);
        let decoded = sources::decode(file, sound.as_stored(), |samples| {
            squares += samples.iter().map(|&sample| f64::from(sample).powi(2)).sum::<f64>();
            peak = samples.iter().fold(peak, |peak, sample| peak.max(sample.abs()));
            Ok(())
        });
        let SoundInfo { name, rate, frames, loop_range, markers, .. } = sound;
        if let Err(error) = decoded {
            values.push(json!({ "name": name, "error": error.message }));
            lines.push(format!("{index:4} {name:width$} cannot be read"));
            sources::carry_on(file, error, errors)?;
            continue;
        }
        let channels = sound.as_stored().channels;
        let (codec, rms) = (sound.codec.name(), (squares / (frames * channels as u64).max(1) as f64).sqrt());
        values.push(json!({
            "name": name, "codec": codec, "rate": rate, "channels": channels, "frames": frames,
            "loop_start": loop_range.map(|range| range.start), "loop_end": loop_range.map(|range| range.end),
            "rms": rms, "peak": peak, "markers": markers,
        }));
        let looped = loop_range.map(|range| format!(" {}..{}", range.start, range.end)).unwrap_or_default();
        let (length, peak, rms) = (seconds(sound), 20.0 * peak.log10(), 20.0 * rms.log10());
        lines.push(format!(
            "{index:4} {name:width$} {codec:7} {rate:6} {channels:2} {length:8.3} {peak:7.1} {rms:7.1}{looped}"
        ));
    }
    let (bytes, cached) = (catalog.bytes, catalog.held_bytes);
    Ok((
        json!({ "kind": catalog.kind, "version": catalog.version, "bytes": bytes, "cached_bytes": cached, "sounds": values }),
        lines,
    ))
}

fn preloads(preloads: &Preloads) -> Described {
    let name = |item: &Item| match item.kind {
        ItemKind::File => item.path.to_string(),
        ItemKind::Line => format!("localization/<language>/{}", item.path),
        ItemKind::Folder => format!("localization/<language>/{}/", item.path),
    };
    let stages = preloads.stages.iter().map(|(stage, items)| (stage.to_string(), items.clone())).collect();
    let (mut value, mut lines) = (json!({ "kind": "preloads" }), Vec::new());
    for (what, sets) in [("stage", &stages), ("level", &preloads.levels), ("hint", &preloads.hints)] {
        let mut listed = Map::new();
        for (set, items) in sets {
            lines.push(format!("{what} {set}"));
            lines.extend(items.iter().map(|item| format!("  {}", name(item))));
            listed.insert(set.clone(), items.iter().map(name).collect());
        }
        value[format!("{what}s")] = listed.into();
    }
    (value, lines)
}

/// Counts the elements under each child of the root. For precache lists, it counts the entries of each section.
fn other_xml(root: &Element) -> Described {
    fn count<'a>(element: &'a Element, skip: usize, counts: &mut BTreeMap<&'a str, u64>) {
        if skip == 0 {
            *counts.entry(&element.name).or_default() += 1;
        }
        for child in &element.children {
            count(child, skip.saturating_sub(1), counts);
        }
    }
    let (kind, skip) = if root.is("PrecacheLists") { ("precache", 2) } else { ("xml", 1) };
    let mut sections = BTreeMap::<String, BTreeMap<_, _>>::new();
    for section in &root.children {
        let title = section.attribute("name").map_or(section.name.clone(), |name| format!("{}:{name}", section.name));
        count(section, skip, sections.entry(title).or_default());
    }
    let lines = sections.iter().map(|(title, counts)| {
        format!(
            "  {title} {}",
            counts.iter().map(|(tag, count)| format!("{tag}={count}")).collect::<Vec<_>>().join(" ")
        )
    });
    (
        json!({ "kind": kind, "root": root.name, "sections": sections }),
        [format!("<{}>", root.name)].into_iter().chain(lines).collect(),
    )
}
