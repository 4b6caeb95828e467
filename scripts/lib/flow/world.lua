-- Nodes for triggers, zones, sequences and events, and the stand-in for a node of the game's.

local areas = require("flow.areas")
local trackview = require("trackview")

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

---@param node Node
local function settle_triggers(node)
  for _, trigger in ipairs(node.held) do
    trigger[node:is("enabled") and "enable" or "disable"](trigger)
  end
end

nodes["Trigger:Volume"] = {
  inputs = {
    "Enable", "Disable", "Toggle", "box", "sphere", "polygon", "cylinder", "zone", "areas", "class", "tag",
    "retrigger", "repeat_every", once = false, enabled = true,
  },
  outputs = { "Enter", "Leave" },
  resume = function(node)
    local given = node.inputs
    node.held = areas.watch(node, {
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
    if node:switch(port) then
      settle_triggers(node)
    end
  end,
}

-- CryEngine's area and proximity triggers. Its inputs `Enter` and `Leave` act as if someone had.
nodes["entity:AreaTrigger"] = {
  inputs = {
    "Enable", "Disable", "Enter", "Leave", "areas", "class", "only",
    once = false, enabled = true, EnterDelay = 0, ExitDelay = 0,
  },
  outputs = { "Enter", "Leave", "Enable", "Disable" },
  resume = function(node)
    ---@param port string
    ---@return fun(who: Actor)
    local function sending(port)
      return function(who)
        if not node.inputs.only or who == actors.find(node.inputs.only) then
          node:send(port, who)
        end
      end
    end
    local options = { class = node.inputs.class, enabled = node:is("enabled") }
    options.enter, options.leave = sending("Enter"), sending("Leave")
    node.held = areas.watch(node, options)
  end,
  run = function(node, port, value)
    local kept, delay = node.state, port == "Enter" and node.inputs.EnterDelay or node.inputs.ExitDelay
    if node:switch(port) then
      settle_triggers(node)
      node:fire(port)
    elseif port:sub(1, 4) == "due " then
      node:fire(port:sub(5), value)
    elseif (port == "Enter" or port == "Leave") and node:is("enabled") and not (node:is("once") and kept[port]) then
      kept[port] = true
      if delay > 0 then
        node:after(delay, "due " .. port, value)
      else
        node:fire(port, value)
      end
    end
  end,
}

---@param node Node
local function settle_zones(node)
  if node:is("enabled") and not node.held then
    node.held = {}
    for index, shape in ipairs(areas.of(node, node.inputs.name or node.name)) do
      shape.priority, shape.reverb = node.inputs.priority, node.inputs.reverb
      node.held[index] = zones.add(shape)
    end
  elseif node.held and not node:is("enabled") then
    for _, zone in ipairs(node.held) do
      zone:remove()
    end
    node.held = nil
  end
end

nodes["Zone:Reverb"] = {
  inputs = { "Enable", "Disable", "name", "box", "sphere", "polygon", "areas", "priority", "reverb", enabled = true },
  resume = settle_zones,
  run = function(node, port)
    node:switch(port)
    settle_zones(node)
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
    if command and name then
      local sequence = trackview.find(name) or script.fail(("there is no sequence '%s'"):format(name))
      node.state.playing = node.state.playing or port == "Trigger" or nil
      assert(sequence)[command](sequence)
    end
  end,
}

--- A node that sends an actor once, before any graph starts.
---@param output string
---@param find fun(node: Node): Actor?
---@return NodeOptions
local function naming(output, find)
  return {
    inputs = { "actor" },
    outputs = { output },
    resume = function(node)
      if find(node) and not node.state.sent then
        node.state.sent = true
        node:fire(output, find(node))
      end
    end,
  }
end

nodes["Entity:EntityId"] = naming("Id", function(node)
  return node:actor("actor")
end)
nodes["Game:LocalPlayer"] = naming("entityId", function()
  return players.get()
end)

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
  inputs = { "class", "entity" },
  open = true,
  run = function(node, port, value)
    events.emit("flow_input", node.graph.name, node.name .. "." .. port, value)
  end,
}

return nodes
