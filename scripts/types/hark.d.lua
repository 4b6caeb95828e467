---@meta
-- Generated from Hark's bindings. Do not edit.

---@alias Vector number[]|{ x: number, y: number, z: number }
---@alias Slot integer|"none"|"misc"|"pain"|"interact"|"ambient"|"talk"|"interface"
---@alias Status "pending"|"playing"|"virtual"|"paused"|"ended"
---@alias Reason "finished"|"stopped"|"replaced"|"slot_busy"|"out_of_range"|"voice_limit"|"below_window"|"scoped_out"|"vetoed"|"not_cached"|"no_room"|"not_found"|"too_late"|"unloaded"|"failed"
---@alias State "loading"|"cached"|"removable"|"virtual"|"uncached"|"not_found"|"no_room"|"failed"
---@alias Group "global"|"level"|"hint"|"partial"|"music"|"demand"

--- This script's own plain data, which saves keep.
---@type table<any, any>
state = {}

---@generic T
---@param original T
---@return T
function table.clone(original) end

---@return any ...
function debug.info(target, what) end

---@return integer?
function table.find(list, value) end

---@return table
function table.move(list, first, last, to, target) end

---@class Voice
local Voice = {}

---@class Actor
local Actor = {}

---@class Asset
local Asset = {}

---@class Request
local Request = {}

---@class Zone
local Zone = {}

---@class Task
local Task = {}

---@class Wall
local Wall = {}

---@class Mix
local Mix = {}

---@class Volume
local Volume = {}

---@class Player: Actor
local Player = {}

--- Suspends this task until the first tick that is at least `seconds` away. With none, until the next tick.
---@param seconds? number
function wait(seconds) end

--- Seconds since the run began.
---@return number
function now() end

--- Ends the run at this tick. From a mod it does nothing.
function quit() end

--- Shows a warning with this line, once.
---@param message string
function warn(message) end

tasks = {}

--- Runs `body` as a new task, at once, up to its first wait.
---@param body function
---@param ... any
---@return Task
function tasks.spawn(body, ...) end

--- As `tasks.spawn`, but the task counts as a handler's, so it finishes across a reload.
---@param body function
---@param ... any
---@return Task
function tasks.detach(body, ...) end

--- Runs `body` as a new task as soon as this one waits or ends.
---@param body function
function tasks.defer(body) end

--- Runs a function, or emits an event, after `seconds`. Saves and reloads keep only a timer that has an event's name.
---@param seconds number
---@param action function|string
---@return Task
function tasks.after(seconds, action) end

--- As `tasks.after`, again and again with no drift, and at most once a tick.
---@param seconds number
---@param action function|string
---@return Task
function tasks.every(seconds, action) end

--- Ends a task, a timer or a handler. A task that is running goes on as far as its next wait.
function Task:cancel() end

--- Whether it has yet to end.
---@return boolean
function Task:running() end

--- Waits until it has ended, however it does, and gives true. Gives nil after `timeout` seconds.
---@param timeout? number
---@return boolean?
function Task:wait(timeout) end

events = {}

--- Runs `handler` as a new task each time that the event is emitted.
---@param name string
---@param handler function
---@return Task
function events.on(name, handler) end

--- Runs the event's handlers, and wakes the tasks that wait for it, before it returns.
---@param name string
---@param ... any
function events.emit(name, ...) end

--- Waits for an event and gives its values, with `true` for the first if that is nil. Gives nil after `timeout` seconds.
---@param name string
---@param timeout? number
---@return any ...
function events.wait(name, timeout) end

level = {}

--- Ends the level that is loaded, caches the new one's files, and runs `scripts/levels/NAME.lua`.
---@param name string
---@param options? LevelOptions
function level.load(name, options) end

--- Ends the level, and removes all that its script made.
function level.unload() end

--- The level that is loaded, in lower case.
---@return string?
function level.name() end

game = {}

--- Writes `saves/NAME.save`. Gives the `file:line` of each waiting handler that a load would lose.
---@param name string
---@return string[]
function game.save(name) end

--- Goes back to a save once this tick's scripts have run. A damaged save is an error, and changes nothing.
---@param name string
function game.load(name) end

--- Holds every voice and moving actor. Scripts and timers go on.
---@param options? PauseOptions
function game.pause(options) end

--- Lets go what `game.pause` holds.
function game.resume() end

--- Whether `game.pause` is in force.
---@return boolean
function game.paused() end

