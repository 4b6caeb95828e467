-- Nodes that start a graph, and that route and count its values.

---@type table<string, NodeOptions>
local nodes = {}

nodes["Start"] = {
  inputs = { InGame = true, InEditor = true },
  outputs = { "output" },
  start = function(node)
    if node:is("InGame") then
      node:fire("output")
    end
  end,
}
nodes["Game:Start"] = nodes["Start"]
nodes["Misc:Start"] = nodes["Start"]

nodes["Logic:Any"] = {
  inputs = { "in1..10" },
  outputs = { "out" },
  run = function(node, _, value)
    node:fire("out", value)
  end,
}

nodes["Logic:All"] = {
  inputs = { "in1..8", "Reset" },
  outputs = { "Out" },
  run = function(node, port)
    local seen = port ~= "Reset" and node.state.seen or {}
    node.state.seen, seen[port] = seen, true
    for input in pairs(node.connected) do
      if port == "Reset" or input ~= "Reset" and not seen[input] then
        return
      end
    end
    node.state.seen = nil
    node:fire("Out")
  end,
}

nodes["Logic:Once"] = {
  inputs = { "Input1..6", "Reset" },
  outputs = { "Out" },
  run = function(node, port, value)
    local fired = node.state.fired
    node.state.fired = port ~= "Reset" or nil
    if port ~= "Reset" and not fired then
      node:fire("Out", value)
    end
  end,
}

nodes["Logic:Gate"] = {
  inputs = { "In", "Open", "Close", Closed = false },
  outputs = { "Out" },
  run = function(node, port, value)
    if port == "Open" or port == "Close" then
      node.inputs.Closed = port == "Close"
    elseif port == "In" and not node:is("Closed") then
      node:fire("Out", value)
    end
  end,
}

nodes["Logic:Blocker"] = {
  inputs = { "In", Block = false },
  outputs = { "Out" },
  run = function(node, port, value)
    if port == "In" and not node:is("Block") then
      node:fire("Out", value)
    end
  end,
}

nodes["Logic:CountBlocker"] = {
  inputs = { "In", "Reset", Limit = 1 },
  outputs = { "Out" },
  run = function(node, port, value)
    if port == "Reset" then
      node.state.count = nil
    elseif port == "In" and (node.state.count or 0) < node.inputs.Limit then
      node.state.count = (node.state.count or 0) + 1
      node:fire("Out", value)
    end
  end,
}

-- It fires once, at its `count`th input.
nodes["Logic:Counter"] = {
  inputs = { "In", "Reset", count = 2 },
  outputs = { "Out" },
  run = function(node, port, value)
    node.state.seen = port ~= "Reset" and (node.state.seen or 0) + (port == "In" and 1 or 0) or nil
    if port == "In" and node.state.seen == node.inputs.count then
      node:fire("Out", value)
    end
  end,
}

--- The numbered outputs that something listens to.
---@param node Node
---@return string[]
local function fed(node)
  local outputs = {}
  for number = 1, 16 do
    outputs[#outputs + 1] = node:feeds("Out" .. number) and "Out" .. number or nil
  end
  return outputs
end

nodes["Logic:Sequentializer"] = {
  inputs = { "In", "Open", "Close", "Reset", "Reverse", Closed = false, loop = true },
  outputs = { "Out1..16" },
  run = function(node, port, value)
    local kept, outputs = node.state, fed(node)
    if port == "Open" or port == "Close" then
      node.inputs.Closed = port == "Close"
    elseif port == "Reset" then
      kept.last, kept.reversed = nil, nil
    elseif port == "Reverse" then
      kept.reversed = not kept.reversed
    elseif port == "In" and #outputs > 0 and not node:is("Closed") and (node:is("loop") or kept.last ~= #outputs) then
      -- It counts from 0 for the remainder: the next is at `last`, and the one before at `last - 2`.
      kept.last = (kept.reversed and (kept.last or 1) - 2 or kept.last or 0) % #outputs + 1
      node:fire(outputs[kept.last], value)
    end
  end,
}

nodes["Logic:RandomSelect"] = {
  inputs = { "In", outMin = 1, outMax = 1 },
  outputs = { "Out1..10" },
  run = function(node, port, value)
    if port ~= "In" then
      return
    end
    local outputs, least = fed(node), node.inputs.outMin
    for _ = 1, math.min(#outputs, math.random(least, math.max(least, node.inputs.outMax))) do
      node:fire(table.remove(outputs, math.random(#outputs)), value)
    end
  end,
}

--- It sends its result when that changes, or with `Always` each time.
---@param combine fun(a: boolean, b: boolean): boolean
---@return NodeOptions
local function gate(combine)
  return {
    inputs = { A = false, B = false, Always = false },
    outputs = { "out", "true", "false" },
    run = function(node, port)
      local result = combine(node:is("A"), node:is("B"))
      if port ~= "Always" and (result ~= node.state.result or node:is("Always")) then
        node.state.result = result
        node:fire("out", result)
        node:fire(tostring(result))
      end
    end,
  }
end

nodes["Logic:AND"] = gate(function(a, b)
  return a and b
end)
nodes["Logic:OR"] = gate(function(a, b)
  return a or b
end)
nodes["Logic:XOR"] = gate(function(a, b)
  return a ~= b
end)

nodes["Logic:NOT"] = {
  inputs = { "in" },
  outputs = { "out" },
  run = function(node)
    node:fire("out", not node:is("in"))
  end,
}

nodes["Logic:Indexer"] = {
  inputs = { "Port0..7" },
  outputs = { "out" },
  run = function(node, port)
    node:fire("out", tonumber(port:sub(5)))
  end,
}

--- `Mode` 0 acts on any input, 1 on the value alone, and 2 on the index alone.
---@param node Node
---@param port string
---@param value_port string
---@return boolean
local function is_switched(node, port, value_port)
  return port == "Index" and node.inputs.Mode ~= 1 or port == value_port and node.inputs.Mode ~= 2
end

nodes["Logic:Multiplexer"] = {
  inputs = { "Port0..7", Index = 0, Mode = 0 },
  outputs = { "out" },
  run = function(node, port)
    local chosen = "Port" .. tostring(node.inputs.Index)
    if is_switched(node, port, chosen) and node.type.inputs[chosen:lower()] then
      node:fire("out", node.inputs[chosen])
    end
  end,
}

nodes["Logic:DeMultiplexer"] = {
  inputs = { "In", Index = 0, Mode = 0 },
  outputs = { "Port0..7" },
  run = function(node, port)
    local chosen = "port" .. tostring(node.inputs.Index)
    if is_switched(node, port, "In") and node.type.outputs[chosen] then
      node:fire(chosen, node.inputs.In)
    end
  end,
}

return nodes
