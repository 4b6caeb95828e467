-- Holds the hints of the items that actors carry: `CLASS_fp` for the local player's, `CLASS_3p` for anyone else's,
-- and `att_` before those of an accessory. A hint that the project does not define is passed over.

local check = require("hark.check")

local items = {}

--- No record has this id.
local NO_ITEM = 0

---@class ItemRecord
---@field class string
---@field owner? Actor Nil while it lies on the ground.
---@field accessories string[]
---@field script string The script that picked it up.
---@field declared? { by: Actor?, key: string } If a body picked it up.

---@type table<integer, ItemRecord>
state.items = state.items or {}
---@type table<Actor, { view: string?, inactive: boolean?, items: table<integer, true>, declared: table? }>
state.owners = state.owners or {}

---@type table<integer, table<string, Request>> The references that each item holds, by hint.
local held = {}

---@type table<integer, true> Declared items that were passed on before their first owner was destroyed.
state.orphans = state.orphans or {}

---@type table<integer|Actor, integer?> The version of the body in which an item or an owner was new.
local new_in = {}
---@type table<integer, integer?> The version of the body that last picked an item up. A load forgets it.
local declared_in = {}

--- Whether a body that runs again had said this of an item or an owner already.
---@param subject integer|Actor
---@param said string
---@return boolean
local function repeats(subject, said)
  local actor = subject --[[@as Actor]]
  local name = type(subject) == "number" and "item " .. subject or "owner " .. tostring(script.serial(actor))
  return script.repeats(name, said) and new_in[subject] ~= script.version()
end

---@param actor Actor
local function owner_of(actor)
  if not state.owners[actor] then
    state.owners[actor], new_in[actor] = { items = {} }, script.version()
  end
  return state.owners[actor]
end

