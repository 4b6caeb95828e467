//! The names that only scripts define, such as those of buses and snapshots, against the calls that use them.

use super::arguments::binding_of;
use super::calls::{Call, Constant, Written};
use super::{Checked, Severity};
use crate::base::{Error, Map, Word, fold, suggest, words};
use crate::dsp::DenseSettings;
use crate::world::FIRST_BUSES;
use foldhash::HashSet;

/// After this many wrong names, the nearest right one is no longer looked for.
const MAX_ADVISED: usize = 50;

words! {
    /// Each but a layer is also the key under which options, nodes and a sequence's keys have it.
    NameKind as "kind" {
        Bus = "bus",
        Snapshot = "snapshot",
        Sequence = "sequence",
        Section = "section",
        Layer = "layer",
        Reverb = "reverb",
    }
}

/// The folded names of one kind.
#[derive(Default)]
struct Names {
    names: HashSet<String>,
    /// One of them is built as a script runs, so any name may be right.
    open: bool,
}

/// By kind. Sections are there both under their song, and all together under None.
#[derive(Default)]
struct Defined(Map<(NameKind, Option<String>), Names>);

/// A name that must be defined, and for a section its song if that is given.
struct Use<'a> {
    kind: NameKind,
    name: &'a Written,
    song: Option<&'a str>,
}

pub fn check(calls: &[Call], checked: &mut Checked) {
    let defined = Defined::by(calls);
    let own_nodes = calls.iter().filter(|call| call.name == "flow.node").filter_map(|call| call.argument(0)?.text());
    let own_nodes: HashSet<_> = own_nodes.map(fold).collect();
    // The built-in types that take such names have a colon in their own.
    let is_built_in = |node_type: &str| node_type.contains(':') && !own_nodes.contains(&fold(node_type));
    let mut wrong = 0;
    for call in calls {
        for Use { kind, name: written, song } in uses(call, is_built_in) {
            let Some(name) = written.text().filter(|name| !name.is_empty()) else { continue };
            let Some(known) = defined.lacking(kind, song, name) else { continue };
            wrong += 1;
            let advice = if wrong <= MAX_ADVISED { suggest(name, known) } else { String::new() };
            let of_song = song.map(|song| format!(" in '{song}'")).unwrap_or_default();
            let error = Error::new(format!("there is no {kind} '{name}'{of_song}{advice}"));
            checked.drop_found_by_run(call, &format!("'{name}'"));
            // A script may ask for a sequence to learn whether there is one.
            let severity = if call.name == "trackview.find" { Severity::Warning } else { Severity::Error };
            checked.add(severity, "unknown_name", error.at(call.place(written)), None);
        }
    }
}

impl Defined {
    fn by(calls: &[Call]) -> Self {
        let mut defined = Self::default();
        for bus in FIRST_BUSES {
            defined.add(NameKind::Bus, None, Some(bus));
        }
        for reverb in DenseSettings::PRESETS.iter().map(|preset| preset.0).chain(["none"]) {
            defined.add(NameKind::Reverb, None, Some(reverb));
        }
        for call in calls {
            let first = call.argument(0).and_then(Written::text);
            match &*call.name {
                "mix.bus" | ".bus" => defined.add(NameKind::Bus, None, first),
                "mix.snapshot" | ".snapshot" => defined.add(NameKind::Snapshot, None, first),
                "trackview.sequence" | ".sequence" => defined.add(NameKind::Sequence, None, first),
                "zones.preset" | ".preset" => defined.add(NameKind::Reverb, None, first),
                "music.define" | ".define" => {
                    for name in keys(call.argument(1), "layers") {
                        defined.add(NameKind::Layer, None, name.as_deref());
                    }
                    for name in keys(call.argument(1), "sections") {
                        defined.add(NameKind::Section, None, name.as_deref());
                        // The empty name stands for a song whose own is not known.
                        defined.add(NameKind::Section, first.or(Some("")), name.as_deref());
                    }
                }
                _ => {}
            }
        }
        defined
    }

    fn add(&mut self, kind: NameKind, song: Option<&str>, name: Option<&str>) {
        let known = self.0.entry((kind, song.map(song_key))).or_default();
        known.open |= name.is_none();
        known.names.extend(name.map(|name| fold(name).into()));
    }

