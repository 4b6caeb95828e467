//! `hark import`, on small levels.

mod containers;

use crate::measure::*;
use crate::project::*;
use hark::vfs::File;
use hark::{Imported, Runtime, Scenarios};

fn import(project: &Project, name: &str, text: &str) -> Imported {
    hark::import(Runtime::builder(project.root()), &File::memory(name, text.as_bytes().into()), true).unwrap()
}

/// Each actor is its class, its name and its properties, with spaces between.
fn t3d(actors: &[&str]) -> String {
    let actor = |words: Vec<_>| {
        format!("Begin Actor Class={} Name={}\n{}\nEnd Actor\n", words[0], words[1], words[2..].join("\n"))
    };
    format!(
        "Begin Map\n{}End Map\n",
        actors.iter().map(|text| actor(text.split_whitespace().collect())).collect::<String>()
    )
}

/// Imports a level as the main script, and runs `body` as a scenario.
#[track_caller]
fn scenario(name: &str, level: &str, body: &str) -> Imported {
    let project = Project::new();
    let read = import(&project, name, level);
    let project = project.file("scripts/main.lua", &read.lua);
    let project = project.file("tests/a.test.lua", format!("it('runs', function()\n{body}\nend)"));
    Scenarios::new(project.configure(Runtime::builder(project.root()))).assert();
    read
}

const BELL: &str = "SpecialEvent Bell Tag=Ring InitialState=PlayersPlaySoundEffect Sound=Sound'Town.Bell'";

const ALARM: &str = r#"<Graph>
<Nodes>
  <Node Id="1" Class="AI:Alert"/>
  <Node Id="2" Class="Time:Delay"><Inputs delay="1.5"/></Node>
  <Node Id="3" Class="Sound:PlaySoundEvent"><Inputs sound_SoundEvent="town:alarms:bell"/></Node>
  <Node Id="4" Class="HUD:Flash"/>
  <Node Id="5" Class="Sound:PlaySoundEvent"><Inputs sound_SoundEvent="town:alarms:horn"/></Node>
</Nodes>
<Edges>
  <Edge nodeOut="1" portOut="Seen" nodeIn="2" portIn="in"/>
  <Edge nodeOut="2" portOut="out" nodeIn="3" portIn="PlayTrigger"/>
  <Edge nodeOut="2" portOut="out" nodeIn="4" portIn="Show"/>
  <Edge nodeOut="2" portOut="out" nodeIn="5" portIn="PlayTrigger" enabled="0"/>
  <Edge nodeOut="2" portOut="out" nodeIn="9" portIn="in"/>
</Edges>
</Graph>"#;

#[test]
fn names_stay_strings_whatever_they_hold() {
    let names = [
        "a\"); print(1) --",
        "a'); print(1) --",
        "]] print(1) --[[",
        "a\nprint(1)",
        "a\rprint(1)",
        "a\\",
        "end",
        "a -> b.c",
        "é\\n",
    ];
    for name in names {
        let escaped: String = name.chars().map(|c| format!("&#{};", u32::from(c))).collect();
        let mission = r#"<Mission><Objects>
            <Entity Name="@" EntityClass="SoundEventSpot" EntityGuid="1"><Properties soundName="@" bPlay="1"/></Entity>
            <Entity Name="@" EntityClass="MusicThemeSelector"><Properties sTheme="@" sMood="@"/></Entity>
            <Entity Name="@" EntityClass="Rock"><FlowGraph>
              <Nodes>
                <Node Id="c" Class="_comment" Name="@"/><Node Id="@" Class="@"/>
                <Node Id="s" Class="entity:SoundEventSpot" EntityGUID_64="1"/>
              </Nodes>
              <Edges>
                <Edge nodeOut="@" portOut="@" nodeIn="s" portIn="Play"/><Edge nodeOut="@" portOut="@" nodeIn="s" portIn="@"/>
              </Edges>
            </FlowGraph></Entity>
            <Sequence Name="@" EndTime="1"><Nodes><Node><Track paramType="Event"><Key time="0" event="@"/></Track></Node></Nodes></Sequence>
            </Objects></Mission>"#;
        let moods = r#"<SoundMoods><Mood Name="@"><Category Name="@" Volume="0.5"/></Mood></SoundMoods>"#;
        let line = name.replace(['\n', '\r'], " ");
        let level = format!(
            "Begin Actor Class=Light Name={0}\nAmbientSound={line}\nEvent={line}\nEnd Actor",
            line.replace(' ', "")
        );
        let project = Project::new();
        let files =
            [("a.xml", mission.replace('@', &escaped)), ("b.xml", moods.replace('@', &escaped)), ("c.t3d", level)];
        for (file, text) in files {
            let lua = import(&project, file, &text).lua;
            let bytes = name.bytes().map(|byte| byte.to_string()).collect::<Vec<_>>().join(", ");
            let check =
                if file == "a.xml" { format!("assert(actors.find(string.char({bytes})))") } else { String::new() };
            let lines = project.attempt(0.1, &format!("{lua}\n{check}\nprint('end')")).1;
            assert_eq!((lines.errors, lines.printed), (vec![], vec!["end".to_string()]), "{lua}");
        }
    }
}