--- As `now()`, but a load puts it back to what it was at the save. Use it for times that are kept in `state`.
---@return number
function game.time() end

--- The names of the mods that are on, in load order.
---@return string[]
function game.mods() end

settings = {}

--- A setting's value. A switch is 0 or 1.
---@param name string
---@return any
function settings.get(name) end

--- Changes a setting, with immediate effect.
---@param name string
---@param value number|string|boolean
function settings.set(name, value) end

sound = {}

--- Plays a file (`"sounds/shot.wav"`) or a bank's sample (`"sounds/guns.fsb#shot"`, or `#0` by number), or a patch. It is 2D unless it has a `position`.
---@param name string
---@param options? PlayOptions
---@return Voice
function sound.play(name, options) end

--- Plays a sound that follows the actor.
---@param name string
---@param options? PlayOptions
---@return Voice
function Actor:play(name, options) end

--- Plays a sound for this player alone.
---@param name string
---@param options? PlayOptions
---@return Voice
function Player:hear(name, options) end

dialog = {}

--- Plays `localization/LANGUAGE/LINE` once the speaker's earlier lines are over. With no speaker it is 2D. It takes no `slot` or `loop`.
---@param speaker? Actor
---@param line string
---@param options? PlayOptions
---@return Voice
function dialog.say(speaker, line, options) end

--- Fades out over `fade` seconds, or else over one tick, and ends with `stopped`.
---@param fade? number
function Voice:stop(fade) end

--- Holds it where it is.
function Voice:pause() end

--- Goes on after `:pause()`.
function Voice:resume() end

--- Goes to `seconds` into the sound.
---@param seconds number
function Voice:seek(seconds) end

--- Seconds into the sound.
---@return number
function Voice:tell() end

--- The sound's length in seconds at pitch 1, or nil until it has loaded.
---@return number?
function Voice:duration() end

--- Changes it, with no click.
---@param options VoiceChange
function Voice:set(options) end

--- What it is doing.
---@return Status
function Voice:status() end

--- Why it is unheard or has ended, or else nil.
---@return Reason?
function Voice:reason() end

--- Waits until it ends, for a tick at least, and gives the reason. Gives nil after `timeout` seconds.
---@param timeout? number
---@return Reason?
function Voice:wait(timeout) end

actors = {}

--- Makes an actor, which lasts as long as the script that made it.
---@param options? ActorOptions
---@return Actor
function actors.spawn(options) end

--- The actor of that name, in any letter case.
---@param name string
---@return Actor?
function actors.find(name) end

--- The actors, players included, in the order that they were made.
---@param options? ActorFilter
---@return Actor[]
function actors.all(options) end

--- Changes what is given, and leaves the rest.
---@param options ActorOptions
function Actor:set(options) end

--- One of its properties, or nil if it is gone.
---@param key "name"|"class"|"tags"|"position"|"velocity"|"forward"|"up"|"ambient"
---@return any
function Actor:get(key) end

--- Where it is, or nil if it is gone.
---@return Vector?
function Actor:position() end

--- Moves it in a straight line over `seconds`, with the velocity to match. It does not wait.
---@param position Vector
---@param seconds number
function Actor:move_to(position, seconds) end

--- Removes it. Its loops stop, and its one-shots finish where it was. A mod can destroy only its own.
function Actor:destroy() end

players = {}

--- The player of that name. With no name, the one called `local`, who exists from the start.
---@param name? string
---@return Player
function players.get(name) end

--- Adds a player at the origin, or gives the one of that name. Players stay from level to level.
---@param name string
---@return Player
function players.add(name) end

--- Puts the player's ears at `camera`, or with none, back on the player.
---@param camera? Actor
function Player:listen_from(camera) end

zones = {}

--- Adds a zone. A listener inside it hears its reverb.
---@param options ZoneOptions
---@return Zone
function zones.add(options) end

--- Names a reverb, for as long as this script runs. Define it before the zones that use it.
---@param name string
---@param reverb string|ReverbOptions
function zones.preset(name, reverb) end

--- Sets the reverb outside every zone.
---@param options? LevelReverb
function zones.level(options) end

--- The name of the zone that counts at `position`, which is `""` if it has none, or nil outside them all.
---@param position Vector
---@return string?
function zones.at(position) end

--- Removes it.
function Zone:remove() end

--- Defines a patch, such as `"weapons:rifle:fire"`, for as long as this script runs. Play it by that name.
---@param name string
---@param options PatchOptions
function sound.define(name, options) end