    /// The names that there are, if `name` is certainly not among them.
    fn lacking(&self, kind: NameKind, song: Option<&str>, name: &str) -> Option<impl Iterator<Item = &str>> {
        let lists = [song.map(song_key), song.map(|_| String::new())].map(|song| self.0.get(&(kind, song)));
        let lists = lists.into_iter().flatten();
        let may_exist = lists.clone().any(|known| known.open || known.names.contains(&*fold(name)));
        (!may_exist).then(|| lists.flat_map(|known| &known.names).map(String::as_str))
    }
}

fn song_key(song: &str) -> String {
    crate::base::AssetPath::new(song).map(|path| path.to_string()).unwrap_or_default()
}

/// The keys of the table under `key` in `options`. None stands for any that are not written out.
fn keys(options: Option<&Written>, key: &str) -> Vec<Option<String>> {
    let Some(options) = options.filter(|options| !options.is_unknown()) else { return vec![None] };
    match options.field(key) {
        Some(table) if table.is_unknown() => vec![None],
        Some(table) => {
            let named = table.fields().iter().map(|(key, _)| match key.value {
                Constant::Number(number) => Some(number.to_string()),
                _ => key.text().map(String::from),
            });
            named.chain((1..=table.items().len()).map(|number| Some(number.to_string()))).collect()
        }
        None => Vec::new(),
    }
}

fn uses(call: &Call, is_built_in: impl Fn(&str) -> bool) -> Vec<Use<'_>> {
    let option = |index: usize, key: &str| call.argument(index).and_then(|options| options.field(key));
    let (kind, names): (_, Vec<_>) = match &*call.name {
        "mix.push" => (NameKind::Snapshot, Vec::from_iter(call.argument(0))),
        "music.layer" => (NameKind::Layer, Vec::from_iter(call.argument(0))),
        "trackview.find" => (NameKind::Sequence, Vec::from_iter(call.argument(0))),
        "zones.preset" => {
            let reverb = call.argument(1);
            (NameKind::Reverb, reverb.into_iter().chain(option(1, "preset")).collect())
        }
        "mix.bus" => (NameKind::Bus, Vec::from_iter(option(1, "parent"))),
        "mix.duck" => (NameKind::Bus, [option(0, "bus"), option(0, "by")].into_iter().flatten().collect()),
        "mix.snapshot" => {
            (NameKind::Bus, option(1, "buses").into_iter().flat_map(Written::fields).map(|bus| &bus.0).collect())
        }
        "game.pause" => (NameKind::Bus, option(0, "except").into_iter().flat_map(Written::items).collect()),
        "flow.graph" => {
            let nodes = option(1, "nodes").into_iter().flat_map(Written::fields).map(|node| &node.1);
            let nodes = nodes.filter(|node| node.items().first().and_then(Written::text).is_some_and(&is_built_in));
            return nodes.flat_map(keyed).collect();
        }
        "trackview.sequence" => {
            return option(1, "keys").into_iter().flat_map(Written::items).flat_map(keyed).collect();
        }
        _ => {
            let options = binding_of(call).and_then(|(_, all)| all.iter().position(|one| one.name == "options"));
            return options.and_then(|index| call.argument(index)).map(keyed).unwrap_or_default();
        }
    };
    names.into_iter().map(|name| Use { kind, name, song: None }).collect()
}

/// The names under their kinds' keys in a table of options, and in the tables of options inside it.
fn keyed(table: &Written) -> Vec<Use<'_>> {
    let mut uses = Vec::new();
    for (key, value) in table.fields() {
        // A node's inputs ignore letter case.
        match &*fold(key.text().unwrap_or("")) {
            "reverb" if value.text().is_none() => {
                uses.extend(value.field("preset").map(|name| Use { kind: NameKind::Reverb, name, song: None }))
            }
            "ambient" | "music" => uses.extend(keyed(value)),
            "layers" | "random" | "sequence" if value.text().is_none() => {
                uses.extend(value.items().iter().flat_map(keyed))
            }
            "cases" => {
                uses.extend(value.items().iter().chain(value.fields().iter().map(|case| &case.1)).flat_map(keyed))
            }
            key => {
                let kind = NameKind::ALL.iter().copied().find(|&kind| kind != NameKind::Layer && kind.as_str() == key);
                let song = table.field("song").and_then(Written::text).filter(|_| kind == Some(NameKind::Section));
                uses.extend(kind.map(|kind| Use { kind, name: value, song }));
            }
        }
    }
    uses
}