---@param set table<integer, any>
---@return integer[]
local function in_order(set)
  local ids = {}
  for id in pairs(set) do
    ids[#ids + 1] = id
  end
  table.sort(ids)
  return ids
end

---@param record ItemRecord?
---@return string[]
local function hints_of(record)
  local names, owner = {}, record and record.owner and state.owners[record.owner]
  if record and owner and not owner.inactive then
    local view = "_" .. (owner.view or record.owner == players.get() and "fp" or "3p")
    names[1] = record.class .. view
    for _, accessory in ipairs(record.accessories) do
      names[#names + 1] = "att_" .. accessory .. view
    end
  end
  return names
end

--- Brings an item's references in line with its record. This library holds them, so any script may drop any item.
---@type fun(id: integer)
local settle = script.bind(function(id)
  local wanted, holding = hints_of(state.items[id]), held[id] or {}
  -- Releasing first lets the new banks have the old ones' room.
  for _, name in ipairs(check.keys(holding)) do
    if not table.find(wanted, name) then
      holding[name] = nil
      hints.unload(name)
    end
  end
  for _, name in ipairs(wanted) do
    holding[name] = holding[name] or hints.exists(name) and hints.load(name) or nil
  end
  held[id] = next(holding) and holding or nil
end)

---@param id integer
---@param to Actor?
local function move(id, to)
  local record = state.items[id]
  if not record then
    return
  end
  if record.owner then
    owner_of(record.owner).items[id] = nil
  end
  record.owner = to and script.serial(to) and to or nil
  if record.owner then
    owner_of(record.owner).items[id] = true
  elseif not record.declared then
    state.items[id], new_in[id] = nil, nil
  end
  settle(id)
end

---@class Item
---@field package id integer
local Item = {}
local class = check.class("an item", Item)

---@param a Item
---@param b Item
class.__eq = function(a, b)
  return a.id == b.id
end

---@param id integer
---@return Item
local function item(id)
  return setmetatable({ id = id }, class)
end

--- Its banks stay until their room is needed.
function Item:drop()
  check.control("item:drop")
  if not repeats(self.id, "drop") then
    move(self.id, nil)
  end
end

---@param to Actor
function Item:give(to)
  check.control("item:give")
  check.value("item:give", to, "actor")
  if not repeats(self.id, "give " .. tostring(script.serial(to))) then
    move(self.id, self:owner() and to)
  end
end

---@param self Item
---@param accessory string
---@param attached boolean
local function fit(self, accessory, attached)
  check.control(attached and "item:attach" or "item:detach")
  check.value("the accessory", accessory, "string")
  if repeats(self.id, ("%s %s"):format(tostring(attached), accessory)) then
    return
  end
  local list = self:owner() and state.items[self.id].accessories or {}
  local place = table.find(list, accessory:lower())
  if attached and not place then
    list[#list + 1] = accessory:lower()
  elseif place and not attached then
    table.remove(list, place)
  end
  settle(self.id)
end

---@param accessory string
function Item:attach(accessory)
  fit(self, accessory, true)
end

---@param accessory string
function Item:detach(accessory)
  fit(self, accessory, false)
end

--- Nil once it is dropped.
---@return Actor?
function Item:owner()
  return state.items[self.id] and state.items[self.id].owner
end

---@return string?
function Item:class()
  return state.items[self.id] and state.items[self.id].class
end

--- Waits for its banks. Gives true, or false and the reason.
---@return boolean, string?
function Item:wait()
  for _, name in ipairs(hints_of(state.items[self.id])) do
    if hints.exists(name) then
      -- While a reload is being tried, the item has no references yet.
      local request = held[self.id] and held[self.id][name]
      local ok, reason = (request or hints.load(name)):wait()
      if not request then
        hints.unload(name)
      end
      if ok == false then
        return false, reason
      end
    end
  end
  return true
end

--- The item that the same line picked up before a reload or a load.
---@param owner Actor
---@param class_name string
---@param key string Stands for the owner, should it have been destroyed.
---@return integer?
local function declared_before(owner, class_name, key)
  for _, ids in ipairs({ state.owners[owner] and state.owners[owner].declared or {}, state.orphans }) do
    for _, id in ipairs(in_order(ids)) do
      local record = state.items[id]
      local fits = record.class == class_name and record.script == script.name()
      local declared = record.declared --[[@as table]]
      if fits and declared_in[id] ~= script.version() and (ids ~= state.orphans or declared.key == key) then
        return id
      end
    end
  end
  return nil
end

---@param owner Actor
---@param class_name string
---@return Item
function items.pickup(owner, class_name)
  check.value("items.pickup: owner", owner, "actor")
  check.value("items.pickup: class", class_name, "string")
  class_name = class_name:lower()
  local version = owner:position() and script.version()
  local key = version and (owner:get("name") or script.place()) or ""
  local id = version and declared_before(owner, class_name, key)
  if not script.serial(owner) then
    -- The owner has been destroyed. An item that it had passed on stays where it is.
    declared_in[id or NO_ITEM] = version
    return item(id or NO_ITEM)
  end
  if not id then
    state.count = (state.count or 0) + 1
    id = state.count
    state.items[id] = { class = class_name, accessories = {}, script = script.name() }
    new_in[id] = version
    move(id, owner)
  end
  if version then
    state.items[id].declared, state.orphans[id], declared_in[id] = { by = owner, key = key }, nil, version
    owner_of(owner).declared = owner_of(owner).declared or {}
    owner_of(owner).declared[id] = true
  end
  return item(id)
end

--- What an actor carries, in the order that it was first picked up.
---@param owner Actor
---@param class_name? string
---@return Item[]
function items.of(owner, class_name)
  check.value("items.of: owner", owner, "actor")
  local found = {}
  for _, id in ipairs(in_order(state.owners[owner] and state.owners[owner].items or {})) do
    found[#found + 1] = (not class_name or state.items[id].class == class_name:lower()) and item(id) or nil
  end
  return found
end

---@param owner Actor
---@param key "view"|"inactive"
---@param value any
local function set(owner, key, value)
  check.value("the owner", owner, "actor")
  if script.serial(owner) and owner_of(owner) and not repeats(owner, ("%s %s"):format(key, tostring(value))) then
    owner_of(owner)[key] = value
    for _, id in ipairs(in_order(owner_of(owner).items)) do
      settle(id)
    end
  end
end

--- Swaps the hints of all that an actor carries, as when the camera leaves a vehicle. Nil gives the default again.
---@param owner Actor
---@param view? "fp"|"3p"
function items.view(owner, view)
  if view ~= nil and view ~= "fp" and view ~= "3p" then
    script.fail(('items.view: expected "fp" or "3p", got %s'):format(tostring(view)))
  end
  set(owner, "view", view)
end

--- An owner who is dead or asleep keeps its items, and holds none of their hints.
---@param owner Actor
---@param active boolean
function items.active(owner, active)
  check.value("items.active", active, "boolean")
  set(owner, "inactive", not active or nil)
end

---@param id integer
local function forget(id)
  local declared = state.items[id].declared
  if declared and declared.by and state.owners[declared.by] then
    state.owners[declared.by].declared[id] = nil
  end
  state.items[id].declared, state.orphans[id], declared_in[id] = nil, nil, nil
  move(id, nil)
end

---@param doomed fun(record: ItemRecord, id: integer): boolean?
local function forget_all(doomed)
  for _, id in ipairs(in_order(state.items)) do
    if doomed(state.items[id], id) then
      forget(id)
    end
  end
end

---@param actor Actor
events.on("actor_destroyed", function(actor)
  for _, id in ipairs(in_order(state.owners[actor] and state.owners[actor].items or {})) do
    forget(id)
  end
  for id in pairs(state.owners[actor] and state.owners[actor].declared or {}) do
    state.orphans[id], state.items[id].declared.by = true, nil
  end
  state.owners[actor], new_in[actor] = nil, nil
end)

---@param name string
events.on("script_ended", function(name)
  forget_all(function(record)
    return record.script == name
  end)
end)

--- What a body picked up goes once a new version of that body does not.
---@param name string
---@param version integer
events.on("script_reloaded", function(name, version)
  forget_all(function(record, id)
    return record.script == name and record.declared and declared_in[id] ~= version
  end)
end)

-- After a load, the references are taken again.
for _, id in ipairs(in_order(state.items)) do
  settle(id)
end
-- By then the bodies have defined their own hints.
tasks.defer(function()
  for _, id in ipairs(in_order(state.items)) do
    settle(id)
  end
end)

check.arguments("item:", Item)
return check.arguments("items.", items)
