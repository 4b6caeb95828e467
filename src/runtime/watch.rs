//! Watching a project's folders. An event only says when to look: listings are compared, so it does not matter how an
//! editor saves.

use super::source::Source;
use crate::base::{Error, Result, STACK};
use crate::vfs::{Edit, Project, find_child};
use foldhash::HashSet;
use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Config, Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

/// A save is over when its folder has been quiet for this long.
const QUIET: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 5 } else { 30 });
/// How long to wait for a file that is still open, empty or missing, since an editor may be half way through a save.
const PATIENCE: Duration = Duration::from_millis(300);
/// A folder that is never quiet is looked at this often.
const LONGEST: Duration = Duration::from_secs(2);
const PARTS: [&str; 2] = ["scripts", "content"];

/// Edits that belong together, and the new problems that listing the folders met.
pub type Batch = (Vec<Edit>, Vec<Error>);

/// Its thread ends when it is dropped.
pub struct Watch {
    pub batches: Receiver<Batch>,
    events: Sender<Option<Event>>,
}

struct Lookout {
    source: Source,
    root: PathBuf,
    watcher: RecommendedWatcher,
    events: Receiver<Option<Event>>,
    /// By part.
    listings: [Project; 2],
    problems: HashSet<Error>,
    /// Which parts may have changed.
    stirred: [bool; 2],
    /// Files that have been written to and not closed. Only Linux says when one is.
    open: HashSet<PathBuf>,
}

impl Watch {
    /// Also gives the project's files, which are listed once the watch has begun.
    pub fn start(source: Source, mut report: impl FnMut(Error)) -> Result<(Self, Project)> {
        let ((sender, events), (outbox, batches)) = (channel(), channel());
        let theirs = sender.clone();
        // An error may stand for lost events.
        let handler = move |event: notify::Result<Event>| _ = theirs.send(Some(event.unwrap_or_default()));
        let watcher =
            RecommendedWatcher::new(handler, Config::default().with_follow_symlinks(false)).map_err(failure)?;
        let mut lookout = Lookout {
            root: dunce::canonicalize(&source.root)?,
            source,
            watcher,
            events,
            listings: Default::default(),
            problems: HashSet::default(),
            stirred: [true; 2],
            open: HashSet::default(),
        };
        lookout.watch_folders().unwrap_or_else(&mut report);

        let mut problems = Vec::new();
        lookout.scan(&mut problems).into_iter().for_each(|(part, listing)| lookout.listings[part] = listing);
        problems.into_iter().for_each(report);
        let [mut project, content] = lookout.listings.clone();
        project.merge(content);
        std::thread::Builder::new().name("hark-watch".into()).stack_size(STACK).spawn(move || lookout.run(&outbox))?;
        Ok((Self { batches, events: sender }, project))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.events.send(None);
    }
}

fn failure(error: notify::Error) -> Error {
    Error::new(format!("edits will not be seen: {error}"))
}

impl Lookout {
    fn main_script(&self) -> Option<PathBuf> {
        let main = self.source.main.as_ref()?;
        dunce::canonicalize(main).or_else(|_| std::path::absolute(main)).ok()
    }

    fn watch_folders(&mut self) -> Result<()> {
        let folders = PARTS
            .into_iter()
            .chain(["mods"])
            .filter_map(|name| dunce::canonicalize(find_child(&self.root, name)?).ok());
        let (folders, main): (Vec<_>, _) = (folders.collect(), self.main_script());
        let beside = main
            .as_deref()
            .and_then(Path::parent)
            .filter(|parent| folders.iter().all(|folder| !parent.starts_with(folder)));
        for shallow in [&*self.root].into_iter().chain(beside) {
            self.watcher.watch(shallow, RecursiveMode::NonRecursive).map_err(failure)?;
        }
        folders.iter().try_for_each(|folder| self.watcher.watch(folder, RecursiveMode::Recursive).map_err(failure))
    }

    fn run(mut self, outbox: &Sender<Batch>) -> Option<()> {
        loop {
            self.stirred = [false; 2];
            while !self.hear(Duration::MAX)? {}
            let (began, mut problems) = (Instant::now(), Vec::new());
            let (listings, edits) = loop {
                while began.elapsed() < LONGEST && self.hear(if self.open.is_empty() { QUIET } else { PATIENCE })? {}
                self.open.clear();
                let listings = self.scan(&mut problems);
                let edits: Vec<_> =
                    listings.iter().flat_map(|(part, new)| self.listings[*part].edits_to(new)).collect();
                let half_saved = |edit: &Edit| {
                    edit.file.as_ref().is_none_or(|file| file.open().is_ok_and(|(_, length)| length == 0))
                };
                if !(edits.iter().any(half_saved) && began.elapsed() < LONGEST && self.hear(PATIENCE)?) {
                    break (listings, edits);
                }
            };
            listings.into_iter().for_each(|(part, listing)| self.listings[part] = listing);
            for file in
                edits.iter().filter(|edit| edit.inside("scripts/").is_some()).filter_map(|edit| edit.file.as_ref())
            {
                // The tick then finds it compiled, or meets the error itself.
                let _ = file.text().map(|source| crate::script::bytecode(file.name(), &source));
            }
            outbox.send((edits, problems)).ok()?;
        }
    }

    /// Whether an event that matters came within `time`. None once the watch has ended.
    fn hear(&mut self, time: Duration) -> Option<bool> {
        let began = Instant::now();
        loop {
            match self.events.recv_timeout(time.saturating_sub(began.elapsed())) {
                Ok(Some(event)) if self.note(&event) => return Some(true),
                Ok(Some(_)) => {}
                Err(RecvTimeoutError::Timeout) => return Some(false),
                _ => return None,
            }
        }
    }

    fn note(&mut self, event: &Event) -> bool {
        let closed = event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write));
        if event.kind.is_access() && !closed {
            return false;
        }
        let (mut stirred, main) = ([event.paths.is_empty(); 2], self.main_script());
        for path in &event.paths {
            let inner = path.strip_prefix(&self.root).ok().map(|inner| inner.to_string_lossy().to_lowercase());
            let parts: Vec<_> = inner.iter().flat_map(|inner| inner.split(['/', '\\'])).collect();
            let reach = match parts[..] {
                _ if main.as_ref() == Some(path) => [true, false],
                ["scripts" | "content" | "mods"] => {
                    let _ = self.watch_folders();
                    [true; 2]
                }
                ["scripts", ..] | ["mods", _, "scripts", ..] => [true, false],
                ["content", ..] | ["mods", _, "content", ..] => [false, true],
                // A path outside the project's folder is in a linked `content` or `scripts`, or beside the main script.
                ["mods", _] | [] => [true; 2],
                _ => continue,
            };
            stirred = [0, 1].map(|part| stirred[part] || reach[part]);
            // An editor's own files, such as swap files, stay open.
            let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            match event.kind {
                EventKind::Modify(ModifyKind::Data(_)) if cfg!(target_os = "linux") && !hidden && inner.is_some() => {
                    _ = self.open.insert(path.clone())
                }
                _ if closed => _ = self.open.remove(path),
                _ => {}
            }
        }
        self.stirred = [0, 1].map(|part| self.stirred[part] || stirred[part]);
        stirred.contains(&true)
    }

    /// Lists the parts that may have changed.
    fn scan(&mut self, problems: &mut Vec<Error>) -> Vec<(usize, Project)> {
        let mut report = |error: Error| problems.extend(self.problems.insert(error.clone()).then_some(error));
        (0..2)
            .filter(|&part| self.stirred[part])
            .map(|part| (part, self.source.scan(PARTS[part], &mut report)))
            .collect()
    }
}
