-- Nodes for triggers, zones, sequences and events, and the stand-in for a node of the game's.

local trackview = require("trackview")
local triggers = require("triggers")

---@type table<string, NodeOptions>
local nodes = {}

---@param node Node
---@param output string
---@return fun(value: any)
local function firing(node, output)
  return function(value)
    node:fire(output, value)
  end
end

nodes["Trigger:Volume"] = {
  -- stylua: ignore
  inputs = {
    "Enable", "Disable", "box", "sphere", "polygon", "zone", "class", "tag", "retrigger", "repeat_every",
    once = false, enabled = true,
  },
  outputs = { "Enter", "Leave" },
  resume = function(node)
    local given = node.inputs
    node.held = triggers.volume({
      name = node.graph.name .. "." .. node.name,
      box = given.box,
      sphere = given.sphere,
      polygon = given.polygon,
      zone = given.zone,
      class = given.class,
      tag = given.tag,
      retrigger = given.retrigger,
      repeat_every = given.repeat_every,
      once = node:is("once"),
      enabled = node:is("enabled"),
      enter = firing(node, "Enter"),
      leave = firing(node, "Leave"),
    })
  end,
  run = function(node, port)
    if port == "Enable" then
      node.held:enable()
    elseif port == "Disable" then
      node.held:disable()
    end
  end,
}

---@param node Node
local function settle_zone(node)
  local given = node.inputs
  if node:is("enabled") and not node.held then
    node.held = zones.add({
      name = given.name or node.name,
      box = given.box,
      sphere = given.sphere,
      polygon = given.polygon,
      priority = given.priority,
      reverb = given.reverb,
    })
  elseif node.held and not node:is("enabled") then
    node.held:remove()
    node.held = nil
  end
end

nodes["Zone:Reverb"] = {
  inputs = { "Enable", "Disable", "name", "box", "sphere", "polygon", "priority", "reverb", enabled = true },
  resume = settle_zone,
  run = function(node, port)
    if port == "Enable" or port == "Disable" then
      node.inputs.enabled = port == "Enable"
    end
    settle_zone(node)
  end,
}

local SEQUENCE_COMMANDS = { Trigger = "play", Pause = "pause", Stop = "stop", Precache = "precache", Skip = "skip" }

-- `Done` comes at any end. `Finished` comes if it played or was skipped to its end, and else `Aborted`.
nodes["Animations:PlaySequence"] = {
  inputs = { "Trigger", "Pause", "Stop", "Precache", "Skip", "sequence" },
  outputs = { "Started", "Done", "Finished", "Aborted" },
  resume = function(node)
    ---@param name string
    ---@return boolean
    local function is_ours(name)
      return node.state.playing and name == node.inputs.sequence:lower()
    end
    events.on("sequence_start", function(name)
      if is_ours(name) then
        node:fire("Started")
      end
    end)
    events.on("sequence_end", function(name, how)
      if is_ours(name) then
        node.state.playing = nil
        node:fire("Done")
        node:fire((how == "finished" or how == "skipped") and "Finished" or "Aborted")
      end
    end)
  end,
  run = function(node, port)
    local name, command = node.inputs.sequence, SEQUENCE_COMMANDS[port]
    if command then
      local sequence = trackview.find(name) or script.fail(("there is no sequence '%s'"):format(name))
      node.state.playing = node.state.playing or port == "Trigger" or nil
      sequence[command](sequence)
    end
  end,
}

nodes["Event:Listen"] = {
  inputs = { "event" },
  outputs = { "Out" },
  resume = function(node)
    events.on(node.inputs.event, firing(node, "Out"))
  end,
}

nodes["Event:Emit"] = {
  inputs = { "In", "event" },
  run = function(node, port, value)
    if port == "In" then
      events.emit(node.inputs.event, value)
    end
  end,
}

-- It has any port. The game hears of its inputs by `flow_input`, and fires its outputs by `flow_fire`.
nodes["StandIn"] = {
  inputs = { "class" },
  open = true,
  run = function(node, port, value)
    events.emit("flow_input", node.graph.name, node.name .. "." .. port, value)
  end,
}

return nodes
