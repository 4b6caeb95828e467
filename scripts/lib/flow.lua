-- Flow graphs: nodes with input and output ports, and edges between them.

local check = require("hark.check")
local graph = require("flow.graph")
local kept = require("hark.kept")

local flow = {}

---@class NodeOptions
---@field inputs? table A list of names, and `name = default` for those that have one. "in1..10" stands for ten.
---@field outputs? string[]
---@field run? fun(node: Node, port: string, value: any)
---@field start? fun(node: Node)
---@field resume? fun(node: Node)
---@field open? boolean

local NODE_OPTIONS =
  { inputs = "table", outputs = "table", run = "function", start = "function", resume = "function", open = "boolean" }

---@param list table?
---@return table<string, string> ports, table<string, any> defaults
local function read_ports(list)
  local ports, defaults = {}, {}
  for key, value in pairs(list or {}) do
    local name = type(key) == "string" and key or value
    check.value("flow.node: a port", name, "string")
    local stem, first, last = name:match("^(.-)(%d+)%.%.(%d+)$")
    for number = tonumber(first) or 1, tonumber(last) or 1 do
      local port = stem and stem .. ("%0" .. #first .. "d"):format(number) or name
      ports[port:lower()] = port
    end
    if name == key then
      defaults[name] = value
    end
  end
  return ports, defaults
end

---@param name string
---@param options NodeOptions
---@param native boolean
---@return NodeType
local function read_type(name, options, native)
  local node_type = table.clone(options) --[[@as NodeType]]
  node_type.name, node_type.native, node_type.outputs = name, native, read_ports(options.outputs)
  node_type.inputs, node_type.defaults = read_ports(options.inputs)
  return node_type
end

---@type table<string, NodeType>
local built_in = {}
for _, module in ipairs({ "logic", "time", "values", "sound", "emitters", "music", "world" }) do
  for name, options in pairs(require("flow." .. module)) do
    built_in[name:lower()] = read_type(name, options, true)
    built_in[name:lower()].names_content = module == "sound" or module == "emitters" or module == "music"
  end
end

--- Defines a type of node, over any of that name. Its functions run as handlers, and may wait.
---@param name string
---@param options NodeOptions
function flow.node(name, options)
  check.value("flow.node: name", name, "string")
  check.options("flow.node", options, NODE_OPTIONS)
  script.define("node " .. name, read_type(name, options, false))
end

--- The ports of each type that is built in, by name. An input may have a default.
---@return table<string, table<"inputs"|"outputs", table<string, { default: any }>>>
function flow.types()
  local types = {}
  for _, node_type in pairs(built_in) do
    types[node_type.name] = { inputs = {}, outputs = {} }
    for side, ports in pairs(types[node_type.name]) do
      for _, port in pairs(node_type[side]) do
        ports[port] = { default = node_type.defaults[port] }
      end
    end
  end
  return types
end

---@param what string
---@param name any
---@return NodeType
local function find_type(what, name)
  check.value(what .. ": its type", name, "string")
  return script.defined("node " .. name)
    or built_in[name:lower()]
    or script.fail(("%s: there is no type '%s'%s"):format(what, name, script.suggest(name, check.keys(flow.types()))))
end

--- The node and the port that "node.port" names.
---@param owner Graph
---@param path any
---@return Node, string
local function locate(owner, path)
  local name, port = tostring(path):match("^%s*(.*)%.([^.]-)%s*$")
  local node = name and (owner.nodes[name] or owner.shared and owner.shared.nodes[name])
  if not name then
    script.fail(("graph '%s': expected \"node.port\", got '%s'"):format(owner.name, tostring(path)))
  elseif not node then
    local advice = script.suggest(name, check.keys(owner.nodes))
    script.fail(("graph '%s' has no node '%s'%s"):format(owner.name, name, advice))
  end
  return node, port
end

--- It stands for the graph of its name, so one from before a reload still works.
---@class FlowGraph
---@field name string
local FlowGraph = {}
local class = check.class("a graph", FlowGraph)

---@param name string
---@return Graph?
local function find(name)
  return script.defined("graph " .. name)
end

---@param self FlowGraph
---@param path string
---@return Node?, string
local function port_of(self, path)
  local owner = find(self.name)
  if owner then
    return locate(owner, path)
  end
  return nil, ""
end

--- Whether a body that runs again had sent this already.
---@param node Node
---@param said string
---@param value any
---@return boolean
local function repeats(node, said, value)
  local version = script.version()
  if not version then
    return false
  end
  -- An actor's handle changes with each load, and its serial number does not.
  local is_actor, serial = pcall(script.serial, value)
  local shown = is_actor and "actor " .. tostring(serial) or check.show(value)
  return script.repeats("graph " .. node.graph.name, said .. " " .. shown) and node.graph.new_in ~= version
end

--- Sends a value to an input, such as "door.Open". The default is true.
---@param input string
---@param value any
function FlowGraph:send(input, value)
  check.control("graph:send")
  local node, port = port_of(self, input)
  if node and not repeats(node, "send " .. input, value) then
    node:send(port, value)
  end
end

--- Sends a value from an output, as if its node had.
---@param output string
---@param value any
function FlowGraph:fire(output, value)
  check.control("graph:fire")
  local node, port = port_of(self, output)
  if node and not repeats(node, "fire " .. output, value) then
    node:fire(port, value)
  end
end

--- Runs `handler` with each value that an output sends, for as long as the caller lasts.
---@param output string
---@param handler fun(value: any)
---@return Task?
function FlowGraph:on(output, handler)
  check.value("graph:on: handler", handler, "function")
  local node, port = port_of(self, output)
  return node and events.on(node:event(port), handler)
end

--- The graph of that name, whichever script declared it.
---@param name string
---@return FlowGraph?
function flow.find(name)
  check.value("flow.find", name, "string")
  local owner = find(name)
  return owner and owner.handle
end

---@class GraphOptions
---@field nodes? table<string, table> Each is its type's name, and then values for its inputs.
---@field edges? (string|string[])[] Each is "node.output -> node.input", or those two in a table.
---@field shared? FlowGraph Edges may name its nodes too.

---@param name string
---@param options GraphOptions
---@return FlowGraph
function flow.graph(name, options)
  check.value("flow.graph: name", name, "string")
  name = name:lower()
  local what = ("graph '%s'"):format(name)
  check.options(what, options, { nodes = "table", edges = "table", shared = "table" })
  local old, shared = find(name), options.shared and find(options.shared.name)
  if old and old.script == script.name() and old.version == script.version() then
    script.fail(what .. " is declared twice")
  elseif shared and (shared.script ~= script.name() or shared.version ~= script.version()) then
    script.fail(what .. ": the shared graph must be declared by the same script, before it")
  end
  local owner = { name = name, script = script.name(), version = script.version(), place = script.place() }
  owner.nodes, owner.order, owner.shared, owner.kept = {}, {}, shared, kept.table("graph " .. name)
  owner.family = shared and shared.family or graph.family()
  owner.handle = setmetatable({ name = name }, class)
  owner.new_in, owner.kept.nodes = not owner.kept.nodes and owner.version or nil, owner.kept.nodes or {}

  for _, node_name in ipairs(check.keys(options.nodes or {})) do
    local given, about = options.nodes[node_name], ("%s: node '%s'"):format(what, node_name)
    check.value(about, given, "table")
    local node = graph.node(owner, node_name, find_type(about, given[1]), given)
    owner.nodes[node_name], owner.order[#owner.order + 1] = node, node
  end
  for node_name in pairs(owner.kept.nodes) do
    owner.kept.nodes[node_name] = owner.nodes[node_name] and owner.kept.nodes[node_name]
  end
  for _, edge in ipairs(options.edges or {}) do
    local ends = type(edge) == "table" and edge or { tostring(edge):match("^(.-)%->(.*)$") }
    if #ends ~= 2 then
      script.fail(("%s: expected \"node.output -> node.input\", got '%s'"):format(what, tostring(edge)))
    end
    local from, output = locate(owner, ends[1])
    graph.connect(from, output, locate(owner, ends[2]))
  end

  script.define("graph " .. name, owner)
  table.insert(owner.family.graphs, owner)
  -- By then the body has declared the actors, patches and sequences that the nodes name.
  tasks.defer(owner.family.pump)
  return owner.handle
end

--- The game fires an output by this event.
---@param name string
---@param output string
---@param value any
events.on("flow_fire", function(name, output, value)
  local owner = find(tostring(name))
  if owner then
    owner.handle:fire(output, value)
  end
end)

check.arguments("graph:", FlowGraph)
return check.arguments("flow.", flow)
