//! Groups, hints, the budget and the cache's settings.

use crate::measure::*;
use crate::project::*;

const SHOW: &str =
    "local function show(...) local t = {} for i, name in ipairs({ ... }) do local e = cache.entry(name .. '.fsb')
    t[i] = e and ('%s/%s/%d'):format(e.state, e.group, e.refs) or 'nil' end print(unpack(t)) end
    local function kib(n) settings.set('s_FileCacheManagerSize', n / 1024) end ";

/// Each bank takes 100 KiB, and lasts a little over a second.
fn game() -> Project {
    let banks = ["ui", "late", "marsh", "pad", "bow", "sling", "gear", "loose"];
    let project = banks.iter().fold(Project::new(), |project, name| project.bank(&format!("{name}.fsb"), 100));
    project.preloads(
        r#"<ExtendedMemory pc="0"/>
        <Platform PC="1" Xbox360="0" PS3="0">
          <Global><File name="ui.fsb" stage="1"/><File name="late.fsb" stage="2"/></Global>
          <Level name="Marsh"><File name="marsh.fsb"/></Level>
          <Level name="shore"><File name="marsh.fsb"/></Level>
        </Platform>
        <Platform pc="0" xbox360="1" ps3="1"><Global><File name="pad.fsb"/></Global></Platform>
        <GameHints>
          <Bow><File name="bow.fsb"/><File name="gear.fsb"/></Bow>
          <sling><File name="sling.fsb"/><File name="GEAR.fsb"/></sling>
          <anim_sequence_BridgeFalls><File name="loose.fsb"/><File name="typo.fsb"/></anim_sequence_BridgeFalls>
        </GameHints>"#,
    )
}

#[track_caller]
fn shows(project: Project, script: &str) -> String {
    project.prints(4.0, &format!("{SHOW}{script}"))
}

#[test]
fn stage_one_is_there_at_the_start_and_others_come_on_request() {
    let script = "show('ui', 'late', 'pad') local request = cache.stage(2) cache.stage(2) show('late') print(request:wait()) show('late')
        cache.clear('global') show('ui', 'late') print(cache.stats().used, cache.stats().budget)";
    assert_eq!(
        shows(game().set("disk", "dvd"), script),
        "cached/global/1 nil nil, loading/global/1, true, cached/global/1, uncached/global/0 uncached/global/0, 0 83886080"
    );
}

#[test]
fn a_platform_has_its_own_files_budget_and_patching() {
    let script = "show('ui', 'pad') print(cache.stats().budget / 2^20, settings.get('s_AllowSoundBankPatching'))
        settings.set('platform', 'pc') wait() show('ui', 'pad')";
    assert_eq!(
        shows(game().set("platform", "PS3"), script),
        "nil cached/global/1, 23 0, cached/global/1 uncached/global/0"
    );
}

#[test]
fn another_preload_file_can_be_named() {
    let project = game()
        .file("content/Libs/GameAudio/Other.xml", "<PreloadData><Global><File name='bow.fsb'/></Global></PreloadData>");
    assert_eq!(shows(project.set("s_AudioPreloadsFile", "other"), "show('ui', 'bow')"), "nil cached/global/1");
}

#[test]
fn level_banks_go_with_the_level_unless_the_next_has_them_too() {
    let script =
        "level.load('MARSH') wait(0.1) show('marsh') level.load('shore') show('marsh') level.unload() show('marsh')
        cache.level('Levels\\\\marsh'):wait() show('marsh') cache.clear('level') show('marsh')";
    assert_eq!(
        shows(game().set("disk", "ssd"), script),
        "cached/level/1, cached/level/1, uncached/level/0, cached/level/1, uncached/level/0"
    );
}

