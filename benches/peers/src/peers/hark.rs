//! Hark, through its public API, at default settings but with the voice limit at N. Ticks and mixing both count.

use super::{Engine, Peer};
use crate::workload::*;
use hark::formats::fsb::{BankCodec, BankWriter};
use hark::formats::{Codec, SoundInfo};
use hark::{ActorId, ActorOptions, BusOptions, Distance, Gain, LoadType, Offline, Pitch, PlayOptions, RequestStatus};
use hark::{ReverbChoice, Runtime, Seconds, SphereOptions, Vector, ZoneOptions};

pub fn peers() -> Vec<Peer> {
    let peer = |name, codec| {
        Peer::new(name, "0.1.0", "sinc8", move |scene: &Scene| Hark::new(scene, codec).expect("Hark takes the scene"))
    };
    vec![
        Peer { has_reverb: true, has_filters: true, ..peer("hark", BankCodec::Pcm) },
        Peer { spatial_only: true, ..peer("hark-ima", BankCodec::Ima) },
    ]
}

struct Hark {
    offline: Offline,
    actors: Vec<ActorId>,
    started: bool,
}

impl Hark {
    fn new(scene: &Scene, codec: BankCodec) -> hark::Result<Self> {
        let project = tempfile::tempdir()?;
        std::fs::create_dir(project.path().join("content"))?;
        bank(scene, codec)?.save(&project.path().join("content/clips.fsb"))?;
        let mut offline = Runtime::builder(project.path()).set("voices", scene.voices.len()).offline()?;

        // Loading is setup, so it is done before any voice plays.
        let asset = offline.engine().load_sound("clips.fsb", LoadType::Resident)?;
        while offline.engine().asset_status(asset) == RequestStatus::Loading {
            offline.render(&mut [0.0; 2 * hark::TICK]);
        }
        let silence = offline.prepare();
        offline.render(&mut vec![0.0; silence]);

        let mut engine = offline.engine();
        engine.set_bus("master", &BusOptions { volume: Some(Gain::new(MASTER_GAIN.into())?), ..Default::default() })?;
        engine.set_level_reverb(scene.reverb.then(|| ReverbChoice::Preset("hall".into())))?;
        if scene.filtered {
            // The listener stands in a dry booth, so each voice is sent to the reverb of the level outside it.
            let sphere = SphereOptions { center: Some(Vector::default()), radius: Some(Distance::new(1.0)?) };
            let reverb = Some(ReverbChoice::Preset("none".into()));
            engine.add_zone(&ZoneOptions { sphere: Some(sphere), reverb, ..Default::default() })?;
            // Every voice gets its ray before it starts. After the first block the budget is the default again.
            engine.set("rays", &scene.voices.len().to_string())?;
            engine.set_ray_cast(Some(Box::new(|_, _| 1.0)));
        }
        let mut actors = Vec::new();
        for voice in &scene.voices {
            let options = PlayOptions {
                looping: Some(true),
                volume: Some(Gain::new(voice.gain.into())?),
                pitch: Some(Pitch::new(voice.pitch.into())?),
                start: Some(Seconds::new(f64::from(voice.start_frame) / f64::from(scene.clip_rate))?),
                min_distance: Some(Distance::new(MIN_DISTANCE.into())?),
                radius: Some(Distance::new(MAX_DISTANCE.into())?),
                ..Default::default()
            };
            let name = format!("clips.fsb#{}", voice.clip);
            if scene.spatial {
                let (actor, motion) = (engine.spawn(&ActorOptions::default())?, voice.motion(0));
                engine.place(actor, vector(motion.position), vector(motion.velocity));
                engine.play_on(actor, &name, &options)?;
                actors.push(actor);
            } else {
                engine.play(&name, &options)?;
            }
        }
        drop(engine);
        Ok(Self { offline, actors, started: false })
    }
}

impl Engine for Hark {
    fn update(&mut self, motions: &[Motion]) {
        let mut engine = self.offline.engine();
        for (&actor, motion) in self.actors.iter().zip(motions) {
            engine.place(actor, vector(motion.position), vector(motion.velocity));
        }
    }

    fn render(&mut self, out: &mut [f32]) {
        self.offline.render(out);
        if !std::mem::replace(&mut self.started, true) {
            self.offline
                .engine()
                .set("rays", &hark::Settings::default().rays.to_string())
                .expect("the default is valid");
        }
    }
}

/// The scene has Y up and the listener facing -Z. Hark has Z up and the listener facing +Y.
fn vector([x, y, z]: [f32; 3]) -> Vector {
    Vector::new(x.into(), (-z).into(), y.into()).expect("the scene is finite")
}

fn bank(scene: &Scene, codec: BankCodec) -> hark::Result<BankWriter> {
    let mut bank = BankWriter::new(codec);
    for (index, clip) in scene.clips.iter().enumerate() {
        let (name, rate, frames) = (format!("clip_{index}"), scene.clip_rate, clip.len() as u64);
        let (loop_range, data, markers, tempo) = Default::default();
        bank.add(
            &SoundInfo {
                name,
                codec: Codec::Int { bytes: 2, big_endian: false, unsigned: false },
                rate,
                channels: 1,
                frames,
                loop_range,
                data,
                markers,
                tempo,
            },
            clip,
        )?;
    }
    Ok(bank)
}
