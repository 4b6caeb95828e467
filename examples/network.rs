//! A server and two clients in one process. The server runs the level, and each client gets only what its player
//! should hear, as JSON. Run it with `cargo run --example network`.

use hark::{Message, Runtime, TICK};

const LEVEL: &str = r#"
local ann, bob = players.get("ann"), players.get("bob")
bob:set{ position = {200, 0, 0} }
music.level{ song = "music/forest.fsb" }
actors.spawn{ position = {4, 2, 0}, ambient = { sound = "sounds/forest/forest.fsb#river", radius = 20 } }
wait(1)
bob:play("sounds/weapons/pistol.fsb#fire_1", { radius = 80 })
music.event{ song = "music/cave.it", section = 4, transition = "fast_fade", instigator = bob }
ann:hear("sounds/ui/chime.wav")
"#;

fn main() -> anyhow::Result<()> {
    let project =
        |script: &str| Runtime::builder(env!("CARGO_MANIFEST_DIR")).file("scripts/main.lua", script.as_bytes());
    // With its sound off, a server reads only the headers of files.
    let mut server = project(LEVEL).set("s_SoundEnable", 0).offline()?;
    let mut clients = Vec::new();
    for name in ["ann", "bob"] {
        let player = server.engine().add_player(name)?;
        server.engine().start_relay(player)?;
        clients.push((name, player, project("").offline()?, 0, 0f32));
    }

    let mut samples = [0.0; 2 * TICK];
    for _ in 0..300 {
        server.render(&mut samples);
        for (name, player, client, bytes, peak) in &mut clients {
            let packet = serde_json::to_vec(&server.engine().take_messages(*player))?;
            *bytes += packet.len();
            for message in serde_json::from_slice::<Vec<Message>>(&packet)? {
                if let Message::Play { sound, .. } = &message {
                    println!("{name} hears {sound}");
                }
                client.engine().apply(&message)?;
            }
            client.render(&mut samples);
            *peak = samples.iter().fold(*peak, |peak, sample| peak.max(sample.abs()));
        }
    }
    for (name, _, mut client, bytes, peak) in clients {
        let engine = client.engine();
        let song = engine.current_music(engine.local_player()).map_or("nothing".into(), |playing| playing.song);
        println!("{name}: {bytes} bytes received, peak {peak:.2}, now playing {song}");
    }
    Ok(())
}
