//! Random use of the cache, against a model that only counts.

use crate::measure::Sound;
use crate::project::*;
use hark::{
    AssetPath, CacheState, Group, LoadType, PlayOptions, Reason, RequestStatus, Seconds, Status, UnloadOptions,
};
use proptest::prelude::*;

const BANKS: usize = 6;

/// Hint `h` has banks `h` and `h + 1`, so neighbours share one.
fn banks_of(hint: usize) -> [usize; 2] {
    [hint, (hint + 1) % BANKS]
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_budget_holds_playing_banks_stay_and_references_return_to_zero(
        steps in prop::collection::vec((0..12, 0..BANKS, 20..400u64), 1..150),
        disk in prop::sample::select(&["instant", "ssd", "hdd", "dvd"][..]),
    ) {
        let name = |bank: usize| format!("{bank}.fsb");
        let hints: String = (0..BANKS).map(|h| format!("<h{h}>{}</h{h}>", banks_of(h).map(|b| format!("<File name='{b}.fsb'/>")).concat())).collect();
        let project = (0..BANKS).fold(Project::empty(), |project, bank| project.bank(&name(bank), 10 + 15 * bank));
        let project = project.preloads(&format!("<GameHints>{hints}</GameHints>")).set("disk", disk).set("s_FileCacheManagerSize", 0.25);
        let (mut offline, log) = project.open("");
        let (mut held, mut assets, mut voices) = ([0u32; BANKS], Vec::new(), Vec::new());
        let (mut budget, mut used) = (256 << 10, 0);
        for (action, bank, kib) in steps {
            let (hint, mut engine) = (format!("h{bank}"), offline.engine());
            let sounding: Vec<_> = voices.iter().copied().filter(|&(_, voice)| engine.status(voice) == Status::Playing).collect();
            match action {
                0..=2 => {
                    engine.load_hint(&hint);
                    held[bank] += 1;
                }
                3..=5 => {
                    prop_assert_eq!(engine.unload_hint(&hint, &UnloadOptions { now: Some(action == 5) }), held[bank] > 0);
                    held[bank] = held[bank].saturating_sub(1);
                }
                6 | 7 => voices.push((bank, engine.play(&name(bank), &PlayOptions { looping: Some(action == 7), ..Default::default() }).unwrap())),
                8 => voices.iter().filter(|voice| voice.0 == bank).for_each(|voice| engine.stop(voice.1, Seconds::ZERO)),
                9 => assets.push((bank, engine.load_sound(&name(bank), LoadType::Resident).unwrap())),
                10 => assets.extract_if(.., |asset| asset.0 == bank).for_each(|(_, asset)| engine.unload_sound(asset)),
                _ => {
                    budget = kib << 10;
                    engine.set("s_FileCacheManagerSize", &(kib as f64 / 1024.0).to_string()).unwrap();
                }
            }
            drop(engine);
            Sound::render(&mut offline, 0.01);

            let engine = offline.engine();
            let entry = |bank| engine.cache_entry(&AssetPath::new(&name(bank)).unwrap());
            let stats = engine.cache_stats();
            // Only a budget that falls under what is playing can be exceeded, and then nothing more comes in.
            prop_assert!(stats.used <= budget.max(used), "{stats:?} with a budget of {budget}");
            used = stats.used;
            let playing: u64 = (0..BANKS)
                .filter(|&bank| voices.iter().any(|voice| voice.0 == bank && engine.status(voice.1) != Status::Ended))
                .filter_map(entry)
                .map(|entry| entry.bytes)
                .sum();
            prop_assert!(stats.groups.values().sum::<u64>() <= budget.max(playing), "{stats:?} with a budget of {budget}");
            for (bank, voice) in sounding {
                match engine.reason(voice) {
                    None => prop_assert_eq!(entry(bank).unwrap().bytes, (10 + 15 * bank as u64) << 10),
                    Some(Reason::Unloaded) => prop_assert!(matches!(action, 5 | 10) && entry(bank).unwrap().refs == 0),
                    Some(reason) => prop_assert!(matches!(reason, Reason::Finished | Reason::Stopped)),
                }
            }
            for bank in 0..BANKS {
                let by_hints: u32 = (0..BANKS).filter(|&hint| banks_of(hint).contains(&bank)).map(|hint| held[hint]).sum();
                let refs = by_hints + assets.iter().filter(|asset| asset.0 == bank).count() as u32;
                prop_assert_eq!(entry(bank).map_or(0, |entry| entry.refs), refs);
            }
        }

        // With room for all, everything that is referenced comes in.
        offline.engine().set("s_FileCacheManagerSize", "1").unwrap();
        Sound::render(&mut offline, 2.0);
        let mut engine = offline.engine();
        let entries = |engine: &hark::Engine| (0..BANKS).filter_map(|bank| engine.cache_entry(&AssetPath::new(&name(bank)).unwrap())).collect::<Vec<_>>();
        prop_assert!(entries(&engine).iter().all(|entry| entry.refs == 0 || entry.state == CacheState::Cached), "{:?}", entries(&engine));
        assets.into_iter().for_each(|(_, asset)| engine.unload_sound(asset));
        (0..BANKS).for_each(|hint| (0..held[hint]).for_each(|_| assert!(engine.unload_hint(&format!("h{hint}"), &UnloadOptions::default()))));
        prop_assert!(entries(&engine).iter().all(|entry| entry.refs == 0));
        [Group::Hint, Group::Demand].into_iter().for_each(|group| engine.clear_cache(Some(group)));
        drop(engine);
        Sound::render(&mut offline, 0.05);
        prop_assert_eq!((offline.engine().cache_stats().used, log.lines().errors.len()), (0, 0));
    }
}

