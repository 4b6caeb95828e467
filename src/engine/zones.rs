//! Zones, and the reverbs that they have.

use super::Engine;
use super::declared::Thing;
use crate::base::{Author, Result, Vector, ZoneId, bail, did_you_mean, fold, nearest};
use crate::world::{ReverbChoice, ZoneOptions};

impl Engine {
    /// Names a reverb, over any preset of that name, for the zones that are added while the caller lasts.
    pub fn define_reverb(&mut self, name: &str, reverb: ReverbChoice) -> Result<()> {
        let reverb = self.spell_out(Some(reverb))?.unwrap_or(ReverbChoice::Preset("none".into()));
        reverb.resolve()?;
        self.presets.put(fold(name).into(), Author { owner: self.acting, ranks: &self.ranks }, reverb);
        Ok(())
    }

    /// Puts a defined reverb's settings in place of its name, so that saves and clients need no definition.
    fn spell_out(&self, reverb: Option<ReverbChoice>) -> Result<Option<ReverbChoice>> {
        let Some(choice @ ReverbChoice::Preset(name)) = &reverb else { return Ok(reverb) };
        let defined = self.presets.get(&*fold(name));
        if defined.is_none()
            && choice.resolve().is_err()
            && let Some(meant) = nearest(name, self.presets.names().map(String::as_str))
        {
            bail!("unknown reverb '{name}'{}", did_you_mean(meant));
        }
        Ok(defined.cloned().or(reverb))
    }

    /// Adds a zone. A listener inside it hears its reverb.
    pub fn add_zone(&mut self, options: &ZoneOptions) -> Result<ZoneId> {
        let options = &ZoneOptions { reverb: self.spell_out(options.reverb.clone())?, ..options.clone() };
        if let Some(id) = self.restored(options, |thing| if let Thing::Zone(id) = thing { Some(id) } else { None }) {
            return Ok(id);
        }
        let (id, replaced) = self.zones.add(Author { owner: self.acting, ranks: &self.ranks }, options.clone())?;
        if let Some(old) = replaced {
            self.remove(Thing::Zone(old));
        }
        self.declare(options, Thing::Zone(id));
        Ok(id)
    }

    /// Removes a zone.
    pub fn remove_zone(&mut self, zone: ZoneId) {
        self.remove(Thing::Zone(zone));
    }

    /// Sets the reverb outside every zone.
    pub fn set_level_reverb(&mut self, reverb: Option<ReverbChoice>) -> Result<()> {
        let reverb = self.spell_out(reverb)?;
        self.zones.set_level(Author { owner: self.acting, ranks: &self.ranks }, reverb)
    }

    /// The name of the zone that counts at `position`. It is empty for a zone with no name.
    pub fn zone_at(&self, position: Vector) -> Option<&str> {
        Some(self.zones.get(self.zones.at(position.0)?)?.options.name.as_deref().unwrap_or(""))
    }
}
