//! Turning changes on the disk into edits of a project. A change only says when to look: listings are compared, so it
//! does not matter how an editor saves.

use super::folder_watch::{FolderChange, FolderWatch};
use super::source::ProjectSource;
use crate::base::{Error, Result, STACK, Trace};
use crate::vfs::{Edit, Project};
use foldhash::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

/// A save is over when its folder has been quiet for this long.
const QUIET: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 5 } else { 30 });
/// How long to wait for a file that is still open, empty or missing, since an editor may be half way through a save.
const SLOW_SAVE: Duration = Duration::from_millis(300);
/// A folder that is never quiet is looked at this often.
const LONGEST: Duration = Duration::from_secs(2);
const PARTS: [&str; 2] = ["scripts", "content"];

/// Edits that belong together, and the new problems that watching and listing the folders met.
#[derive(Default)]
pub struct EditBatch {
    pub edits: Vec<Edit>,
    errors: Vec<Error>,
    warnings: Vec<Error>,
}

impl EditBatch {
    pub fn report_problems(&self, trace: &mut Trace) {
        self.errors.iter().for_each(|error| trace.error(error));
        self.warnings.iter().for_each(|warning| trace.warn(warning));
    }
}

/// Its thread ends soon after it is dropped.
pub struct Watch {
    pub batches: Receiver<EditBatch>,
    dropped: Arc<AtomicBool>,
}

struct EditFinder {
    source: ProjectSource,
    folders: FolderWatch,
    dropped: Arc<AtomicBool>,
    /// By part.
    listings: [Project; 2],
    may_have_changed: [bool; 2],
    reported: HashSet<Error>,
    /// Files that have been written to and not closed.
    open: HashSet<PathBuf>,
}

impl Watch {
    /// Also gives the project's files, which are listed once the watch has begun.
    pub fn start(source: ProjectSource, trace: &mut Trace) -> Result<(Self, Project)> {
        let dropped = Arc::new(AtomicBool::new(false));
        let mut finder = EditFinder {
            folders: FolderWatch::new(&source.root, &["scripts", "content", "mods"], source.main.as_slice())?,
            source: source.pinned()?,
            dropped: dropped.clone(),
            listings: Default::default(),
            may_have_changed: [true; 2],
            reported: HashSet::default(),
            open: HashSet::default(),
        };
        let mut first = EditBatch::default();
        finder.scan(&mut first).into_iter().for_each(|(part, listing)| finder.listings[part] = listing);
        first.errors.retain(|error| finder.reported.insert(error.clone()));
        first.report_problems(trace);
        let [mut project, content] = finder.listings.clone();
        project.merge(content);

        let (outbox, batches) = channel();
        let thread = std::thread::Builder::new().name("hark-watch".into()).stack_size(STACK);
        if let Err(error) = thread.spawn(move || finder.run(&outbox)) {
            trace.warn(&Error::new(format!("edits will not be seen: {error}")));
        }
        Ok((Self { batches, dropped }, project))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.dropped.store(true, Relaxed);
    }
}

impl EditFinder {
    fn run(mut self, outbox: &Sender<EditBatch>) {
        while !self.dropped.load(Relaxed) {
            self.may_have_changed = [false; 2];
            if self.hear(SLOW_SAVE) {
                let _ = outbox.send(self.gather());
            }
        }
    }

    /// Waits for the save that has begun to end, and gives its edits.
    fn gather(&mut self) -> EditBatch {
        let (began, mut batch) = (Instant::now(), EditBatch::default());
        let (listings, edits) = loop {
            while began.elapsed() < LONGEST && self.hear(if self.open.is_empty() { QUIET } else { SLOW_SAVE }) {}
            self.open.clear();
            let listings = self.scan(&mut batch);
            let edits: Vec<_> = listings.iter().flat_map(|(part, new)| self.listings[*part].edits_to(new)).collect();
            if !self.source.root.is_dir() {
                let warning = "the project's folder has gone; playing on with its last version until it is back";
                batch.warnings.push(Error::new(warning));
                return EditBatch { warnings: batch.warnings, ..EditBatch::default() };
            }
            let half_saved =
                |edit: &Edit| edit.file.as_ref().is_none_or(|file| file.open().is_ok_and(|(_, length)| length == 0));
            if !edits.iter().any(half_saved) || began.elapsed() >= LONGEST {
                break (listings, edits);
            }
            self.folders.recheck();
            if !self.hear(SLOW_SAVE) {
                break (listings, edits);
            }
        };
        listings.into_iter().for_each(|(part, listing)| self.listings[part] = listing);
        for file in edits.iter().filter(|edit| edit.inside("scripts/").is_some()).filter_map(|edit| edit.file.as_ref())
        {
            // The tick then finds it compiled, or meets the error itself.
            let _ = file.text().map(|source| crate::script::bytecode(file.name(), &source));
        }
        batch.errors.retain(|error| self.reported.insert(error.clone()));
        EditBatch { edits, ..batch }
    }

    /// Whether a change that matters came within `time`.
    fn hear(&mut self, time: Duration) -> bool {
        let deadline = Instant::now() + time;
        while let Some(change) = self.folders.next_change(deadline) {
            if self.note(change) {
                return true;
            }
            if Instant::now() >= deadline {
                break;
            }
        }
        false
    }

    /// Whether the change matters.
    fn note(&mut self, change: FolderChange) -> bool {
        let FolderChange::At { path, behind_link, is_open } = change else {
            self.may_have_changed = [true; 2];
            return true;
        };
        let folded = path.to_string_lossy().to_lowercase();
        let [scripts, content] = match Vec::from_iter(folded.split(['/', '\\']))[..] {
            _ if self.source.main.as_ref() == Some(&path) => [true, false],
            ["mods", ..] if behind_link => [true, true],
            ["scripts", ..] | ["mods", _, "scripts", ..] => [true, false],
            ["content", ..] | ["mods", _, "content", ..] => [false, true],
            ["mods"] | ["mods", _] => [true, true],
            _ => return false,
        };
        self.may_have_changed[0] |= scripts;
        self.may_have_changed[1] |= content;
        // An editor's own files, such as swap files, stay open.
        let hidden = path.file_name().is_some_and(|name| crate::vfs::is_side_file(name, false));
        match is_open {
            Some(true) if !hidden => _ = self.open.insert(path),
            Some(false) => _ = self.open.remove(&path),
            _ => {}
        }
        true
    }

    /// Lists the parts that may have changed.
    fn scan(&mut self, batch: &mut EditBatch) -> Vec<(usize, Project)> {
        if self.folders.is_stale() {
            self.may_have_changed = [true; 2];
            batch.warnings.extend(self.folders.renew().filter(|warning| self.reported.insert(warning.clone())));
        }
        // What an earlier listing met half way through a save is no error.
        batch.errors.clear();
        let mut report = |error| batch.errors.push(error);
        (0..2)
            .filter(|&part| self.may_have_changed[part])
            .map(|part| (part, self.source.scan(PARTS[part], &mut report)))
            .collect()
    }
}
