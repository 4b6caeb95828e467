//! Turns the JSON of a save of version 1 into that of version 2.
//!
//! Version 1 had a list for each kind of object, and referred to actors by their places in theirs. Those become their
//! serial numbers, so the handles in `state` need no change.

use crate::base::RATE;
use crate::lifecycle::{SavedOwner, digest};
use serde::Deserialize;
use serde::de::Error;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// A reference to a hint was only a count, and is now an object.
const MAX_REFERENCES: u64 = 1 << 20;
/// What a body had declared and lost had no kind, so it is a tombstone in each of these.
const DECLARED_KINDS: [&str; 7] = ["Actor", "Zone", "Wall", "Volume", "Mix", "Loop", "Reference"];
const RUN: SavedOwner = SavedOwner(0, false);

/// The digests of a declaration's content and of its site.
type Key = [u64; 2];

#[derive(Deserialize)]
struct GameV1 {
    world: WorldV1,
    level: Option<(String, String)>,
    level_first: bool,
    states: Vec<(String, Value)>,
    timers: Vec<TimerV1>,
    /// The timers that bodies declared, by script, whether they have fired or not.
    declared_timers: Vec<(usize, String)>,
    volume_states: Vec<Value>,
    time: u64,
}

#[derive(Deserialize)]
struct WorldV1 {
    scripts: Vec<String>,
    actors: Vec<ActorV1>,
    /// Each player, and the actor that it listens from.
    players: Vec<(usize, Option<usize>)>,
    zones: Vec<(SavedOwner, Option<Key>, Value)>,
    level_reverbs: Vec<(SavedOwner, Value)>,
    loops: Vec<LoopV1>,
    hints: Vec<(SavedOwner, String, u32)>,
    buses: Vec<(String, Value)>,
    music: MusicV1,
    walls: Vec<(SavedOwner, Option<Key>, Value)>,
    mix: Vec<(SavedOwner, Option<Key>, Value, f64)>,
    volumes: Vec<VolumeV1>,
    hdr: Value,
    params: BTreeMap<String, Value>,
    gone: Vec<(usize, Key)>,
}

#[derive(Deserialize)]
struct ActorV1 {
    owner: SavedOwner,
    key: Option<Key>,
    options: Value,
    journey: Option<Value>,
    ambient_at: f64,
}

#[derive(Deserialize)]
struct VolumeV1 {
    owner: SavedOwner,
    key: Key,
    options: Value,
    enabled: bool,
    inside: Vec<usize>,
}

#[derive(Deserialize)]
struct LoopV1 {
    owner: SavedOwner,
    sound: String,
    actor: Option<usize>,
    only_for: Option<usize>,
    options: Value,
    paused: bool,
}

#[derive(Deserialize)]
struct TimerV1 {
    owner: SavedOwner,
    event: String,
    left: f64,
    period: Option<f64>,
}

#[derive(Deserialize)]
struct MusicV1 {
    level: Option<(SavedOwner, Value)>,
    wanted: Vec<(Option<usize>, SavedOwner, Value)>,
    heard: (String, Value),
    left_off: Value,
    layers: Vec<(String, Value)>,
    fired: Vec<(usize, String)>,
}

/// The objects of version 2, by kind.
#[derive(Default)]
struct Stores {
    objects: BTreeMap<&'static str, (Vec<Value>, Vec<Value>)>,
    count: u64,
}

fn declaration([content, site]: Key) -> Value {
    json!({ "content": content, "site": site, "opening": true })
}

/// The key of what was known by a name alone, if a body made it.
fn named(owner: SavedOwner, name: &impl serde::Serialize) -> Option<Key> {
    owner.1.then(|| [digest(name); 2])
}

impl Stores {
    /// Returns its serial number.
    fn add(&mut self, kind: &'static str, owner: SavedOwner, key: Option<Key>, options: Value, progress: Value) -> u64 {
        let object = json!({
            "serial": self.count, "owner": owner, "declaration": key.map(declaration), "options": options, "progress": progress,
        });
        self.objects.entry(kind).or_default().0.push(object);
        self.count += 1;
        self.count - 1
    }

    fn add_tombstone(&mut self, kind: &'static str, script: usize, key: Key) {
        let tombstone = json!({ "serial": self.count, "owner": SavedOwner(script, true), "declaration": declaration(key), "lasting": true });
        self.objects.entry(kind).or_default().1.push(tombstone);
        self.count += 1;
    }

