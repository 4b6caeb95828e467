//! Reaching what a load or a reload has kept, and what a load must keep exactly.

use crate::measure::*;
use crate::project::*;
use crate::stepping::*;

const BEHIND_A_DOOR: &str = "
    local BOX = { min = {-2, 4, -2}, max = {2, 4.2, 3} }
    sound.play('dc.wav', { loop = true, id = 'radio', position = {0, 8, 0}, radius = 1000 })";

/// The gain, in decibels, against `open`.
fn against(open: f64, run: &mut Run) -> f64 {
    (20.0 * (run.wait(1.0).gain() / open).log10()).round()
}

#[test]
fn a_wall_that_a_handler_made_is_reached_through_state_or_by_its_name() {
    for (keep, find) in [("state.door = ", "state.door"), ("", "world.find('Door')")] {
        let mut run = Project::new().start(&format!(
            "{BEHIND_A_DOOR}
            events.on('build', function() {keep}world.wall{{ name = 'door', box = BOX, db = -20, cutoff = 20000 }} end)
            events.on('thin', function() {find}:set{{ db = -6 }} end)
            events.on('open', function() {find}:open() end)
            events.on('remove', function() {find}:remove() print(world.find('door')) end)"
        ));
        let open = run.wait(0.2).gain();
        assert_eq!(against(open, run.emit("build")), -20.0);
        assert_eq!(against(open, run.save_and_load().emit("thin")), -6.0);
        assert_eq!(against(open, run.save_and_load()), -6.0);
        assert_eq!(against(open, run.save_and_load().emit("open")), 0.0);
        run.save_and_load().emit("remove").wait(0.01);
        assert_eq!((&*run.printed(), run.counts().walls), ("nil", 0));
    }
}

#[test]
fn a_pushed_snapshot_is_released_through_state_or_by_its_name() {
    for (keep, release) in [("state.dive = ", "state.dive:release()"), ("", "mix.release('underwater')")] {
        let script = format!(
            "mix.snapshot('underwater', {{ buses = {{ effects = {{ db = -20 }} }} }})
            sound.play('dc.wav', {{ loop = true, id = 'bed' }})
            events.on('dive', function() {keep}mix.push('underwater') end)
            events.on('surface', function() {release} end)"
        );
        let mut run = Project::new().start(&script);
        assert_eq!(against(1.0, run.emit("dive")), -20.0);
        assert_eq!(against(1.0, run.save_and_load().emit("surface")), 0.0);
        run.emit("dive").wait(0.1).main(&script.replace("-20", "-18"));
        assert_eq!((against(1.0, run.emit("surface")), &*run.printed()), (0.0, ""));
    }
}

#[test]
fn every_kind_of_handle_fits_in_state_and_one_whose_object_has_gone_is_harmless() {
    let mut run = Project::new().start(
        "mix.snapshot('s', { buses = { effects = { db = -1 } } })
        events.on('make', function()
          local SPHERE = { center = {0, 0, 0}, radius = 1 }
          state.made = {
            destroy = actors.spawn{}, stop = sound.play('dc.wav', { loop = true, id = 'hum' }),
            release = mix.push('s'), cancel = tasks.after(0.5, 'late'), remove = zones.add{ sphere = SPHERE },
          }
        end)
        events.on('late', function() print('late') end)
        events.on('clear', function()
          for method, handle in state.made do handle[method](handle) end
        end)",
    );
    let empty = run.counts();
    assert_ne!(run.emit("make").wait(0.05).save_and_load().counts(), empty);
    assert_eq!(run.emit("clear").wait(0.1).counts(), empty);
    assert_eq!(run.save_and_load().emit("clear").wait(1.0).printed(), "");
}

#[test]
fn a_loop_that_no_save_keeps_is_refused_in_state_with_the_reason() {
    let mut run = Project::new().start("state.hum = sound.play('dc.wav', { loop = true })");
    assert_has(
        &run.offline.save().unwrap_err().to_string(),
        "state.hum is a loop that no save keeps; play it with an 'id'",
    );
}

/// What `report` prints once `change` has run, and after each of three saves and loads.
fn reports(body: &str, change: &str, report: &str) -> Vec<String> {
    let script = format!(
        "{body}
        events.on('change', function() {change} end)
        events.on('report', function() print({report}) end)"
    );
    let mut run = hinted(&[]).start(&script);
    let mut seen = vec![run.emit("change").wait(0.05).emit("report").wait(0.01).printed()];
    seen.extend((0..3).map(|_| run.save_and_load().emit("report").wait(0.01).printed()));
    seen
}

