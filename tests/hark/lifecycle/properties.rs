//! What holds for any script. Each seed makes a game, plays it at random, and compares it with a twin.

use super::differences::{differences, parse, with_objects_named};
use super::random_scripts::Script;
use crate::project::*;
use crate::stepping::*;
use fastrand::Rng;
use serde_json::Value;
use std::ops::Range;

const MAIN: &str = "scripts/main.lua";
const LEVEL: &str = "scripts/levels/one.lua";
const MOD: &str = "mods/extra/scripts/main.lua";
const TICK: f64 = 0.01;

type Outcome = Result<(), String>;

fn project() -> Project {
    let items = ["rifle_fp", "rifle_3p", "knife_3p", "att_scope_3p"];
    let project = hinted(&items).wav_as("long.wav", &tone(220.0, 12.0, 4000), 4000, 1, None);
    project.wav_as("song.wav", &tone(330.0, 12.0, 4000), 4000, 1, None)
}

/// A main script and a level's, and what their handlers do before a save and after it.
#[derive(Clone)]
struct Game {
    main: Script,
    level: Script,
    early: Vec<String>,
    late: Vec<String>,
}

impl Game {
    fn random(random: &mut Rng) -> Self {
        let (main, level) = (Script::random("main", random), Script::random("level", random));
        let mut actions = |most| {
            let count = random.usize(..most);
            (0..count).map(|_| if random.bool() { &main } else { &level }.action(random)).collect()
        };
        let (early, late) = (actions(14), actions(7));
        Self { main, level, early, late }
    }

    fn edited(&self, random: &mut Rng) -> Self {
        let mut game = self.clone();
        let which = random.u32(0..3);
        if which != 0 {
            game.main = game.main.edited(random);
        }
        if which != 1 {
            game.level = game.level.edited(random);
        }
        game
    }

    fn main_text(&self) -> String {
        self.main.text() + "level.load('one')\n"
    }

    fn describe(&self) -> String {
        format!("{}-- level\n{}-- {:?}, then {:?}", self.main_text(), self.level.text(), self.early, self.late)
    }

    fn start(&self, project: &Project) -> Run {
        project.clone().file(LEVEL, self.level.text()).start(&self.main_text())
    }

    fn play(&self, project: &Project) -> Run {
        let mut run = self.start(project);
        act(&mut run, &self.early);
        settle(&mut run, &self.describe());
        run
    }
}

fn act(run: &mut Run, actions: &[String]) {
    for action in actions {
        run.emit(action).wait(TICK);
    }
    run.wait(3.0 * TICK);
}

/// A fade comes back from a save at its end, so the music is given time to finish one.
fn settle(run: &mut Run, scripts: &str) {
    run.wait(if scripts.contains("music.") { 1.1 } else { 0.0 });
}

fn console(run: &mut Run, lua: &str) {
    run.offline.console(lua).unwrap();
    run.wait(TICK);
}

/// All that a save keeps, and what the engine and the cache hold.
fn observe(run: &mut Run) -> Value {
    let mut save = with_objects_named(parse(&run.offline.save().unwrap().0));
    let hark::Counts { actors, zones, walls, volumes, mix_layers, references, .. } = run.counts();
    save["counts"] = serde_json::json!([actors, zones, walls, volumes, mix_layers, references]);
    save["hints"] =
        ["a", "b", "rifle_fp", "rifle_3p", "knife_3p", "att_scope_3p"].map(|hint| run.refs(hint)).to_vec().into();
    save["errors"] = run.errors().into();
    save
}

fn expect_same(what: &str, a: &Value, b: &Value, is_allowed: &dyn Fn(&str, &Value, &Value) -> bool) -> Outcome {
    match differences(a, b, is_allowed) {
        found if found.is_empty() => Ok(()),
        found => Err(format!("{what}:\n{}", found.join("\n"))),
    }
}

