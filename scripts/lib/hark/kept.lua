-- Plain data for the libraries' named objects, kept across reloads and saves. An object's data goes when its script
-- ends, or is reloaded and no longer declares it.

local kept = {}

---@type table<string, table<string, table>> By script, and then by the object's name in `script.define`.
state.scripts = state.scripts or {}

--- The acting script's data for the object that it defines as `name`.
---@param name string
---@return table
function kept.table(name)
  local objects = state.scripts[script.name()] or {}
  state.scripts[script.name()] = objects
  objects[name] = objects[name] or {}
  return objects[name]
end

--- Data with `on_drop` in it has that event emitted, with those values, when it is dropped.
---@param owner string
---@param ended boolean
local function sweep(owner, ended)
  local objects, farewells = state.scripts[owner] or {}, {}
  for name, data in pairs(objects) do
    local object = script.defined(name)
    if ended or not object or object.script ~= owner then
      objects[name], farewells[#farewells + 1] = nil, data.on_drop
    end
  end
  state.scripts[owner] = next(objects) and objects or nil
  for _, event in ipairs(farewells) do
    events.emit(unpack(event))
  end
end

---@param owner string
events.on("script_ended", function(owner)
  sweep(owner, true)
end)

---@param owner string
events.on("script_reloaded", function(owner)
  sweep(owner, false)
end)

return kept