--- Plays `new` wherever `old` is asked for, for as long as this script runs. Each is a file, a bank's sample or a patch.
---@param old string
---@param new string
function sound.replace(old, new) end

--- Calls `see(name, options, actor)` before each sound but music. It may change `options`, and return another name or `false` for a veto. It cannot wait, and is removed at its first error.
---@param see function
---@return Task
function sound.intercept(see) end

--- The files that a patch can play. The start of a name, such as `"weapons:"`, stands for all patches under it.
---@param name string
---@return string[]
function sound.banks(name) end

params = {}

--- Sets a parameter for every patch voice that has no value of its own. nil unsets it.
---@param name string
---@param value? number|string|boolean
function params.set(name, value) end

--- A parameter's value.
---@param name string
---@return number|string|nil
function params.get(name) end

mix = {}

--- Makes a bus, or changes one. `master`, `music`, `effects` and `dialog` exist from the start.
---@param name string
---@param options? BusOptions
function mix.bus(name, options) end

--- Defines a snapshot, for as long as this script runs.
---@param name string
---@param options SnapshotOptions
function mix.snapshot(name, options) end

--- Fades a snapshot in, until it is released or this script ends.
---@param name string
---@return Mix
function mix.push(name) end

--- Turns one bus down whenever another sounds, until it is released or this script ends.
---@param options DuckOptions
---@return Mix
function mix.duck(options) end

--- Fades the snapshot or the duck out.
function Mix:release() end

--- Fades out every push of a snapshot. A mod releases only its own.
---@param name string
function mix.release(name) end

--- Changes what is given of the HDR window, and leaves the rest.
---@param options HdrOptions
function mix.hdr(options) end

--- The HDR window's top and bottom, in decibels.
---@return number, number
function mix.window() end

world = {}

--- Adds a wall, which dulls and lowers the sounds behind it.
---@param options WallOptions
---@return Wall
function world.wall(options) end

--- The wall of that name, in any letter case.
---@param name string
---@return Wall?
function world.find(name) end

--- Changes what is given, and leaves the rest.
---@param options WallChange
function Wall:set(options) end

--- Lets sound through.
function Wall:open() end

--- Blocks sound again.
function Wall:close() end

--- Removes it.
function Wall:remove() end

--- Has `cast(listener, source)` say how far the way between two positions is blocked: from 0 to 1, or true or false. It cannot wait, and is removed at its first error. nil turns it off. The last script's in load order counts.
---@param cast? function
function world.raycast(cast) end

music = {}

--- Gives a song a tempo, sections and layers. Define it before it plays.
---@param song string
---@param options SongOptions
function music.define(song, options) end

--- Sets the level's song, and fades to it for everyone. If it is playing already, it goes on.
---@param options LevelMusic
function music.level(options) end

--- Changes the music. Asking for the song and section that are playing changes only their volume.
---@param options MusicEvent
function music.event(options) end

--- As `music.event`, for this player alone.
---@param options MusicEvent
function Player:set_music(options) end

--- Plays a short piece over the music, in time with it.
---@param sound string
---@param options? StingerOptions
function music.stinger(sound, options) end

--- Sets the volume of a layer from `music.define`, now and in later songs.
---@param name string
---@param options LayerOptions
function music.layer(name, options) end

--- What a player is hearing or is about to, or nil for silence. The default is the local player.
---@param player? Actor
---@return { song: string, section: integer|string }?
function music.current(player) end

hints = {}

--- Takes a reference to a hint, and starts to load its files.
---@param name string
---@return Request
function hints.load(name) end

--- Gives up a reference. A bank with none left stays until its room is needed. False if this script holds none.
---@param name string
---@param options? UnloadOptions
---@return boolean
function hints.unload(name, options) end

--- How many references the hint has, from all scripts.
---@param name string
---@return integer
function hints.refs(name) end

--- Whether the preload file or a script defines the hint.
---@param name string
---@return boolean
function hints.exists(name) end

--- Defines a hint, over any other of that name, for as long as this script runs.
---@param name string
---@param files string[]
function hints.define(name, files) end

--- Waits until no file is loading. Gives `true`, or `false`, a reason and the files that failed, or nil after `timeout` seconds.
---@param timeout? number
---@return boolean?, Reason?, Failure[]?
function Request:wait(timeout) end

cache = {}

--- Takes a reference to one file. The default group is `hint`, and `demand` cannot be asked for. A `level` reference ends with the level, and a `global` one outlasts its script.
---@param path string
---@param group? "global"|"level"|"hint"|"partial"|"music"|"demand"
---@return Request
function cache.file(path, group) end

