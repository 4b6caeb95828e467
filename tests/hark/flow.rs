use crate::measure::*;
use crate::project::*;
use crate::stepping::*;

const HELPERS: &str = "local flow = require('flow')
    local function watch(g, ...) for _, port in ipairs{ ... } do
      g:on(port, function(value) print(port:match('[^.]*$') .. (value == true and '' or '=' .. tostring(value)) .. (now() > 0 and '@' .. now() or '')) end)
    end end ";

/// Sends `inputs` to a lone node, and gives what its `outputs` send.
#[track_caller]
fn lone(node: &str, outputs: &str, inputs: &str) -> String {
    let script = format!(
        "{HELPERS} local g = flow.graph('g', {{ nodes = {{ n = {{ {node} }} }} }})
        for port in ('{outputs}'):gmatch('%S+') do watch(g, 'n.' .. port) end
        for port, value in ('{inputs}'):gmatch('([^%s=]+)=?(%S*)') do
          if port == 'wait' then wait(tonumber(value)) else g:send('n.' .. port, tonumber(value)) end
        end"
    );
    hinted(&[]).prints(3.0, &script).replace(", ", " ")
}

#[test]
fn logic_nodes() {
    for (node, outputs, inputs, expected) in [
        ("'Start'", "output", "", "output"),
        ("'game:start', InGame = 0", "output", "", ""),
        ("'Logic:Any'", "out", "in1=4 IN10", "out=4 out"),
        ("'Logic:Once'", "Out", "Input1=1 Input2=2 Reset Input6=3 Input6=4", "Out=1 Out=3"),
        ("'Logic:Gate', Closed = true", "Out", "In=1 Open In=2 Close In=3 Closed=0 In=4", "Out=2 Out=4"),
        ("'Logic:Blocker'", "Out", "In=1 Block=1 In=2 Block=0 In=3", "Out=1 Out=3"),
        ("'Logic:CountBlocker', Limit = 2", "Out", "In=1 In=2 In=3 Reset In=4", "Out=1 Out=2 Out=4"),
        (
            "'Logic:Sequentializer'",
            "Out1 Out3 Out4",
            "In In In In Reverse In Close In Open In Reset In",
            "Out1 Out3 Out4 Out1 Out4 Out3 Out1",
        ),
        ("'Logic:AND'", "true false", "A=1 B=1 B=1 A=0", "false true false"),
        ("'Logic:OR', Always = true", "out", "A=1 B=1 A=0 B=0", "out out out out=false"),
        ("'Logic:XOR'", "true false", "A=1 B=1", "true false"),
        ("'Logic:NOT'", "out", "in=0 in", "out out=false"),
        ("'Logic:Indexer'", "out", "Port3 Port0", "out=3 out=0"),
        ("'Logic:Multiplexer', Mode = 2", "out", "Port1=7 Port0=5 Index=1 Index=0 Index=9", "out=7 out=5"),
        ("'Logic:DeMultiplexer'", "Port0 Port2", "In=4 Index=2", "Port0=4 Port2=4"),
    ] {
        assert_eq!(lone(node, outputs, inputs), expected, "{node}");
    }
    let picks = lone("'Logic:RandomSelect', outMin = 2, outMax = 2", "Out2 Out5 Out9", &"In ".repeat(60));
    let picks: Vec<_> = picks.split(' ').collect();
    assert!(picks.len() == 120 && picks.chunks(2).all(|pair| pair[0] != pair[1]));
    assert!(["Out2", "Out5", "Out9"].iter().all(|port| picks.iter().filter(|pick| *pick == port).count() > 25));
}

