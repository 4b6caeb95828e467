//! Hearing of changes under a project's folders, wherever links lead and however folders are replaced.
//!
//! The system watches a folder itself, and not its path, and it drops events when too many come at once. So the
//! watches are made anew whenever an event was lost, or a path that they were made from leads somewhere else.

use crate::base::Error;
use crate::vfs::find_child;
use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant, SystemTime};

/// How often the watched paths are followed again, to see whether they still lead to the same places.
const RECHECK: Duration = Duration::from_millis(250);
/// With very many links, the time between rechecks is this many times as long as one takes.
const RECHECK_REST: u32 = 50;
const MAX_WAITING_EVENTS: usize = 4096;

/// Something that a [`FolderWatch`] heard.
pub enum FolderChange {
    /// Anything may have changed, and more may go unheard until [`FolderWatch::renew`] is called.
    Anything,
    /// One file or folder has changed.
    At {
        /// From the project's folder, or starting with one of the further paths as that was given.
        path: PathBuf,
        /// It lies behind a link, so only the first part and the last parts of `path` are right.
        behind_link: bool,
        /// Whether its writer still has it open, if the system says. Only Linux does.
        is_open: Option<bool>,
    },
}

/// Watches a project's folder, some folders in it with all that they hold, and any further files or folders.
pub struct FolderWatch {
    root: PathBuf,
    folders: &'static [&'static str],
    /// Each as it was given, and from the file system's root.
    further: Vec<(PathBuf, PathBuf)>,
    watcher: Option<RecommendedWatcher>,
    sender: SyncSender<Event>,
    events: Receiver<Event>,
    lost_events: Arc<AtomicBool>,
    coverage: Coverage,
    changes: VecDeque<FolderChange>,
    next_recheck: Instant,
    is_stale: bool,
}

/// Where a path leads, and which folder that is or lies in.
#[derive(PartialEq)]
struct Destination {
    real_path: PathBuf,
    folder_inode: u64,
    folder_made: Option<SystemTime>,
}

impl Destination {
    fn of(path: &Path) -> Option<Self> {
        let real_path = dunce::canonicalize(path).ok()?;
        let folder = if real_path.is_dir() { &real_path } else { real_path.parent()? }.metadata().ok()?;
        #[cfg(unix)]
        let folder_inode = std::os::unix::fs::MetadataExt::ino(&folder);
        #[cfg(not(unix))]
        let folder_inode = 0;
        Some(Self { real_path, folder_inode, folder_made: folder.created().ok() })
    }
}

/// What has to be watched, as the disk was at one time.
#[derive(Default)]
struct Coverage {
    real_root: Option<PathBuf>,
    /// The paths that were followed, links among them, and where each led.
    followed: BTreeMap<PathBuf, Option<Destination>>,
    /// By real path: what a change there is called, and whether a link led there.
    names: BTreeMap<PathBuf, BTreeSet<(PathBuf, bool)>>,
}

impl Coverage {
    fn follow(&mut self, path: &Path) -> Option<PathBuf> {
        let destination = self.followed.entry(path.into()).or_insert_with(|| Destination::of(path));
        destination.as_ref().map(|destination| destination.real_path.clone())
    }

    /// Covers `path`, and whatever the links under it lead to. As in a listing, they must not lead out of the project.
    fn add(&mut self, name: &Path, path: &Path) {
        let Some(top) = self.follow(path) else { return };
        self.names.entry(top.clone()).or_default().insert((name.into(), false));
        let mut to_search = vec![top.clone()];
        while let Some(folder) = to_search.pop() {
            let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
            for link in entries.filter(|entry| entry.path_is_symlink()) {
                let Some(target) = self.follow(link.path()) else { continue };
                let is_allowed = self.real_root.iter().chain([&top]).any(|allowed| target.starts_with(allowed));
                let linked_name = (name.join(link.file_name()), true);
                if is_allowed {
                    let names = self.names.entry(target.clone()).or_default();
                    let was_searched = names.iter().any(|(known, _)| known.starts_with(name));
                    names.insert(linked_name);
                    if !was_searched {
                        to_search.push(target);
                    }
                }
            }
        }
    }

    /// Each folder to watch. None is watched twice, since a second watch would replace the first.
    fn watches(&self) -> BTreeMap<&Path, RecursiveMode> {
        let (folders, files): (Vec<_>, Vec<_>) = self.names.keys().partition(|path| path.is_dir());
        let holders = files.into_iter().filter_map(|file| file.parent()).chain(self.real_root.as_deref());
        let mut watches = BTreeMap::from_iter(holders.map(|folder| (folder, RecursiveMode::NonRecursive)));
        let trees = BTreeSet::from_iter(folders.into_iter().map(PathBuf::as_path));
        watches.extend(trees.iter().map(|&folder| (folder, RecursiveMode::Recursive)));
        watches.retain(|folder, _| !folder.ancestors().skip(1).any(|above| trees.contains(above)));
        watches
    }
}

