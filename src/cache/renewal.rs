//! Files that change during a run. A bank in memory is swapped only once its new version has loaded whole.

use super::residency::{FileId, HeaderState, PartId, Reservation, read_catalog};
use super::{Cache, Done};
use crate::base::{AssetPath, Charge, ErrorKind, Result};
use crate::formats::{Bank, Catalog};
use crate::loader::{FileHandle, Lane};
use std::sync::Arc;

pub struct Renewal {
    catalog: Arc<Catalog>,
    bank: Option<(Bank, Arc<Charge>)>,
}

impl Cache {
    /// Acts on files of `self.vfs` that are new, changed or gone.
    pub fn refresh(&mut self, paths: &[AssetPath]) {
        self.residency.relink(&self.vfs);
        for path in paths {
            self.subtitles.forget(path);
            if let Some(id) = self.files().find(path) {
                self.renew(id);
            }
        }
        if paths.iter().any(|path| path.as_str() == self.preloads_path()) {
            self.read_preloads();
        } else if paths.iter().any(|path| path.as_str().starts_with("localization/")) {
            self.resolve_sets();
        }
    }

    pub(super) fn renew(&mut self, id: FileId) {
        let ticket = self.residency.begin_renewal(id);
        match (self.files()[id].source.clone(), &self.files()[id].header) {
            // Its voices finish with what they hold.
            (None, _) => self.swap(id, HeaderState::Missing, None),
            (Some(source), HeaderState::Read(_) | HeaderState::Reading) => {
                self.residency.loader.submit(Lane::Bulk, move |disk| {
                    let catalog = read_catalog(source, disk).map(Arc::new);
                    Done::Renewal(id, ticket, catalog.map(|catalog| Renewal { catalog, bank: None }))
                })
            }
            (Some(_), _) => self.swap(id, HeaderState::Unread, None),
        }
    }

    pub(super) fn take_renewal(&mut self, id: FileId, ticket: u64, renewal: Result<Renewal>) {
        let (held, group) = (self.files()[id].bank().is_some(), self.files().group(PartId::sounds(id)));
        let source = self.files()[id].source.clone().filter(|_| self.files()[id].renewal == ticket);
        match (source, renewal) {
            (None, _) => {}
            (_, Err(error)) if error.kind == ErrorKind::FileChanged => self.renew(id),
            (_, Err(error)) if held => self.residency.error(id, error.about("the old version stays")),
            (_, Err(error)) => self.residency.fail(id, error),
            (Some(source), Ok(Renewal { catalog, bank: None })) if held => {
                // With no room for both versions, the old one makes way first.
                let Reservation::Granted(charge) = self.residency.reserve(catalog.held_bytes, group) else {
                    return self.swap(id, HeaderState::Read(catalog), None);
                };
                self.residency.loader.submit_after_header(move |disk| {
                    let handle = FileHandle::new(source, catalog.bytes, catalog.stamp);
                    let bank = handle.load(disk, || Bank::load(|| handle.reader(), &catalog, &charge));
                    Done::Renewal(id, ticket, bank.map(|bank| Renewal { catalog, bank: Some((bank, charge)) }))
                });
            }
            (_, Ok(Renewal { catalog, bank })) => self.swap(id, HeaderState::Read(catalog), bank),
        }
    }

    fn swap(&mut self, id: FileId, header: HeaderState, bank: Option<(Bank, Arc<Charge>)>) {
        self.renewed.extend((!matches!(header, HeaderState::Missing)).then_some(id));
        self.sounds.forget_places_in(id);
        self.streams.close_primed();
        self.residency.replace(id, header, bank);
    }
}
