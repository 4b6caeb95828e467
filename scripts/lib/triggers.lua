-- Volumes that call functions when actors enter, stay in and leave them.

local check = require("hark.check")

local triggers = {}

---@class TriggerOptions
---@field name? string
---@field box? BoxOptions
---@field sphere? SphereOptions
---@field polygon? PolygonOptions
---@field zone? string
---@field class? string
---@field tag? string
---@field enabled? boolean
---@field once? boolean
---@field retrigger? number Seconds after an `enter` in which there is no other.
---@field repeat_every? number Seconds between further calls of `enter` while an actor stays.
---@field enter? fun(who: Actor, trigger: Trigger)
---@field leave? fun(who: Actor, trigger: Trigger)
---@field stay? fun(who: Actor, trigger: Trigger)

local OPTIONS = {
  name = "string",
  box = "table",
  sphere = "table",
  polygon = "table",
  zone = "string",
  class = "string",
  tag = "string",
  enabled = "boolean",
  once = "boolean",
  retrigger = "seconds",
  repeat_every = "seconds",
  enter = "function",
  leave = "function",
  stay = "function",
}

--- Times are whole frames, so this only absorbs rounding.
local INSTANT = 1e-6

---@class Trigger
---@field package volume Volume
local Trigger = {}
local class = check.class("a trigger", Trigger)

--- Whoever is inside then enters.
function Trigger:enable()
  self.volume:enable(true)
end

--- Whoever is inside then leaves.
function Trigger:disable()
  self.volume:enable(false)
end

--- How often `enter` has been called.
---@return integer
function Trigger:count()
  return self.volume:state().count or 0
end

--- Forgets that it has fired.
function Trigger:reset()
  local kept = self.volume:state()
  kept.count, kept.fired_at = nil, nil
end

---@return Actor[]
function Trigger:inside()
  return self.volume:inside()
end

function Trigger:remove()
  self.volume:remove()
end

--- Whether `once` or `retrigger` holds back an `enter` now. The last was at the `game.time()` of `fired_at`.
---@param options TriggerOptions
---@param fired_at number?
---@return boolean
function triggers.holds_back(options, fired_at)
  return fired_at ~= nil and (options.once or game.time() + INSTANT < fired_at + (options.retrigger or 0))
end

--- Whether `enter` is to be called for `who` now. If so, it counts as called.
---@param options TriggerOptions
---@param kept table
---@param who Actor
---@return boolean
local function admit(options, kept, who)
  local time = game.time()
  if triggers.holds_back(options, kept.fired_at) then
    return false
  end
  kept.count, kept.fired_at, kept.entered[who] = (kept.count or 0) + 1, time, time
  return true
end

---@param options TriggerOptions
---@param trigger Trigger
---@param who Actor
---@param crossing "enter"|"leave"|"stay"
local function report(options, trigger, who, crossing)
  local kept = trigger.volume:state()
  -- When `enter` was last called for each actor inside. Only those stay and leave, so the calls come in pairs.
  kept.entered = kept.entered or {}
  local entered = kept.entered[who]
  local callback
  if crossing == "enter" then
    callback = admit(options, kept, who) and options.enter
  elseif crossing == "leave" then
    kept.entered[who], callback = nil, entered and options.leave
  else
    local due = options.repeat_every and (not entered or game.time() + INSTANT >= entered + options.repeat_every)
    if due and admit(options, kept, who) and options.enter then
      tasks.spawn(options.enter, who, trigger)
    end
    callback = kept.entered[who] and options.stay
  end
  if callback then
    callback(who, trigger)
  end
end

---@param options TriggerOptions
---@return Trigger
function triggers.volume(options)
  check.options("triggers.volume", options, OPTIONS)
  options = table.clone(options)
  local trigger = setmetatable({}, class)
  trigger.volume = check.call("triggers.volume", world.volume, {
    name = options.name,
    box = options.box,
    sphere = options.sphere,
    polygon = options.polygon,
    zone = options.zone,
    class = options.class,
    tag = options.tag,
    enabled = options.enabled,
    stay = (options.stay or options.repeat_every) and true,
  }, function(who, crossing)
    report(options, trigger, who, crossing)
  end)
  return trigger
end

check.arguments("trigger:", Trigger)
return check.arguments("triggers.", triggers)
