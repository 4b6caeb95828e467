-- Sequences: keys on a timeline, with the hint `anim_sequence_NAME` held while they run.

local check = require("hark.check")
local kept = require("hark.kept")
local timeline = require("trackview.timeline")

local trackview = {}

---@class SequenceKey: PlayOptions
---@field time number
---@field duration? number
---@field sound? string
---@field say? string
---@field actor? Actor|string
---@field fade_out? number
---@field music? MusicEvent
---@field snapshot? string
---@field move? Actor|string
---@field to? Vector
---@field event? string
---@field value? any
---@field options? PlayOptions Filled in for a sound or a line: what it is played with.
---@field twin? integer Filled in: which it is of the keys that play one thing. A reload matches keys by it.

---@class SequenceOptions
---@field length? number The default is the end of its last key.
---@field keys? SequenceKey[]
---@field speed? number
---@field loop? boolean
---@field wait? boolean False starts the timeline before its banks are in.
---@field on_start? fun(sequence: Sequence)
---@field on_update? fun(sequence: Sequence, time: number)
---@field on_end? fun(sequence: Sequence, how: "finished"|"skipped"|"stopped"|"aborted")

local OPTIONS = {
  length = "seconds",
  keys = "table",
  speed = "number",
  loop = "boolean",
  wait = "boolean",
  on_start = "function",
  on_update = "function",
  on_end = "function",
}

--- What a sound key gives to its play.
local PLAYED = {
  volume = "number",
  pitch = "number",
  radius = "number",
  position = "table",
  slot = "string|number",
  bus = "string",
  loop = "boolean",
  fade_in = "seconds",
  loudness = "number",
  priority = "number",
  params = "table",
}

--- Each kind of key, with what it takes besides its time.
local KINDS = {
  event = { event = "string", value = "any" },
  move = { move = "actor|string", to = "table", duration = "seconds" },
  music = { music = "table" },
  say = { say = "string" },
  snapshot = { snapshot = "string", duration = "seconds" },
  sound = { sound = "string" },
}
for name, kinds in pairs(KINDS) do
  kinds.time = "seconds"
  if name == "say" or name == "sound" then
    kinds.actor, kinds.duration, kinds.fade_out = "actor|string", "seconds", "seconds"
    for key, kind in pairs(PLAYED) do
      kinds[key] = kind
    end
  end
end

---@param what string
---@param given any
---@return SequenceKey
local function read_key(what, given)
  check.value(what, given, "table")
  local names = check.keys(KINDS)
  for _, name in ipairs(names) do
    if given[name] ~= nil then
      check.options(what, given, KINDS[name])
      check.value(what .. ": time", given.time, "seconds")
      local key = table.clone(given)
      if name == "move" then
        check.value(what .. ": to", key.to, "table")
        key.to = { key.to[1] or key.to.x, key.to[2] or key.to.y, key.to[3] or key.to.z }
      elseif KINDS[name].volume then
        key.options = {}
        for option in pairs(PLAYED) do
          key.options[option] = key[option]
        end
      end
      return key
    end
  end
  return script.fail(("%s: a key needs one of %s"):format(what, table.concat(names, ", "))) --[[@as SequenceKey]]
end

--- The keys by time, and those of one time in the order written. Also gives the end of the last.
---@param what string
---@param options SequenceOptions
---@return SequenceKey[], number
local function read_keys(what, options)
  local keys, place, twins, last = {}, {}, {}, 0
  for index, given in ipairs(options.keys or {}) do
    local key = read_key(("%s: key %d"):format(what, index), given)
    if key.time > (options.length or math.huge) then
      script.fail(("%s: key %d is at %s s, after the length of %s s"):format(what, index, key.time, options.length))
    end
    local played = key.sound or key.say or ""
    twins[played] = (twins[played] or 0) + 1
    keys[index], place[key], key.twin = key, index, twins[played]
    last = math.max(last, key.time + (key.duration or 0))
  end
  table.sort(keys, function(a, b)
    return a.time < b.time or a.time == b.time and place[a] < place[b]
  end)
  return keys, last
end

---@param what string
---@param speed number?
local function check_speed(what, speed)
  if speed and not (speed >= 0.01 and speed <= 100) then
    script.fail(("%s: speed is from 0.01 to 100, not %s"):format(what, speed))
  end
end

--- It stands for the sequence of its name, so one from before a reload still works.
---@class Sequence
---@field name string
local Sequence = {}
local class = check.class("a sequence", Sequence)

---@param name string
---@return Timeline?
local function find(name)
  return script.defined("sequence " .. name)
