//! Matching the declarations of a body that runs again to those of its earlier run.

use crate::base::Map;
use crate::lifecycle::Declaration;
use std::collections::VecDeque;
use std::hash::Hash;

/// What is left of an earlier declaration.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Remnant<Id> {
    Exists(Id),
    /// The serial number of its tombstone.
    Removed(u64),
}

#[derive(Clone)]
pub struct EarlierRun<Id> {
    /// Each declaration that has not been matched yet, with its place in the order.
    unmatched: Map<Remnant<Id>, (u64, Declaration)>,
    /// Declarations with the same content are matched in the order that they were made.
    by_content: Map<u64, VecDeque<Remnant<Id>>>,
    by_site: Map<u64, Remnant<Id>>,
    /// The site of each object that the new run has made.
    made: Vec<(u64, Id)>,
}

impl<Id: Copy + Eq + Hash> EarlierRun<Id> {
    /// Each declaration comes after its serial number.
    pub fn new(mut declarations: Vec<(u64, Declaration, Remnant<Id>)>) -> Self {
        declarations.sort_by_key(|(serial, ..)| *serial);
        let mut run =
            Self { unmatched: Map::default(), by_content: Map::default(), by_site: Map::default(), made: Vec::new() };
        for (serial, declaration, remnant) in declarations {
            run.unmatched.insert(remnant, (serial, declaration));
            run.by_content.entry(declaration.content).or_default().push_back(remnant);
            // Declarations of one name share a site. If they share their content too, the first must be found first.
            let is_twin = |other| run.unmatched[other].1.content == declaration.content;
            if !run.by_site.get(&declaration.site).is_some_and(is_twin) {
                run.by_site.insert(declaration.site, remnant);
            }
        }
        run
    }

    /// Takes the earlier declaration with the same content. If `sites_hold`, no line has moved, and of several that one
    /// is taken which has the same site too. If `site_alone`, one with the same site is taken when no content matches.
    pub fn find(
        &mut self,
        declaration: Declaration,
        sites_hold: bool,
        site_alone: bool,
        is_usable: impl Fn(Remnant<Id>) -> bool,
    ) -> Option<Remnant<Id>> {
        let is_free = |remnant: &Remnant<Id>| self.unmatched.contains_key(remnant) && is_usable(*remnant);
        let at_site = self.by_site.get(&declaration.site).copied().filter(is_free);
        let exact = at_site.filter(|remnant| sites_hold && self.unmatched[remnant].1.content == declaration.content);
        let same_content = || {
            let twins = self.by_content.get_mut(&declaration.content)?;
            std::iter::from_fn(|| twins.pop_front()).find(is_free)
        };
        let remnant = exact.or_else(same_content).or(at_site.filter(|_| site_alone))?;
        self.unmatched.remove(&remnant);
        Some(remnant)
    }

    /// Takes the declaration of an object that was found by its name. Returns whether it was unmatched.
    pub fn take(&mut self, id: Id) -> bool {
        self.unmatched.remove(&Remnant::Exists(id)).is_some()
    }

    pub fn note_made(&mut self, site: u64, id: Id) {
        if self.by_site.contains_key(&site) {
            self.made.push((site, id));
        }
    }

    /// Each unmatched object, with the new one that was declared at its site.
    pub fn heirs(&self) -> impl Iterator<Item = (Id, Id)> {
        self.made.iter().filter_map(|&(site, new)| match self.by_site[&site] {
            remnant @ Remnant::Exists(old) if self.unmatched.contains_key(&remnant) => Some((old, new)),
            _ => None,
        })
    }

    /// In the order that they were made.
    pub fn unmatched(self) -> impl Iterator<Item = Remnant<Id>> {
        let mut unmatched: Vec<_> = self.unmatched.into_iter().collect();
        unmatched.sort_unstable_by_key(|(_, (serial, _))| *serial);
        unmatched.into_iter().map(|(remnant, _)| remnant)
    }
}
