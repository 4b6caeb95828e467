//! `hark play`.

use super::arguments::{Common, PlayArguments};
use super::dashboard::{DashboardThread, Log};
use super::interrupts::while_saving;
use super::trace_file::TraceFile;
use super::{audition, catch_interrupts, count_errors, interrupted, outputs};
use hark::{AtomicFile, BusOptions, DeviceEvent, Gain, LiveConsole, Speakers, printable};
use std::io::{IsTerminal, stdin, stdout};
use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

const POLL: Duration = Duration::from_millis(5);
/// Seconds for the last fade to get through the mixer.
const LAST_FADE: f64 = 0.03;

pub fn play(common: &Common, PlayArguments { run, device, record, plain }: &PlayArguments) -> anyhow::Result<()> {
    catch_interrupts()?;
    record.as_deref().map_or(Ok(()), outputs::spare_all_but_recordings)?;
    outputs::spare_inputs(common, run, None, record.as_deref(), None)?;
    record.as_deref().map_or(Ok(()), outputs::check_writable)?;
    let (mut builder, trace) = TraceFile::attach(run.builder(common)?.watch(), run.trace.as_deref())?;
    builder = if record.is_some() { builder.record() } else { builder };
    let on_terminal = stdout().is_terminal() && stdin().is_terminal() && std::env::var("TERM").as_deref() != Ok("dumb");
    let log = (on_terminal && !plain && !run.script.as_deref().is_some_and(audition::is_sound)).then(Log::default);
    let (live, mixer) = log.iter().fold(builder, |builder, log| log.attach(builder)).live()?;
    let live = Arc::new(live);
    let (buffer, notices) = (live.lock().engine().settings().device_buffer, log.clone());
    let report = move |event: DeviceEvent| match &notices {
        Some(log) => log.warn(&event.to_string()),
        None => LiveConsole::say(&printable(&event.to_string())),
    };
    let speakers = match device {
        Some(name) => Speakers::open_device(name, mixer, Duration::from_secs_f64(buffer), report)?,
        None => Speakers::open(mixer, Duration::from_secs_f64(buffer), report)?,
    };

    let dashboard = log.map(|log| DashboardThread::start(live.clone(), log)).transpose()?;
    let user_has_left = || interrupted() || dashboard.as_ref().is_some_and(DashboardThread::has_ended);
    let time_is_up = || run.seconds.is_some_and(|seconds| live.lock().engine().now() >= seconds.get());
    while !(user_has_left() || time_is_up() || live.lock().has_quit()) {
        sleep(POLL);
    }
    let mut runtime = live.lock();
    runtime.finish();
    runtime.quit();
    // This takes the reverb's tail down too.
    runtime.engine().set_bus("master", &BusOptions { volume: Some(Gain::new(0.0)?), ..Default::default() })?;
    let silent_at = runtime.engine().now() + LAST_FADE + buffer;
    drop(runtime);
    while live.played() < silent_at {
        sleep(POLL);
    }
    drop(speakers);
    let recording = live.lock().recording();
    let saved = while_saving(|| {
        if let (Some(path), Some(recording)) = (record, recording) {
            AtomicFile::save(path, &recording.to_bytes()?)?;
        }
        trace.finish()
    });
    let shown = dashboard.map_or(Ok(()), DashboardThread::close);
    LiveConsole::flush();
    saved.and(shown)?;
    count_errors(live.lock().engine().errors())
}