fn exactly(_: &str, _: &Value, _: &Value) -> bool {
    false
}

/// A sound goes on from a whole frame of its file, and these files have 4,000 a second.
fn by_rounding(path: &str, a: &Value, b: &Value) -> bool {
    let is_position = path.ends_with("/start") || path.ends_with("/ambient_at");
    a.is_f64()
        && a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() < if is_position { 0.001 } else { 1e-6 })
}

/// Saves and loads in one tick, and saves again as soon as the load is over.
fn a_save_and_a_load_change_nothing(project: &Project, random: &mut Rng) -> Outcome {
    let game = Game::random(random);
    let context = |problem| format!("{problem}\n{}", game.describe());
    let (mut loaded, mut twin) = (game.play(project), game.play(project));
    console(&mut twin, "events.wait('tick') game.save('twin')");
    console(
        &mut loaded,
        "events.wait('tick') game.save('first') events.on('game_loaded', function() game.save('again') end) game.load('first')",
    );
    if project.read("saves/twin.save") != project.read("saves/first.save") {
        return Err(context("the same run wrote another save".into()));
    }
    for _ in 0..3 {
        let [first, again] = ["first", "again"].map(|name| parse(&project.read(&format!("saves/{name}.save"))));
        expect_same("a load changed the save", &first, &again, &exactly).map_err(context)?;
        console(&mut loaded, "game.load('again')");
    }
    // Handlers reach what the load restored through `state`, names and the bodies' own locals.
    act(&mut loaded, &game.late);
    act(&mut twin, &game.late);
    expect_same("it played on differently", &observe(&mut twin), &observe(&mut loaded), &by_rounding).map_err(context)
}

/// The reload comes a tick after the load, so what it starts is a tick younger.
fn by_a_tick(path: &str, a: &Value, b: &Value) -> bool {
    let is_progress = ["/progress", "/deck", "/state", "/due", "/start"].iter().any(|part| path.contains(part));
    let gap = a.as_f64().zip(b.as_f64()).map(|(a, b)| (a - b).abs());
    is_progress && gap.is_some_and(|gap| gap == hark::TICK as f64 || gap < 2.0 * TICK)
}

fn loading_into_edited_scripts_is_loading_and_then_reloading(project: &Project, random: &mut Rng) -> Outcome {
    let old = Game::random(random);
    let new = old.edited(random);
    let context = |problem| format!("{problem}\n{}\n-- edited\n{}", old.describe(), new.describe());
    let mut reloaded = old.play(project);
    console(&mut reloaded, "game.save('old')");
    console(&mut reloaded, "game.load('old')");
    for (path, before, after) in [(MAIN, old.main_text(), new.main_text()), (LEVEL, old.level.text(), new.level.text())]
    {
        if before != after {
            reloaded.offline.edit(path, Some(after.as_bytes())).unwrap();
        }
    }
    let mut patched = new.start(project);
    console(&mut patched, "game.load('old')");
    for run in [&mut reloaded, &mut patched] {
        run.wait(3.0 * TICK);
        act(run, &old.late);
        settle(run, &(old.describe() + &new.describe()));
    }
    expect_same("reloaded, and patched", &observe(&mut reloaded), &observe(&mut patched), &by_a_tick).map_err(context)
}

fn a_refused_edit_leaves_no_trace(project: &Project, random: &mut Rng) -> Outcome {
    let game = Game::random(random);
    let bad = game.edited(random);
    let (path, text) = if random.bool() { (MAIN, bad.main_text()) } else { (LEVEL, bad.level.text()) };
    let actions: String = game.late.iter().map(|action| format!("events.emit('{action}')\n")).collect();
    let text = format!("{text}{actions}mix.bus('ghost') state.ghost = true error('refused')");
    let context = |problem| format!("{problem}\n{}\n-- {path}\n{text}", game.describe());
    let (mut edited, mut twin) = (game.play(project), game.play(project));
    edited.edit(path, &text).wait(3.0 * TICK);
    twin.wait(4.0 * TICK);
    if !edited.errors().contains("refused (the edit is not in use)") {
        return Err(context("the edit was not refused".into()));
    }
    twin.errors();
    act(&mut edited, &game.late);
    act(&mut twin, &game.late);
    expect_same("it left a trace", &observe(&mut twin), &observe(&mut edited), &exactly).map_err(context)?;
    if edited.sound == twin.sound { Ok(()) } else { Err(context("it was heard".into())) }
}

