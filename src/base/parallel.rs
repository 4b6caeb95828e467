use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// As much as a main thread has. Scripts can nest deeply.
pub const STACK: usize = 8 << 20;

/// Does `work` on each item, on every core, and gives the results in the items' order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        indices.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(items.len());
        let threads: Vec<_> = (0..cores)
            .filter_map(|_| std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, drain).ok())
            .collect();
        let joined = threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.collect::<Vec<_>>()
    });
    // Nothing is left, unless no thread could be started.
    results.extend(drain());
    results.sort_unstable_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
