//! How a save refers to owners and to objects. These names are a stored format.

use super::{Author, Kind, ObjectId, Owner, Owners};
use crate::base::{Error, Map, Result, ensure, fold};
use serde::{Deserialize, Serialize};

/// A place in the save's list of scripts, and whether it is that script's body.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SavedOwner(pub usize, pub bool);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SavedHandle {
    /// The serial number of an object in the save.
    Saved(u64),
    /// An object of the game's own, which the save does not hold.
    Named { kind: String, name: String },
    /// The same with no name, or an object that is gone. Only the run that wrote the save can have it.
    Unnamed { kind: String, id: u64 },
}

/// What owners and objects are called in the save that is being written.
pub struct Saving {
    scripts: Map<u32, usize>,
    pub(super) handles: Map<ObjectId, SavedHandle>,
}

impl Saving {
    /// `scripts` is the save's list of scripts.
    pub fn new(scripts: impl IntoIterator<Item = Owner>) -> Self {
        Self { scripts: scripts.into_iter().map(|owner| owner.script).zip(0..).collect(), handles: Map::default() }
    }

    /// None for an owner whose things are not saved.
    pub fn owner(&self, owner: Owner) -> Option<SavedOwner> {
        Some(SavedOwner(*self.scripts.get(&owner.script)?, owner.body != 0))
    }

    /// None for an object that a load will not have.
    pub fn handle(&self, object: ObjectId) -> Option<SavedHandle> {
        self.handles.get(&object).cloned()
    }

    pub fn handle_of<K: Kind>(&self, id: K::Id) -> Option<SavedHandle> {
        self.handle(ObjectId::of::<K>(id))
    }
}

impl SavedHandle {
    /// Stands for an object of that kind which no run has.
    pub fn gone(kind: &str) -> Self {
        Self::Unnamed { kind: kind.into(), id: 0 }
    }

    pub(super) fn for_game_object(object: ObjectId, name: Option<&str>) -> Self {
        let kind = object.kind.into();
        match name {
            Some(name) => Self::Named { kind, name: fold(name).into() },
            None => Self::Unnamed { kind, id: object.key.as_ffi() },
        }
    }
}

/// The object that each of a save's handles stands for. None is one that was left out with its mod.
#[derive(Default)]
pub struct RestoredHandles(pub(super) Map<SavedHandle, Option<ObjectId>>);

impl RestoredHandles {
    /// None if this run does not have the object.
    pub fn object(&self, handle: &SavedHandle) -> Result<Option<ObjectId>> {
        let object = self.0.get(handle);
        ensure!(
            object.is_some() || !matches!(handle, SavedHandle::Saved(_)),
            "it refers to an object that it does not hold"
        );
        Ok(object.copied().flatten())
    }
}

/// What the numbers in the save that is being loaded stand for in this run.
pub struct Restoring<'a> {
    owners: &'a Owners,
    /// The body of each of the save's scripts. None for those of a mod that is not on.
    bodies: Vec<Option<Owner>>,
    pub handles: RestoredHandles,
    pub(super) last_serial: u64,
}

impl<'a> Restoring<'a> {
    pub fn new(owners: &'a Owners, bodies: Vec<Option<Owner>>) -> Self {
        Self { owners, bodies, handles: RestoredHandles::default(), last_serial: 0 }
    }

    /// None if its things are left out.
    pub fn author(&self, SavedOwner(script, is_body): SavedOwner) -> Result<Option<Author<'a>>> {
        let body = self.bodies.get(script).ok_or_else(|| Error::new("it refers to a script that it does not hold"))?;
        Ok(body.map(|body| Author { owner: if is_body { body } else { body.handlers() }, owners: self.owners }))
    }

    pub fn run(&self) -> Author<'a> {
        Author { owner: Owner::RUN, owners: self.owners }
    }

    pub fn id<K: Kind>(&self, handle: Option<&SavedHandle>) -> Result<Option<K::Id>> {
        let object = handle.map(|handle| self.handles.object(handle)).transpose()?.flatten();
        Ok(object.and_then(ObjectId::as_kind::<K>))
    }

    /// The highest serial number that is in use.
    pub fn last_serial(&self) -> u64 {
        self.last_serial
    }
}
