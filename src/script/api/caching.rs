use super::{plain, with};
use crate::base::{AssetId, AssetPath, Classes, Field, FromValue, Group, OptionTable, Result, Seconds, Word, options};
use crate::cache::{LoadType, Request};
use crate::engine::UnloadOptions;
use crate::script::binding::{Handle, bindings};
use crate::script::budget::work;
use crate::script::host_state;
use crate::script::tasks::{self, AwaitedLoad, Job, Trigger};
use mlua::{BorrowedStr, Function, IntoLuaMulti, Lua, MultiValue, Value};

options! {
    PrimeOptions {
        /// Say so if it will loop and is shorter than a second.
        looping as "loop": bool,
    }
}

/// It holds a function, so it is no plain table of options.
#[derive(Default)]
struct LoadOptions {
    kind: Option<LoadType>,
    on_loaded: Option<Function>,
}

impl FromValue<Value> for LoadOptions {
    fn read(table: Value) -> Result<Self> {
        let mut options = Self::default();
        table.read_options(&["type", "on_loaded"], |key, value| match key {
            b"type" => Some(FromValue::read(value).map(|kind| options.kind = kind)),
            b"on_loaded" => Some(FromValue::read(value).map(|function| options.on_loaded = function)),
            _ => None,
        })?;
        Ok(options)
    }

    fn describe(classes: &mut Classes) -> String {
        let kind = Field {
            key: "type",
            kind: <LoadType as FromValue<Value>>::describe(classes),
            help: "The default is `resident`.",
        };
        let help = "Called at a later tick with the asset and what `:wait()` would give.";
        let on_loaded =
            Field { key: "on_loaded", kind: "fun(asset: Asset, ok: boolean, reason: Reason?)".into(), help };
        classes.insert("LoadOptions", vec![kind, on_loaded]);
        "LoadOptions".into()
    }
}

fn wait_for(lua: &Lua, load: AwaitedLoad, timeout: Option<Seconds>) -> Result<MultiValue> {
    if let Some(result) = tasks::load_result(lua, load)? {
        return Ok(result);
    }
    let mut host = host_state(lua);
    if let Some(task) = host.tasks.running() {
        task.load = Some(load);
    }
    Ok(host.park(Trigger::Load, timeout)?.into_lua_multi(lua)?)
}