--- Gives up this script's reference from `cache.file`. With `now` it also evicts a file that nobody holds. False if the file is held only by others.
---@param path string
---@param options? UnloadOptions
---@return boolean
function cache.remove(path, options) end

--- Drops every reference of a group, or of `"all"`, whoever holds it. What that leaves unreferenced goes at once.
---@param group string
function cache.clear(group) end

--- Caches the globals of a stage. Stage 1 is cached at the start.
---@param stage integer
---@return Request
function cache.stage(stage) end

--- Caches a level's files, by its name or path, until the next change of level.
---@param name string
---@return Request
function cache.level(name) end

--- Where a file stands, or nil if it was never asked for.
---@param path string
---@return Entry?
function cache.entry(path) end

--- The budget and its use, in bytes.
---@return Stats
function cache.stats() end

--- The cache report at level 11, 12 or 13. It prints as its `text`.
---@param level? integer
---@return Report
function cache.info(level) end

--- Takes a reference to a sound, counted by path and type, and starts to load it.
---@param name string
---@param options? LoadOptions
---@return Asset
function sound.load(name, options) end

--- Waits until it is loaded, and primed if that was asked. Gives what a request's `:wait()` gives.
---@param timeout? number
---@return boolean?, Reason?, Failure[]?
function Asset:wait(timeout) end

--- Where it stands. It is `uncached` once this reference is unloaded.
---@return State
function Asset:status() end

--- A number for this load, or 0 if the sound was loaded already.
---@return integer
function Asset:id() end

--- Keeps a stream's start decoded from now on, so that it starts on its frame. Gives the asset.
---@param options? PrimeOptions
---@return Asset
function Asset:prime(options) end

--- Gives up this reference. When a sound's last one goes, its voices end with `unloaded`.
function Asset:unload() end

content = {}

--- Whether `content/` has this file, loose or in a pak.
---@param path string
---@return boolean
function content.exists(path) end

--- The sound files in a folder and those under it, in order.
---@param folder string
---@return string[]
function content.sounds(folder) end

--- The root of an XML file, or nil if there is no such file. Attributes' names are in lower case. A body that reads one as it opens is reloaded when the file changes.
---@param path string
---@return Element?
function content.xml(path) end

--- Calls `report(actor, "enter" or "leave" or "stay")` as a handler. `require("triggers")` is built on it.
---@param options VolumeOptions
---@param report function
---@return Volume
function world.volume(options, report) end

--- Turns it on or off. Whoever is inside then enters or leaves.
---@param enabled boolean
function Volume:enable(enabled) end

--- Who is inside.
---@return Actor[]
function Volume:inside() end

--- How far a position is from it, which is 0 inside. Nil if it is gone.
---@param position Vector
---@return number?
function Volume:distance(position) end

--- Its own table of plain data, which reloads and saves keep. Ask for it each time.
---@return table
function Volume:state() end

--- Removes it, with no `leave`.
function Volume:remove() end

script = {}

--- The script that this call acts for, such as `main`, `levels/cave` or `mods/loud/main`.
---@return string
function script.name() end

--- The `file:line` that called into Hark's libraries.
---@return string
function script.place() end

--- A number that is new each time that a body runs, or nil in a handler.
---@return integer?
function script.version() end

--- Whether a body, before its first wait, says of `name` what it had said by this point before a reload or a save. A library then does nothing, so that what has happened since stands.
---@param name string
---@param said string
---@return boolean
function script.repeats(name, said) end

--- A number for an actor that stays the same through saves, or nil if it has been destroyed. A body that runs again can still call such an actor until its first wait.
---@param actor Actor
---@return integer?
function script.serial(actor) end

--- Gives a function that runs `body` as a task of the script, or the body, that is acting now, whoever calls it. Once that is gone it does nothing. Its calls are never taken for repeats of an earlier run's.
---@param body function
---@return function
function script.bind(body) end

--- Gives a value a name, over any other, for as long as the script or the body that is acting lasts.
---@param name string
---@param value any
function script.define(name, value) end

--- The value of that name. A mod sees only its own.
---@param name string
---@return any
function script.defined(name) end

--- Raises an error at the line that called into Hark's libraries.
---@param message string
function script.fail(message) end

--- Whether a user's script made the running call. If not, it is a library's own or is itself a handler.
---@return boolean
function script.called_by_user() end

