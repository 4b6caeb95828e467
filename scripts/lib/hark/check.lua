-- Checks what Hark's libraries are given, with the same errors as the native calls.

local check = {}

--- The keys of a table, in order.
---@param map table<string, any>
---@return string[]
function check.keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = tostring(key)
  end
  table.sort(keys)
  return keys
end

--- A value as a person would write it.
---@param value any
---@param depth? integer
---@return string
function check.show(value, depth)
  local metatable = type(value) == "table" and getmetatable(value)
  if type(value) == "string" then
    return (("%q"):format(value):gsub("\n", "n"))
  elseif type(value) ~= "table" or metatable and metatable.__tostring then
    return tostring(value)
  elseif (depth or 0) >= 4 then
    return "{...}"
  end
  local listed, named = {}, {}
  for key, entry in pairs(value) do
    local shown = check.show(entry, (depth or 0) + 1)
    if key == #listed + 1 then
      listed[key] = shown
    else
      named[#named + 1] = ("%s = %s"):format(type(key) == "string" and key or "[" .. tostring(key) .. "]", shown)
    end
  end
  table.sort(named)
  return "{" .. table.concat(table.move(named, 1, #named, #listed + 1, listed), ", ") .. "}"
end

--- `kinds` are Lua's types, with bars between. "seconds" is a number from 0 up, and "actor" an actor's handle.
---@param what string
---@param value any
---@param kinds string
function check.value(what, value, kinds)
  local kind = type(value)
  if kind == "userdata" then
    kind = tostring(value):match("^(%a+): %d+%.%d+$") or kind
  elseif kind == "number" and value - value ~= 0 then
    script.fail(("%s: expected a finite number, got %s"):format(what, tostring(value)))
  elseif kind == "number" and kinds == "seconds" then
    return value >= 0 or script.fail(("%s: expected seconds from 0 up, got %s"):format(what, value))
  end
  if kinds ~= "any" and not kinds:find(kind, 1, true) then
    script.fail(("%s: expected %s, got %s"):format(what, (kinds:gsub("|", " or ")), kind))
  end
end

---@param what string
---@param options any
---@param kinds table<string, string> Each key's types, as for `check.value`.
function check.options(what, options, kinds)
  check.value(what, options, "table")
  for key, value in pairs(options) do
    if not kinds[key] then
      local name = tostring(key)
      script.fail(("%s: unknown option '%s'%s"):format(what, name, script.suggest(name, check.keys(kinds))))
    end
    check.value(what .. ": " .. key, value, kinds[key])
  end
end

--- Calls a function, and raises its error as one of `what`.
---@param what string
---@param body function
---@return any
function check.call(what, body, ...)
  local ok, result = pcall(body, ...)
  if not ok then
    script.fail(what .. ": " .. tostring(result):gsub("^.-%.lua:%d+: ", ""):gsub("^%l+[.:]%l+: ", ""))
  end
  return result
end

--- Makes an argument too many an error for each of `functions`, as it is for the native calls.
---@generic T: table
---@param prefix string What comes before a function's name in the error.
---@param functions T
---@return T
function check.arguments(prefix, functions)
  for name, body in pairs(functions) do
    local count, variadic = 0, true
    if type(body) == "function" then
      count, variadic = debug.info(body, "a")
    end
    if not variadic then
      functions[name] = function(...)
        if select("#", ...) > count and select(count + 1, ...) ~= nil and script.called_by_user() then
          local own = prefix:find(":") and count - 1 or count
          script.fail(("%s%s: too many arguments: it takes %s"):format(prefix, name, own > 0 and own or "none"))
        end
        return body(...)
      end
    end
  end
  return functions
end

---@return string? name Of the mod that is acting. Nil for the game.
local function acting_mod()
  return script.name():match("^mods/([^/]+)")
end

--- Each mod has its own copy of the libraries.
local OWN_MOD = acting_mod()

--- Fails if a mod is commanding an object that the game or another mod has handed to it.
---@param what string
function check.control(what)
  local mod = acting_mod()
  if mod and mod ~= OWN_MOD then
    script.fail(what .. ": a mod may do this only to what it made itself")
  end
end

--- The metatable of objects with these methods. Scripts can neither see nor change it.
---@param noun string
---@param methods table<string, function>
---@return table
function check.class(noun, methods)
  return {
    __metatable = false,
    __index = function(_, name)
      if not methods[name] then
        local advice = script.suggest(tostring(name), check.keys(methods))
        script.fail(("%s has no '%s'%s"):format(noun, tostring(name), advice))
      end
      return methods[name]
    end,
  }
end

--- As `pcall`, for work that names content on behalf of a declaration at `place`.
---@param place string
---@param action function
---@return boolean ok, any problem
function check.on_behalf(place, action, ...)
  local before = script.blame(place)
  local ok, problem = pcall(action, ...)
  script.blame(before)
  return ok, problem
end

return check
