use super::{plain, vector, with};
use crate::base::{ActorId, Seconds, Vector, ZoneId, options, words};
use crate::script::binding::{Handle, bindings};
use crate::script::budget::work;
use crate::script::tasks;
use crate::world::{ActorFilter, ActorOptions, ReverbChoice, ZoneOptions, Zones};
use mlua::{BorrowedStr, IntoLua};

words! {
    Property as "key" {
        Name = "name",
        Class = "class",
        Tags = "tags",
        Position = "position",
        Velocity = "velocity",
        Forward = "forward",
        Up = "up",
        Ambient = "ambient",
    }
}

options! {
    LevelReverb {
        /// A preset's name, `"none"`, or settings.
        reverb: ReverbChoice,
    }
}

bindings! {
    /// Makes an actor, which lasts as long as the script that made it.
    pub fn "actors.spawn"(lua, options: Option<ActorOptions>) -> "Actor" {
        Handle(with(lua, |engine| engine.spawn(&options.unwrap_or_default()))?)
    }

    /// The actor of that name, in any letter case.
    pub fn "actors.find"(lua, name: BorrowedStr) -> "Actor?" {
        with(lua, |engine| engine.find_actor(&name)).map(Handle)
    }

    /// The actors, players included, in the order that they were made.
    pub fn "actors.all"(lua, options: Option<ActorFilter>) -> "Actor[]" {
        work::add(with(lua, |engine| work::ENTRY * engine.world.objects.actors.len() as u64));
        lua.create_sequence_from(with(lua, |engine| engine.actors(&options.unwrap_or_default())).into_iter().map(Handle))?
    }

    /// Changes what is given, and leaves the rest.
    pub fn "Actor:set"(lua, actor: ActorId, options: ActorOptions) {
        with(lua, |engine| engine.set_actor(actor, &options))?
    }

    /// One of its properties, or nil if it is gone.
    pub fn "Actor:get"(lua, actor: ActorId, key: Property) -> "any" {
        let actor = with(lua, |engine| engine.actor(actor)).unwrap_or_default();
        work::add(work::ENTRY * actor.tags.as_ref().map_or(0, Vec::len) as u64);
        match key {
            Property::Name => actor.name.into_lua(lua)?,
            Property::Class => actor.class.into_lua(lua)?,
            Property::Tags => actor.tags.into_lua(lua)?,
            Property::Position => vector(lua, actor.position)?.into_lua(lua)?,
            Property::Velocity => vector(lua, actor.velocity)?.into_lua(lua)?,
            Property::Forward => vector(lua, actor.forward)?.into_lua(lua)?,
            Property::Up => vector(lua, actor.up)?.into_lua(lua)?,
            Property::Ambient => plain(lua, &actor.ambient)?,
        }
    }

    /// Where it is, or nil if it is gone.
    pub fn "Actor:position"(lua, actor: ActorId) -> "Vector?" {
        vector(lua, with(lua, |engine| engine.position(actor)))?
    }

    /// Moves it in a straight line over `seconds`, with the velocity to match. It does not wait.
    pub fn "Actor:move_to"(lua, actor: ActorId, position: Vector, seconds: Seconds) {
        with(lua, |engine| engine.move_to(actor, position, seconds))
    }

    /// Removes it. Its loops stop, and its one-shots finish where it was. A mod can destroy only its own.
    pub fn "Actor:destroy"(lua, actor: ActorId) {
        with(lua, |engine| engine.destroy(actor))?;
        tasks::announce_ends(lua)?
    }

    /// The player of that name. With no name, the one called `local`, who exists from the start.
    pub fn "players.get"(lua, name: Option<BorrowedStr>) -> "Player" {
        with(lua, |engine| name.map_or(Some(engine.local_player()), |name| engine.find_player(&name))).map(Handle)
    }

    /// Adds a player at the origin, or gives the one of that name. Players stay from level to level.
    pub fn "players.add"(lua, name: BorrowedStr) -> "Player" {
        Handle(with(lua, |engine| engine.add_player(&name))?)
    }

    /// Puts the player's ears at `camera`, or with none, back on the player.
    pub fn "Player:listen_from"(lua, player: ActorId, camera: Option<ActorId>) {
        with(lua, |engine| engine.listen_from(player, camera))?
    }

    /// Adds a zone. A listener inside it hears its reverb.
    pub fn "zones.add"(lua, options: ZoneOptions) -> "Zone" {
        Handle(with(lua, |engine| engine.add_zone(&options))?)
    }

    /// Names a reverb, for as long as this script runs. Define it before the zones that use it.
    pub fn "zones.preset"(lua, name: BorrowedStr, reverb: ReverbChoice) {
        with(lua, |engine| engine.define_reverb(&name, reverb))?
    }

    /// Sets the reverb outside every zone.
    pub fn "zones.level"(lua, options: Option<LevelReverb>) {
        with(lua, |engine| engine.set_level_reverb(options.and_then(|options| options.reverb)))?
    }

    /// The name of the zone that counts at `position`, which is `""` if it has none, or nil outside them all.
    pub fn "zones.at"(lua, position: Vector) -> "string?" {
        with(lua, |engine| engine.zone_at(position).map(String::from))
    }

    /// Removes it.
    pub fn "Zone:remove"(lua, zone: ZoneId) {
        with(lua, |engine| engine.remove::<Zones>(zone))?
    }
}
