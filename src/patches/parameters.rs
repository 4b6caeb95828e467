use crate::base::{Map, Result, ensure, fold};
use crate::voices::{Param, Params};

const MAX_PARAMETERS: usize = 1 << 16;

/// The values that patches switch and blend on, for plays that do not give their own.
#[derive(Default)]
pub struct Parameters {
    numbers: Map<String, usize>,
    names: Vec<String>,
    values: Vec<Option<Param>>,
    /// By number: its value, or 0 if that is a word.
    pub amounts: Vec<f64>,
}

impl Parameters {
    pub fn number(&mut self, name: &str) -> Result<usize> {
        if let Some(number) = self.find(name) {
            return Ok(number);
        }
        ensure!(self.names.len() < MAX_PARAMETERS, "there can be {MAX_PARAMETERS} parameters at most");
        self.numbers.insert(fold(name).into(), self.names.len());
        self.names.push(fold(name).into());
        self.values.push(None);
        self.amounts.push(0.0);
        Ok(self.names.len() - 1)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.numbers.get(&*fold(name)).copied()
    }

    pub fn name(&self, number: usize) -> &str {
        &self.names[number]
    }

    pub fn set(&mut self, name: &str, value: Option<Param>) -> Result<()> {
        let number = self.number(name)?;
        self.amounts[number] = value.as_ref().and_then(Param::amount).unwrap_or(0.0);
        self.values[number] = value;
        Ok(())
    }

    /// A play's own value, or else the global one.
    pub fn get<'a>(&'a self, number: usize, own: Option<&'a Params>) -> Option<&'a Param> {
        self.own(number, own).or(self.values[number].as_ref())
    }

    pub fn own<'a>(&self, number: usize, own: Option<&'a Params>) -> Option<&'a Param> {
        own?.iter().find(|(name, _)| fold(name) == self.names[number]).map(|(_, value)| value)
    }

    pub fn all(&self) -> Params {
        self.names.iter().zip(&self.values).filter_map(|(name, value)| Some((name.clone(), value.clone()?))).collect()
    }

    pub fn replace_all(&mut self, values: &Params) -> Result<()> {
        self.values.fill(None);
        self.amounts.fill(0.0);
        values.iter().try_for_each(|(name, value)| self.set(name, Some(value.clone())))
    }
}
