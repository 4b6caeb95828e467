//! Times Hark's features through Lua, Rust and the commands. Run it with `cargo bench`, or with part of a line's name
//! after `--`. A time is the best of five rounds. The last column is the most heap that this process held for the line.

mod calls;
mod commands;
mod files;
mod live;
mod logic;
mod ticks;
mod timing;

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let live = if filter.starts_with("live") { live::LINES } else { &[] };
    let lines = [calls::LINES, ticks::LINES, logic::LINES, files::LINES, commands::LINES, live].concat();
    assert!(lines.iter().any(|line| line.0.contains(&filter)), "no line has '{filter}' in its name");
    for (name, unit, measure) in lines.into_iter().filter(|line| line.0.contains(&filter)) {
        let scales = [("ns", 1e9), ("µs", 1e6), ("ms", 1e3), ("KiB", 1.0 / 1024.0)];
        let scale = scales.into_iter().find(|scale| scale.0 == unit).map_or(1.0, |scale| scale.1);
        MEMORY.reset_peak_usage();
        match measure() * scale {
            figure if figure.is_nan() => println!("{name:48} skipped: it needs the corpus in ../shared/corpus"),
            figure => println!("{name:48}{figure:10.2} {unit:12}{:6.0} MiB", MEMORY.peak_usage_as_mb()),
        }
    }
}