--- Has a missing sound, or a warning, name this `script.place()` when only libraries are running. It lasts until it is set again, or the tick ends. Gives what it was.
---@param place? string
---@return string?
function script.blame(place) end

--- The end of a message about an unknown name: the one of `known` that was meant, or else the choices.
---@param name string
---@param known string[]
---@return string
function script.suggest(name, known) end

hark = {
  actors = actors,
  cache = cache,
  content = content,
  dialog = dialog,
  events = events,
  game = game,
  hints = hints,
  level = level,
  mix = mix,
  music = music,
  now = now,
  params = params,
  players = players,
  quit = quit,
  script = script,
  settings = settings,
  sound = sound,
  tasks = tasks,
  wait = wait,
  warn = warn,
  world = world,
  zones = zones,
}

---@class (exact) ActorFilter
---@field class? string # Only actors of this class.
---@field tag? string # Only actors with this tag.

---@class (exact) ActorOptions
---@field name? string # No two actors share a name. Spawning one that exists changes and gives that actor.
---@field class? string # What kind of thing it is.
---@field tags? string[] # Words to find it by.
---@field position? Vector # Setting it ends a `move_to`. An actor with no velocity is teleported, past any triggers on the way.
---@field velocity? Vector # World units a second. It shifts the pitch of sounds, but does not move the actor.
---@field forward? Vector # The way that it faces. The default is +Y.
---@field up? Vector # The default is +Z.
---@field ambient? AmbientOptions|false # A loop that comes from it for as long as it exists, or `false` for none.

---@class (exact) AmbientOptions
---@field sound? string # What it plays.
---@field params? table<string, number|string|boolean> # For a patch: its own values of parameters.
---@field radius? number # Where a 3D sound falls silent. Without it, gain is volume - distance / 78 m.
---@field volume? number # Linear; 1 is normal.
---@field pitch? number # From 0.1 to 8; 1 is normal.
---@field bus? string # The default is `effects`.
---@field rolloff? "linear"|"inverse"|number[][] # How gain falls with distance: a word, or a curve of `{distance, gain}` points.
---@field min_distance? number # Within this distance it has its full volume. For `inverse` the default is a metre.
---@field cone? Cone # Makes it louder in the direction that it faces.
---@field loudness? number # How loud it is in the world, in decibels from 0 to 250. Only a voice that has one takes part in HDR.
---@field priority? number # At the voice limit a higher priority wins, however quiet it is. The default is 0.
---@field fade_in? number # Seconds to rise from silence.
---@field start? number # Seconds into the sound to start from.
---@field deadline? number # Seconds that it may wait for its file before it ends with `too_late`. For a one-shot the default is the setting `play_deadline`; a loop waits as long as it takes.

---@class (exact) BoxOptions
---@field min? Vector # One corner.
---@field max? Vector # The opposite corner.

---@class (exact) BusOptions
---@field parent? string # The bus that it feeds. The default is `master`.
---@field volume? number # Linear; 1 is normal.
---@field effects? EffectOptions[] # Filters, echoes and compressors, in order. They replace those that it had.

---@class (exact) Cone
---@field inner? number # The full width, in degrees, of the cone in which it has its full volume. The default is 90.
---@field outer? number # The width outside which it has `outer_volume`. The default is twice `inner`.
---@field outer_volume? number # The default is 0.
---@field direction? Vector # The default is the actor's `forward`, or else +Y.

---@class (exact) DuckOptions
---@field bus? string # The bus that is turned down.
---@field by? string # The bus whose sound turns it down.
---@field db? number # How far, from -120 to 0. The default is -12.
---@field threshold? number # The peak level, in dBFS, from which a voice counts. The default is -50.
---@field attack? number # Seconds to go down. The default is 0.05.
---@field release? number # Seconds to come back. The default is 0.5.

---@class (exact) EffectOptions
---@field type? "lowpass"|"highpass"|"bandpass"|"lowshelf"|"highshelf"|"peak"|"echo"|"compressor" # Which effect it is.
---@field frequency? number # A filter's corner or centre, from 10 to 22,000 Hz.
---@field q? number # A filter's sharpness, from 0.1 to 40. The default is 0.707.
---@field db? number # The boost or cut of a shelf or a peak, or a compressor's make-up gain, from -60 to 24.
---@field delay? number # An echo's delay in seconds, up to 4.
---@field gain? number # The first echo's level. The default is 0.5.
---@field feedback? number # Each further echo's level against the one before, up to 0.95.
---@field threshold? number # The peak level, in dBFS, above which a compressor acts. The default is -18.
---@field ratio? number # Decibels in for each one out above the threshold. The default is 4.
---@field attack? number # Seconds for a compressor to act. The default is 0.005.
---@field release? number # Seconds for it to let go. The default is 0.15.