#[test]
fn a_shared_bank_is_charged_once_and_counted_for_each_reference() {
    let script = "for _ = 1, 3 do hints.load('bow') end hints.load('SLING'):wait() show('bow', 'gear')
        print(hints.refs('Bow'), cache.stats().groups.hint / 1024)
        for _ = 1, 3 do hints.unload('bow') end show('bow', 'gear')
        hints.unload('sling', { now = true }) show('sling', 'gear') print(hints.unload('bow', { now = true })) show('bow')";
    assert_eq!(
        shows(game(), script),
        "cached/hint/3 cached/hint/4, 3 300, removable/hint/0 cached/hint/1, uncached/hint/0 uncached/hint/0, false, uncached/hint/0"
    );
}

#[test]
fn a_script_cannot_unload_what_it_did_not_load() {
    let level = "print(hints.unload('bow'), hints.unload('bow', { now = true }), cache.remove('ui.fsb', { now = true }), cache.remove('loose.fsb'))";
    let script =
        "hints.load('bow') cache.file('loose.fsb', 'hint'):wait() level.load('thief') show('bow', 'ui', 'loose')
        tasks.after(0, function() print(hints.unload('bow'), cache.remove('loose.fsb')) end) wait(0.1)";
    assert_eq!(
        shows(game().file("scripts/levels/thief.lua", level), script),
        "false false false false, cached/hint/1 cached/global/1 cached/hint/1, true true"
    );
}

#[test]
fn a_request_says_which_files_failed() {
    let script = "local ok, reason, files = hints.load('anim_sequence_bridgefalls'):wait() print(ok, reason, #files, files[1].file)
        show('loose', 'typo') print((select(2, hints.load('bwo'):wait())))";
    let (_, lines) = game().run(0.1, &format!("{SHOW}{script}"));
    assert_eq!(lines.printed(), "false not_found 1 typo.fsb, cached/hint/1 not_found/hint/1, not_found");
    assert_has(&lines.warnings[0], "AudioPreloads.xml:12: 'typo.fsb' was not found");
    assert_has(&lines.warnings[1], "there is no hint 'bwo'; did you mean 'bow'?");
}

#[test]
fn what_does_not_fit_says_what_it_needed_and_comes_in_when_there_is_room() {
    let script = "kib(350) hints.load('bow'):wait() local ok, reason, files = hints.load('sling'):wait()
        print(ok, reason, files[1].needed, cache.entry('sling.fsb').needed, sound.play('sling.fsb'):reason())
        hints.unload('bow') wait(0.02) show('bow', 'sling', 'gear')";
    assert_eq!(
        shows(game(), script),
        "false no_room 102400 102400 no_room, uncached/hint/0 cached/hint/1 cached/hint/1"
    );
}