const SONGS: usize = 3;

proptest! {
    #![proptest_config(seeded(96))]

    /// A song's head takes 256 KiB and its stream's buffers 275 KiB, so these budgets hold few of either.
    #[test]
    fn in_a_tight_budget_every_request_ends_and_priming_leaves_nothing_behind(
        steps in prop::collection::vec((0..12, 0..SONGS, 200..1200u64), 1..40),
        disk in prop::sample::select(&["instant", "ssd", "hdd"][..]),
    ) {
        let name = |song: usize| format!("{song}.wav");
        let project = (0..SONGS).fold(Project::empty(), |project, song| project.wav(&name(song), &[0.1; 150_000]));
        let project = project.set("disk", disk).set("s_FileCacheManagerSize", 0.5);
        let (mut offline, log) = project.open("");
        let (mut assets, mut requests, mut voices) = (Vec::new(), Vec::new(), Vec::new());
        for (action, song, kib) in steps {
            let (path, mut engine) = (AssetPath::new(&name(song)).unwrap(), offline.engine());
            match action {
                0..=3 => {
                    let asset = engine.load_sound(&name(song), LoadType::Stream).unwrap();
                    if action > 0 {
                        engine.prime(asset, action == 3).unwrap();
                    }
                    assets.push((song, asset));
                }
                4 => assets.extract_if(.., |asset| asset.0 == song).for_each(|(_, asset)| engine.unload_sound(asset)),
                5..=7 => {
                    let group = [Group::Partial, Group::Music, Group::Hint][action as usize - 5];
                    requests.push(engine.cache_file(&path, group).unwrap());
                }
                8 => _ = engine.remove_cached(&path, &UnloadOptions { now: Some(kib % 2 == 0) }),
                9 => voices.push(engine.play(&name(song), &PlayOptions { looping: Some(true), ..Default::default() }).unwrap()),
                10 => voices.drain(..).for_each(|voice| engine.stop(voice, Seconds::ZERO)),
                _ => engine.set("s_FileCacheManagerSize", &(kib as f64 / 1024.0).to_string()).unwrap(),
            }
            drop(engine);
            Sound::render(&mut offline, 0.01);
        }

        Sound::render(&mut offline, 1.0);
        let changes = log.lines().events("cache").len();
        Sound::render(&mut offline, 0.2);
        prop_assert_eq!(log.lines().events("cache").len(), changes, "the cache has not come to rest");
        let mut engine = offline.engine();
        prop_assert!(assets.iter().all(|&(_, asset)| engine.asset_status(asset) != RequestStatus::Loading));
        prop_assert!(requests.iter().all(|&request| engine.request_status(request) != RequestStatus::Loading));

        // The files' other references stay, and must not keep a primed stream.
        voices.into_iter().for_each(|voice| engine.stop(voice, Seconds::ZERO));
        assets.into_iter().for_each(|(_, asset)| engine.unload_sound(asset));
        prop_assert_eq!(engine.cache_stats().streams, 0);
        engine.clear_cache(None);
        drop(engine);
        Sound::render(&mut offline, 0.5);
        prop_assert_eq!((offline.engine().cache_stats().used, log.lines().errors.len()), (0, 0));
    }
}

#[test]
fn a_streams_head_gives_way_to_its_primed_buffers() {
    let script = "local song = sound.load('song.wav', { type = 'stream' })
        print(song:prime():wait(), cache.entry('song.wav').state)";
    for disk in ["instant", "ssd", "dvd"] {
        let project = Project::empty().wav("song.wav", &[0.1; 150_000]).set("s_FileCacheManagerSize", 0.5);
        assert_eq!(project.set("disk", disk).prints(2.0, script), "true no_room");
    }
}
