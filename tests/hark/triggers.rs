use crate::measure::*;
use crate::project::*;

const HELPERS: &str = "local triggers, you = require('triggers'), players.get()
    local function say(word) return function(who) print(word, math.floor(now() * 100 + 0.5)) end end
    local function go(x, who) (who or you):set{ position = {x, 0, 0} } wait(0.1) end
    local function ball(x) return { center = {x, 0, 0}, radius = 1 } end ";

fn prints(script: &str) -> String {
    Project::new().prints(3.0, &format!("{HELPERS}{script}"))
}

#[test]
fn every_shape_reports_the_tick_of_entering_and_leaving() {
    for shape in [
        "box = { min = {3.95, -1, -1}, max = {6.05, 1, 1} }",
        "sphere = { center = {5, 0, 0}, radius = 1.05 }",
        "polygon = { points = { {3.95, -1}, {6.05, -1}, {6.05, 1}, {3.95, 1} }, bottom = -1, top = 1 }",
        "zone = 'Z'",
    ] {
        let script = format!(
            "zones.add{{ name = 'z', sphere = {{ center = {{5, 0, 0}}, radius = 1.05 }} }}
            triggers.volume{{ {shape}, enter = say('in'), leave = say('out') }} you:move_to({{10, 0, 0}}, 1) wait(1)"
        );
        assert_eq!(prints(&script), "in 40, out 61", "{shape}");
    }
}

#[test]
fn a_fast_actor_is_seen_in_the_order_of_its_way_and_a_teleport_is_not() {
    let script = "for _, x in ipairs{ 30, 10, 20 } do
          triggers.volume{ box = { min = {x, -1, -1}, max = {x + 0.01, 1, 1} }, enter = say('in' .. x), leave = say('out' .. x) }
        end
        wait() you:move_to({1000, 0, 0}, 0.01) wait(0.1) go(0) you:set{ position = {15, 0, 0}, velocity = {1500, 0, 0} } wait(0.1)";
    assert_eq!(prints(script), "in10 2, out10 2, in20 2, out20 2, in30 2, out30 2, in10 21, out10 21");
}

#[test]
fn filters_follow_an_actors_class_and_tags() {
    let script = "triggers.volume{ sphere = ball(0), class = 'Wolf', enter = say('class'), leave = say('gone') }
        triggers.volume{ sphere = ball(0), tag = 'loud', enter = say('tag'), leave = say('quiet') }
        wait(0.1) local wolf = actors.spawn{ class = 'wolf' } wait(0.1) wolf:set{ tags = { 'LOUD' } } wait(0.1)
        wolf:set{ tags = {} } wait(0.1) wolf:destroy() wait(0.1)";
    assert_eq!(prints(script), "class 10, tag 20, quiet 30, gone 40");
}

#[test]
fn once_retrigger_repeat_and_enabling() {
    let visits = "for _ = 1, 4 do go(5) go(0) end";
    let with = |options: &str, then: &str| {
        prints(&format!(
            "local t = triggers.volume{{ sphere = ball(5), enter = say('in'), leave = say('out'), {options} }} {then}"
        ))
    };
    assert_eq!(with("once = true", &format!("{visits} t:reset() go(5) print(t:count())")), "in 0, out 10, in 80, 1");
    assert_eq!(with("retrigger = 0.4", visits), "in 0, out 10, in 40, out 50");
    assert_eq!(with("repeat_every = 0.3", "go(5) wait(0.6) go(0) wait(0.5)"), "in 0, in 30, in 60, out 70");
    assert_eq!(
        with("stay = say('stay')", "you:set{ position = {5, 0, 0} } wait(0.02) go(0)"),
        "in 0, stay 0, stay 1, out 2"
    );
    let toggles = "go(5) t:enable() wait(0.1) print(#t:inside()) t:disable() wait(0.1) t:enable() t:remove() wait(0.1)";
    assert_eq!(with("enabled = false", toggles), "in 10, 1, out 20");
}

