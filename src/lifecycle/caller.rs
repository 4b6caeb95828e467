//! Who is making the current call.

use super::{Owner, Owners};
use crate::base::{Error, ErrorKind, Place, Result};

/// An owner, with the load order that places its layers.
#[derive(Clone, Copy)]
pub struct Author<'a> {
    pub owner: Owner,
    pub owners: &'a Owners,
}

pub struct Caller {
    pub owners: Owners,
    owner: Owner,
    /// The body that is in its *opening*: it is running, and has yet to wait on time or an event.
    opening: Option<Owner>,
    locate: Box<dyn Fn() -> Option<Place> + Send>,
}

impl Default for Caller {
    fn default() -> Self {
        Self { owners: Owners::default(), owner: Owner::GAME, opening: None, locate: Box::new(|| None) }
    }
}

impl Caller {
    #[inline]
    pub fn owner(&self) -> Owner {
        self.owner
    }

    /// The name of the script that is acting.
    pub fn name(&self) -> &str {
        self.owners.name(self.owner)
    }

    /// Has the coming calls act for `owner`. Returns the previous owner.
    pub fn act_for(&mut self, owner: Owner) -> Owner {
        std::mem::replace(&mut self.owner, owner)
    }

    /// Marks which body is in its opening. Returns the previous one.
    pub fn set_opening(&mut self, body: Option<Owner>) -> Option<Owner> {
        std::mem::replace(&mut self.opening, body)
    }

    /// Whether the caller is a body in its opening.
    #[inline]
    pub fn is_opening(&self) -> bool {
        self.opening == Some(self.owner)
    }

    pub fn author(&self) -> Author<'_> {
        self.author_for(self.owner)
    }

    /// The author of a value that outlasts the calling script.
    pub fn lasting_author(&self) -> Author<'_> {
        self.author_for(self.owner.lasting())
    }

    pub fn author_for(&self, owner: Owner) -> Author<'_> {
        Author { owner, owners: &self.owners }
    }

    /// `locate` finds the line of script that is running.
    pub fn set_locator(&mut self, locate: impl Fn() -> Option<Place> + Send + 'static) {
        self.locate = Box::new(locate);
    }

    pub fn line(&self) -> Option<u32> {
        (self.locate)()?.line
    }

    /// Whether the caller is a mod, and `owner` is not part of it.
    #[inline]
    pub fn is_foreign_to(&self, owner: Owner) -> bool {
        self.owner.is_mod() && self.owner.mod_number != owner.mod_number
    }

    /// Fails if a mod is acting on what `owner` made.
    pub fn require_control_of(&self, owner: Owner) -> Result<()> {
        match self.is_foreign_to(owner) {
            true => Err(Error::of(ErrorKind::Forbidden, "a mod may do this only to what it made itself")),
            false => Ok(()),
        }
    }

    /// Fails if a mod is acting.
    pub fn require_game(&self) -> Result<()> {
        match self.owner.is_mod() {
            true => Err(Error::of(ErrorKind::Forbidden, "only the game may do this, and no mod")),
            false => Ok(()),
        }
    }
}
