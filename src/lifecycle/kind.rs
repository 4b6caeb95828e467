//! What a kind of object must say about itself.

use super::{Owner, Restoring, Saving, Upkeep};
use crate::base::{Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use slotmap::{Key, KeyData};
use std::hash::Hasher;

/// All the objects of one kind, as the tick needs them. A [`Store`](super::Store) wraps it, and passes it only the ids
/// of objects that exist.
pub trait Kind: Clone + Default + Send + 'static {
    type Id: Key + Send;
    /// What an object is made from. Saves and network messages hold these, so their names are a stored format.
    type Options: Serialize + DeserializeOwned;
    /// What else a save must keep of an object, such as how far it has faded in.
    type Progress: Default + Serialize + DeserializeOwned;

    /// The kind's name in saves, and the class of its handles in Lua.
    const NAME: &str;
    /// Network clients get a copy of each object.
    const RELAYED: bool = false;
    /// An object replaces the one of its name from the same mod, and covers those from earlier in the load order.
    const LAYERED_NAMES: bool = false;
    /// A load gives a saved object the handle that its [`namesake`](Self::namesake) has.
    const KEEPS_HANDLES: bool = false;

    /// On an error nothing changes.
    fn add(&mut self, options: &Self::Options, origin: Origin) -> Result<Self::Id>;

    /// Options that would make the object as it is now.
    fn options(&self, id: Self::Id) -> Self::Options;

    fn remove(&mut self, id: Self::Id);

    /// The bytes of memory that the object takes.
    fn weigh(&self, id: Self::Id) -> u64;

    fn name(_options: &Self::Options) -> Option<&str> {
        None
    }

    /// How a body that runs again finds this declaration. None if it must make the object anew.
    fn identity(options: &Self::Options) -> Option<Identity> {
        Some(Identity::new(options, Self::name(options)))
    }

    /// Gives an object exactly these options. On an error nothing changes.
    fn replace(&mut self, _id: Self::Id, _options: &Self::Options) -> Result<()> {
        bail!("a {} cannot be changed", Self::NAME)
    }

    /// Changes what `options` gives, and leaves the rest. On an error nothing changes.
    fn change(&mut self, id: Self::Id, options: &Self::Options) -> Result<()> {
        self.replace(id, options)
    }

    /// For a kind that keeps its own names: the object that a declaration of `options` stands for.
    fn namesake(&self, _options: &Self::Options, _owner: Owner) -> Option<Self::Id> {
        None
    }

    /// With `LAYERED_NAMES`: a covered object has no effect.
    fn set_covered(&mut self, _id: Self::Id, _covered: bool) {}

    /// An edit has changed the declaration of `old` into that of `new`, and `old` is about to go.
    fn inherit(&mut self, _old: Self::Id, _new: Self::Id) {}

    fn is_saved(&self, _id: Self::Id, _owner: Owner) -> bool {
        true
    }

    fn progress(&self, _id: Self::Id, _saving: &Saving) -> Self::Progress {
        Default::default()
    }

    /// Called once the objects of this kind and of the kinds before it are all restored.
    fn resume(&mut self, _id: Self::Id, _progress: &Self::Progress, _restoring: &Restoring) -> Result<()> {
        Ok(())
    }

    /// Where the kind notes the work that its objects cost in each tick, if that can be much.
    fn upkeep(&self) -> Option<&Upkeep> {
        None
    }
}

/// Where an object comes from.
#[derive(Clone, Copy)]
pub struct Origin {
    /// A reload passes the object to a new run of the body, so only the script and the mod stay true.
    pub owner: Owner,
    /// Counts the objects in the order that they were made. Saves keep it.
    pub serial: u64,
}

/// What identifies a declaration. Saves hold these digests, so the way that they are made is a stored format.
#[derive(Clone, Copy)]
pub struct Identity {
    pub content: u64,
    /// Finds it again once its content has changed. With none, its line does.
    pub name: Option<u64>,
}

impl Identity {
    pub fn new(content: &(impl Serialize + ?Sized), name: Option<&str>) -> Self {
        Self { content: digest(content), name: name.map(|name| digest(&crate::base::fold(name))) }
    }
}

/// FNV-1a of the value as JSON.
pub fn digest(value: &(impl Serialize + ?Sized)) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(&serde_json::to_vec(value).unwrap_or_default());
    hasher.finish()
}

/// An object of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId {
    pub kind: &'static str,
    pub key: KeyData,
}

impl ObjectId {
    pub fn of<K: Kind>(id: K::Id) -> Self {
        Self { kind: K::NAME, key: id.data() }
    }

    pub fn as_kind<K: Kind>(self) -> Option<K::Id> {
        (self.kind == K::NAME).then(|| self.key.into())
    }
}
