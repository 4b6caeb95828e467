//! Files that change during a run. A bank in memory is swapped only once its new version has loaded whole.

use super::budget::Room;
use super::entry::{Content, FileId, Form, Header, PartId, Phase};
use super::loading::read_catalog;
use super::{Cache, Done};
use crate::base::{AssetPath, Charge, ErrorKind, Result};
use crate::formats::{Bank, Catalog};
use crate::loader::{Handle, Lane};
use std::sync::Arc;

pub struct Renewal {
    catalog: Arc<Catalog>,
    bank: Option<(Bank, Arc<Charge>)>,
}

impl Cache {
    /// Acts on files of `self.vfs` that are new, changed or gone.
    pub fn refresh(&mut self, paths: &[AssetPath]) {
        for path in paths {
            self.texts.remove(path);
            if let Some(id) = self.file_ids.get(path).copied() {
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
        let ticket = self.tick_clock();
        self.file_mut(id).renewal = ticket;
        match (self.vfs.get(self.file(id).path.as_str()).cloned(), &self.file(id).header) {
            // Its voices finish with what they hold.
            (None, _) => self.swap(id, Header::Missing, None),
            (Some(source), Header::Read(_) | Header::Reading) => self.loader.submit(Lane::Bulk, move |disk| {
                let catalog = read_catalog(source, disk).map(Arc::new);
                Done::Renewal(id, ticket, catalog.map(|catalog| Renewal { catalog, bank: None }))
            }),
            (Some(_), _) => self.swap(id, Header::Unread, None),
        }
    }

    pub(super) fn take_renewal(&mut self, id: FileId, ticket: u64, renewal: Result<Renewal>) {
        let sounds = PartId { file: id, form: Form::Sounds };
        let held = matches!(self.part(sounds).phase, Phase::Held { .. });
        let source = self.vfs.get(self.file(id).path.as_str()).cloned().filter(|_| self.file(id).renewal == ticket);
        match (source, renewal) {
            (None, _) => {}
            (_, Err(error)) if error.kind == ErrorKind::FileChanged => self.renew(id),
            (_, Err(error)) if held => self.errors.push(self.in_file(id, error.about("the old version stays"))),
            (_, Err(error)) => self.fail(id, error),
            (Some(source), Ok(Renewal { catalog, bank: None })) if held => {
                // With no room for both versions, the old one makes way first.
                let Room::Reserved(charge) = self.reserve(catalog.held_bytes, self.part(sounds).group(Form::Sounds))
                else {
                    return self.swap(id, Header::Read(catalog), None);
                };
                self.loader.submit_sequel(move |disk| {
                    let handle = Handle::new(source, catalog.bytes, catalog.stamp);
                    let bank = handle.load(disk, || Bank::load(|| handle.reader(), &catalog, &charge));
                    Done::Renewal(id, ticket, bank.map(|bank| Renewal { catalog, bank: Some((bank, charge)) }))
                });
            }
            (_, Ok(Renewal { catalog, bank })) => self.swap(id, Header::Read(catalog), bank),
        }
    }

    fn swap(&mut self, id: FileId, header: Header, bank: Option<(Bank, Arc<Charge>)>) {
        self.renewed.extend((!matches!(header, Header::Missing)).then_some(id));
        self.file_mut(id).header = header;
        self.sounds.iter_mut().filter(|sound| sound.file == id).for_each(|sound| sound.index = None);
        self.unprime_all();
        let parts = PartId::all_of(id);
        parts.into_iter().for_each(|part| self.discard(part));
        if let Some((bank, charge)) = bank {
            self.set_phase(parts[Form::Sounds as usize], Phase::Held { content: Content::Sounds(bank), charge });
        }
        parts.into_iter().for_each(|part| self.settle(part));
    }
}
