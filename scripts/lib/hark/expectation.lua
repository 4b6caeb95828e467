-- What all kinds of expectation share: how one is made, how it fails, and timings.

local check = require("hark.check")

local expectation = {}

---@type table<string, function> The native calls of the run.
local probe

---@class Timing
---@field times? integer How often. The default is once or more.
---@field at? number
---@field within? number Seconds on each side of `at`. The default is 0.02.
---@field after? number Only later ones count.
---@field before? number Only earlier ones count.

---@param ok any
---@param expected string
---@param got string
function expectation.require_that(ok, expected, got)
  if not ok then
    script.fail(("expected %s; got %s"):format(expected, got):sub(1, 4000))
  end
end

--- How many arguments a method takes, where that is not one.
local ARGUMENTS = {
  not_to_click = 0,
  not_to_clip = 0,
  to_have = 2,
  to_have_level = 2,
  to_have_loudness = 2,
  to_have_pitch = 2,
  to_have_refs = 2,
  to_hold_no_hints = math.huge,
  to_pan = 2,
}

--- Gives what makes expectations with these methods. The run knows of each until one of its methods is called.
---@param noun string
---@param methods table<string, function>
---@param lenient? boolean Spare arguments are allowed, since they may be the further results of a call.
---@return fun(fields: table): any
function expectation.maker(noun, methods, lenient)
  local guarded = {}
  for name, method in pairs(methods) do
    local most = lenient and math.huge or ARGUMENTS[name] or 1
    guarded[name] = function(self, ...)
      local ticket = type(self) == "table" and rawget(self, "_ticket")
      if not ticket then
        script.fail(("call it with a colon, as :%s(...)"):format(name))
      end
      probe.use_expectation(ticket)
      if select("#", ...) > most then
        script.fail(("%s: too many arguments; it takes %d"):format(name, most))
      end
      method(self, ...)
    end
  end
  local class = check.class("an expectation on " .. noun, guarded)
  return function(fields)
    fields._ticket = probe.make_expectation()
    return setmetatable(fields, class)
  end
end

---@param times number[]
---@return string
function expectation.list_times(times)
  local shown = {}
  for index = 1, math.min(#times, 8) do
    shown[index] = ("%.3f"):format(times[index])
  end
  local more = #times > 8 and ", ..." or ""
  return #times == 0 and "never" or ("%d in all, at %s%s s"):format(#times, table.concat(shown, ", "), more)
end

local TIMING = { times = "number", at = "seconds", within = "seconds", after = "seconds", before = "seconds" }

---@param timing Timing
local function check_timing(timing)
  check.options("the timing", timing, TIMING)
  if timing.within and not timing.at then
    script.fail("the timing: `within` is the tolerance of `at`, which is missing; for a deadline, use `before`")
  elseif timing.times and (timing.times < 0 or timing.times % 1 ~= 0) then
    script.fail("the timing: times: expected a whole number from 0 up, got " .. timing.times)
  elseif timing.before and timing.before <= (timing.after or 0) then
    script.fail(("the timing: no time is both from %g s and before %g s"):format(timing.after or 0, timing.before))
  end
end

--- Fails unless as many of `times` fit `timing` as it asks for.
---@param what string
---@param times number[]
---@param timing Timing?
---@param more? string The end of a failure's message.
function expectation.require_times(what, times, timing, more)
  timing = timing or {}
  check_timing(timing)
  local count, wanted = 0, timing.times
  for _, time in ipairs(times) do
    local near = not timing.at or math.abs(time - timing.at) <= (timing.within or 0.02) + 1e-9
    if near and time >= (timing.after or 0) and time < (timing.before or math.huge) then
      count = count + 1
    end
  end
  local words = wanted and (" %d time%s"):format(wanted, wanted == 1 and "" or "s") or ""
  for _, key in ipairs({ "at", "after", "before" }) do
    words = words .. (timing[key] and (" %s %g s"):format(key, timing[key]) or "")
  end
  local ok = count == wanted or not wanted and count > 0
  expectation.require_that(ok, what .. words, expectation.list_times(times) .. (more or ""))
end

---@param calls table<string, function>
function expectation.attach(calls)
  probe = calls
end

return expectation
