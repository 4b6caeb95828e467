//! A server's messages make a client hear what that player would hear on the server.

use crate::measure::*;
use crate::project::*;
use hark::Message;

const SERVER: &str = "local ann, bob = players.add('ann'), players.add('bob') bob:set{ position = {100, 0, 0}, forward = {1, 0, 0} }
    zones.add{ sphere = { center = {100, 0, 0}, radius = 20 }, reverb = { taps = { { delay = 0.05, gain = 0.3 } } } }
    mix.bus('guns', { volume = 0.5 }) music.level{ song = 'dc.wav' } mix.bus('music', { volume = 0.2 })
    local car = actors.spawn{ position = {-20, 3, 0}, ambient = { sound = 'tone.wav', radius = 15, volume = 0.5 } } car:move_to({120, 3, 0}, 2)
    wait(0.3) sound.play('tone.wav', { position = {103, 1, 0}, radius = 10, bus = 'guns', pitch = 2, delay = 0.0031 })
    local v = ann:hear('dc.wav', { volume = 0.3 }) wait(0.1) v:pause() wait(0.1) v:resume() wait(0.1) v:stop(0.2)
    music.event{ song = 'tone.wav', instigator = bob, transition = 'fast_fade' } dialog.say(ann, 'hello')";

const MIXING_SERVER: &str = "players.add('ann') players.add('bob'):set{ position = {0, 20, 0} } mix.hdr{ min_top = 90 }
    sound.play('tone.wav', { loop = true, loudness = 88, position = {0, 10, 0} }) mix.duck{ bus = 'effects', by = 'dialog', db = -6 }
    mix.snapshot('dull', { buses = { effects = { db = -2, cutoff = 900, pitch = 1.5 } }, fade = 0.1 })
    local door = world.wall{ box = { min = {-5, 4, -5}, max = {5, 5, 5} } } wait(0.3) door:open() wait(0.3) door:close() wait(0.2) door:remove()
    local dull = mix.push('dull') wait(0.4) dull:release() wait(0.3) sound.play('dc.wav', { bus = 'dialog', volume = 0.1 })";

#[test]
fn each_client_hears_what_its_player_does() {
    compare_clients(SERVER);
}

#[test]
fn clients_get_the_window_snapshots_ducks_and_walls() {
    compare_clients(MIXING_SERVER);
}

fn compare_clients(script: &str) {
    let project = Project::new().wav("localization/english/hello.wav", &tone(300.0, 0.2, 48_000));
    for name in ["ann", "bob"] {
        let expected = Sound::render(&mut project.builder(script).0.player(name).offline().unwrap(), 2.2);
        let ((mut server, _), (mut client, log)) = (project.open(script), project.open(""));
        let player = server.engine().add_player(name).unwrap();
        server.engine().start_relay(player).unwrap();
        let mut heard = Vec::new();
        while heard.len() < expected.samples.len() {
            let mut samples = vec![0.0; server.prepare()];
            server.render(&mut samples);
            let wire = serde_json::to_string(&server.engine().take_messages(player)).unwrap();
            serde_json::from_str::<Vec<Message>>(&wire)
                .unwrap()
                .iter()
                .for_each(|message| client.engine().apply(message).unwrap());
            client.render(&mut samples);
            heard.extend(samples);
        }
        assert_eq!(log.lines().errors, [""; 0]);
        assert!(rms(&expected.samples) > 0.05);
        for (heard, expected) in heard.chunks(4800).zip(expected.samples.chunks(4800)) {
            assert_near(rms(heard), rms(expected), 0.002);
        }
    }
}
