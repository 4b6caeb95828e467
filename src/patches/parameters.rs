//! The values that patches switch and blend on, for plays that do not give their own.

use crate::base::{Map, Result, fold};
use crate::lifecycle::{Author, Definitions, Owner, Restoring, SavedLayers, Saving};
use crate::voices::{Param, Params};

#[derive(Clone, Default)]
pub struct Parameters {
    /// A name keeps its number for the whole run.
    numbers: Map<String, usize>,
    names: Vec<String>,
    name_bytes: u64,
    /// A layer of None unsets the parameter.
    values: Definitions<String, Option<Param>>,
    /// Each parameter's value by its number, or 0 if the value is a word.
    amounts: Vec<f64>,
}

impl Parameters {
    pub fn number(&mut self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| {
            self.numbers.insert(fold(name).into(), self.names.len());
            self.names.push(fold(name).into());
            self.amounts.push(0.0);
            self.name_bytes += 128 + 2 * name.len() as u64;
            self.names.len() - 1
        })
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.numbers.get(&*fold(name)).copied()
    }

    pub fn name(&self, number: usize) -> &str {
        &self.names[number]
    }

    pub fn amounts(&self) -> &[f64] {
        &self.amounts
    }

    pub fn set(&mut self, name: &str, author: Author, value: Option<Param>) {
        let word = value.as_ref().map_or(0, Param::word_bytes);
        self.values.put(fold(name).into(), author, value, (name.len() + word) as u64);
        self.update_amount(name);
    }

    fn update_amount(&mut self, name: &str) {
        let number = self.number(name);
        self.amounts[number] = self.get(number, None).and_then(Param::amount).unwrap_or(0.0);
    }

    /// A play's own value, or else the global one.
    pub fn get<'a>(&'a self, number: usize, own: Option<&'a Params>) -> Option<&'a Param> {
        self.own(number, own).or_else(|| self.values.get(&self.names[number])?.as_ref())
    }

    pub fn own<'a>(&self, number: usize, own: Option<&'a Params>) -> Option<&'a Param> {
        own?.iter().find(|(name, _)| fold(name) == self.names[number]).map(|(_, value)| value)
    }

    /// The memory of all the names so far, which is never freed.
    pub fn name_bytes(&self) -> u64 {
        self.name_bytes
    }

    pub(super) fn bytes_of(&self, account: u32) -> u64 {
        self.values.bytes_of(account)
    }

    pub(super) fn release(&mut self, doomed: &dyn Fn(Owner) -> bool) {
        self.values.release(doomed).iter().for_each(|name| self.update_amount(name));
    }

    pub fn save(&self, saving: &Saving) -> SavedLayers<String, Option<Param>> {
        self.values.save(saving, Clone::clone)
    }

    pub fn restore(&mut self, saved: &SavedLayers<String, Option<Param>>, restoring: &Restoring) -> Result<()> {
        self.values.restore(saved, restoring, |value| Ok(value.clone()))?;
        self.amounts.fill(0.0);
        saved.iter().for_each(|(name, ..)| self.update_amount(name));
        Ok(())
    }
}
