-- The parts of the API that have to be Lua, because only Lua can suspend a task.

---@type fun(text: string), fun(err: userdata): string, userdata
local write, describe, PARKED = ...

local yield, resume, create = coroutine.yield, coroutine.resume, coroutine.create
local protected, guarded = pcall, xpcall

--- An error from the host arrives as userdata. Scripts expect a string.
---@param err any
---@return any
local function plain(err)
  return type(err) == "userdata" and describe(err) or err
end

---@param ok boolean
---@return boolean, any ...
local function outcome(ok, ...)
  if ok then
    return true, ...
  end
  return false, plain((...))
end

--- A native `wait` gives PARKED once it has arranged for its task to be woken.
---@return any ...
local function sleep_if_parked(...)
  if ... == PARKED then
    return yield(PARKED)
  end
  return ...
end

--- A wait inside a script's own coroutine suspends the whole task, not just that coroutine.
---@param thread thread
---@param ok boolean
---@return boolean, any ...
local function pass_on(thread, ok, ...)
  if ok and ... == PARKED then
    return pass_on(thread, resume(thread, yield(PARKED)))
  end
  return outcome(ok, ...)
end

---@param ok boolean
---@return any ...
local function unwrap(ok, ...)
  if not ok then
    error((...), 0)
  end
  return ...
end

return {
  ---@param native function
  ---@return function
  blocking = function(native)
    return function(...)
      return sleep_if_parked(native(...))
    end
  end,

  ---@param step string
  precache = function(step, ...)
    require("precache")[step](...)
  end,

  ---@param cast fun(from: number[], to: number[]): number|boolean
  ---@param from number[]
  ---@param sources number[][]
  ---@param answers number[]
  cast_rays = function(cast, from, sources, answers)
    for index, to in ipairs(sources) do
local blocked = cast(from, to)
      answers[index] = blocked == true and 1 or blocked or 0
    end
  end,

  ---@param vector number[]
  ---@param key any
  ---@return number?
  axis = function(vector, key)
    return rawget(vector, key == "x" and 1 or key == "y" and 2 or key == "z" and 3 or 0)
  end,

  print = function(...)
    local parts = {}
    for index = 1, select("#", ...) do
      parts[index] = tostring((select(index, ...)))
    end
    write(table.concat(parts, "\t"))
  end,

  pcall = function(...)
    return outcome(protected(...))
  end,

  ---@param body function
  ---@param handler function
  xpcall = function(body, handler, ...)
    return guarded(body, function(err)
      return handler(plain(err))
    end, ...)
  end,

  ---@param thread thread
  resume = function(thread, ...)
    return pass_on(thread, resume(thread, ...))
  end,

  ---@param body function
  ---@return function
  wrap = function(body)
    local thread = create(body)
    return function(...)
      return unwrap(pass_on(thread, resume(thread, ...)))
    end
  end,
}
