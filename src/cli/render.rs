//! `hark render`.

use super::arguments::{Common, Render};
use super::trace_file::TraceFile;
use super::{catch_interrupts, count_errors, has_ending, interrupted, outputs, say};
use anyhow::ensure;
use hark::formats::{SOUND_EXTENSIONS, UNREAD_EXTENSIONS, WavWriter};
use hark::{Builder, Frame, RATE, Recording, Reporter, Seconds, TICK};
use indicatif::{ProgressBar, ProgressStyle};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// Where a render with no `--seconds` gives up.
const LONGEST: Frame = 10 * 60 * RATE as Frame;

pub fn render(common: &Common, Render { run, output, report, replay, bits }: &Render) -> anyhow::Result<()> {
    let started = Instant::now();
    catch_interrupts()?;
    outputs::spare_inputs(common, run, Some(output), report.as_deref(), replay.as_deref())?;
    report.as_deref().map_or(Ok(()), outputs::check_writable)?;
    let recording = replay.as_deref().map(Recording::open).transpose()?;
    let is_named_as_sound = has_ending(output, &SOUND_EXTENSIONS) || has_ending(output, &UNREAD_EXTENSIONS);
    ensure!(has_ending(output, &["wav"]) || !is_named_as_sound, "render writes WAV only");
    let length = run.seconds.map(Seconds::frames).or(recording.as_ref().map(Recording::frames));
    let template = if length.is_some() { "{wide_bar} {pos} of {len} s" } else { "{spinner} {pos} s" };
    let bar = ProgressBar::new(length.unwrap_or(LONGEST) / Frame::from(RATE))
        .with_style(ProgressStyle::with_template(template)?);
    let messages = bar.clone();
    let builder = run.builder(common)?.messages(move |record| messages.suspend(|| hark::console(record)));
    let builder = recording.into_iter().fold(builder, Builder::replay);
    let (builder, mut reporter) = match report {
        Some(path) => {
            let (builder, reporter) = Reporter::attach(builder);
            (builder, Some((reporter, path)))
        }
        None => (builder, None),
    };
    let (builder, trace) = TraceFile::attach(builder, run.trace.as_deref())?;
    let (builder, plays_output) = outputs::watch_plays(builder, common, output);
    let mut offline = builder.offline()?;
    offline.stop_at(length.unwrap_or(LONGEST));

    let channels = offline.layout().channels();
    let mut wav = WavWriter::create(output, RATE, channels, *bits)?;
    wav.check_room(length.unwrap_or(0))?;
    let mut meter = hark::loudness_meter(channels)?;
    let (mut samples, mut written, mut peak) = (vec![0.0; TICK * channels], 0, 0f32);
    loop {
        ensure!(!interrupted(), "interrupted; nothing was written");
        let ready = (offline.prepare() / channels) as Frame;
        let end = length.or(offline.ends_at()).unwrap_or(LONGEST).min(length.unwrap_or(LONGEST));
        let samples = &mut samples[..ready.min(end.saturating_sub(written)) as usize * channels];
        offline.render(samples);
        ensure!(!plays_output.load(Relaxed), "{}: it is this run's input; write elsewhere", output.display());
        wav.write(samples)?;
        meter.add_frames_f32(samples)?;
        reporter.iter_mut().try_for_each(|(reporter, _)| reporter.add(&mut offline, samples))?;
        peak = samples.iter().fold(peak, |peak, sample| peak.max(sample.abs()));
        written += (samples.len() / channels) as Frame;
        bar.set_position(written / Frame::from(RATE));
        if written >= end {
            break;
        }
    }
    bar.finish_and_clear();
    offline.finish();
    wav.finish(None)?;
    trace.finish()?;
    let title =
        run.level.clone().or(offline.level()).or(run.script.as_ref().map(|script| script.display().to_string()));
    reporter.iter().try_for_each(|(reporter, path)| reporter.save(title.as_deref().unwrap_or("main"), path))?;

    if length.is_none() && written == LONGEST {
        say("stopped at ten minutes: call quit(), or give --seconds");
    } else if length.is_none() && !offline.has_quit() && offline.engine().counts().voices > 0 {
        say("loops and music do not keep a render going: give --seconds to hear more of them");
    }
    let (seconds, taken) = (written as f64 / f64::from(RATE), started.elapsed().as_secs_f64());
    let (peak, loudness) = (20.0 * peak.log10(), meter.loudness_global()?);
    say(format!(
        "{}: {seconds:.2} s, peak {peak:.1} dBFS, {loudness:.1} LUFS, rendered in {taken:.2} s",
        output.display()
    ));
    count_errors(offline.engine().errors())
}
