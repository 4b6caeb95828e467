//! Hark, through its public API, at default settings but with the voice limit at N. Ticks and mixing both count.

use super::{Engine, Peer};
use crate::workload::*;
use hark::{ActorId, ActorOptions, BusOptions, Distance, Gain, LoadType, Offline, Pitch, PlayOptions, RequestStatus};
use hark::{ReverbChoice, Runtime, Seconds, Vector};
use std::io::Cursor;

pub fn peers() -> Vec<Peer> {
    let create = |scene: &Scene| Hark::new(scene).expect("Hark takes the scene");
    vec![Peer { has_reverb: true, ..Peer::new("hark", "0.1.0", "sinc8", create) }]
}

struct Hark {
    offline: Offline,
    actors: Vec<ActorId>,
}

impl Hark {
    fn new(scene: &Scene) -> hark::Result<Self> {
        // This crate's folder has no scripts and no content, so it is an empty project.
        let mut builder = Runtime::builder(env!("CARGO_MANIFEST_DIR")).set("voices", scene.voices.len());
        for (index, clip) in scene.clips.iter().enumerate() {
            builder = builder.file(&format!("content/{index}.wav"), wav(clip, scene.clip_rate));
        }
        let mut offline = builder.offline()?;

        // Loading is setup, so it is done before any voice plays.
        for index in 0..scene.clips.len() {
            let asset = offline.engine().load_sound(&format!("{index}.wav"), LoadType::Resident)?;
            while offline.engine().asset_status(asset) == RequestStatus::Loading {
                offline.render(&mut [0.0; 2 * hark::TICK]);
            }
        }
        let silence = offline.prepare();
        offline.render(&mut vec![0.0; silence]);

        let mut engine = offline.engine();
        engine.set_bus("master", &BusOptions { volume: Some(Gain::new(MASTER_GAIN.into())?), ..Default::default() })?;
        engine.set_level_reverb(scene.reverb.then(|| ReverbChoice::Preset("hall".into())))?;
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
            let name = format!("{}.wav", voice.clip);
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
        Ok(Self { offline, actors })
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
    }
}

/// The scene has Y up and the listener facing -Z. Hark has Z up and the listener facing +Y.
fn vector([x, y, z]: [f32; 3]) -> Vector {
    Vector::new(x.into(), (-z).into(), y.into()).expect("the scene is finite")
}

fn wav(clip: &[i16], sample_rate: u32) -> Vec<u8> {
    let spec =
        hound::WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format: hound::SampleFormat::Int };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec).expect("memory takes any write");
    clip.iter()
        .try_for_each(|&sample| writer.write_sample(sample))
        .and_then(|()| writer.finalize())
        .expect("memory takes any write");
    bytes.into_inner()
}
