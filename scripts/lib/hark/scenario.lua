-- Runs one scenario of a file, or lists them all.

local check = require("hark.check")
local expectations = require("hark.expect")

local harness = {}

---@class ScenarioOptions
---@field level? string It is loaded before the main script runs.
---@field main? boolean False runs no main script.
---@field mods? boolean|string True, or a list as for the setting.
---@field settings? table<string, number|string|boolean>
---@field seed? integer
---@field timeout? number Virtual seconds. The default is 120.
---@field replay? string The path in the project of a recording.

---@class Block
---@field name string
---@field options table
---@field before function[]
---@field after function[]
---@field outer? Block

---@type table<string, function> The native calls of the run.
local probe
---@type Block? Nil once the file's body has run.
local block = { name = "", options = {}, before = {}, after = {} }
---@type { block: Block, body: function? }[]
local declared = {}

--- A block inside the present one. Its options may come before or after its function.
---@param what string
---@param name string
---@return Block, function?
local function inner(what, name, first, second)
  local outer = block or script.fail(what .. " cannot be inside a scenario") --[[@as table]]
  local body, options = first, second
  if type(first) == "table" then
    body, options = second, first
  end
  check.value(what .. ": name", name, "string")
  check.value(what .. ": its function", body, what == "describe" and "function" or "function|nil")
  check.value(what .. ": options", options, "table|nil")
  local merged = table.clone(outer.options)
  for key, value in pairs(options or {}) do
    merged[key] = value
  end
  if options and type(options.settings) == "table" then
    merged.settings = table.clone(outer.options.settings or {})
    for key, value in pairs(options.settings) do
      merged.settings[key] = value
    end
  end
  if type(merged.mods) == "boolean" then
    merged.mods = merged.mods and "*" or ""
  end
  name = outer.outer and outer.name .. " " .. name or name
  return { name = name, options = merged, before = {}, after = {}, outer = outer }, body
end

---@param name string
---@param options ScenarioOptions|function
---@param body? function|ScenarioOptions
function harness.describe(name, options, body)
  local group, declare = inner("describe", name, options, body)
  block = group;
  (declare --[[@as function]])()
  block = group.outer
end

---@param name string
---@param options? ScenarioOptions|function
---@param body? function|ScenarioOptions
function harness.it(name, options, body)
  local own, run = inner("it", name, options, body)
  probe.declare(own.name, own.options, run == nil)
  declared[#declared + 1] = { block = own, body = run }
end

--- A scenario that is listed, and not run.
---@param name string
---@param ... any
function harness.pending(name, ...) -- luacheck: no unused args
  harness.it(name)
end

---@param hook function
function harness.before_each(hook)
  check.value("before_each", hook, "function")
  table.insert((block or script.fail("before_each cannot be inside a scenario")).before, hook)
end

---@param hook function
function harness.after_each(hook)
  check.value("after_each", hook, "function")
  table.insert((block or script.fail("after_each cannot be inside a scenario")).after, hook)
end

local helpers = {}
harness.helpers = helpers

--- Walks an actor through each position in turn, facing its way, and returns when it has arrived.
---@param path Vector[]
---@param options? { speed: number?, who: Actor? } The default is the local player, at 2 metres a second.
function helpers.walk(path, options)
  options = options or {}
  check.value("scenario.walk: path", path, "table")
  check.options("scenario.walk", options, { speed = "number", who = "actor" })
  local who, speed = options.who or players.get(), options.speed or (2 * settings.get("units_per_meter"))
  if speed <= 0 then
    script.fail("scenario.walk: speed must be above 0")
  end
  for _, to in ipairs(path) do
    check.value("scenario.walk: each position", to, "table")
    local from = who:position() or script.fail("scenario.walk: the actor is gone") --[[@as number[] ]]
    local way = { (to[1] or to.x) - from[1], (to[2] or to.y) - from[2], (to[3] or to.z) - from[3] }
    local seconds = math.sqrt(way[1] ^ 2 + way[2] ^ 2 + way[3] ^ 2) / speed
    who:set({ forward = (way[1] ~= 0 or way[2] ~= 0) and { way[1], way[2], 0 } or nil })
    who:move_to(to, seconds)
    wait(seconds)
  end
  -- Triggers look at the last step at the end of this tick.
  wait()
end

--- Swaps the simulated disk.
---@param model "instant"|"ssd"|"hdd"|"dvd"
function helpers.disk(model)
  settings.set("disk", model)
end

--- A file of the project, as the run has it.
---@param path string
---@return string
function helpers.read(path)
  return probe.read(path)
end

--- Edits a file in memory, and returns once it has been reloaded or refused. With only `text`, that is the whole file,
--- and nil deletes it. With `replacement` too, that takes the place of the first `text` in it.
---@param path string
---@param text string?
---@param replacement? string
function helpers.edit(path, text, replacement)
  check.value("scenario.edit: text", text, replacement and "string" or "string|nil")
  if text and replacement then
    local old = helpers.read(path)
    local first, last = old:find(text, 1, true)
    if not first then
      script.fail(("scenario.edit: %s has no %s in it"):format(path, check.show(text)))
    end
    text = old:sub(1, first - 1) .. replacement .. old:sub(last + 1)
  end
  probe.edit(path, text)
  repeat
    wait()
  until not probe.reloading()
end

--- Each voice so far of a sound, a bank or a patch, or of all sounds.
---@param name? string
---@return Played[]
function helpers.voices(name)
  return probe.voices(name)
end

--- The trace so far, but for the events of voices.
---@return table[]
function helpers.trace()
  return probe.events()
end

--- One figure of the sound so far, or of a span of it.
---@param figure "level"|"peak"|"lufs"|"pan"|"pitch"|"clicks"
---@param span? Span
---@return any
function helpers.measure(figure, span)
  local figures = { "level", "peak", "lufs", "pan", "pitch", "clicks" }
  if not table.find(figures, figure) then
    local advice = script.suggest(tostring(figure), figures)
    script.fail(("scenario.measure: unknown figure %s%s"):format(check.show(figure), advice))
  end
  return probe.measure(span or {}, figure)
end

--- Runs a function as a task of its own, so that its error is reported with its line, and waits for it.
---@param body function
---@return boolean
local function succeeds(body)
  local succeeded = false
  local task = tasks.spawn(function()
    body()
    succeeded = true
  end)
  task:wait()
  return succeeded
end

---@param calls table<string, function>
---@param globals table
---@param file function
---@param index integer 0 only lists the scenarios.
function harness.run(calls, globals, file, index)
  probe = calls
  expectations.attach(calls)
  for _, name in ipairs({ "describe", "it", "pending", "before_each", "after_each" }) do
    globals[name] = harness[name]
  end
  globals.scenario, globals.expect = helpers, expectations.expect
  local ok = succeeds(file)
  probe.forget_expectations()
  local chosen, before, after = declared[index], {}, {}
  block = chosen and chosen.block
  while block do
    before = table.move(before, 1, #before, #block.before + 1, table.clone(block.before))
    table.move(block.after, 1, #block.after, #after + 1, after)
    block = block.outer
  end
  before[#before + 1] = chosen and chosen.body
  for _, step in ipairs(before) do
    ok = ok and succeeds(step)
  end
  for _, step in ipairs(after) do
    succeeds(step)
  end
  if chosen or ok then
    probe.finish()
  end
end

return harness
