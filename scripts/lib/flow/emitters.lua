-- Nodes that sound by themselves: an area's ambience, sounds at random times, and doors and lifts.

local areas = require("flow.areas")

---@type table<string, NodeOptions>
local nodes = {}

--- Seconds between looks at where the listener is.
local GLANCE = 0.1
--- The outputs for the outer border and the inner one.
local INWARD = { "OnFarToNear", "OnNearToInside" }
local OUTWARD = { "OnNearToFar", "OnInsideToNear" }

--- How many borders lie behind a listener: 0 is far, 1 near and 2 inside.
---@param fade number
---@return integer
local function depth(fade)
  return math.ceil(fade) + math.floor(fade)
end

---@param node Node
---@param distance number
local function glance(node, distance)
  local kept, radius = node.state, node.inputs.radius
  local fade = node:is("enabled") and (distance == 0 and 1 or math.max(0, 1 - distance / radius)) or 0
  if node.inputs.sound and fade > 0 then
    local options = { loop = true, id = node.id, volume = fade, fade_in = GLANCE }
    node.held = node.held or sound.play(node.inputs.sound, options)
    node.held:set({ volume = fade, fade = GLANCE })
  elseif node.held then
    node.held:stop(GLANCE)
    node.held = nil
  end
  local from, to = depth(kept.fade or 0), depth(fade)
  for border = from + 1, to do
    node:fire(INWARD[border])
  end
  for border = from, to + 1, -1 do
    node:fire(OUTWARD[border])
  end
  if fade ~= (kept.fade or 0) then
    kept.fade = fade
    node:fire("FadeValue", fade)
  end
end

-- Its loop has its full volume inside its areas, and fades to nothing `radius` outside them.
nodes["Sound:Area"] = {
  inputs = { "Enable", "Disable", "sound", "areas", "box", "sphere", "polygon", "zone", radius = 5, enabled = true },
  outputs = { "FadeValue", "OnFarToNear", "OnNearToInside", "OnInsideToNear", "OnNearToFar" },
  resume = function(node)
    local distance = areas.ruler(node)
    local look = script.bind(function()
      glance(node, distance())
    end)
    glance(node, distance())
    tasks.every(GLANCE, look)
  end,
  run = function(node, port)
    node:switch(port)
  end,
}

---@param node Node
local function wind(node)
  node:cancel()
  if node:is("enabled") then
    node:after(node.inputs.min + (node.inputs.max - node.inputs.min) * math.random(), "due")
  end
end

---@param node Node
local function play_one(node)
  local given, count = node.inputs, #(node.inputs.sounds or {})
  -- To avoid the last one, it picks among one fewer and steps over that.
  local avoided = count > 1 and not node:is("repeats") and node.state.last
  local pick = math.random(avoided and count - 1 or count)
  node.state.last = avoided and pick >= avoided and pick + 1 or pick
  local center, angle = given.position or players.get():position(), 2 * math.pi * math.random()
  -- The square root spreads them evenly over the disc.
  local reach = given.scatter * math.sqrt(math.random())
  local voice = sound.play(given.sounds[math.min(count, node.state.last)], {
    position = { center[1] + reach * math.cos(angle), center[2] + reach * math.sin(angle), center[3] },
    radius = given.radius,
    volume = given.volume,
    pitch = given.pitch,
  })
  tasks.detach(function()
    voice:wait()
    node:fire("Done")
  end)
end

-- With areas, it plays only while the local player is in one. With no position, it plays around that player.
nodes["Sound:Random"] = {
  inputs = {
    "Enable", "Disable", "Toggle", "sounds", "position", "areas", "radius", "volume", "pitch",
    min = 2, max = 5, chance = 1, scatter = 0, repeats = false, enabled = true,
  },
  outputs = { "Done" },
  start = wind,
  resume = function(node)
    node.held = node.inputs.areas and areas.ruler(node)
  end,
  run = function(node, port)
    local in_place = not node.held or node.held() == 0
    if port == "due" and in_place and #(node.inputs.sounds or {}) > 0 and math.random() < node.inputs.chance then
      play_one(node)
    end
    if port == "due" or node:switch(port) then
      wind(node)
    end
  end,
}

---@param node Node
---@param input string
---@param options PlayOptions
---@return Voice?
local function sound_off(node, input, options)
  local who = node:actor("actor")
  return who and node.inputs[input] and who:play(node.inputs[input], options)
end

---@param node Node
local function hum(node)
  local given = node.inputs
  local options = { loop = true, id = node.id, radius = given.radius, volume = given.volume, pitch = given.pitch }
  node.held = node.state.moving and sound_off(node, "moving", options)
end

---@param node Node
local function set_out(node)
  local kept, who = node.state, node:actor("actor")
  kept.open, kept.moving = not kept.open, true
  if who then
    local home, offset = kept.home or who:position(), kept.open and node.inputs.offset or { 0, 0, 0 }
    kept.home = home
    who:move_to({ home[1] + offset[1], home[2] + offset[2], home[3] + offset[3] }, node.inputs.seconds)
  end
  sound_off(node, kept.open and "opening" or "closing", {})
  hum(node)
  node:cancel()
  node:after(node.inputs.seconds, "arrived")
end

-- It moves its actor by `offset`. With `stay` it comes back by itself, and without, at the next trigger.
nodes["Sound:Mover"] = {
  inputs = {
    "Trigger", "actor", "opening", "opened", "closing", "closed", "moving", "offset", "stay",
    "radius", "volume", "pitch", seconds = 1, delay = 0, once = false,
  },
  outputs = { "Opened", "Closed" },
  resume = hum,
  run = function(node, port)
    local kept = node.state
    if port == "Trigger" and not kept.busy then
      kept.busy = node:is("once") or node.inputs.stay ~= nil
      if node.inputs.delay > 0 then
        node:after(node.inputs.delay, "go")
      else
        set_out(node)
      end
    elseif port == "go" then
      set_out(node)
    elseif port == "arrived" then
      kept.moving, kept.busy = false, kept.open and kept.busy
      if node.held then
        node.held:stop()
      end
      sound_off(node, kept.open and "opened" or "closed", {})
      node:fire(kept.open and "Opened" or "Closed")
      if kept.open and node.inputs.stay then
        node:after(node.inputs.stay, "go")
      end
    end
  end,
}

return nodes