#[test]
fn time_and_sound_nodes() {
    for (node, outputs, inputs, expected) in [
        ("'Time:Delay', delay = 0.5", "out", "in=1 wait=0.2 in=2", "out=1@0.5 out=2@0.7"),
        ("'Time:Delay', delay = 0.5, resetOnInput = 1", "out", "in=1 wait=0.2 in=2", "out=2@0.7"),
        ("'Time:RandomDelay', MinDelay = 0.301, MaxDelay = 0.309", "Out", "In", "Out@0.31"),
        ("'Time:FrameDelay'", "out", "in", "out@0.01"),
        (
            "'Time:Timer', period = 0.25, min = 1, max = 2",
            "out",
            "wait=0.8 paused=1",
            "out=1@0.25 out=2@0.5 out=1@0.75",
        ),
        (
            "'entity:SoundEventSpot', sound = 'dc.wav'",
            "Done",
            "Play wait=1.5 Play wait=0.1 Enable=0 Play",
            "Done@1 Done@1.61",
        ),
        (
            "'Sound:PlaySoundEvent', sound_SoundEvent = 'dc.wav', Once = 1",
            "Done",
            "PlayTrigger wait=0.5 StopTrigger PlayTrigger",
            "Done@0.51",
        ),
        ("'Sound:AudioFileCache', hint = 'a'", "Loaded Failed", "Load", "Loaded@0.01"),
    ] {
        assert_eq!(lone(node, outputs, inputs), expected, "{node}");
    }
}

#[test]
fn values_are_delivered_first_come_first_served_and_all_waits_for_every_edge() {
    let script = "flow.node('Say', { inputs = { 'In' }, outputs = { 'Out' }, run = function(node) print(node.name) node:fire('Out') end })
        flow.graph('g', {
          nodes = { s = { 'Start' }, z = { 'Say' }, a = { 'Say' }, deep = { 'Say' }, all = { 'Logic:All' }, last = { 'Say' } },
          edges = { 's.output -> z.In', { 's.output', 'a.in' }, 'z.Out -> deep.In', 'a.Out->all.in1', 'deep.Out -> all.in4', 'all.Out -> last.In' },
        }) print('declared') wait()";
    assert_eq!(Project::new().prints(0.1, &format!("{HELPERS}{script}")), "declared, z, a, deep, last");
}

#[test]
fn a_cycle_is_cut_and_named_and_the_graph_goes_on() {
    let script = "\nlocal g = flow.graph('g', { nodes = { a = { 'Logic:Any' }, b = { 'Logic:Any' } }, edges = { 'a.out -> a.in1', 'a.out -> a.in2' } })
        watch(g, 'b.out') g:send('a.in1') g:send('b.in1')";
    let lines = Project::new().attempt(0.1, &format!("{HELPERS}{script}")).1;
    assert_has(&lines.errors.concat(), "scripts/main.lua:5: graph 'g', node 'a': it is in a cycle");
    assert_eq!(lines.printed(), "out");
}

#[test]
fn a_wrong_port_lists_the_right_ones() {
    for (rest, cause) in [
        ("}, edges = { 'd.done -> d.in' }", "node 'd' (Time:Delay) has no output 'done'; its outputs are out"),
        ("}, edges = { 'd.out -> d.go' }", "has no input 'go'; its inputs are delay, in, resetOnInput"),
        (", e = { 'Time:Delay', dely = 1 } }", "has no input 'dely'; its inputs are delay, in, resetOnInput"),
        (", e = { 'Time:Dealy' } }", "there is no type 'Time:Dealy'; did you mean 'Time:Delay'?"),
        ("}, edges = { 'e.out -> d.in' }", "has no node 'e'"),
        ("}, edges = { 'd.out' }", "expected \"node.output -> node.input\""),
    ] {
        let script = format!("require('flow').graph('g', {{ nodes = {{ d = {{ 'Time:Delay' }} {rest} }})");
        let errors = Project::new().attempt(0.1, &script).1.errors.concat();
        assert!(errors.starts_with("scripts/main.lua:1: graph 'g'") && errors.contains(cause), "{errors}");
    }
}

#[test]
fn a_cache_node_unloads_only_what_it_loaded() {
    let script = "local g = flow.graph('g', { nodes = { x = { 'Sound:AudioFileCache', hint = 'a' }, y = { 'Sound:AudioFileCache', hint = 'a' } } })
        hints.load('a')
        for _, port in ipairs{ 'x.Load', 'x.Load', 'y.Unload', 'x.Unload', 'x.Unload' } do g:send(port) print(hints.refs('a')) end";
    assert_eq!(hinted(&[]).prints(0.1, &format!("{HELPERS}{script}")), "2, 2, 2, 1, 1");
}

