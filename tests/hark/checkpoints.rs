//! Level logic through saves and reloads.

use crate::project::*;
use crate::stepping::*;

const LIBRARIES: &str = "local items, flow = require('items'), require('flow')
    local triggers, trackview = require('triggers'), require('trackview')
    events.on('load', function() game.load('c') end)\n";

/// What is printed up to a save that the script makes, and what after its load.
fn around_checkpoint(script: &str) -> (String, String) {
    let mut run = hinted(&[]).start(&format!("{LIBRARIES}{script}"));
    (run.wait(1.0).printed(), run.emit("load").wait(1.0).printed())
}

#[test]
fn a_save_from_a_trigger_keeps_the_other_crossings() {
    let script = "local ball = { center = {5, 0, 0}, radius = 1 }
        triggers.volume{ sphere = { center = {0, 0, 0}, radius = 1 }, leave = function() game.save('c') end }
        triggers.volume{ sphere = { center = {0, 0, 0}, radius = 2 }, leave = function() print('left') end }
        triggers.volume{ sphere = ball, enter = function() print('entered') end }
        events.on('go', function() players.get():set{ position = {5, 0, 0} } end) tasks.after(0.1, 'go')";
    let (before, after) = around_checkpoint(script);
    assert_eq!((&*before, &*after), ("left, entered", "left, entered"));
}

#[test]
fn a_save_from_a_node_keeps_the_values_on_their_way() {
    let script = "flow.node('save', { inputs = { 'In' }, run = function() game.save('c') end })
        flow.node('say', { inputs = { 'In' }, run = function(_, _, value) print(value) end })
        local g = flow.graph('g', { nodes = { d = { 'Time:Delay', delay = 0.2 }, save = { 'save' }, b = { 'say' } },
          edges = { 'd.out -> save.In', 'd.out -> b.In' } })
        g:send('d.in', 7)";
    assert_eq!(around_checkpoint(script), ("7".into(), "7".into()));
}

#[test]
fn a_save_from_a_key_keeps_the_other_keys_of_its_tick() {
    let script = "events.on('save', function() print('save') game.save('c') end) events.on('say', function(n) print(n) end)
        trackview.sequence('s', { length = 0.7, keys = { { time = 0.5, event = 'say', value = 0 }, { time = 0.5, event = 'save' },
          { time = 0.5, event = 'say', value = 1 }, { time = 0.505, event = 'say', value = 2 } } }):play()";
    assert_eq!(around_checkpoint(script), ("0, save, 1, 2".into(), "1, 2".into()));
}

#[test]
fn a_body_that_runs_again_repeats_no_command() {
    let script = format!(
        "{LIBRARIES}local t = triggers.volume{{ sphere = {{ center = {{0, 0, 0}}, radius = 1 }}, leave = function() print('left') end }}
        t:disable()
        local held = trackview.sequence('held', {{ length = 9 }}):play()
        local over = trackview.sequence('over', {{ length = 0.1 }}):play()
        local lamp = items.pickup(players.get(), 'lamp') lamp:attach('lens')
        local g = flow.graph('g', {{ nodes = {{ d = {{ 'Time:Delay', delay = 0.1 }} }} }})
        g:on('d.out', function() print('out') end) g:send('d.in')
        events.on('change', function() t:enable() held:pause() lamp:detach('lens') end)
        events.on('show', function() print(#t:inside(), held:status(), over:status(), hints.refs('att_lens_fp')) end)"
    );
    let mut run = hinted(&["att_lens_fp"]).start(&script);
    let expected = "1 paused stopped 0";
    assert_eq!(run.wait(0.5).emit("change").wait(0.1).emit("show").printed(), format!("out, {expected}"));
    for round in 1..3 {
        assert_eq!(run.main(&(script.clone() + &"\n".repeat(round))).emit("show").wait(0.5).printed(), expected);
        assert_eq!(run.save_and_load().wait(0.02).emit("show").wait(0.5).printed(), expected);
    }
}

#[test]
fn an_item_lets_go_of_a_scripted_hint_after_a_load() {
    let script = format!(
        "{LIBRARIES}hints.define('lamp_fp', {{ 'a.fsb' }}) local lamp = items.pickup(players.get(), 'lamp')
        events.on('drop', function() lamp:drop() end)"
    );
    let mut run = hinted(&[]).start(&script);
    assert_eq!(run.save_and_load().refs("lamp_fp"), 1);
    assert_eq!((run.emit("drop").wait(0.1).refs("lamp_fp"), &*run.printed()), (0, ""));
}

#[test]
fn a_reload_leaves_an_item_with_whoever_took_it_from_the_dead() {
    let script = format!(
        "{LIBRARIES}local k = actors.spawn{{ name = 'k' }} local lamp = items.pickup(k, 'lamp')
        events.on('take', function() lamp:give(players.get()) k:destroy() end)"
    );
    let mut run = hinted(&["lamp_fp", "lamp_3p"]).start(&script);
    run.emit("take").wait(0.1);
    for round in 1..4 {
        run.main(&(script.clone() + &"\n".repeat(round))).wait(0.1);
        assert_eq!((run.refs("lamp_fp"), run.refs("lamp_3p"), &*run.printed()), (1, 0, ""), "reload {round}");
    }
    run.save_and_load().wait(0.1);
    assert_eq!((run.refs("lamp_fp"), run.refs("lamp_3p"), &*run.printed()), (1, 0, ""));
}

#[test]
fn a_trigger_that_an_edit_removes_is_left() {
    let trigger = |radius: u32| {
        format!(
            "{}require('triggers').volume{{ sphere = {{ center = {{0, 0, 0}}, radius = {radius} }},
              enter = function() hints.load('a') end, leave = function() hints.unload('a') end }}",
            "\n".repeat(radius as usize)
        )
    };
    let mut run = hinted(&[]).start(&trigger(1));
    assert_eq!(run.wait(0.1).refs("a"), 1);
    assert_eq!(run.main(&trigger(2)).wait(0.1).refs("a"), 1);
    assert_eq!((run.main("").wait(0.1).refs("a"), &*run.printed()), (0, ""));
}

#[test]
fn a_sequence_that_stops_itself_starts_before_it_ends() {
    let script = "events.on('sequence_start', function() print('start') end) events.on('sequence_end', function() print('end') end)
        require('trackview').sequence('s', { length = 1, on_start = function(s) s:stop() end }):play()";
    assert_eq!(Project::new().start(script).wait(0.1).printed(), "start, end");
}

#[test]
fn a_failed_reload_puts_a_modules_table_back() {
    let project = Project::new().file("scripts/lib/m.lua", "return { n = 1 }");
    let mut run = project.start("local m = require('m') events.on('show', function() print(m.n) end)");
    assert!(run.main("require('m').n = 5 error('boom')").errors().contains("boom"));
    assert_eq!(run.emit("show").printed(), "1");
}

#[test]
fn a_load_runs_the_level_after_the_definitions_that_came_before_it() {
    let level = "print('level') sound.play('p:e', { loop = true, id = 'x' }) zones.level{ reverb = 'crypt' }";
    let project = Project::new().file("scripts/levels/l.lua", level);
    for load in ["level.load('l')", "if not level.name() then level.load('l') end"] {
        let main =
            format!("sound.define('p:e', {{ sound = 'dc.wav' }}) zones.preset('crypt', 'hall') {load} print('main')");
        assert_eq!(project.start(&main).save_and_load().wait(0.1).printed(), "level, main, level, main");
    }
}
