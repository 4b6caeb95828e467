//! Zones and their reverbs, walls, and the volumes that triggers are built on.

use crate::base::{Result, Vector, VolumeId, WallId, ZoneId};
use crate::engine::{Engine, RayCast};
use crate::lifecycle::Kind;
use crate::world::{ReverbChoice, SpeltReverb, VolumeOptions, Volumes, WallChange, WallOptions, WallSetting, Walls};
use crate::world::{ZoneOptions, ZoneSetting, Zones};

impl Engine {
    /// Names a reverb, over any preset of that name, for the zones that are added while the caller lasts.
    pub fn define_reverb(&mut self, name: &str, reverb: ReverbChoice) -> Result<()> {
        self.world.reverbs.define(name, self.caller.author(), reverb)
    }

    /// Adds a zone. A listener inside it hears its reverb.
    pub fn add_zone(&mut self, options: &ZoneOptions) -> Result<ZoneId> {
        let mut setting = ZoneSetting { options: options.clone(), borrowed: None };
        if let Some(reverb) = options.reverb.clone() {
            let SpeltReverb { choice, borrowed } = self.world.reverbs.spell_out(reverb)?;
            setting.options.reverb = Some(choice);
            setting.borrowed = borrowed;
        }
        self.declare::<Zones>(&setting)
    }

    /// Removes a zone.
    pub fn remove_zone(&mut self, zone: ZoneId) {
        // Only a mod can be refused.
        let _ = self.remove::<Zones>(zone);
    }

    /// Sets the reverb outside every zone.
    pub fn set_level_reverb(&mut self, reverb: Option<ReverbChoice>) -> Result<()> {
        let spelt = self.world.reverbs.spell_out(reverb.unwrap_or_else(ReverbChoice::none))?;
        if self.is_replaying() {
            return Ok(());
        }
        self.world.reverbs.set_level(self.caller.author_for(self.saved_owner()), spelt)
    }

    pub(in crate::engine) fn return_borrowed_reverbs(&mut self) {
        self.world.reverbs.return_borrowed();
        let zones = &mut self.world.objects.zones;
        for id in zones.ids() {
            if let Some(name) = zones.get(id).and_then(|zone| zone.setting.borrowed.as_deref()) {
                let SpeltReverb { choice, borrowed } = self.world.reverbs.look_up_again(name);
                let options = ZoneOptions { reverb: Some(choice), ..zones.options(id).options };
                // What is looked up resolves.
                let _ = zones.replace(id, &ZoneSetting { options, borrowed });
            }
        }
    }

    /// The name of the zone that counts at `position`. It is empty for a zone with no name.
    pub fn zone_at(&self, position: Vector) -> Option<&str> {
        self.world.objects.zones.name_at(position.0)
    }

    /// Adds a wall, which dulls and lowers the sounds behind it.
    pub fn add_wall(&mut self, options: &WallOptions) -> Result<WallId> {
        self.declare::<Walls>(&WallSetting { options: options.clone(), fade: None })
    }

    /// The wall of that name, in any letter case. Where a mod's covers the game's, each finds its own.
    pub fn find_wall(&self, name: &str) -> Option<WallId> {
        let walls = &self.world.objects.walls;
        walls.own_named(name, self.caller.owner()).or_else(|| walls.uncovered(name))
    }

    /// Changes what `change` gives, and leaves the rest.
    pub fn set_wall(&mut self, wall: WallId, change: &WallChange) -> Result<()> {
        self.alter::<Walls>(wall, &change.into())
    }

    /// An open wall lets sound through.
    pub fn open_wall(&mut self, wall: WallId, open: bool) {
        // True and false are always in range.
        let _ = self.set_wall(wall, &WallChange { open: Some(open.into()), ..Default::default() });
    }

    /// Removes a wall.
    pub fn remove_wall(&mut self, wall: WallId) {
        // Only a mod can be refused.
        let _ = self.remove::<Walls>(wall);
    }

    /// Asks the game about occlusion, besides the walls. It is called inside the tick, `rays` times at most.
    pub fn set_ray_cast(&mut self, cast: Option<RayCast>) {
        self.paths.set_ray_cast(cast);
    }

    pub(crate) fn add_volume(&mut self, options: &VolumeOptions) -> Result<VolumeId> {
        options.shape(&self.world.objects.zones)?;
        let id = self.declare::<Volumes>(options)?;
        self.world.objects.volumes.kind_mut().activate(id, &self.world.objects.zones);
        Ok(id)
    }

    pub(crate) fn enable_volume(&mut self, id: VolumeId, enabled: bool) -> Result<()> {
        let objects = &mut self.world.objects;
        objects.volumes.owner(id).map_or(Ok(()), |owner| self.caller.require_control_of(owner))?;
        if !objects.repeats::<Volumes>(&self.caller, id, "enabled", &enabled) {
            objects.volumes.kind_mut().enable(id, enabled);
        }
        Ok(())
    }
}