end

---@param self Sequence
---@param command string
---@param value any
---@return Sequence
local function send(self, command, value)
  check.control("sequence:" .. command)
  local line = find(self.name)
  local said = type(value) == "table" and ("%s %s"):format(tostring(value.speed), tostring(value.loop)) or value
  local repeated = script.repeats("sequence " .. self.name, ("%s %s"):format(command, tostring(said)))
  if line and not (repeated and line.new_in ~= script.version()) then
    line.command(command, value)
  end
  return self
end

--- Starts it, or goes on after a pause. While it is playing this does nothing.
function Sequence:play()
  return send(self, "play")
end

--- Takes its hint early. `:stop()` releases it if the sequence never plays.
function Sequence:precache()
  return send(self, "precache")
end

function Sequence:pause()
  return send(self, "pause")
end

function Sequence:stop()
  return send(self, "stop")
end

function Sequence:abort()
  return send(self, "abort")
end

--- Ends it, and fires the event keys that are left.
function Sequence:skip()
  return send(self, "skip")
end

--- Fires no event keys. Before `:play()`, it says where to start.
---@param time number
function Sequence:seek(time)
  check.value("sequence:seek", time, "seconds")
  return send(self, "seek", time)
end

---@param changes { speed: number?, loop: boolean? }
function Sequence:set(changes)
  check.options("sequence:set", changes, { speed = "number", loop = "boolean" })
  check_speed("sequence:set", changes.speed)
  return send(self, "set", table.clone(changes))
end

---@return "stopped"|"loading"|"playing"|"paused"
function Sequence:status()
  local line = find(self.name)
  return line and line.kept.status or "stopped"
end

--- Seconds into it.
---@return number
function Sequence:time()
  local line = find(self.name)
  return line and line.kept.time or 0
end

--- Waits for its end, and gives how it ended. Gives nil after `timeout` seconds, or if it has never played.
---@param timeout? number
---@return "finished"|"skipped"|"stopped"|"aborted"|nil
function Sequence:wait(timeout)
  local line, deadline = find(self.name), timeout and now() + timeout
  if not line or not line.kept.status then
    return line and line.kept.ended
  end
  repeat
    local name, how = events.wait("sequence_end", deadline and math.max(0, deadline - now()))
    if name == self.name then
      return how
    end
  until not name
  return nil
end

--- The sequence of that name, whichever script declared it.
---@param name string
---@return Sequence?
function trackview.find(name)
  check.value("trackview.find", name, "string")
  local line = find(name)
  return line and line.sequence
end

--- What a one-shot's key is known by from one version to the next. Nil for any other key.
---@param key SequenceKey
---@return string?
local function one_shot(key)
  return key.options and not key.options.loop and ("%s %d"):format(key.sound or key.say, key.twin) or nil
end

--- The one-shots that the last version of a sequence is playing, by the new version's keys.
---@param old Timeline?
---@param keys SequenceKey[]
---@return table<integer, Voice>
local function inherit(old, keys)
  local held, playing = {}, {}
  for index, key in ipairs(old and old.keys or {}) do
    local name = one_shot(key)
    if old and name then
      playing[name] = old.held[index]
    end
  end
  for index, key in ipairs(keys) do
    local name = one_shot(key)
    held[index] = name and playing[name]
  end
  return held
end

---@param name string
---@param options SequenceOptions
---@return Sequence
function trackview.sequence(name, options)
  check.value("trackview.sequence: name", name, "string")
  local what, old = ("sequence '%s'"):format(name), find(name)
  check.options(what, options, OPTIONS)
  check_speed(what, options.speed)
  local keys, last = read_keys(what, options)
  if old and old.script == script.name() and old.version == script.version() then
    old.command("abort")
  end
  name = name:lower()
  local line = {
    name = name,
    script = script.name(),
    version = script.version(),
    place = script.place(),
    options = table.clone(options),
    keys = keys,
    length = options.length or last,
    kept = kept.table("sequence " .. name),
    sequence = setmetatable({ name = name }, class),
    held = inherit(old and old.script == script.name() and old or nil, keys),
    moving = {},
    next = 1,
    turn = 0,
  }
  line.new_in = not next(line.kept) and line.version or nil
  line.command = script.bind(function(command, value)
    timeline.command(line, command, value)
  end)
  script.define("sequence " .. name, line)
  -- By then the body has declared the actors, patches and snapshots that the keys name.
  tasks.defer(line.command)
  return line.sequence
end

check.arguments("sequence:", Sequence)
return check.arguments("trackview.", trackview)