    fn add_timers(&mut self, timers: Vec<TimerV1>, declared: Vec<(usize, String)>, time: u64) {
        let mut running = BTreeMap::<_, u32>::new();
        for TimerV1 { owner, event, left, period } in timers {
            let due = (time as f64 + left * f64::from(RATE)).max(0.0);
            let options =
                json!({ "event": event, "interval": period.unwrap_or(left), "repeats": period.is_some(), "due": due });
            self.add("Timer", owner, named(owner, &event), options, Value::Null);
            *running.entry((owner.0, event)).or_default() += u32::from(owner.1);
        }
        for timer in declared {
            match running.get_mut(&timer).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None => self.add_tombstone("Timer", timer.0, [digest(&timer.1); 2]),
            }
        }
    }
}

pub fn migrate(json: &str) -> serde_json::Result<String> {
    let GameV1 { world, level, level_first, states, timers, declared_timers, volume_states, time } =
        serde_json::from_str(json)?;
    let cameras: BTreeMap<_, _> = world.players.into_iter().collect();
    if cameras.last_key_value().is_some_and(|(&player, _)| player >= world.actors.len()) {
        return Err(Error::custom("it refers to an actor that it does not hold"));
    }
    if world.hints.iter().map(|hint| u64::from(hint.2)).sum::<u64>() > MAX_REFERENCES {
        return Err(Error::custom(format!("it has more than {MAX_REFERENCES} references to hints")));
    }

    let mut stores = Stores::default();
    for (place, ActorV1 { owner, key, options, journey, ambient_at }) in world.actors.into_iter().enumerate() {
        let camera = cameras.get(&place);
        let progress =
            json!({ "journey": journey, "ambient_at": ambient_at, "is_player": camera.is_some(), "camera": camera });
        stores.add("Actor", owner, key, options, progress);
    }
    for (kind, objects) in [("Zone", world.zones), ("Wall", world.walls)] {
        objects.into_iter().for_each(|(owner, key, options)| _ = stores.add(kind, owner, key, options, Value::Null));
    }
    let mut volumes = Vec::new();
    for VolumeV1 { owner, key, options, enabled, inside } in world.volumes {
        volumes.push(stores.add("Volume", owner, Some(key), options, json!({ "enabled": enabled, "inside": inside })));
    }
    for (owner, key, effect, weight) in world.mix {
        stores.add("Mix", owner, key, json!({ "effect": effect }), weight.into());
    }
    for LoopV1 { owner, sound, actor, only_for, options, paused } in world.loops {
        let (key, progress) = (named(owner, &options["id"]), json!({ "actor": actor, "only_for": only_for }));
        stores.add("Loop", owner, key, json!({ "sound": sound, "play": options, "paused": paused }), progress);
    }
    for (owner, hint, count) in world.hints {
        (0..count).for_each(|_| {
            _ = stores.add("Reference", owner, named(owner, &hint), json!({ "hint": hint }), Value::Null)
        });
    }
    stores.add_timers(timers, declared_timers, time);
    for (script, key) in world.gone {
        DECLARED_KINDS.into_iter().for_each(|kind| stores.add_tombstone(kind, script, key));
    }

    let (music, mut states) = (world.music, BTreeMap::from_iter(states));
    let store = |(kind, (objects, removed))| (kind, json!({ "objects": objects, "removed": removed }));
    let request = |(player, owner, tune)| json!({ "owner": owner, "player": player, "tune": tune });
    let of_run = |(name, value): (String, Value)| json!([name, RUN, value]);
    let saved_world = json!({
        "objects": BTreeMap::from_iter(stores.objects.into_iter().map(store)),
        "buses": Vec::from_iter(world.buses.into_iter().map(of_run)),
        "hdr": [[null, RUN, world.hdr]],
        "params": Vec::from_iter(world.params.into_iter().map(of_run)),
        "level_reverbs": Vec::from_iter(world.level_reverbs.into_iter().map(|(owner, choice)| json!([null, owner, { "choice": choice }]))),
        "level_music": Vec::from_iter(music.level.map(|(owner, level)| json!([null, owner, level]))),
        "music_requests": Vec::from_iter(music.wanted.into_iter().map(request)),
        "fired_music": Vec::from_iter(music.fired.into_iter().map(|(script, event)| json!([event, SavedOwner(script, false), null]))),
        "music_layers": Vec::from_iter(music.layers.iter().cloned().map(of_run)),
    });
    let deck =
        json!({ "changes": music.heard.1, "left_off": music.left_off, "layers": BTreeMap::from_iter(music.layers) });
    serde_json::to_string(&json!({
        "scripts": Vec::from_iter(world.scripts.iter().map(|name| json!({ "name": name, "state": states.remove(name), "run": null }))),
        "level": level.map(|(name, mode)| json!({ "name": name, "mode": mode, "is_first": level_first })),
        "sources": {},
        "random": {},
        "volume_states": Vec::from_iter(volumes.into_iter().zip(volume_states).filter(|(_, state)| !state.is_null())),
        "engine": { "world": saved_world, "heard_player": music.heard.0, "deck": deck, "time": time },
    }))
}
