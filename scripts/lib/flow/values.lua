-- Nodes for numbers, and for CryEngine's game tokens: named values that all graphs share.

---@type table<string, NodeOptions>
local nodes = {}

for name, combine in pairs({
  Add = function(a, b)
    return a + b
  end,
  Sub = function(a, b)
    return a - b
  end,
  Mul = function(a, b)
    return a * b
  end,
  Div = function(a, b)
    return b == 0 and 0 or a / b
  end,
  Equal = function(a, b)
    return a == b
  end,
  Less = function(a, b)
    return a < b
  end,
}) do
  local compares = type(combine(0, 0)) == "boolean"
  nodes["Math:" .. name] = {
    inputs = { A = 0, B = 0 },
    outputs = compares and { "out", "true", "false" } or { "out" },
    run = function(node)
      local result = combine(node.inputs.A, node.inputs.B)
      node:fire("out", result)
      if compares then
        node:fire(tostring(result))
      end
    end,
  }
end

nodes["Math:SetNumber"] = {
  inputs = { "set", ["in"] = 0 },
  outputs = { "out" },
  run = function(node, port)
    if port == "set" then
      node:fire("out", node.inputs["in"])
    end
  end,
}

nodes["Math:ToBoolean"] = {
  inputs = { "true", "false" },
  outputs = { "out" },
  run = function(node, port)
    node:fire("out", port == "true")
  end,
}

nodes["Math:Random"] = {
  inputs = { "generate", min = 0, max = 1 },
  outputs = { "out", "outRounded" },
  run = function(node, port)
    if port == "generate" then
      local number = node.inputs.min + (node.inputs.max - node.inputs.min) * math.random()
      node:fire("out", number)
      node:fire("outRounded", math.floor(number + 0.5))
    end
  end,
}

-- It goes back to 0 at `max`, unless that is 0.
nodes["Math:Counter"] = {
  inputs = { "in", "reset", max = 0 },
  outputs = { "count" },
  run = function(node, port)
    local count = port == "in" and (node.state.count or 0) + 1 or 0
    if port ~= "max" then
      node.state.count = count ~= node.inputs.max and count or 0
      node:fire("count", node.state.count)
    end
  end,
}

nodes["Math:PortCounter"] = {
  inputs = { "reset", "in00..15", portThreshold = 0, totalThreshold = 0 },
  outputs = { "portCount", "totalCount", "portTrigger", "totalTrigger" },
  run = function(node, port)
    local kept = node.state
    if port == "reset" then
      kept.seen, kept.ports, kept.total = nil, nil, nil
    elseif port:sub(1, 2) == "in" then
      kept.seen, kept.total = kept.seen or {}, (kept.total or 0) + 1
      node:fire("totalCount", kept.total)
      if kept.total == node.inputs.totalThreshold then
        node:fire("totalTrigger")
      end
      if not kept.seen[port] then
        kept.seen[port], kept.ports = true, (kept.ports or 0) + 1
        node:fire("portCount", kept.ports)
        if kept.ports == node.inputs.portThreshold then
          node:fire("portTrigger")
        end
      end
    end
  end,
}

--- A token's value. Files write true as "true" or as 1, and a token that was never set is 0.
---@param value any
---@return number|string
local function normal(value)
  local word = tostring(value or 0):lower()
  return tonumber(word) or ({ ["true"] = 1, ["false"] = 0, [""] = 0 })[word] or word
end

---@param node Node
---@return string
local function token(node)
  return "token " .. node.inputs.Token:lower()
end

---@param node Node
---@return number|string
local function get(node)
  return normal(params.get(token(node)))
end

--- A token is the parameter "token NAME". A change emits the event of that name.
---@param node Node
---@param value any
local function set(node, value)
  if normal(value) ~= get(node) then
    params.set(token(node), normal(value))
    events.emit(token(node), normal(value))
  end
end

nodes["Mission:GameToken"] = {
  inputs = { Token = "" },
  outputs = { "Out" },
  resume = function(node)
    events.on(token(node), function(value)
      node:fire("Out", value)
    end)
  end,
}

--- A type that acts on its token at `Trigger`.
---@param inputs table
---@param outputs string[]
---@param act fun(node: Node)
---@return NodeOptions
local function triggered(inputs, outputs, act)
  inputs[1], inputs.Token = "Trigger", ""
  return {
    inputs = inputs,
    outputs = outputs,
    run = function(node, port)
      if port == "Trigger" then
        act(node)
      end
    end,
  }
end

nodes["Mission:GetGameToken"] = triggered({}, { "OutValue" }, function(node)
  node:fire("OutValue", get(node))
end)

nodes["Mission:SetGameToken"] = triggered({ Value = "" }, { "OutValue" }, function(node)
  set(node, node.inputs.Value)
  node:fire("OutValue", get(node))
end)

nodes["Mission:CheckGameToken"] = triggered({ CheckValue = "" }, { "Token", "Result", "True", "False" }, function(node)
  local same = get(node) == normal(node.inputs.CheckValue)
  node:fire("Token", get(node))
  node:fire("Result", same)
  node:fire(same and "True" or "False")
end)

-- `Op` 0 sets, 1 adds and 2 subtracts.
nodes["Mission:ModifyToken"] = triggered({ Op = 0, Value = "" }, { "Result" }, function(node)
  local old, amount = tonumber(get(node)) or 0, tonumber(normal(node.inputs.Value)) or 0
  set(node, ({ old + amount, old - amount })[node.inputs.Op] or node.inputs.Value)
  node:fire("Result", get(node))
end)

return nodes