---@class (exact) HdrOptions
---@field preset? "tv"|"home_cinema" # Sets `window`: 40 for `tv`, and 70 for `home_cinema`.
---@field window? number # Decibels from the top to the bottom. It starts at 40.
---@field min_top? number # The top never falls under this. It starts at 80.
---@field attack? number # Seconds for the top to rise by 20 dB. It starts at 0.
---@field release? number # Seconds for the top to fall by 20 dB. It starts at 0.5.

---@class (exact) LayerOptions
---@field sound? string # A file as long as the song. Only for `music.define`.
---@field volume? number # Linear; 1 is normal.
---@field fade? number # Seconds to take over the change. Only for `music.layer`.
---@field instigator? Actor # Only this player's music changes. Only for `music.layer`.

---@class (exact) LevelMusic
---@field song? string # A sound file or a module.
---@field section? integer|string # Where it starts.
---@field cd_track? integer # Plays `music/cd/trackNN` in the song's place when the setting `cd_music` is 1.

---@class (exact) LevelOptions
---@field mode? string # Which `<GameMode>` of the precache lists applies. The default is `singleplayer`.

---@class (exact) LevelReverb
---@field reverb? string|ReverbOptions # A preset's name, `"none"`, or settings.

---@class (exact) LoadOptions
---@field type? "resident"|"stream" # The default is `resident`.
---@field on_loaded? fun(asset: Asset, ok: boolean, reason: Reason?) # Called at a later tick with the asset and what `:wait()` would give.

---@class (exact) MusicEvent
---@field song? string # The default is the level's song.
---@field section? integer|string # A module's order number, or a section from `music.define`. 255 is silence.
---@field cd_track? integer # Plays `music/cd/trackNN` in the song's place when the setting `cd_music` is 1.
---@field transition? "instant"|"segue"|"fade"|"fast_fade"|"slow_fade"|"crossfade" # The default is `fade`.
---@field at? "now"|"beat"|"bar"|"end" # The default is `now`.
---@field instigator? Actor # Only this player's music changes.
---@field silence? boolean # Changes to no music.
---@field once? boolean # The same event from the same script is ignored after the first time.
---@field resume? boolean # Goes on from where this song and section were left.
---@field loop? boolean # `false` plays it once.
---@field volume? number # Linear; 1 is normal.
---@field fade? number # Seconds, in place of the transition's own.

---@class (exact) PatchOptions
---@field sound? string # A file, a bank's sample or another patch.
---@field layers? (string|PatchOptions)[] # Plays all of these.
---@field random? (string|PatchOptions)[] # Plays one of these, and never the same twice running.
---@field sequence? (string|PatchOptions)[] # Plays the next of these each time.
---@field switch? string # The parameter that picks one of `cases`.
---@field cases? table<number|string, string|PatchOptions> # What to play for each value. The key `default` is for any other.
---@field blend? string # `distance`, or the parameter, that fades `layers` in and out by their `range`.
---@field range? number[] # In a blend: `{a, b, c, d}` fades in from a to b and out from c to d. `{a, b}` only fades in.
---@field pitch_curve? number[][] # In a blend: `{value, pitch}` points, joined by straight lines.
---@field delay? number|number[] # Adds to the play's delay. For this, `volume` and `pitch`, `{low, high}` picks anew at each play, and those two multiply. For the options that a play has too, the play's own wins, and then the innermost part's.
---@field loop? boolean # As for `sound.play`.
---@field shake? Shake # Emits `shake` when this part starts.
---@field rumble? Rumble # Emits `rumble` when this part starts.
---@field scope? ScopeOptions # At the top only: drops repeats that are neither louder nor different.
---@field limit? integer # At the top only: beyond this many at once, a play ends `scoped_out`.
---@field cooldown? number # At the top only: a play within these seconds of the last ends `scoped_out`.
---@field radius? number # Where a 3D sound falls silent. Without it, gain is volume - distance / 78 m.
---@field volume? number|number[] # Linear; 1 is normal.
---@field pitch? number|number[] # From 0.1 to 8; 1 is normal.
---@field bus? string # The default is `effects`.
---@field rolloff? "linear"|"inverse"|number[][] # How gain falls with distance: a word, or a curve of `{distance, gain}` points.
---@field min_distance? number # Within this distance it has its full volume. For `inverse` the default is a metre.
---@field cone? Cone # Makes it louder in the direction that it faces.
---@field loudness? number # How loud it is in the world, in decibels from 0 to 250. Only a voice that has one takes part in HDR.
---@field priority? number # At the voice limit a higher priority wins, however quiet it is. The default is 0.
---@field fade_in? number # Seconds to rise from silence.
---@field start? number # Seconds into the sound to start from.
---@field deadline? number # Seconds that it may wait for its file before it ends with `too_late`. For a one-shot the default is the setting `play_deadline`; a loop waits as long as it takes.