impl FolderWatch {
    /// Relative paths are from today's working folder. Nothing is heard until [`FolderWatch::renew`] is called.
    pub fn new(root: &Path, folders: &'static [&'static str], further: &[PathBuf]) -> std::io::Result<Self> {
        let (sender, events) = sync_channel(MAX_WAITING_EVENTS);
        let further = further.iter().map(|path| Ok((path.clone(), std::path::absolute(path)?)));
        Ok(Self {
            root: std::path::absolute(root)?,
            folders,
            further: further.collect::<std::io::Result<_>>()?,
            watcher: None,
            sender,
            events,
            lost_events: Arc::default(),
            coverage: Coverage::default(),
            changes: VecDeque::new(),
            next_recheck: Instant::now(),
            is_stale: true,
        })
    }

    /// Makes the watches anew. Changes until now are forgotten, so read the files after this. Gives a warning if
    /// something cannot be watched.
    pub fn renew(&mut self) -> Option<Error> {
        self.watcher = None;
        self.events.try_iter().for_each(drop);
        self.changes.clear();
        self.lost_events.store(false, Relaxed);
        self.is_stale = false;

        self.coverage = Coverage::default();
        self.coverage.real_root = self.coverage.follow(&self.root);
        for name in self.folders {
            let path = find_child(&self.root, name).unwrap_or_else(|| self.root.join(name));
            self.coverage.add(Path::new(name), &path);
        }
        for (name, path) in &self.further {
            self.coverage.add(name, path);
        }
        let error = self.watch_coverage().err()?;
        Some(Error::new(format!("edits will not be seen: {error}")))
    }

    /// One folder's failure does not keep the others from being watched.
    fn watch_coverage(&mut self) -> notify::Result<()> {
        let (sender, lost_events) = (self.sender.clone(), self.lost_events.clone());
        let handler = move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| !event.need_rescan() && sender.try_send(event).is_ok()) {
                lost_events.store(true, Relaxed);
                // An empty event wakes the reader.
                let _ = sender.try_send(Event::default());
            }
        };
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = Config::default().with_follow_symlinks(false).with_event_kinds(kinds);
        let watcher = self.watcher.insert(RecommendedWatcher::new(handler, config)?);
        let mut result = Ok(());
        for (folder, mode) in self.coverage.watches() {
            let watched = watcher.watch(folder, mode);
            // A folder that has just gone is noticed by the next recheck.
            if folder.exists() {
                result = result.and(watched);
            }
        }
        result
    }

    /// Whether [`FolderChange::Anything`] has come since the watches were made.
    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// Follows the watched paths again now. If one leads somewhere else, that is the next change.
    pub fn recheck(&mut self) {
        let began = Instant::now();
        if !self.is_stale && self.coverage.followed.iter().any(|(path, known)| Destination::of(path) != *known) {
            self.become_stale();
        }
        self.next_recheck = Instant::now() + RECHECK.max(began.elapsed() * RECHECK_REST);
    }

    fn become_stale(&mut self) {
        self.is_stale = true;
        self.changes.push_back(FolderChange::Anything);
    }

    /// The next change, if one comes before `deadline`.
    pub fn next_change(&mut self, deadline: Instant) -> Option<FolderChange> {
        loop {
            if self.lost_events.swap(false, Relaxed) {
                self.become_stale();
            }
            if Instant::now() >= self.next_recheck {
                self.recheck();
            }
            if let Some(change) = self.changes.pop_front() {
                return Some(change);
            }
            let wait = deadline.min(self.next_recheck).saturating_duration_since(Instant::now());
            if let Ok(event) = self.events.recv_timeout(wait) {
                event.paths.iter().for_each(|path| self.note(event.kind, path));
            }
            if self.changes.is_empty() && Instant::now() >= deadline {
                return None;
            }
        }
    }

    fn note(&mut self, kind: EventKind, real_path: &Path) {
        let is_open = match kind {
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => Some(false),
            EventKind::Access(_) => return,
            EventKind::Modify(ModifyKind::Data(_)) if cfg!(target_os = "linux") => Some(true),
            _ => None,
        };
        let mut is_covered = false;
        for above in real_path.ancestors() {
            let below = real_path.strip_prefix(above).unwrap_or(real_path);
            for (name, behind_link) in self.coverage.names.get(above).into_iter().flatten() {
                let path = name.iter().chain(below).collect();
                self.changes.push_back(FolderChange::At { path, behind_link: *behind_link, is_open });
                is_covered = true;
            }
        }
        let root = self.coverage.real_root.as_deref();
        let name_in_root = real_path.file_name().filter(|_| real_path.parent() == root);
        if let (Some(name), false) = (name_in_root, is_covered) {
            self.changes.push_back(FolderChange::At { path: name.into(), behind_link: false, is_open });
        }

        // What has arrived may be a link or hold links, and a folder that is made again may get its old inode.
        let is_top = name_in_root.is_some_and(|name| self.folders.iter().any(|top| name.eq_ignore_ascii_case(top)));
        let has_come_or_gone =
            matches!(kind, EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        let may_lead_further = is_covered && (real_path.is_symlink() || real_path.is_dir());
        if has_come_or_gone && (is_top || may_lead_further || root == Some(real_path)) {
            self.become_stale();
        }
    }
}
