-- Runs flow graphs. Values wait in one queue for each family of graphs, and are delivered first come, first served.

local check = require("hark.check")

local graph = {}

--- A node that gets more inputs than this without a wait is taken to be in a cycle.
local MAX_VISITS = 1000

---@class NodeType
---@field name string
---@field inputs table<string, string> Each port's name, by that name in lower case.
---@field outputs table<string, string>
---@field defaults table<string, any>
---@field run? fun(node: Node, port: string, value: any)
---@field start? fun(node: Node) Called once, when the node is new.
---@field resume? fun(node: Node) Called for each version of the script, to take up what `node.state` says it holds.
---@field open? boolean It has any port.
---@field names_content? boolean Its inputs may be the names of sounds or hints.
---@field native? boolean It acts for the graph's body, and never waits.

---@class Graph
---@field name string
---@field script string
---@field version? integer
---@field place string
---@field nodes table<string, Node>
---@field order Node[]
---@field kept table
---@field shared? Graph
---@field family Family
---@field handle table
---@field new_in? integer The version that declared it, if it had no past then.

---@class Family
---@field queue any[] Nodes, ports and values, in threes.
---@field graphs Graph[] Those that have yet to start.
---@field at? integer While it delivers: the place in `queue` of the next value.
---@field saved? table The `kept` that holds the rest of the queue for a save.
---@field busy? number The time at which it began to deliver.
---@field pump fun(job?: function, ...)

---@class Node
---@field name string
---@field id string Its graph's name and its own. Its loops and shapes go by it, so that a reload finds them again.
---@field type NodeType
---@field graph Graph
---@field inputs table<string, any> The last value of each input, or else what the graph gave it, or else its default.
---@field written table<string, any> What the graph gave each input, or else its default.
---@field state table Plain data, kept across reloads and saves.
---@field package kept table
---@field package edges table<string, { node: Node, port: string }[]>
---@field package timers table<table, Task>
---@field held any What this version of the node holds, which is not kept.
---@field connected table<string, true> The inputs that an edge leads to.
local Node = {}
Node.__index = Node
Node.__metatable = false

--- The same node in the version of the script that is running.
---@param node Node
---@return Node?
local function current(node)
  local live = script.defined("graph " .. node.graph.name)
  return live and live.nodes[node.name]
end

