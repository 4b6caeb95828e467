-- What a scenario can expect of values, sounds, events, the cache and the rendered audio.

local check = require("hark.check")

local show = check.show

---@type table<string, function> The native calls of the run.
local probe

---@class Span
---@field from? number Seconds. The default is the start.
---@field to? number The default is now.
---@field bus? string

---@class Played
---@field sound string
---@field asked? string The patch, or the replaced sound, that was asked for.
---@field time number When it was played.
---@field start? number When it was first heard.
---@field finish? number
---@field reason? Reason Why it ended.
---@field unheard? Reason Why it was first unheard.

---@class Timing
---@field times? integer How often. The default is once or more.
---@field at? number
---@field within? number Seconds on each side of `at`. The default is 0.02.
---@field after? number Only later ones count.
---@field before? number Only earlier ones count.

---@param ok any
---@param expected string
---@param got string
local function require_that(ok, expected, got)
  if not ok then
    script.fail(("expected %s; got %s"):format(expected, got):sub(1, 4000))
  end
end

---@param what string
---@param value number?
---@param target number
---@param tolerance number
---@param unit string
local function require_near(what, value, target, tolerance, unit)
  check.value("the value that is expected", target, "number")
  check.value("the tolerance", tolerance, "number")
  local expected = ("%s%g%s, give or take %g"):format(what, target, unit, tolerance)
  require_that(value and math.abs(value - target) <= tolerance, expected, value and ("%.6g%s"):format(value, unit) or "silence")
end

---@param noun string
---@param methods table
---@return fun(fields: table): any
local function maker(noun, methods)
  local class = check.class("an expectation on " .. noun, methods)
  return function(fields)
    return setmetatable(fields, class)
  end
end

---@param a any
---@param b any
---@return boolean
local function same(a, b)
  if a == b or type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for key, value in pairs(a) do
    if not same(value, rawget(b, key)) then
      return false
    end
  end
  for key in pairs(b) do
    if rawget(a, key) == nil then
      return false
    end
  end
  return true
end

---@class ValueExpectation
---@field package values any[] It may be nil, so it is wrapped.
local Value = {}

--- Tables are compared by what is in them.
---@param expected any
function Value:to_equal(expected)
  require_that(same(self.values[1], expected), show(expected), show(self.values[1]))
end

---@param other any
function Value:not_to_equal(other)
  require_that(not same(self.values[1], other), "anything but " .. show(other), "just that")
end

---@param self ValueExpectation
---@return number
local function number(self)
  require_that(type(self.values[1]) == "number", "a number", show(self.values[1]))
  return self.values[1]
end

---@param expected number
---@param tolerance? number The default is a millionth.
function Value:to_be_near(expected, tolerance)
  require_near("", number(self), expected, tolerance or 1e-6, "")
end

---@param limit number
function Value:to_be_above(limit)
  require_that(number(self) > limit, "more than " .. limit, show(self.values[1]))
end

---@param limit number
function Value:to_be_below(limit)
  require_that(number(self) < limit, "less than " .. limit, show(self.values[1]))
end

--- Part of a string, or an entry of a table.
---@param part any
function Value:to_contain(part)
  local value = self.values[1]
  local found = type(value) == "string" and value:find(part, 1, true)
  for _, entry in pairs(type(value) == "table" and value or {}) do
    found = found or same(entry, part)
  end
  require_that(found, "something with " .. show(part) .. " in it", show(value))
end

--- Calls the value, which is a function.
---@param part? string Part of its error.
function Value:to_fail(part)
  check.value("to_fail", self.values[1], "function")
  local ok, problem = pcall(self.values[1])
  local expected = part and "an error with " .. show(part) .. " in it" or "an error"
  require_that(not ok and tostring(problem):find(part or "", 1, true), expected, ok and "none" or show(problem))
end