/// A song or an ambient that a mod had covered starts again. A mod that comes back goes on with its random stream.
fn by_restarts(mod_script: &str, path: &str, a: &Value, b: &Value) -> bool {
    let is_covered = |call: &str, part: &str| mod_script.contains(call) && path.contains(part);
    let restarts = is_covered("music.", "/deck")
        || is_covered("sound.replace", "/deck/left_off")
        || is_covered("'modded'", "/ambient_at");
    restarts || path.starts_with("/random/mods") || by_rounding(path, a, b)
}

fn a_removed_mod_leaves_no_trace(project: &Project, random: &mut Rng) -> Outcome {
    let (game, extra) = (Game::random(random), Script::random("mod", random));
    let meddling: Vec<_> = (0..random.usize(..10)).map(|_| extra.action(random)).collect();
    let context = |problem| format!("{problem}\n{}\n-- mod\n{}-- {meddling:?}", game.describe(), extra.text());
    let (mut modded, mut twin) = (game.play(project), game.play(project));
    modded.edit(MOD, extra.text());
    twin.wait(TICK);
    // No handler of the game's hears the mod's events.
    let mut actions = [&meddling[..], &game.late].concat();
    random.shuffle(&mut actions);
    act(&mut modded, &actions);
    act(&mut twin, &actions);
    modded.delete(MOD).wait(3.0 * TICK);
    twin.wait(4.0 * TICK);
    let [twin, modded] = [twin, modded].map(|mut run| {
        settle(&mut run, &(game.describe() + &extra.text()));
        let mut seen = observe(&mut run);
        console(&mut run, "print(params.get('speed'), (music.current() or {}).song)");
        seen["printed"] = run.lines().printed.into();
        seen
    });
    expect_same("it left a trace", &twin, &modded, &|path, a, b| by_restarts(&extra.text(), path, a, b))
        .map_err(context)
}

fn check(seeds: Range<u64>, property: fn(&Project, &mut Rng) -> Outcome) {
    let project = project();
    let mut failures: Vec<_> =
        seeds.filter_map(|seed| Some((seed, property(&project, &mut Rng::with_seed(seed)).err()?))).collect();
    let seeds: Vec<_> = failures.iter().map(|(seed, _)| *seed).collect();
    failures.sort_by_key(|(_, problem)| problem.len());
    let shortest: Vec<_> = failures.iter().take(3).map(|(seed, problem)| format!("seed {seed}: {problem}")).collect();
    assert!(seeds.is_empty(), "seeds {seeds:?} fail. The shortest are:\n{}", shortest.join("\n\n"));
}

/// A few, or those that `HARK_SEEDS` gives, such as `0..10000`.
fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("HARK_SEEDS") else { return 0..40 };
    let (first, end) = text.split_once("..").expect("HARK_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn saves_and_loads_change_nothing_however_often_they_are_repeated() {
    check(seeds(), a_save_and_a_load_change_nothing);
}

#[test]
fn a_save_loads_into_edited_scripts_as_if_they_were_reloaded_after_it() {
    check(seeds(), loading_into_edited_scripts_is_loading_and_then_reloading);
}

#[test]
fn refused_edits_leave_no_trace() {
    check(seeds(), a_refused_edit_leaves_no_trace);
}

#[test]
fn removed_mods_leave_no_trace() {
    check(seeds(), a_removed_mod_leaves_no_trace);
}