#[test]
fn a_trigger_fires_a_dispatcher_whose_delays_add_up() {
    let level = t3d(&[
        "Trigger Gate Event=relay Location=(X=525) bTriggerOnceOnly=True",
        "Dispatcher Relay Tag=Relay OutEvents(0)=Ring OutDelays(0)=0.5 OutEvents(1)=Boss OutDelays(1)=1.5",
        "MusicEvent Theme Tag=Boss Song=Music'Boss.Boss' Transition=MTRAN_Instant",
        BELL,
    ]);
    let body = "
        local function go(y) players.get():set{ position = { 0, y, 0 } } wait(1) end
        go(8) go(10)
        expect(music.current()):to_equal(nil)
        go(0) go(10) go(10)
        expect.sound('Town.Bell'):to_play{ times = 1, at = 1.5 }
        expect.event('music'):to_happen{ times = 1, at = 3 }";
    scenario("a.t3d", &level, body);
}

#[test]
fn a_counter_fires_once_and_the_game_has_the_loose_ends() {
    let level =
        t3d(&["Counter Kills Tag=Died NumToCount=3 Event=Ring", BELL, "Dispatcher Relay Tag=Ring OutEvents(0)=Won"]);
    let body = "
        for _ = 1, 7 do wait(1) events.emit('Died') end
        expect.sound('Town.Bell'):to_play{ times = 1, at = 3 }
        expect.event('Won'):to_happen{ times = 1, at = 3 }";
    scenario("a.t3d", &level, body);
}

#[test]
fn a_mover_sounds_as_it_opens_and_closes() {
    let door = "Mover Door Tag=Open Event=Ring Location=(Y=105) KeyPos(1)=(Z=105) MoveTime=2 StayOpenTime=1
        OpeningSound=Sound'Door.Start' MoveAmbientSound=Sound'Door.Hum' ClosedSound=Sound'Door.Shut'";
    let body = "
        wait(1) events.emit('Open') wait(2.5)
        expect(actors.find('Door'):position()[3]):to_be_near(2, 0.001)
        wait(3)
        expect.sound('Door.Start'):to_play{ times = 1, at = 1 }
        expect.sound('Door.Hum'):to_play{ times = 2 }
        expect.audio{ from = 2.2, to = 2.8 }:to_pan('right')
        expect.sound('Town.Bell'):to_play{ times = 1, at = 3 }
        expect.sound('Door.Shut'):to_play{ times = 1, at = 6 }";
    scenario("a.t3d", &t3d(&[door, BELL]), body);
}

#[test]
fn a_zone_is_the_box_around_its_actors() {
    let level = t3d(&[
        "ZoneInfo Crypt bReverbZone=True Location=(X=525)",
        "Light Lamp Region=(Zone=ZoneInfo'MyLevel.Crypt',iLeaf=3) Location=(X=1050)",
    ]);
    let read = scenario(
        "a.t3d",
        &level,
        "wait(0.1) assert(zones.at{ 0, 22, 0 } and not zones.at{ 0, 23, 0 } and not zones.at{ 0, 7, 0 })",
    );
    assert_eq!((read.reverbs, read.notes.len()), (1, 1));
}

