-- The shapes of a node: its `areas`, which is a list of tables that each have a shape, or else its own one shape.

local triggers = require("triggers")

local areas = {}

local CORNERS = 16

---@param cylinder { center: number[], radius: number, height: number }
---@return PolygonOptions
local function as_polygon(cylinder)
  local center, points = cylinder.center, {}
  for corner = 1, CORNERS do
    local angle = 2 * math.pi * corner / CORNERS
    points[corner] = { center[1] + cylinder.radius * math.cos(angle), center[2] + cylinder.radius * math.sin(angle) }
  end
  return { points = points, bottom = center[3] - cylinder.height / 2, top = center[3] + cylinder.height / 2 }
end

--- Each shape as options for a trigger or a zone, with a name of its own.
---@param node Node
---@param name? string
---@return table[]
function areas.of(node, name)
  local given, shapes = node.inputs, {}
  local is_shaped = given.box or given.sphere or given.polygon or given.cylinder or given.zone
  for index, area in ipairs(given.areas or { is_shaped and given or nil }) do
    shapes[index] = {
      name = (name or node.id) .. (index > 1 and " " .. index or ""),
      box = area.box,
      sphere = area.sphere,
      polygon = area.polygon or area.cylinder and as_polygon(area.cylinder),
      zone = area.zone,
    }
  end
  return shapes
end

--- Makes a trigger of each shape, and has them act as one: `enter` comes when an actor is in its first, and `leave`
--- when it is out of its last.
---@param node Node
---@param options TriggerOptions
---@return Trigger[]
function areas.watch(node, options)
  local made = {}
  node.state.inside = node.state.inside or {}
  for index, shape in ipairs(areas.of(node)) do
    shape.class, shape.tag, shape.enabled = options.class, options.tag, options.enabled
    shape.repeat_every = options.repeat_every
    shape.enter = function(who, trigger)
      -- The shapes that the actor is in, in the order that it came, and whether `enter` was called for it.
      local visit = node.state.inside[who] or { shapes = {} }
      node.state.inside[who] = visit
      if not table.find(visit.shapes, index) then
        table.insert(visit.shapes, index)
      end
      if visit.shapes[1] == index and not triggers.holds_back(options, node.state.entered_at) then
        node.state.entered_at, visit.told = game.time(), true
        if options.enter then
          options.enter(who, trigger)
        end
      end
    end
    shape.leave = function(who, trigger)
      local visit = node.state.inside[who]
      local place = visit and table.find(visit.shapes, index)
      if place and table.remove(visit.shapes, place) and #visit.shapes == 0 then
        node.state.inside[who] = nil
        if visit.told and options.leave then
          options.leave(who, trigger)
        end
      end
    end
    made[index] = triggers.volume(shape)
  end
  return made
end

--- Gives a function that says how far the local player is from the nearest shape.
---@param node Node
---@return fun(): number
function areas.ruler(node)
  local volumes = {}
  for index, shape in ipairs(areas.of(node)) do
    shape.enabled = false
    volumes[index] = world.volume(shape, function() end)
  end
  return function()
    local nearest, position = math.huge, players.get():position() or { 0, 0, 0 }
    for _, volume in ipairs(volumes) do
      nearest = math.min(nearest, volume:distance(position) or math.huge)
    end
    return nearest
  end
end

return areas