const WORLD: &str = "mix.snapshot('half', { buses = { effects = { db = -6.0206 } } })
    require('trackview').sequence('cut', { length = 0.3 })
    flow.node('Slow', { inputs = { 'In', seconds = 1 }, outputs = { 'Out' },
      run = function(node) node.state.n = (node.state.n or 0) + 1 node:fire('Out', node.state.n) end })
    local g = flow.graph('g', {
      nodes = {
        start = { 'Start' }, wait = { 'Time:Delay', delay = 1.05 }, count = { 'Slow' },
        door = { 'Trigger:Volume', sphere = { center = {5, 0, 0}, radius = 1 }, once = true },
        bank = { 'Sound:AudioFileCache', hint = 'a' }, hum = { 'Sound:Play', sound = 'dc.wav', loop = true },
        duck = { 'Mix:Snapshot', snapshot = 'half' }, cut = { 'Animations:PlaySequence', sequence = 'Cut' },
        room = { 'Zone:Reverb', sphere = { center = {50, 0, 0}, radius = 1 }, enabled = false },
        song = { 'Music:Event', song = 'silent.wav' }, ai = { 'StandIn', class = 'AI:Goto' },
      },
      edges = {
        'start.output -> wait.in', 'start.output -> count.In', 'wait.out -> count.In', 'door.Enter -> bank.Load',
        'bank.Loaded -> hum.Play', 'door.Enter -> duck.Push', 'door.Enter -> cut.Trigger', 'door.Enter -> room.Enable',
        'door.Enter -> song.Play', 'cut.Finished -> ai.Go', 'ai.Arrived -> hum.Stop', 'hum.Done -> bank.Unload',
      },
    })
    watch(g, 'count.Out')
    events.on('flow_input', function(graph, port) print(graph, port) end)
    events.on('walk', function() players.get():set{ position = {5, 0, 0} } end)
    events.on('ask', function() print(zones.at{50, 0, 0}, music.current().song) end)";

#[test]
fn a_graph_keeps_its_state_and_all_that_it_holds_through_reloads_and_loads() {
    let script = format!("{HELPERS}{WORLD}");
    for interrupt in [&(|run: &mut Run| _ = run.main(&script)) as &dyn Fn(&mut Run), &|run| _ = run.save_and_load()] {
        let mut run = hinted(&[]).wav("silent.wav", &[0.0; 999]).start(&script);
        run.emit("walk");
        (0..6).for_each(|_| interrupt(run.wait(0.19)));
        assert_near(run.wait(0.1).gain(), 0.5, 1e-3);
        assert_eq!((&*run.emit("ask").printed(), run.refs("a")), ("Out=1, g ai.go, Out=2@1.05, room silent.wav", 1));
        run.offline.emit("flow_fire", &["g".into(), "ai.Arrived".into()]).unwrap();
        assert_eq!((run.wait(0.1).gain(), run.refs("a")), (0.0, 0));
    }
}

#[test]
fn deleting_a_node_ends_what_it_holds() {
    let mut run = hinted(&[]).wav("silent.wav", &[0.0; 999]).start(&format!("{HELPERS}{WORLD}"));
    run.emit("walk").wait(0.1).main("require('flow').graph('g', {})").wait(0.1);
    assert_eq!((run.gain(), run.refs("a"), run.counts().mix_layers, run.counts().zones), (0.0, 0, 0, 0));
}