#[test]
fn a_load_keeps_hint_counts_the_order_of_actors_and_what_a_random_body_made() {
    assert_eq!(reports("hints.load('a')", "hints.unload('a') hints.load('a')", "hints.refs('a')"), ["1"; 4]);
    assert_eq!(reports("hints.load('a') hints.load('a')", "hints.unload('a')", "hints.refs('a')"), ["1"; 4]);
    let classes = "local function classes()
          local all = {}
          for _, actor in actors.all() do table.insert(all, actor:get('class')) end
          return table.concat(all, ' ')
        end";
    let mixed = "for i = 1, 4 do actors.spawn{ name = i % 2 == 0 and 'n' .. i or nil, class = 'c' .. i } end";
    assert_eq!(reports(&format!("{classes} {mixed}"), "", "classes()"), ["player c1 c2 c3 c4"; 4]);
    let dice = "for _ = 1, math.random(3, 12) do actors.spawn{ class = math.random() < 0.5 and 'rain' or 'sun' } end";
    let seen = reports(&format!("{classes} {dice}"), "math.random()", "classes()");
    assert!(seen[0].contains("rain") && seen.iter().all(|line| *line == seen[0]), "{seen:?}");
}

#[test]
fn a_save_made_as_a_load_ends_has_the_musics_position() {
    let ramp: Vec<_> = (0..96_000).map(|frame| (frame / 8) as f32 / 32_768.0).collect();
    let mut run = Project::new().wav("ramp.wav", &ramp).start(
        "music.level{ song = 'ramp.wav' }
        events.on('quick', function() game.save('quick') game.load('quick') end)
        events.on('auto', function() game.load('auto') end)
        events.on('game_loaded', function() if now() < 1.2 then game.save('auto') end end)",
    );
    let after_quick = run.wait(1.0).emit("quick").wait(0.3).gain();
    assert!(after_quick > 0.3);
    assert!((run.emit("auto").wait(0.3).gain() - after_quick).abs() < 0.005);
}

#[test]
fn plays_patches_and_ambients_take_the_same_sound_options() {
    let options = "sound = 'dc.wav', volume = 0.5, bus = 'music', priority = 3, radius = 1000";
    let plain = options.replace("sound = 'dc.wav', ", "");
    let gains = [
        format!("actors.spawn{{}}:play('dc.wav', {{ {plain} }})"),
        format!("sound.define('a:b', {{ {options} }}) actors.spawn{{}}:play('a:b')"),
        format!("actors.spawn{{ ambient = {{ {options} }} }}"),
    ]
    .map(|play| Project::new().sound(0.9, &format!("mix.bus('music', {{ volume = 0.5 }}) {play}")).gain(0.8));
    assert!(gains[0] > 0.1 && gains[0] < 0.26 && gains.iter().all(|gain| (gain - gains[0]).abs() < 1e-4), "{gains:?}");
}

/// What a script prints from its save on, and what it prints once that save is loaded.
fn played_and_loaded(script: &str) -> [String; 2] {
    let mut run = Project::new().start(&format!("tasks.after(0.1, 'go') {script}"));
    let played = run.wait(0.9).printed();
    run.offline.console("game.load('mid')").unwrap();
    [played, run.wait(0.8).printed()]
}

#[test]
fn a_save_from_a_node_keeps_the_dice_of_the_nodes_that_follow() {
    let [played, loaded] = played_and_loaded(
        "local flow = require('flow')
        flow.node('Save', { inputs = { 'In' }, run = function() game.save('mid') end })
        flow.node('Roll', { inputs = { 'In' }, run = function() print(math.random(1000)) end })
        flow.graph('g', {
          nodes = { go = { 'Event:Listen', event = 'go' }, save = { 'Save' }, roll = { 'Roll' } },
          edges = { 'go.Out -> save.In', 'go.Out -> roll.In' },
        })
        events.on('later', function() print(math.random(1000), math.random(1000)) end)
        tasks.after(0.2, 'later')",
    );
    assert_eq!((played.split(' ').count(), &loaded), (3, &played));
}

#[test]
fn a_save_from_a_key_keeps_the_pace_of_a_move() {
    let [played, loaded] = played_and_loaded(
        "local car = actors.spawn{ name = 'car' }
        local drive = require('trackview').sequence('drive', { keys = {
          { time = 0, move = car, to = {100, 0, 0}, duration = 1 }, { time = 0.3, event = 'key' }, { time = 1, event = 'end' },
        } })
        events.on('go', function() drive:play() end)
        events.on('key', function() game.save('mid') end)
        events.on('later', function() print(('%.3f'):format(car:position().x)) end)
        tasks.after(0.6, 'later')",
    );
    assert_eq!([played, loaded], ["50.000"; 2]);
}

#[test]
fn a_save_names_the_line_of_a_trigger_that_it_leaves_out() {
    let mut run = Project::new().start(
        "local triggers = require('triggers')
        events.on('go', function()
          triggers.volume{ sphere = { center = {0, 9, 0}, radius = 1 }, enter = print }
        end)",
    );
    let lost = run.emit("go").wait(0.01).offline.save().unwrap().1;
    assert_eq!(lost, [hark::Place::new("scripts/main.lua", 3)]);
}

#[test]
fn two_timers_that_are_alike_do_not_change_places_in_a_load() {
    let mut run = Project::new().start(
        "local first, second = tasks.every(9, 'beat'), tasks.every(9, 'beat')
        events.on('cancel', function() first:cancel() end)
        events.on('report', function() print(first:running(), second:running()) end)",
    );
    assert_eq!(run.emit("cancel").wait(0.01).save_and_load().emit("report").wait(0.01).printed(), "false true");
}
