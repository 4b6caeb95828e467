//! `hark play`.

use super::arguments::{Common, Run};
use super::trace_file::TraceFile;
use super::{catch_interrupts, count_errors, interrupted, say};
use hark::{BusOptions, Gain, Speakers};
use std::thread::sleep;
use std::time::Duration;

const POLL: Duration = Duration::from_millis(5);
/// Seconds for the last fade to get through the mixer.
const LAST_FADE: f64 = 0.03;

pub fn play(common: &Common, run: &Run) -> anyhow::Result<()> {
    catch_interrupts()?;
    let (builder, trace) = TraceFile::attach(run.builder(common).watch(), run.trace.as_deref())?;
    let (live, mixer) = builder.live()?;
    let buffer = live.lock().engine().settings().device_buffer;
    let speakers = Speakers::open(mixer, Duration::from_secs_f64(buffer), say)?;

    let time_is_up = || run.seconds.is_some_and(|seconds| live.lock().engine().now() >= seconds.get());
    while !(interrupted() || time_is_up() || live.lock().has_quit()) {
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
    trace.finish()?;
    count_errors(live.lock().engine().errors())
}