#[test]
fn a_custom_node_in_mid_wait_fires_into_the_new_graph() {
    let script = |word: &str| {
        format!("{HELPERS}
        flow.node('Slow', {{ inputs = {{ 'In' }}, outputs = {{ 'Out' }}, run = function(node) wait(0.5) node:fire('Out') end }})
        local g = flow.graph('g', {{ nodes = {{ a = {{ 'Slow' }} }} }})
        g:on('a.Out', function() print('{word}') end) events.on('go', function() g:send('a.In') end)")
    };
    assert_eq!(Project::new().start(&script("old")).emit("go").main(&script("new")).wait(1.0).printed(), "new");
}

#[test]
fn a_delay_keeps_its_time_though_the_script_reloads_in_every_tick() {
    let script = format!(
        "{HELPERS} watch(flow.graph('g', {{ nodes = {{ s = {{ 'Start' }}, d = {{ 'Time:Delay', delay = 0.1 }} }},
        edges = {{ 's.output -> d.in' }} }}), 'd.out')"
    );
    let mut run = Project::new().start(&script);
    (0..20).for_each(|_| _ = run.main(&script));
    assert_eq!(run.printed(), "out@0.1");
}

#[test]
fn an_area_reports_each_border_in_order_even_in_a_jump() {
    let script = format!(
        "{HELPERS} local g = flow.graph('g', {{ nodes = {{ a = {{ 'Sound:Area', sphere = {{ center = {{0, 20, 0}}, radius = 2 }} }} }} }})
        for _, port in ipairs{{ 'FarToNear', 'NearToInside', 'InsideToNear', 'NearToFar' }} do
          g:on('a.On' .. port, function() print(port) end)
        end
        for _, y in ipairs{{ 15, 20, 25, 40, 20, 0 }} do players.get():set{{ position = {{0, y, 0}} }} wait(0.2) end"
    );
    assert_eq!(Project::new().prints(2.0, &script), ["FarToNear, NearToInside, InsideToNear, NearToFar"; 2].join(", "));
}

#[test]
fn the_areas_of_a_trigger_count_as_one() {
    let cases = [
        ("", "1 -3 4 -5 6"),
        ("once = true", "1 -3"),
        ("retrigger = 0.9", "1 -3 6"),
        ("repeat_every = 0.25", "1 2 -3 4 -5 6"),
    ];
    for (option, expected) in cases {
        let script = format!("{HELPERS} local areas, step = {{}}, 0
            for i, y in ipairs{{ 10, 12, 30 }} do areas[i] = {{ sphere = {{ center = {{0, y, 0}}, radius = 2 }} }} end
            local g = flow.graph('g', {{ nodes = {{ t = {{ 'Trigger:Volume', areas = areas, {option} }} }} }})
            g:on('t.Enter', function() print(step) end) g:on('t.Leave', function() print(-step) end) wait(0.1)
            for i, y in ipairs{{ 11, 11.5, 0, 30, 0, 13 }} do step = i players.get():set{{ position = {{0, y, 0}} }} wait(0.2) end");
        assert_eq!(Project::new().prints(1.3, &script).replace(',', ""), expected, "{option}");
    }
}

#[test]
fn a_sound_that_a_load_cuts_off_counts_as_finished() {
    let script = "local g = require('flow').graph('g', { nodes = { p = { 'Sound:Play', sound = 'tone.wav', autoplay = true } } })
        for _, port in { 'Done', 'Finished', 'Aborted' } do g:on('p.' .. port, function() print(port) end) end
        events.on('s', function() game.save('q') game.load('q') end) tasks.after(0.2, 's')";
    assert_eq!(Project::new().prints(0.5, script), "Done, Finished");
}

#[test]
fn a_missing_sound_of_a_node_or_a_key_names_the_line_that_declared_it() {
    let script = "wait() local flow, trackview = require('flow'), require('trackview')
        flow.graph('g', { nodes = { p = { 'Sound:Play', sound = 'a.wav', autoplay = true } } })
        trackview.sequence('s', { length = 1, keys = { { time = 0.1, sound = 'b.wav' } } }):play()";
    let errors = Project::new().attempt(0.5, script).1.errors;
    assert_has(&errors[0], "scripts/main.lua:2: 'a.wav' was not found");
    assert_has(&errors[1], "scripts/main.lua:3: 'b.wav' was not found");
}
