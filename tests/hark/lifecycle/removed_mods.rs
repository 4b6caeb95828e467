//! What a mod may not do, and what comes back when it goes.

use crate::measure::*;
use crate::project::*;
use crate::stepping::*;

const MOD: &str = "mods/m/scripts/main.lua";

fn game() -> Run {
    let level = "
        sound.play('dc.wav', { loop = true })
        actors.spawn{ name = 'guard' }
        world.wall{ name = 'door', box = { min = {5, 5, 5}, max = {6, 6, 6} } }";
    hinted(&[]).file("scripts/levels/one.lua", level).start("level.load('one')")
}

#[test]
fn the_games_sound_comes_back_whatever_the_mod_did_to_the_mix() {
    for meddling in [
        "mix.bus('master', { volume = 0 })",
        "mix.bus('effects', { effects = { { type = 'highpass', frequency = 2000 } } })",
        "events.on('tick', function() mix.bus('effects', { volume = 0 }) end)",
    ] {
        let mut run = game();
        assert!(run.edit(MOD, meddling).wait(0.3).gain().abs() < 0.01, "{meddling}");
        assert_near(run.delete(MOD).wait(0.3).gain(), 1.0, 1e-6);
        assert_eq!(run.printed(), "", "{meddling}");
    }
}

#[test]
fn a_mod_cannot_use_up_the_games_buses() {
    let mut run = game();
    run.edit(MOD, "for i = 1, 600 do pcall(mix.bus, 'b' .. i) end");
    run.offline.console("for i = 1, 200 do mix.bus('radio' .. i) end print('made')").unwrap();
    assert_eq!(run.wait(0.02).printed(), "made");
}

#[test]
fn the_games_ray_cast_and_parameters_come_back() {
    let mut run = Project::new().start(
        "sound.play('dc.wav', { loop = true, position = {0, 5, 0} })
        params.set('rain', 1)
        world.raycast(function() state.caster = 'game' return 1 end)
        events.on('report', function() print(state.caster, params.get('rain'), params.get('extra')) state.caster = nil end)",
    );
    run.edit(MOD, "world.raycast(function() return 0 end) params.set('rain', 2) params.set('extra', 3)");
    run.emit("report").wait(0.3).printed();
    assert_eq!(run.emit("report").wait(0.01).printed(), "nil 2 3");
    assert_eq!(run.delete(MOD).wait(0.3).emit("report").wait(0.01).printed(), "game 1 nil");
}

#[test]
fn a_mod_cannot_end_what_is_the_games() {
    for (call, cause) in [
        ("level.unload()", "level.unload: only the game may"),
        ("level.load('one')", "level.load: only the game may"),
        ("actors.find('guard'):destroy()", "only to what it made itself"),
        ("world.find('door'):remove()", "only to what it made itself"),
    ] {
        let mut run = game();
        let before = run.wait(0.1).counts();
        assert_has(&run.edit(MOD, call).errors(), cause);
        assert_eq!(run.wait(0.1).counts(), before, "{call}");
        assert_near(run.gain(), 1.0, 1e-6);
    }
}

#[test]
fn a_mods_changes_to_the_games_actors_go_and_the_games_later_ones_stay() {
    let mut run = game();
    run.edit(MOD, "actors.find('guard'):set{ class = 'ghost', position = {9, 0, 0} }");
    run.offline.console("actors.find('guard'):set{ position = {3, 0, 0} }").unwrap();
    run.wait(0.01).save_and_load().delete(MOD);
    run.offline.console("local guard = actors.find('guard') print(guard:get('class'), guard:position().x)").unwrap();
    assert_eq!(run.wait(0.01).printed(), "nil 3");
}

#[test]
fn a_mod_cannot_command_the_games_items_sequences_and_graphs() {
    for (made, call) in [
        ("require('items').pickup(players.get(), 'rifle')", "drop()"),
        ("require('trackview').sequence('s', { length = 9 }):play()", "stop()"),
        ("require('flow').graph('g', { nodes = { any = { 'Logic:Any' } } })", "send('any.in1')"),
    ] {
        let project = Project::new().file(MOD, format!("events.on('made', function(made) made:{call} end)"));
        let mut run = project.start(&format!("local made = {made} wait(0.05) events.emit('made', made)"));
        assert_has(&run.wait(0.1).errors(), "a mod may do this only to what it made itself");
    }
}