bindings! {
    /// Takes a reference to a hint, and starts to load its files.
    pub fn "hints.load"(lua, name: BorrowedStr) -> "Request" {
        Handle(with(lua, |engine| engine.load_hint(&name)))
    }

    /// Gives up a reference. A bank with none left stays until its room is needed. False if this script holds none.
    pub fn "hints.unload"(lua, name: BorrowedStr, options: Option<UnloadOptions>) -> "boolean" {
        with(lua, |engine| engine.unload_hint(&name, &options.unwrap_or_default()))
    }

    /// How many references the hint has, from all scripts.
    pub fn "hints.refs"(lua, name: BorrowedStr) -> "integer" {
        with(lua, |engine| engine.hint_refs(&name))
    }

    /// Whether the preload file or a script defines the hint.
    pub fn "hints.exists"(lua, name: BorrowedStr) -> "boolean" {
        with(lua, |engine| engine.has_hint(&name))
    }

    /// Defines a hint, over any other of that name, for as long as this script runs.
    pub fn "hints.define"(lua, name: BorrowedStr, files: Vec<AssetPath>) {
        with(lua, |engine| engine.define_hint(&name, files))
    }

    /// Waits until no file is loading. Gives `true`, or `false`, a reason and the files that failed, or nil after
    /// `timeout` seconds.
    pub fn "Request:wait"(lua, request: Request, timeout: Option<Seconds>) -> "boolean?, Reason?, Failure[]?" {
        wait_for(lua, AwaitedLoad::Request(request), timeout)?
    }

    /// Takes a reference to one file. The default group is `hint`, and `demand` cannot be asked for. A `level` reference ends with the level, and a
    /// `global` one outlasts its script.
    pub fn "cache.file"(lua, path: AssetPath, group: Option<Group>) -> "Request" {
        Handle(with(lua, |engine| engine.cache_file(&path, group.unwrap_or(Group::Hint)))?)
    }

    /// Gives up this script's reference from `cache.file`. With `now` it also evicts a file that nobody holds.
    /// False if the file is held only by others.
    pub fn "cache.remove"(lua, path: AssetPath, options: Option<UnloadOptions>) -> "boolean" {
        with(lua, |engine| engine.remove_cached(&path, &options.unwrap_or_default()))
    }

    /// Drops every reference of a group, or of `"all"`, whoever holds it. What that leaves unreferenced goes at once.
    fn "cache.clear"(lua, group: BorrowedStr) {
        let group = (!group.eq_ignore_ascii_case("all")).then(|| Group::parse(&group)).transpose()?;
        with(lua, |engine| engine.clear_cache(group))
    }

    /// Caches the globals of a stage. Stage 1 is cached at the start.
    pub fn "cache.stage"(lua, stage: u32) -> "Request" {
        Handle(with(lua, |engine| engine.cache_stage(stage)))
    }

    /// Caches a level's files, by its name or path, until the next change of level.
    pub fn "cache.level"(lua, name: AssetPath) -> "Request" {
        Handle(with(lua, |engine| engine.cache_level(&name)))
    }

    /// Where a file stands, or nil if it was never asked for.
    pub fn "cache.entry"(lua, path: AssetPath) -> "Entry?" {
        plain(lua, &with(lua, |engine| engine.cache_entry(&path)))?
    }

    /// The budget and its use, in bytes.
    pub fn "cache.stats"(lua) -> "Stats" {
        work::add(with(lua, |engine| engine.cache().file_count()));
        plain(lua, &with(lua, |engine| engine.cache_stats()))?
    }

    /// The cache report at level 11, 12 or 13. It prints as its `text`.
    pub fn "cache.info"(lua, level: Option<u32>) -> "Report" {
        let report = with(lua, |engine| engine.cache_info(level.unwrap_or(11)))?;
        let table = mlua::Table::read(plain(lua, &report)?)?;
        let text = report.to_string();
        work::add(4 * text.len() as u64);
        table.raw_set("text", text)?;
        let text = lua.create_function(|_, report: mlua::Table| report.raw_get::<Value>("text"))?;
        table.set_metatable(Some(lua.create_table_from([("__tostring", text)])?))?;
        table
    }

    /// Takes a reference to a sound, counted by path and type, and starts to load it.
    pub fn "sound.load"(lua, name: BorrowedStr, options: Option<LoadOptions>) -> "Asset" {
        let (LoadOptions { kind, on_loaded }, mut host) = (options.unwrap_or_default(), host_state(lua));
        let (asset, owner) = (host.engine.load_sound(&name, kind.unwrap_or(LoadType::Resident))?, host.acting());
        if let Some(function) = on_loaded {
            let id = host.tasks.add(owner, Job::OnLoaded(function))?;
            if let Some(task) = host.tasks.get_mut(id) { task.load = Some(AwaitedLoad::Asset(asset)); }
            host.tasks.park(id, Trigger::Load, None);
        }
        Handle(asset)
    }

    /// Waits until it is loaded, and primed if that was asked. Gives what a request's `:wait()` gives.
    pub fn "Asset:wait"(lua, asset: AssetId, timeout: Option<Seconds>) -> "boolean?, Reason?, Failure[]?" {
        wait_for(lua, AwaitedLoad::Asset(asset), timeout)?
    }

    /// Where it stands. It is `uncached` once this reference is unloaded.
    pub fn "Asset:status"(lua, asset: AssetId) -> "State" {
        with(lua, |engine| engine.asset_state(asset)).as_str()
    }

    /// A number for this load, or 0 if the sound was loaded already.
    pub fn "Asset:id"(lua, asset: AssetId) -> "integer" {
        with(lua, |engine| engine.asset_request(asset))
    }

    /// Keeps a stream's start decoded from now on, so that it starts on its frame. Gives the asset.
    pub fn "Asset:prime"(lua, asset: AssetId, options: Option<PrimeOptions>) -> "Asset" {
        with(lua, |engine| engine.prime(asset, options.is_some_and(|options| options.looping == Some(true))))?;
        Handle(asset)
    }

    /// Gives up this reference. When a sound's last one goes, its voices end with `unloaded`.
    pub fn "Asset:unload"(lua, asset: AssetId) {
        with(lua, |engine| engine.unload_asset(asset))?
    }
}
