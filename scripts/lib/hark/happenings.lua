-- Expectations on what has happened: sounds, events, and their order.

local check = require("hark.check")
local expectation = require("hark.expectation")

local show, list_times = check.show, expectation.list_times
local require_that, require_times = expectation.require_that, expectation.require_times

local happenings = {}

---@type table<string, function> The native calls of the run.
local probe

---@class Played
---@field sound string
---@field asked? string The patch, or the replaced sound, that was asked for.
---@field time number When it was played.
---@field start? number When it was first heard.
---@field finish? number
---@field reason? Reason Why it ended.
---@field unheard? Reason Why it was first unheard.
---@field order integer The place of its play among the records of the trace.

---@class Moment
---@field time number
---@field order number It sorts those of one time.

local PROBLEM = { message = "string", file = "string", line = "number", source = "string" }
--- The kinds of record in the trace, and the types of their fields.
local RECORDS = {
  play = { voice = "number", sound = "string", asked = "string", position = "table", file = "string", line = "number" },
  voice_start = { voice = "number", sound = "string", frame = "number" },
  voice_virtual = { voice = "number", sound = "string", reason = "string" },
  voice_end = { voice = "number", sound = "string", reason = "string", frame = "number", heard = "boolean" },
  shake = { voice = "number", frame = "number" },
  rumble = { voice = "number", frame = "number" },
  underrun = { voice = "number", sound = "string" },
  cache = { file = "string", state = "string", group = "string", bytes = "number" },
  hint_load = { hint = "string", refs = "number", file = "string", line = "number" },
  hint_unload = { hint = "string", refs = "number" },
  level_start = { level = "string" },
  level_end = { level = "string" },
  music = { song = "string", section = "any", transition = "string" },
  zone = { zone = "string" },
  setting = { name = "string", value = "any" },
  emit = { name = "string" },
  trigger = { volume = "string", actor = "string", crossing = "string" },
  reload = { file = "string" },
  late_tick = { due = "number", frame = "number" },
  print = { text = "string" },
  cache_info = { text = "string" },
  script_error = PROBLEM,
  error = PROBLEM,
  warning = PROBLEM,
}

---@param moments Moment[]
---@return number[]
local function times_of(moments)
  local times = {}
  for index, moment in ipairs(moments) do
    times[index] = moment.time
  end
  return times
end

---@param a Moment
---@param b Moment
---@return boolean
local function precedes(a, b)
  return a.time < b.time or a.time == b.time and a.order < b.order
end