#[test]
fn eviction_takes_music_then_demand_then_heads_then_hints_oldest_first() {
    let project = (1..=6)
        .fold(game().bank("song.fsb", 99).bank("head.fsb", 99), |project, n| project.bank(&format!("{n}.fsb"), 100));
    let script = "for _, name in ipairs({ 'bow', 'sling' }) do cache.file(name .. '.fsb'):wait() cache.remove(name .. '.fsb') end
        sound.play('bow.fsb'):wait() cache.file('head.fsb', 'partial'):wait() sound.play('loose.fsb'):wait() cache.file('song.fsb', 'music'):wait()
        kib(600)
        for n = 1, 6 do
          local ok = cache.file(n .. '.fsb', 'level'):wait() local left = {}
          for _, name in ipairs({ 'song', 'loose', 'head', 'sling', 'bow', 'ui' }) do if cache.entry(name .. '.fsb').bytes > 0 then left[#left + 1] = name end end
          print(ok, #left, left[1])
        end";
    assert_eq!(shows(project, script), "true 5 loose, true 4 head, true 3 sling, true 2 bow, true 1 ui, false 1 ui");
}

#[test]
fn a_playing_bank_stays_even_when_the_budget_falls() {
    let script = "hints.load('bow'):wait() local v = sound.play('bow.fsb#a') hints.unload('bow') kib(200)
        print(hints.load('sling'):wait()) kib(100) wait(0.5) show('bow') print(v:wait()) wait(0.05) print(cache.stats().used / 1024)";
    let printed = shows(game(), script);
    assert_has(&printed, "false no_room table");
    assert_has(&printed, "removable/hint/0, finished, 100");
}

#[test]
fn unloading_now_fades_the_voices_and_frees_the_memory_after_them() {
    let script =
        "hints.load('bow'):wait() local v = sound.play('bow.fsb') wait(0.1) hints.unload('bow', { now = true })
        print(v:reason(), cache.stats().used / 1024) wait(0.03) print(cache.stats().used / 1024)";
    let (sound, lines) = game().run(0.3, script);
    assert_eq!(lines.printed(), "unloaded 200, 100");
    assert!(largest_step(&sound.part(0, 0.05..0.3)) < 0.001);
}

#[test]
fn an_uncached_play_loads_on_demand_or_is_refused_and_is_listed_either_way() {
    let script = "print(sound.play('loose.fsb'):wait(), sound.play('ui.fsb'):wait()) show('loose')
        local e = cache.info(11).uncached[1] print(e.file, e.requests)";
    assert_eq!(shows(game(), script), "finished finished, cached/demand/0, loose.fsb 1");
    assert_eq!(
        shows(game().set("s_AllowNotCachedAccess", 0), script),
        "not_cached finished, uncached/demand/0, loose.fsb 1"
    );
}

#[test]
fn without_patching_each_play_copies_its_sample() {
    let script = "sound.play('ui.fsb') sound.play('ui.fsb') wait(0.1) print(cache.stats().used / 1024, cache.entry('ui.fsb').requests)
        kib(350) print(sound.play('ui.fsb'):reason()) wait(1.1) print(cache.stats().used / 1024)";
    assert_eq!(shows(game(), script), "100 2, nil, 100");
    assert_eq!(shows(game().set("s_AllowSoundBankPatching", 0), script), "300 2, no_room, 100");
}

#[test]
fn switching_sound_off_makes_entries_virtual_and_on_brings_all_back() {
    let script = "hints.load('bow') local v = sound.play('bow.fsb', { loop = true }) music.event{ song = 'dc.wav', volume = 0.5 } wait(0.2)
        settings.set('s_SoundEnable', 0) wait(0.2) show('ui', 'bow') print(cache.stats().used, v:status(), sound.play('dc.wav'):wait(), now())
        settings.set('s_SoundEnable', 1) wait(0.1) show('ui', 'bow') print(v:status())";
    let (sound, lines) = game().run(1.6, &format!("{SHOW}{script}"));
    assert_eq!(
        lines.printed(),
        "virtual/global/1 virtual/hint/1, 0 virtual finished 1.4, cached/global/1 cached/hint/1, playing"
    );
    assert_eq!([0.1, 0.3, 1.0, 1.55].map(|time| (sound.gain(time) * 100.0).round()), [100.0, 0.0, 0.0, 100.0]);
}

#[test]
fn voice_lines_are_cached_in_all_three_places_and_swap_with_the_language() {
    let lines = ["g/1", "g/deep/2", "l/1", "l/2", "h/1"]
        .map(|line| ["english", "german"].map(|language| format!("localization/{language}/{line}.fsb")));
    let project = lines.as_flattened().iter().fold(Project::new(), |project, path| project.bank(path, 1)).preloads(
        r#"<Global><Localization><Folder name="G"/></Localization></Global>
        <Level name="woods"><Localization><File name="l/1"/></Localization></Level>
        <GameHints><ambush><Localization><Folder name="h"/><File name="l/1"/></Localization></ambush></GameHints>"#,
    );
    let script = "local function list() local t = {} for i, e in ipairs(cache.info().cached) do t[i] = e.file:sub(14, -5) .. '=' .. e.refs end print(unpack(t)) end
        level.load('woods') hints.load('ambush'):wait() list() settings.set('language', 'German') wait() list() print(cache.stats().used)";
    assert_eq!(
        project.prints(0.1, script),
        "english/g/1=1 english/g/deep/2=1 english/l/1=2 english/h/1=1, german/g/1=1 german/g/deep/2=1 german/l/1=2 german/h/1=1, 4096"
    );
}

#[test]
fn a_defined_hint_replaces_the_files_under_its_references() {
    let script = "hints.load('bow'):wait() level.load('mod') wait() show('bow', 'gear', 'loose') level.unload() wait() show('bow', 'loose')";
    let project = game().file("scripts/levels/mod.lua", "hints.define('BOW', { 'loose.fsb', 'gear.fsb' })");
    assert_eq!(shows(project, script), "uncached/hint/0 cached/hint/1 cached/hint/1, cached/hint/1 uncached/hint/0");
}

#[test]
fn the_report_has_three_columns_counters_filters_and_a_log() {
    let script = "kib(800) hints.load('bow') hints.load('bow'):wait() hints.load('anim_sequence_bridgefalls') sound.play('bow.fsb') sound.play('sling.fsb') wait()
        print(cache.info(12)) print(#cache.info(11).projects[1].children, cache.info(13).projects[1].children[1].children[1].name)
        settings.set('s_FileCacheManagerDebugFilter', 'ag') local info = cache.info(11) print(#info.cached, #info.uncached, info.map)
        settings.set('s_SoundInfoLogFile', 'report') settings.set('s_SoundInfo', 11)";
    let project = game();
    let printed = project.run(0.1, &format!("{SHOW}{script}")).1.printed;
    let expected = "\
Cache: 500.00 KiB of 800.00 KiB in use, 0 B of it in stream buffers
Loaded                 | Cached                         | Not cached requests
. 500.00 KiB           | global: 100.00 KiB             |   (1) sling.fsb 100.00 KiB
  bow.fsb 100.00 KiB   |   (0) ui.fsb 100.00 KiB        |   (0) typo.fsb [1] not_found
  gear.fsb 100.00 KiB  | hint: 300.00 KiB               |
  loose.fsb 100.00 KiB |   (1) bow.fsb [2] 100.00 KiB   |
  sling.fsb 100.00 KiB |   (0) gear.fsb [2] 100.00 KiB  |
  ui.fsb 100.00 KiB    |   (0) loose.fsb [1] 100.00 KiB |
";
    assert_eq!(printed[..2], [expected, "0\ta"]);
    assert_eq!(printed[2], format!("1\t0\t{}{}{}{}", "a".repeat(8), "c".repeat(24), "f".repeat(8), ".".repeat(24)));
    assert_eq!(std::fs::read_to_string(project.path("report.txt")).unwrap(), printed[3]);
}

#[test]
fn assets_are_counted_by_path_and_type_and_call_back_on_a_tick() {
    let script = "local a = sound.load('loose.fsb', { on_loaded = function(asset, ok) print('loaded', asset:id(), ok, now()) end })
        local early = sound.play('loose.fsb') print(a:status(), early:status()) a:wait()
        local b, s = sound.load('LOOSE.fsb'), sound.load('loose.fsb', { type = 'stream' }) print(a:status(), b:id(), cache.entry('loose.fsb').refs)
        a:unload() a:unload() wait() print(early:status()) b:unload() print(early:reason(), b:status(), s:status())
        local c = sound.load('bow.fsb') local pending = sound.play('bow.fsb') c:unload() print(c:id(), pending:reason())
        sound.load('nope.wav', { on_loaded = function(_, ...) print((select(2, ...))) end }) wait(0.1)";
    assert_has(
        &shows(game().set("disk", "hdd"), script),
        "loading pending, loaded 1 true 0.02, cached 0 2, playing, unloaded uncached cached, 0 unloaded, not_found",
    );
}

#[test]
fn on_a_dvd_a_play_is_deferred_until_its_deadline() {
    let script =
        "hints.load('bow') local soon, patient = sound.play('gear.fsb', { deadline = 0.1 }), sound.play('gear.fsb')
        print(soon:wait(), now(), patient:status())";
    let (sound, lines) = game().set("disk", "dvd").run(0.5, script);
    assert_eq!((lines.printed().as_str(), sound.extent().start), ("too_late 0.11 pending", frames(0.28)));
}