---@class (exact) PauseOptions
---@field except? string[] # These buses, and those under them, play on.

---@class (exact) PlayOptions
---@field slot? Slot # The actor's slot, 0 to 7 or a name. The default, 0, never interrupts.
---@field no_override? boolean # Gives up with `slot_busy` if the slot is in use.
---@field loop? boolean # Repeats between the file's loop points, or else the whole file.
---@field delay? number # Seconds before it starts, exact to the frame.
---@field position? Vector # Makes it a 3D sound at a fixed place.
---@field id? string # Names a loop. Playing it again gives the same voice, and saves keep it.
---@field params? table<string, number|string|boolean> # For a patch: its own values of parameters.
---@field radius? number # Where a 3D sound falls silent. Without it, gain is volume - distance / 78 m.
---@field volume? number # Linear; 1 is normal.
---@field pitch? number # From 0.1 to 8; 1 is normal.
---@field bus? string # The default is `effects`.
---@field rolloff? "linear"|"inverse"|number[][] # How gain falls with distance: a word, or a curve of `{distance, gain}` points.
---@field min_distance? number # Within this distance it has its full volume. For `inverse` the default is a metre.
---@field cone? Cone # Makes it louder in the direction that it faces.
---@field loudness? number # How loud it is in the world, in decibels from 0 to 250. Only a voice that has one takes part in HDR.
---@field priority? number # At the voice limit a higher priority wins, however quiet it is. The default is 0.
---@field fade_in? number # Seconds to rise from silence.
---@field start? number # Seconds into the sound to start from.
---@field deadline? number # Seconds that it may wait for its file before it ends with `too_late`. For a one-shot the default is the setting `play_deadline`; a loop waits as long as it takes.

---@class (exact) PolygonOptions
---@field points? number[][] # The corners of its floor plan, each `{x, y}`.
---@field bottom? number # The Z of its floor.
---@field top? number # The Z of its ceiling.

---@class (exact) PrimeOptions
---@field loop? boolean # Say so if it will loop and is shorter than a second.

---@class (exact) ReverbOptions
---@field taps? TapOptions[] # Up to six echoes.
---@field feedback? number # With taps: how much of their sum goes round again. It is lowered if the echoes would not die away.
---@field cutoff? number # With taps: a low-pass filter on their sum, in hertz.
---@field preset? string # The preset that the settings below start from.
---@field decay? number # Seconds to fall by 60 dB, from 0.1 to 30.
---@field damping? number # How much sooner the highs die, from 0 to 1.
---@field pre_delay? number # Seconds before the reverberation starts, up to 1.
---@field size? number # Metres across the room, from 1 to 200.
---@field wet? number # The reverberation's level against a steady dry sound, up to 4.

---@class (exact) Rumble
---@field low? number # Strength of the heavy motor.
---@field high? number # Strength of the light motor.
---@field seconds? number # How long it lasts.

---@class (exact) ScopeOptions
---@field time? number # Seconds for which a play holds back its like. The default is 5.
---@field distance? number # How near they must be to count as alike. The default is 30 metres.
---@field louder? number # Decibels by which a repeat must be louder to play all the same. The default is 1.
---@field by? string[] # The parameters that give a play its character. The default is those that the patch switches on, and the play's own that are words.

---@class (exact) SectionOptions
---@field start? number # Seconds into the song.
---@field length? number # Seconds. Without it the section runs until the next one starts.

---@class (exact) Shake
---@field x? number # Strength sideways.
---@field y? number # Strength back and forth.
---@field z? number # Strength up and down.
---@field seconds? number # How long it lasts.

---@class (exact) SnapshotBus
---@field db? number # Decibels up or down, from -120 to 60.
---@field pitch? number # Multiplies the pitch of its voices.
---@field cutoff? number # A low-pass filter, from 10 to 24,000 Hz.

