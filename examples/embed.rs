//! Hark inside a game: the game moves actors and emits events, a script decides what they sound like, and the mix
//! goes to rodio. Run it with `cargo run --example embed`.

use hark::{ActorOptions, Data, Runtime, Speakers, Vector};
use rodio::Source;
use std::time::Duration;

const SCRIPT: &str = r#"
events.on("spawned", function(who)
  who:set{ ambient = { sound = "sounds/battle/tank.fsb#drive", radius = 60, volume = 0.6 } }
end)
events.on("fired", function(who)
  events.emit("reloaded", who:play("sounds/battle/tank.fsb#cannon", { slot = "interact", radius = 200 }):wait())
end)
"#;

const FRAME: Duration = Duration::from_millis(16);
const SPEED: f64 = 14.0;

fn main() -> hark::Result<()> {
    let project = Runtime::builder(env!("CARGO_MANIFEST_DIR")).file("scripts/main.lua", SCRIPT.as_bytes());
    let (live, mixer) = project.live()?;

    // The mixer is a `rodio::Source`. A game that has a rodio output already gives it to that, with
    // `sink.mixer().add(mixer)`. `Speakers` is for one that has none.
    println!("{} channels at {} Hz", mixer.channels(), mixer.sample_rate());
    let buffer = Duration::from_secs_f64(live.lock().engine().settings().device_buffer);
    let _speakers = Speakers::open(mixer, buffer, |event| eprintln!("{event}"))?;

    let tank = live.lock().engine().spawn(&ActorOptions { name: Some("tank".into()), ..Default::default() })?;
    live.lock().on("reloaded", |values| println!("the script says that the shot is over: {values:?}"))?;

    for frame in 0..300 {
        let mut runtime = live.lock();
        let x = SPEED * (runtime.engine().now() - 2.5);
        runtime.engine().place(tank, Vector::new(x, 6.0, 0.0)?, Vector::new(SPEED, 0.0, 0.0)?);
        match frame {
            0 => runtime.emit("spawned", &[Data::Actor(tank)])?,
            120 => runtime.emit("fired", &[Data::Actor(tank)])?,
            _ => {}
        }
        drop(runtime);
        std::thread::sleep(FRAME);
    }
    Ok(())
}