--- When a sound was heard, and how often each reason kept it from that. The layers of a patch count as one play.
---@param name string
---@return Moment[], table<string, integer>
local function hearings(name)
  local moments, reasons, last, own = {}, {}, nil, probe.spelling(name)
  for _, played in ipairs(probe.voices(name)) do
    local layer = last and played.asked == own and last.time == played.time and last.sound ~= played.sound
    if played.start and not layer then
      -- One that had to wait starts after all that the scripts do in that tick.
      local order = played.order + (played.start > played.time and 2 ^ 40 or 0)
      moments[#moments + 1], last = { time = played.start, order = order }, played
    elseif not played.start then
      local reason = played.unheard or played.reason or "pending"
      reasons[reason] = (reasons[reason] or 0) + 1
    end
  end
  table.sort(moments, precedes)
  return moments, reasons
end

---@class SoundExpectation
---@field package name string
local Sound = {}

--- It has been heard.
---@param timing? Timing
function Sound:to_play(timing)
  local moments, reasons = hearings(self.name)
  local unplayed = #moments == 0 and not next(reasons)
  -- A misspelt name would always be heard 0 times.
  local lack = unplayed and probe.lacks(self.name)
  require_that(not lack, show(self.name) .. " to be a sound", lack or "")
  local more = unplayed and "; nothing played it" or next(reasons) and "; not heard: " .. show(reasons) or nil
  require_times(show(self.name) .. " to be heard", times_of(moments), timing, more)
end

--- With a reason, it was played and not heard for that reason. Without, it has never been heard.
---@param reason? Reason
function Sound:not_to_play(reason)
  check.value("not_to_play: the reason", reason, "string|nil")
  local moments, reasons = hearings(self.name)
  local heard = list_times(times_of(moments))
  if reason then
    local got = ("heard: %s; not heard: %s"):format(heard, show(reasons))
    require_that(reasons[reason], ("%s to go unheard with %s"):format(show(self.name), reason), got)
    if reason == "not_found" then
      probe.excuse("'" .. probe.spelling(self.name):match("[^#]*$") .. "'")
    end
    return
  end
  -- A misspelt name would always pass.
  local lack = not next(reasons) and #moments == 0 and probe.lacks(self.name)
  require_that(not lack and #moments == 0, show(self.name) .. " never to be heard", lack or heard)
end

--- A voice of it has ended for this reason.
---@param reason Reason
function Sound:to_end(reason)
  local ends = {}
  for _, played in ipairs(probe.voices(self.name)) do
    ends[#ends + 1] = played.reason or "still going"
  end
  require_that(table.find(ends, reason), ("%s to end with %s"):format(show(self.name), tostring(reason)), show(ends))
end

--- When an event was emitted, or the trace had a record of that kind with these fields.
---@param name string
---@param fields table
---@return Moment[]
local function occurrences(name, fields)
  if name == "tick" then
    script.fail("'tick' comes in every tick and is not recorded; count it with events.on")
  end
  return probe.occurrences(name, next(fields) and fields or nil)
end

---@class EventExpectation
---@field package name string
---@field package fields table
local Event = {}

---@param timing? Timing
function Event:to_happen(timing)
  require_times(show(self.name) .. " to happen", times_of(occurrences(self.name, self.fields)), timing)
end

---@param timing? Timing It limits when. It has no `times`.
function Event:not_to_happen(timing)
  check.value("not_to_happen: the timing", timing, "table|nil")
  local never = table.clone(timing or {})
  if never.times then
    script.fail("not_to_happen: its timing has no `times`; use to_happen")
  end
  never.times = 0
  Event.to_happen(self, never)
end

local new_sound, new_event = expectation.maker("a sound", Sound), expectation.maker("an event", Event)

--- A file, a sample, any sample of a bank, or a patch.
---@param name string
---@return SoundExpectation
function happenings.sound(name)
  check.value("expect.sound", name, "string")
  return new_sound({ name = name })
end

--- An event that was emitted, or a kind of record in the trace with some of its fields.
---@param name string
---@param fields? table
---@return EventExpectation
function happenings.event(name, fields)
  check.value("expect.event", name, "string")
  check.value("expect.event: fields", fields, "table|nil")
  if fields and next(fields) then
    if not RECORDS[name] then
      script.fail("expect.event: the values of " .. show(name) .. " are not recorded; get them with events.on")
    end
    local kinds = table.clone(RECORDS[name])
    kinds.time = "seconds"
    check.options("expect.event: " .. name, fields, kinds)
  end
  return new_event({ name = name, fields = fields or {} })
end

--- Each of these sounds was heard, or event emitted, after the one before it.
---@param ... string
function happenings.order(...)
  local last, previous = { time = 0, order = -1 }, "the start"
  for index = 1, math.max(select("#", ...), 1) do
    local name = select(index, ...)
    check.value("expect.order: each name", name, "string")
    local moments = occurrences(name, {})
    moments = #moments > 0 and moments or hearings(name)
    local first = 1
    while moments[first] and not precedes(last, moments[first]) do
      first = first + 1
    end
    local expected = ("%s after %s, which was at %.3f s"):format(show(name), previous, last.time)
    require_that(moments[first], expected, list_times(times_of(moments)))
    last, previous = moments[first], show(name)
  end
end

---@param calls table<string, function>
function happenings.attach(calls)
  probe = calls
end

return happenings