---@class (exact) SnapshotOptions
---@field buses? table<string, SnapshotBus> # What it does to each bus, and so to those under it.
---@field priority? number # Where two set the same thing the higher wins, and of equals the last pushed. The default is 0.
---@field fade? number # Seconds to fade in, and out. The default is 0.

---@class (exact) SongOptions
---@field bpm? number # Beats a minute. A module has its own.
---@field beats? integer # Beats in a bar. The default is 4.
---@field sections? table<integer|string, number|SectionOptions> # Each key is a section's number or name. A section loops on itself.
---@field layers? table<integer|string, string|LayerOptions> # More files, by name, that play in step with the song.

---@class (exact) SphereOptions
---@field center? Vector # Its middle.
---@field radius? number # In world units.

---@class (exact) StingerOptions
---@field at? "now"|"beat"|"bar"|"end" # The default is `now`.
---@field volume? number # Linear; 1 is normal.
---@field instigator? Actor # Only this player hears it.

---@class (exact) TapOptions
---@field delay? number # Seconds, up to 4.
---@field gain? number # Linear.

---@class (exact) UnloadOptions
---@field now? boolean # What is left with no references leaves memory at once, and its voices stop.

---@class (exact) VoiceChange
---@field volume? number # Linear; 1 is normal.
---@field pitch? number # From 0.1 to 8.
---@field fade? number # Seconds to take over the change of volume and pitch.
---@field position? Vector # Moves a 3D sound that has no actor.
---@field velocity? Vector # The velocity of such a sound, for its Doppler shift.
---@field params? table<string, number|string|boolean> # For a patch: new values of its own for parameters that it blends on.

---@class (exact) VolumeOptions
---@field name? string # It keeps its state through any edit of the script. One with no name keeps it unless both what it says and its line change.
---@field box? BoxOptions # Its shape, as a box.
---@field sphere? SphereOptions # Its shape, as a sphere.
---@field polygon? PolygonOptions # Its shape, as a floor plan between two heights.
---@field zone? string # Its shape is that of the zone of this name.
---@field class? string # Only actors of this class count.
---@field tag? string # Only actors with this tag count.
---@field enabled? boolean # The default is true. Nobody is inside a volume that is not enabled.
---@field stay? boolean # Also reports `stay`, in each tick, for each actor inside.

---@class (exact) WallChange
---@field db? number # What it takes off a sound, from -120 to 0.
---@field cutoff? number # What passes is dull from this many hertz.
---@field open? number|boolean # The share of it that is clear, from 0 to 1, or true or false.
---@field fade? number # Seconds to take over the change.

---@class (exact) WallOptions
---@field box? BoxOptions # Its shape, as a box.
---@field sphere? SphereOptions # Its shape, as a sphere.
---@field polygon? PolygonOptions # Its shape, as a floor plan between two heights.
---@field db? number # What it takes off a sound, from -120 to 0. The default is -12.
---@field cutoff? number # What passes is dull from this many hertz. The default is 800.
---@field open? number|boolean # The share of it that is clear, from 0 to 1, or true or false. That share of a sound's power passes as it is.
---@field name? string # For `world.find`. A wall replaces any other of its name, and a mod's covers the game's until it goes.

---@class (exact) ZoneOptions
---@field name? string # A zone replaces any other of its name. A mod's covers the game's until it goes.
---@field box? BoxOptions # Its shape, as a box.
---@field sphere? SphereOptions # Its shape, as a sphere.
---@field polygon? PolygonOptions # Its shape, as a floor plan between two heights.
---@field priority? number # Where zones overlap the highest wins, and of equals the last added. The default is 0.
---@field reverb? string|ReverbOptions # A preset's name, `"none"`, or settings. Without it the zone has the level's reverb.

---@class Entry
---@field file string
---@field state State
---@field group Group
---@field refs integer
---@field bytes integer
---@field requests integer
---@field needed integer?

---@class Failure
---@field file string
---@field reason Reason
---@field needed integer?

---@class Stats
---@field budget integer
---@field used integer
---@field groups table<Group, integer>
---@field streams integer

---@class Report: Stats
---@field text string
---@field projects Loaded[]
---@field cached Entry[]
---@field uncached Entry[]
---@field map string?

---@class Loaded
---@field name string
---@field bytes integer?
---@field children Loaded[]

---@class Element
---@field tag string
---@field line integer
---@field attributes table<string, string>
---@field children Element[]