#[test]
fn both_schemas_of_reverb_become_presets() {
    let presets = r#"<ReverbPresetDB>
        <Old><fDecayTime value="2.5"/><fDecayHFRatio value="0.75"/><fReverbDelay value="0.02"/><nRoom value="-2000"/></Old>
        <New><fDecayTime value="2500"/><fHFDecayRatio value="0.75"/><fPreDelay value="20"/><nMasterLevel value="-20"/></New>
        </ReverbPresetDB>"#;
    let project = Project::new();
    let lua = import(&project, "a.xml", presets).lua;
    assert_has(&lua, r#"("Old", { decay = 2.5, damping = 0.25, pre_delay = 0.02, size = 7.5, wet = 0.1 })"#);
    assert_has(&lua, r#"("New", { decay = 2.5, damping = 0.25, pre_delay = 0.02, wet = 0.1 })"#);
    let heard = project.sound(1.0, &format!("{lua} zones.level{{ reverb = 'new' }} wait(0.2) sound.play('click.wav')"));
    assert!(rms(&heard.part(0, 0.6..1.0)) > 0.0);
}

#[test]
fn a_mood_becomes_a_snapshot_with_its_pitch_in_octaves() {
    let moods = r#"<SoundMoods><Mood Name="dazed"><Category Name="Guns" Volume="0.5" Pitch="-1" Wobble="1"/></Mood></SoundMoods>"#;
    let body = "
        wait(0.1) sound.play('tone.wav', { bus = 'guns', loop = true }) wait(1)
        mix.push('dazed') wait(3)
        expect.audio{ from = 3 }:to_have_pitch(500, 5)
        expect.audio{ from = 3 }:to_have_level(scenario.measure('level', { from = 0.3, to = 1 }) - 6, 0.2)";
    assert_eq!(scenario("a.xml", moods, body).unsupported["Mood:Wobble"], 1);
}

#[test]
fn a_scenario_fires_a_stand_in_and_hears_of_its_inputs() {
    let body = "
        local heard
        events.on('flow_input', function(graph, port) heard = graph .. ' ' .. port end)
        wait(1) events.emit('flow_fire', 'main', 'Alert_1.Seen') wait(2)
        expect.sound('town:alarms:bell'):to_play{ times = 1, at = 2.5 }
        expect(#scenario.voices('town:alarms:horn')):to_equal(0)
        expect(heard):to_equal('main Flash_4.show')";
    let read = scenario("a.xml", ALARM, body);
    assert_eq!(Vec::from_iter(read.unsupported), [("AI:Alert".into(), 1), ("HUD:Flash".into(), 1)]);
    assert_eq!(read.notes, ["line 14: the edge leads to no node, and is left out"]);
}

#[test]
fn missing_sounds_get_a_skeleton_which_is_silent_or_has_a_tone_for_each() {
    let project = Project::new().file("a.xml", ALARM);
    let written = |options: &[&str]| {
        let (status, out, errors) = project.hark(&[&["import", "a.xml", "-o", "a.lua"], options].concat());
        assert_eq!(status, 0, "{errors}");
        (out, std::fs::read_to_string(project.path("a.lua")).unwrap())
    };
    let play = |lua: &str, name: &str| project.sound(0.5, &format!("{lua} sound.play('town:alarms:{name}')")).left();
    let (out, lua) = written(&[]);
    assert_has(&out, "a.xml: 1 graph, 5 nodes, 5 edges");
    assert_has(&out, "  town:alarms:bell\n  town:alarms:horn\n");
    assert_has(&lua, r#"sound.define("town:alarms:bell", { sound = "hark/silence.wav" })"#);
    assert_eq!(rms(&play(&lua, "bell")), 0.0);

    let lua = written(&["--placeholders"]).1;
    assert!(frequency(&play(&lua, "bell")) > 1.5 * frequency(&play(&lua, "horn")));

    project.clone().wav("alarms/bell.wav", &[0.5]);
    let (out, lua) = written(&["--json"]);
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&out).unwrap()["missing"],
        serde_json::json!(["town:alarms:horn"])
    );
    assert_has(&lua, r#"sound.define("town:alarms:bell", { sound = "alarms/bell.wav" })"#);
}

#[test]
fn a_tilted_trigger_is_the_box_around_its_corners() {
    let level = r#"<Objects><Entity Name="ramp" EntityClass="ProximityTrigger" Rotate="0.9238795,0.3826834,0,0">
        <Properties DimX="2" DimY="2" DimZ="2"/></Entity></Objects>"#;
    let lua = import(&Project::empty(), "a.xml", level).lua;
    assert_has(&lua, "box = { min = { -1, -1.414, -1.414 }, max = { 1, 1.414, 1.414 } }");
}

#[test]
fn an_area_with_no_height_reaches_as_far_in_any_units() {
    let level = r#"<Objects><Entity Name="t" EntityClass="AreaTrigger" EntityId="1"/><Entity Name="area"><Area>
        <Points><Point Pos="0,0,0"/><Point Pos="1,0,0"/><Point Pos="0,1,0"/></Points><Entities><Entity Id="1"/></Entities>
        </Area></Entity></Objects>"#;
    let project = Project::empty().file("hark.toml", "units_per_meter = 100");
    assert_has(&import(&project, "a.xml", level).lua, "bottom = -1000000, top = 1000000");
}

#[test]
fn bad_input_is_an_error_with_its_file_and_line() {
    let group = "<Entity Name='e' EntityClass='SoundSpot' Pos='1,0,0' Scale='1e9,1,1'>\n";
    let cases = [
        ("a.xml", group.repeat(40) + &"</Entity>".repeat(40), "a.xml:2: with its parents, the entity's place or scale"),
        ("a.xml", ALARM.replace("1.5", "soon"), "a.xml:4: delay: expected a number"),
        ("a.xml", ALARM.replace("1.5", "NaN"), "a.xml:4: delay: expected a number"),
        ("a.xml", ALARM.replace("</Nodes>", "</Node>"), "a.xml:8: "),
        ("a.xml", String::new(), "a.xml:1: there is no XML element"),
        ("a.t3d", t3d(&["Light Lamp Location=(X=far)"]), "a.t3d:3: location: expected a number"),
        ("a.t3d", "Begin Map\nBegin Actor Name=A\nEnd Actor".into(), "a.t3d:2: the actor has no Class="),
        ("a.t3d", "Begin Map\nBegin Actor Class=Light Name=A".into(), "a.t3d:2: the actor 'A' has no End Actor"),
        ("a.t3d", ALARM.into(), "a.t3d: it is no T3D file"),
    ];
    for (name, text, message) in cases {
        let project = Project::empty().file(name, text);
        let (status, _, errors) = project.hark(&["import", name, "-o", "a.lua"]);
        assert_has(&errors, message);
        assert!(status == 1 && !project.path("a.lua").exists());
    }
    let project = Project::empty().file("a.xml", "<Nothing/>");
    assert_has(&project.hark(&["import", "a.xml", "-o", "a.xml"]).2, "would overwrite the level");
    assert_has(&project.hark(&["import", "a.xml", "-o", "a.lua"]).1, "it holds nothing to import");
}

const WIND: &str = "Begin Map\nBegin Actor Class=Light Name=Lamp\nAmbientSound=Sound'Town.Wind'\nEnd Actor\nEnd Map\n";

#[test]
fn a_level_requires_the_shared_sounds_that_it_uses() {
    let shared = "sound.define('Town.Wind', { sound = 'dc.wav' })";
    let project =
        Project::new().file("a.t3d", WIND).file("scripts/lib/sounds.lua", shared).file("scripts/main.lua", "");
    let (status, out, errors) = project.hark(&["import", "a.t3d", "-o", "scripts/levels/a.lua"]);
    assert_eq!((status, out.contains("lacks"), &*errors), (0, false, ""));
    assert_eq!(project.hark(&["render", "--level", "a", "--seconds", "0.1", "-o", "a.wav"]).0, 0);
    let errors = project.file("scripts/lib/sounds.lua", "oops(").hark(&["import", "a.t3d", "-o", "b.lua"]).2;
    assert_has(&errors, "scripts/lib/sounds.lua:1");
}

#[test]
fn an_import_loses_nothing_that_was_there() {
    let project = Project::new().file("a.t3d", WIND).file("a.lua", "print('mine')");
    assert_has(&project.hark(&["import", "a.t3d", "-o", "a.lua"]).2, "is now a.lua.1.bak");
    assert_eq!(project.hark(&["import", "a.t3d", "-o", "a.lua"]).2, "");
    assert_eq!(std::fs::read_to_string(project.path("a.lua.1.bak")).unwrap(), "print('mine')");
    assert_has(&project.hark(&["import", "a.t3d", "-o", "content/dc.wav"]).2, "it is no script");
    let cut = project.file("a.t3d", WIND.replace("End Map", ""));
    assert_has(&cut.hark(&["import", "a.t3d", "-o", "b.lua"]).2, "a.t3d:1: the file is cut short");
}