--- The port's name as its type spells it.
---@param node Node
---@param side "inputs"|"outputs"
---@param port string
---@return string
function graph.port(node, side, port)
  local ports = node.type[side]
  local found = ports[port:lower()] or node.type.open and port:lower()
  if found then
    return found
  end
  local names = {}
  for _, name in pairs(ports) do
    names[#names + 1] = name
  end
  table.sort(names)
  local known = #names > 0 and ("its %s are %s"):format(side, table.concat(names, ", ")) or "it has none"
  local what = ("graph '%s': node '%s' (%s)"):format(node.graph.name, node.name, node.type.name)
  return script.fail(("%s has no %s '%s'; %s"):format(what, side:sub(1, -2), port, known)) --[[@as string]]
end

---@param node Node
---@param problem any
local function report(node, problem)
  local where = ("%s: graph '%s', node '%s'"):format(node.graph.place, node.graph.name, node.name)
  tasks.spawn(error, ("%s: %s"):format(where, tostring(problem)), 0)
end

---@param node Node
---@param action function?
local function call(node, action, ...)
  if action and node.type.native then
    local ok, problem
    if node.type.names_content then
      ok, problem = check.on_behalf(node.graph.place, action, node, ...)
    else
      ok, problem = pcall(action, node, ...)
    end
    if not ok then
      report(node, problem)
    end
  elseif action then
    tasks.detach(action, node, ...)
  end
end

---@param node Node
---@param port string
---@param value any
local function enqueue(node, port, value)
  local queue = node.graph.family.queue
  local length = #queue
  queue[length + 1], queue[length + 2], queue[length + 3] = node, port, value == nil or value
end

---@alias NodeTimer { due: number, port: string, value: any }

---@param node Node
---@param timer NodeTimer
local function ring(node, timer)
  node.timers[timer] = nil
  table.remove(node.kept.timers, table.find(node.kept.timers, timer))
  enqueue(node, timer.port, timer.value)
end

---@param node Node
---@param timer NodeTimer
local function arm(node, timer)
  node.timers[timer] = tasks.after(math.max(0, timer.due - game.time()), function()
    node.graph.family.pump(ring, node, timer)
  end)
end

--- Takes up what the last version or the save left, and starts the nodes that are new.
---@param family Family
local function start(family)
  local graphs = family.graphs
  family.graphs = {}
  for _, each in ipairs(graphs) do
    for _, node in ipairs(each.order) do
      for _, timer in ipairs(table.clone(node.kept.timers or {})) do
        if timer.due > game.time() + 1e-6 then
          arm(node, timer)
        else
          ring(node, timer)
        end
      end
      call(node, node.type.resume)
    end
  end
  for _, each in ipairs(graphs) do
    for _, waiting in ipairs(each.kept.queue or {}) do
      local owner = script.defined("graph " .. waiting.graph)
      if owner and owner.nodes[waiting.node] then
        enqueue(owner.nodes[waiting.node], waiting.port, waiting.value)
      end
    end
    each.kept.queue = nil
  end
  for _, each in ipairs(graphs) do
    for _, node in ipairs(each.order) do
      if node.type.start and not node.kept.started then
        node.kept.started = true
        call(node, node.type.start)
      end
    end
  end
end

--- Whether a save can hold a value. A table is taken on trust.
---@param value any
---@return boolean
local function is_plain(value)
  local kind = type(value)
  return kind ~= "function" and kind ~= "thread" and (kind ~= "userdata" or tostring(value):sub(1, 6) == "actor:")
end

---@type Family[] Those that are delivering now.
local delivering = {}

-- A node may save while other values are still on their way.
events.on("game_saving", function()
  for _, family in ipairs(delivering) do
    local queue, rest = family.queue, {}
    for at = family.at or 1, family.busy == now() and #queue or 0, 3 do
      local node, port, value = queue[at], queue[at + 1], queue[at + 2]
      rest[#rest + 1] = { graph = node.graph.name, node = node.name, port = port, value = not is_plain(value) or value }
      family.saved = family.saved or node.graph.kept
    end
    if family.saved then
      family.saved.queue = rest
    end
  end
end)

---@param family Family
local function deliver(family)
  local queue, visits, at, depth = family.queue, {}, 1, #delivering + 1
  delivering[depth] = family
  while queue[at] do
    local node, port, value = queue[at], queue[at + 1], queue[at + 2]
    visits[node], at, family.at = (visits[node] or 0) + 1, at + 3, at + 3
    if visits[node] == MAX_VISITS + 1 then
      report(node, ("it is in a cycle, which was cut after %d turns; put a Time:Delay in it"):format(MAX_VISITS))
    elseif visits[node] <= MAX_VISITS then
      -- A timer's label is no input, and has no value to keep.
      if node.type.inputs[port:lower()] and is_plain(value) then
        local wants_number = type(node.type.defaults[port]) == "number" and type(value) ~= "number"
        node.inputs[port] = wants_number and (tonumber(value) or value and 1 or 0) or value
      end
      call(node, node.type.run, port, value)
    end
  end
  if family.saved then
    family.saved.queue = nil
  end
  family.queue, family.saved, delivering[depth] = {}, nil, nil
end

--- Graphs that share nodes are one family. Its `pump` does a job and delivers all that follows, for the acting body.
---@return Family
function graph.family()
  local family = { queue = {}, graphs = {} }
  family.pump = script.bind(function(job, ...)
    -- The time, and no flag, so that a task which is stopped half way does not block the family for ever.
    local nested = family.busy == now()
    family.busy = now()
    if not nested then
      start(family)
    end
    if job then
      job(...)
    end
    if not nested then
      deliver(family)
      family.busy = nil
    end
  end)
  return family
end

---@param owner Graph
---@param name string
---@param node_type NodeType
---@param given table<string, any>
---@return Node
function graph.node(owner, name, node_type, given)
  local kept = owner.kept.nodes[name]
  if not kept or kept.type ~= node_type.name then
    kept = { type = node_type.name, inputs = {}, state = {} }
    owner.kept.nodes[name] = kept
  end
  local node = { name = name, type = node_type, graph = owner, kept = kept, state = kept.state }
  node.id, node.edges, node.timers, node.connected = owner.name .. "." .. name, {}, {}, {}
  local written = table.clone(node_type.defaults)
  for key, value in pairs(given) do
    if key ~= 1 then
      written[graph.port(node, "inputs", tostring(key))] = value
    end
  end
  node.written, node.inputs = written, setmetatable(kept.inputs, { __index = written })
  return setmetatable(node, Node)
end

---@param from Node
---@param output string
---@param to Node
---@param input string
function graph.connect(from, output, to, input)
  output, input = graph.port(from, "outputs", output), graph.port(to, "inputs", input)
  from.edges[output] = from.edges[output] or {}
  table.insert(from.edges[output], { node = to, port = input })
  to.connected[input] = true
end

---@param node Node
---@param output string
---@param value any
local function spread(node, output, value)
  for _, edge in ipairs(node.edges[output] or {}) do
    enqueue(edge.node, edge.port, value)
  end
  local event = node.kept.events and node.kept.events[output]
  if event then
    events.emit(event, value == nil or value)
  end
end

--- Does a job on the running version of a node.
---@param node Node
---@param job fun(node: Node, ...)
local function act(node, job, ...)
  local live = current(node)
  -- While its family delivers, a value need only join the queue, whoever is acting.
  if live and job == spread and live.graph.family.busy == now() then
    job(live, ...)
  elseif live then
    live.graph.family.pump(job, live, ...)
  end
end

--- Sends a value from an output. The default is true.
---@param output string
---@param value any
function Node:fire(output, value)
  act(self, spread, graph.port(self, "outputs", output), value)
end

--- Sends a value to one of its own inputs.
---@param input string
---@param value any
function Node:send(input, value)
  act(self, enqueue, graph.port(self, "inputs", input), value)
end

--- Has `run` called with `label` as its port after a time. Reloads and saves keep the time that is left.
---@param seconds number
---@param label string
---@param value any
function Node:after(seconds, label, value)
  local timer = { due = game.time() + seconds, port = label, value = value }
  act(self, function(node)
    node.kept.timers = node.kept.timers or {}
    table.insert(node.kept.timers, timer)
    arm(node, timer)
  end)
end

--- Calls off all that `after` has set.
function Node:cancel()
  act(self, function(node)
    for _, timer in ipairs(node.kept.timers or {}) do
      node.timers[timer]:cancel()
    end
    node.kept.timers, node.timers = nil, {}
  end)
end

--- An input as a switch. CryEngine writes false as 0.
---@param input string
---@return boolean
function Node:is(input)
  local value = self.inputs[input]
  return value ~= nil and value ~= false and value ~= 0
end

--- Acts on `Enable`, `Disable` and `Toggle`, which set the input `enabled`. Gives whether the port was one of them.
---@param port string
---@return boolean
function Node:switch(port)
  local is_switch = port == "Enable" or port == "Disable" or port == "Toggle"
  if is_switch then
    self.inputs.enabled = port == "Enable" or port == "Toggle" and not self:is("enabled")
  end
  return is_switch
end

--- The actor that an input holds or names, if any.
---@param input string
---@return Actor?
function Node:actor(input)
  local who = self.inputs[input]
  if type(who) == "string" then
    return actors.find(who) or script.fail(("there is no actor '%s'"):format(who))
  end
  return type(who) == "userdata" and who or nil
end

--- Whether an edge or a handler is on an output.
---@param output string
---@return boolean
function Node:feeds(output)
  return (self.edges[output] or self.kept.events and self.kept.events[output]) ~= nil
end

--- The name of an event that is emitted from now on with each value that an output sends.
---@param output string
---@return string
function Node:event(output)
  output = graph.port(self, "outputs", output)
  self.kept.events = self.kept.events or {}
  self.kept.events[output] = ("flow %s %s.%s"):format(self.graph.name, self.name, output)
  return self.kept.events[output]
end

return graph