---@param times number[]
---@return string
local function list_times(times)
  local shown = {}
  for index = 1, math.min(#times, 8) do
    shown[index] = ("%.3f"):format(times[index])
  end
  return #times == 0 and "never" or ("%d in all, at %s%s s"):format(#times, table.concat(shown, ", "), #times > 8 and ", ..." or "")
end

--- Those of `times` that `timing` lets count, and `timing` in words.
---@param times number[]
---@param timing Timing
---@return number[], string
local function counted(times, timing)
  check.options("the timing", timing, { times = "number", at = "seconds", within = "seconds", after = "seconds", before = "seconds" })
  local kept, within, words = {}, timing.within or 0.02, ""
  for _, time in ipairs(times) do
    local near = not timing.at or math.abs(time - timing.at) <= within + 1e-9
    kept[#kept + 1] = near and time >= (timing.after or 0) and time < (timing.before or math.huge) and time or nil
  end
  for _, key in ipairs({ "at", "after", "before" }) do
    words = words .. (timing[key] and (" %s %g s"):format(key, timing[key]) or "")
  end
  return kept, (timing.times and (" %d time%s"):format(timing.times, timing.times == 1 and "" or "s") or "") .. words
end

---@param what string
---@param times number[]
---@param timing Timing?
---@param more? string
local function require_times(what, times, timing, more)
  local kept, words = counted(times, timing or {})
  local wanted = timing and timing.times
  require_that(wanted and #kept == wanted or not wanted and #kept > 0, what .. words, list_times(times) .. (more or ""))
end

--- When a sound was heard, and how often each reason kept it from that. The layers of a patch count as one play.
---@param name string
---@return number[], table<string, integer>
local function hearings(name)
  local times, reasons, last = {}, {}, nil
  for _, played in ipairs(probe.voices(name)) do
    local layer = last and played.asked == name:lower() and last.time == played.time and last.sound ~= played.sound
    if played.start and not layer then
      times[#times + 1], last = played.start, played
    elseif not played.start then
      local reason = played.unheard or played.reason or "pending"
      reasons[reason] = (reasons[reason] or 0) + 1
    end
  end
  table.sort(times)
  return times, reasons
end

---@class SoundExpectation
---@field package name string
local Sound = {}

--- It has been heard.
---@param timing? Timing
function Sound:to_play(timing)
  local times, reasons = hearings(self.name)
  local more = next(reasons) and "; not heard: " .. show(reasons) or #times == 0 and "; " .. (probe.lacks(self.name) or "nothing played it")
  require_times(show(self.name) .. " to be heard", times, timing, more or nil)
end

--- With a reason, it was played and not heard for that reason. Without, it has never been heard.
---@param reason? Reason
function Sound:not_to_play(reason)
  check.value("not_to_play: the reason", reason, "string|nil")
  local times, reasons = hearings(self.name)
  if reason then
    local got = ("heard: %s; not heard: %s"):format(list_times(times), show(reasons))
    require_that(reasons[reason], ("%s to go unheard with %s"):format(show(self.name), reason), got)
    if reason == "not_found" then
      probe.excuse("'" .. self.name:match("[^#]*$") .. "'")
    end
    return
  end
  -- A misspelt name would always pass.
  local lack = not next(reasons) and #times == 0 and probe.lacks(self.name)
  require_that(not lack and #times == 0, show(self.name) .. " never to be heard", lack or list_times(times))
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
---@param fields? table
---@return number[]
local function happenings(name, fields)
  local times = {}
  for _, record in ipairs(probe.events()) do
    -- The start and the end of a level are both recorded and emitted.
    local fits = record.event == name or record.event == "emit" and record.name == name and not name:find("^level_[se][tn]")
    for key, value in pairs(fields or {}) do
      fits = fits and record[key] == value
    end
    times[#times + 1] = fits and record.time or nil
  end
  return times
end

---@class EventExpectation
---@field package name string
---@field package fields table
local Event = {}

---@param timing? Timing
function Event:to_happen(timing)
  require_times(show(self.name) .. " to happen", happenings(self.name, self.fields), timing)
end

function Event:not_to_happen()
  require_times(show(self.name) .. " to happen", happenings(self.name, self.fields), { times = 0 })
end

---@class CacheExpectation
local Cache = {}

---@param path string
---@param expected State
function Cache:to_have(path, expected) -- luacheck: no self
  local entry = cache.entry(path)
  local got = entry and entry.state or content.exists(path) and "uncached" or "not_found"
  require_that(got == expected, ("%s to be %s"):format(show(path), tostring(expected)), got)
end

---@param hint string
---@param count integer
function Cache:to_have_refs(hint, count) -- luacheck: no self
  local refs = hints.exists(hint) and hints.refs(hint)
  require_that(refs == count, ("%s references to %s"):format(count, show(hint)), refs and tostring(refs) or "no such hint")
end

---@param mebibytes number
function Cache:to_peak_below(mebibytes) -- luacheck: no self
  local peak = probe.cache() / 2 ^ 20
  require_that(peak < mebibytes, ("the cache to stay under %g MiB"):format(mebibytes), ("%.3f MiB"):format(peak))
end

--- No hint has a reference, but for those named.
---@param ... string
function Cache:to_hold_no_hints(...) -- luacheck: no self
  local _, held = probe.cache()
  for _, hint in ipairs({ ... }) do
    held[hint:lower()] = nil
  end
  require_that(not next(held), "no hint to be held", show(held))
end

---@class AudioExpectation
---@field package span Span
local Audio = {}

--- The RMS over all channels.
---@param decibels number
---@param tolerance? number The default is 1.
function Audio:to_have_level(decibels, tolerance)
  require_near("a level of ", probe.measure(self.span, "level"), decibels, tolerance or 1, " dBFS")
end

---@param lufs number
---@param tolerance? number The default is 1.
function Audio:to_have_loudness(lufs, tolerance)
  require_near("a loudness of ", probe.measure(self.span, "lufs"), lufs, tolerance or 1, " LUFS")
end

--- From -1 at the left to 1 at the right. "left" and "right" are anything beyond 0.1.
---@param pan number|"left"|"right"|"center"
---@param tolerance? number The default is 0.1.
function Audio:to_pan(pan, tolerance)
  local got = probe.measure(self.span, "pan")
  if pan == "left" or pan == "right" then
    require_that(got and got * (pan == "left" and -1 or 1) > 0.1, "the sound on the " .. pan, got and ("a pan of %.2f"):format(got) or "silence")
  else
    require_near("a pan of ", got, pan == "center" and 0 or pan --[[@as number]], tolerance or 0.1, "")
  end
end

--- Its strongest frequency.
---@param hertz number
---@param tolerance? number In hertz. The default is 1%.
function Audio:to_have_pitch(hertz, tolerance)
  require_near("a pitch of ", probe.measure(self.span, "pitch"), hertz, tolerance or hertz / 100, " Hz")
end

---@param floor? number The default is -80 dBFS.
function Audio:to_be_silent(floor)
  local peak = probe.measure(self.span, "peak")
  require_that(peak < (floor or -80), "silence", ("a peak of %.1f dBFS"):format(peak))
end

---@param floor? number The default is -80 dBFS.
function Audio:not_to_be_silent(floor)
  local peak = probe.measure(self.span, "peak")
  require_that(peak >= (floor or -80), "some sound", ("a peak of %.1f dBFS"):format(peak))
end

--- It stays under full scale before the limiter.
function Audio:not_to_clip()
  local peak = probe.measure({ from = self.span.from, to = self.span.to, bus = self.span.bus or "master" }, "peak")
  require_that(peak <= 0, "no clipping", ("a peak of %+.1f dBFS before the limiter"):format(peak))
end

function Audio:not_to_click()
  local clicks = probe.measure(self.span, "clicks")
  require_that(#clicks == 0, "no clicks", list_times(clicks))
end

---@param difference string?
local function require_baseline(difference)
  if difference then
    script.fail("baseline " .. difference)
  end
end

---@param options? { name: string?, db: number? } Each band may differ by `db`. The default is 1.
function Audio:to_match_baseline(options)
  options = options or {}
  check.options("to_match_baseline", options, { name = "string", db = "number" })
  require_baseline(probe.compare_sound(self.span, options.name, options.db or 1))
end

---@class TraceExpectation
local Trace = {}

---@param options? { name: string?, within: number? } Each time may differ by `within`. The default is 0.02.
function Trace:to_match_baseline(options) -- luacheck: no self
  options = options or {}
  check.options("to_match_baseline", options, { name = "string", within = "seconds" })
  require_baseline(probe.compare_trace(options.name, options.within or 0.02))
end

local new_value, new_sound, new_event = maker("a value", Value), maker("a sound", Sound), maker("an event", Event)
local new_cache, new_audio, new_trace = maker("the cache", Cache), maker("audio", Audio), maker("the trace", Trace)

---@class Expect
---@overload fun(value: any): ValueExpectation
local expect = {}

--- A file, a sample, any sample of a bank, or a patch.
---@param name string
---@return SoundExpectation
function expect.sound(name)
  check.value("expect.sound", name, "string")
  return new_sound({ name = name })
end

--- An event that was emitted, or a kind of record in the trace with some of its fields.
---@param name string
---@param fields? table
---@return EventExpectation
function expect.event(name, fields)
  check.value("expect.event", name, "string")
  return new_event({ name = name, fields = fields or {} })
end

--- Each of these sounds was heard, or event emitted, no earlier than the one before it.
---@param ... string
function expect.order(...)
  local last, previous = 0, "the start"
  for _, name in ipairs({ ... }) do
    local times = happenings(name)
    times = #times > 0 and times or hearings(name)
    local later = counted(times, { after = last })
    require_that(later[1], ("%s after %s, which was at %.3f s"):format(show(name), previous, last), list_times(times))
    last, previous = later[1], show(name)
  end
end

--- An error with this text in it has been reported. It then does not fail the scenario.
---@param text string
function expect.error(text)
  require_that(probe.excuse(text) > 0, "an error with " .. show(text) .. " in it", "none")
end

---@return CacheExpectation
function expect.cache()
  return new_cache({})
end

---@param span? Span
---@return AudioExpectation
function expect.audio(span)
  return new_audio({ span = span or {} })
end

---@return TraceExpectation
function expect.trace()
  return new_trace({})
end

setmetatable(expect --[[@as table]], {
  __call = function(_, value)
    return new_value({ values = { value } })
  end,
})

return {
  expect = expect,
  ---@param calls table<string, function>
  attach = function(calls)
    probe = calls
  end,
}