#[test]
fn a_fired_trigger_stays_fired_through_edits_and_loads() {
    let script = |before: &str, name: &str, radius: u8| {
        format!(
            "local triggers = require('triggers') {before}
            triggers.volume{{ {name} sphere = {{ center = {{0, 0, 0}}, radius = {radius} }}, once = true,
              enter = function() print('in') end, leave = function() print('out {radius}') end }}
            events.on('away', function() players.get():set{{ position = {{99, 0, 0}} }} end)"
        )
    };
    let mut run = Project::new().start(&script("", "", 1));
    run.main(&script("", "", 2)).main(&script("\n\n", "", 2)).save_and_load().wait(0.1);
    assert_eq!(run.printed(), "in");
    // A new trigger on the old one's line is not taken for it.
    let newcomer = "\n\n\ntriggers.volume{ sphere = { center = {0, 0, 0}, radius = 9 }, once = true, enter = function() print('new') end }";
    assert_eq!(run.main(&script(newcomer, "", 2)).emit("away").wait(0.1).printed(), "new, out 2");

    let mut run = Project::new().start(&script("", "name = 'n',", 1));
    run.main(&script("\n\n", "name = 'N',", 3)).save_and_load().emit("away").wait(0.1);
    assert_eq!((run.printed().as_str(), run.counts().volumes), ("in, out 3", 1));
}

#[test]
fn a_load_brings_back_an_unfired_trigger_and_crosses_none_on_the_way() {
    let script = "triggers.volume{ sphere = ball(5), once = true, enter = say('in') }
        events.on('walk', function() you:move_to({10, 0, 0}, 0.1) end)";
    let mut run = Project::new().start(&format!("{HELPERS}{script}"));
    let save = run.offline.save().unwrap().0;
    run.emit("walk").wait(0.2).offline.load(&save).unwrap();
    assert_eq!(run.wait(0.1).emit("walk").wait(0.2).printed(), "in 5, in 35");
}

#[test]
fn mistakes_name_the_line_and_the_nearest_key() {
    for (options, cause) in [
        ("sphere = ball(0), entre = print", "unknown option 'entre'; did you mean 'enter'?"),
        ("sphere = { centre = {0, 0, 0} }", "sphere: unknown option 'centre'; did you mean 'center'?"),
        ("sphere = ball(0), retrigger = 0 / 0", "retrigger: expected a finite number"),
        ("sphere = ball(0), enter = 5", "enter: expected function, got number"),
        ("zone = 'x'", "there is no zone 'x'"),
    ] {
        let errors =
            Project::new().attempt(0.1, &format!("{HELPERS}\ntriggers.volume{{ {options} }}")).1.errors.concat();
        assert_has(&errors, &format!("scripts/main.lua:5: triggers.volume: {cause}"));
    }
}

proptest::proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn who_is_inside_is_who_has_entered_and_not_left(seed in 0u32..1_000_000) {
        let script = format!("math.randomseed({seed}) local r, all, crowd = math.random, {{}}, {{}}
            for i = 1, 30 do
              local t = {{ x = r(20), inside = {{}}, on = true }} all[i] = t
              t.trigger = triggers.volume{{ sphere = {{ center = {{t.x, 0, 0}}, radius = 2.5 }}, class = 'c',
                enter = function(who) assert(not t.inside[who]) t.inside[who] = true end,
                leave = function(who) assert(t.inside[who]) t.inside[who] = nil end }}
            end
            for _ = 1, 60 do
              local n, t = r(8), all[r(30)]
              if not crowd[n] then crowd[n] = actors.spawn{{ class = 'c' }}
              elseif r(9) == 1 then crowd[n]:destroy() crowd[n] = nil
              elseif r(2) == 1 then crowd[n]:move_to({{r(20), 0, 0}}, 0.01) else crowd[n]:set{{ position = {{r(20), 0, 0}} }} end
              t.on = not t.on if t.on then t.trigger:enable() else t.trigger:disable() end
              wait(0.02)
              for _, t in ipairs(all) do
                local count = 0
                for _, who in pairs(crowd) do
                  local inside = t.on and math.abs(who:position().x - t.x) < 2.5
                  assert(inside == (t.inside[who] == true)) count += inside and 1 or 0
                end
                assert(count == #t.trigger:inside())
              end
            end");
        assert_eq!(prints(&script), "");
    }
}
