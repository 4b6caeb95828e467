-- What a scenario can expect of values, sounds, events, the cache and the rendered audio.

local check = require("hark.check")
local expectation = require("hark.expectation")
local happenings = require("hark.happenings")

local show, maker = check.show, expectation.maker
local require_that, list_times = expectation.require_that, expectation.list_times

---@type table<string, function> The native calls of the run.
local probe

---@class Span
---@field from? number Seconds. The default is the start.
---@field to? number The default is now.
---@field bus? string

---@param what string
---@param value number?
---@param target number
---@param tolerance number
---@param unit string
local function require_near(what, value, target, tolerance, unit)
  check.value("the value that is expected", target, "number")
  check.value("the tolerance", tolerance, "number")
  local expected = ("%s%g%s, give or take %g"):format(what, target, unit, tolerance)
  local got = value and ("%.6g%s"):format(value, unit) or "silence"
  require_that(value and math.abs(value - target) <= tolerance, expected, got)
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
  local got = refs and tostring(refs) or "no such hint"
  require_that(refs == count, ("%s references to %s"):format(count, show(hint)), got)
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

--- From -1 at the left to 1 at the right. "left" and "right" are anything beyond the tolerance.
---@param pan number|"left"|"right"|"center"|"centre"
---@param tolerance? number The default is 0.1.
function Audio:to_pan(pan, tolerance)
  local got = probe.measure(self.span, "pan")
  if pan == "left" or pan == "right" then
    local shown = got and ("a pan of %.2f"):format(got) or "silence"
    require_that(got and got * (pan == "left" and -1 or 1) > (tolerance or 0.1), "the sound on the " .. pan, shown)
  elseif pan == "center" or pan == "centre" then
    require_near("a pan of ", got, 0, tolerance or 0.1, "")
  elseif type(pan) == "number" then
    require_near("a pan of ", got, pan, tolerance or 0.1, "")
  else
    script.fail(('to_pan: expected "left", "right", "center" or a number from -1 to 1, got %s'):format(show(pan)))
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

local new_value = maker("a value", Value, true)
local new_cache, new_audio, new_trace = maker("the cache", Cache), maker("audio", Audio), maker("the trace", Trace)

---@class Expect
---@overload fun(value: any): ValueExpectation
local expect = { sound = happenings.sound, event = happenings.event, order = happenings.order }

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
  check.options("expect.audio", span or {}, { from = "seconds", to = "seconds", bus = "string" })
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
    expectation.attach(calls)
    happenings.attach(calls)
  end,
}
