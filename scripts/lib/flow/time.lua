-- Nodes that wait.

---@type table<string, NodeOptions>
local nodes = {}

nodes["Time:Delay"] = {
  inputs = { "in", delay = 1, resetOnInput = false },
  outputs = { "out" },
  run = function(node, port, value)
    if port == "due" then
      node:fire("out", value)
    elseif port == "in" then
      if node:is("resetOnInput") then
        node:cancel()
      end
      node:after(node.inputs.delay, "due", value)
    end
  end,
}

nodes["Time:RandomDelay"] = {
  inputs = { "In", MinDelay = 1, MaxDelay = 2 },
  outputs = { "Out" },
  run = function(node, port, value)
    if port == "due" then
      node:fire("Out", value)
    elseif port == "In" then
      node:after(node.inputs.MinDelay + (node.inputs.MaxDelay - node.inputs.MinDelay) * math.random(), "due", value)
    end
  end,
}

nodes["Time:FrameDelay"] = {
  inputs = { "in" },
  outputs = { "out" },
  run = function(node, port, value)
    if port == "due" then
      node:fire("out", value)
    else
      node:after(0, "due", value)
    end
  end,
}

-- It fires its outputs in turn, each after its own delay from the one before.
nodes["Time:Dispatcher"] = {
  inputs = { "In", "delays" },
  outputs = { "Out1..8" },
  run = function(node, port, value)
    if port == "In" then
      local time = 0
      for slot = 1, 8 do
        time = time + ((node.inputs.delays or {})[slot] or 0)
        if time == 0 then
          node:fire("Out" .. slot, value)
        elseif node:feeds("Out" .. slot) then
          node:after(time, "Out" .. slot, value)
        end
      end
    elseif port:sub(1, 3) == "Out" then
      node:fire(port, value)
    end
  end,
}

--- The hour of the one day that all graphs share.
---@return number
local function hour()
  return ((state.hour or 0) + (state.speed or 0) * (game.time() - (state.since or 0))) % 24
end

-- `Speed` is in hours a second. Setting the time also sets the parameter `time_of_day`.
nodes["Time:TimeOfDay"] = {
  inputs = { "Set", "Get", "SetSpeed", "GetSpeed", Time = 0, Speed = 1 },
  outputs = { "CurTime", "CurSpeed" },
  run = function(node, port)
    state.hour, state.since = port == "Set" and node.inputs.Time or hour(), game.time()
    state.speed = port == "SetSpeed" and node.inputs.Speed or state.speed
    params.set("time_of_day", hour())
    if port == "Get" then
      node:fire("CurTime", hour())
    elseif port == "GetSpeed" then
      node:fire("CurSpeed", state.speed or 0)
    end
  end,
}

---@param node Node
local function wind(node)
  node:cancel()
  node.state.due = not node:is("paused") and game.time() + node.inputs.period or nil
  if node.state.due then
    node:after(node.inputs.period, "due")
  end
end

-- It counts from `min` up to `max`, and then starts again.
nodes["Time:Timer"] = {
  inputs = { period = 1, min = 0, max = 0, paused = false },
  outputs = { "out" },
  start = wind,
  resume = function(node)
    -- An edit may have paused it, or let it go.
    if node.state.count and node:is("paused") == (node.state.due ~= nil) then
      wind(node)
    end
    node.state.count = node.state.count or node.inputs.min - 1
  end,
  run = function(node, port)
    local kept = node.state
    if port == "due" then
      kept.count = kept.count + 1 > node.inputs.max and node.inputs.min or kept.count + 1
      kept.due = math.max(game.time(), kept.due + node.inputs.period)
      node:after(kept.due - game.time(), "due")
      node:fire("out", kept.count)
    elseif port == "period" or port == "paused" and node:is("paused") == (kept.due ~= nil) then
      wind(node)
    end
  end,
}

return nodes
