-- The parts of the API that have to be Lua, because only Lua can suspend a task.

---@type fun(text: string), fun(err: userdata): string, function, userdata
local write, describe, call_bound, PARKED = ...
local calendar_time, date = os.time, os.date

--- Every run starts at midnight on 1 January 2000, UTC.
local EPOCH = 946684800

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

--- A plain search cannot be interrupted, and can take as long as the two lengths multiplied.
---@param search function
---@return function
local function bounded(search)
  return function(text, sought, ...)
    if type(sought) == "string" and #sought > 16 and type(text) == "string" and #text * #sought > 2 ^ 32 then
      error("the text and what is sought in it are too long", 2)
    end
    return search(text, sought, ...)
  end
end

--- What takes the place of Lua's own.
local globals = {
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

  coroutine = {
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
  },
  string = { find = bounded(string.find), split = bounded(string.split) },
  os = {
    clock = function()
      return now()
    end,
    ---@param fields? osdateparam
    time = function(fields)
      return fields == nil and EPOCH + math.floor(now()) or calendar_time(fields)
    end,
    --- Always in UTC, so that the machine's time zone changes nothing.
    ---@param format? string
    ---@param time? integer
    date = function(format, time)
      return date("!" .. (format or "%c"):gsub("^!", ""), time or EPOCH + math.floor(now()))
    end,
  },
}

--- Changes a table back to `copy`. What has not changed is not touched, so that its order stays.
---@param original table
---@param copy table
local function put_back(original, copy)
  for key in next, original do
    if copy[key] == nil then
      rawset(original, key, nil)
    end
  end
  for key, value in next, copy do
    rawset(original, key, value)
  end
end

--- Copies the tables and the captured locals that `waiting` leads to. Gives a function that puts them back.
---@param waiting any[]
---@param upvalues fun(closure: function): ...
---@param set_upvalue fun(closure: function, index: integer, value: any)
---@return function
local function checkpoint(waiting, upvalues, set_upvalue)
  local copies, metatables = {}, {}
  while #waiting > 0 do
    local original = table.remove(waiting)
    local kind = type(original)
    if (kind == "table" or kind == "function") and not copies[original] then
      local copy = kind == "function" and table.pack(upvalues(original)) or {}
      for key, value in next, kind == "table" and original or copy do
        copy[key] = value
        waiting[#waiting + 1] = (type(value) == "table" or type(value) == "function") and value or nil
      end
      copies[original], metatables[original] = copy, kind == "table" and getmetatable(original) or nil
    end
  end
  return function()
    for original, copy in next, copies do
      if type(original) == "function" then
        for index = 1, copy.n do
          set_upvalue(original, index, copy[index])
        end
      elseif not table.isfrozen(original) then
        put_back(original, copy)
        protected(setmetatable, original, metatables[original])
      end
    end
  end
end

return {
  ---@param owner integer
  ---@param version integer
  ---@param body function
  bind = function(owner, version, body)
    return function(...)
      call_bound(owner, version, body, ...)
    end
  end,

  ---@param line function
  show = function(line)
    local values = table.pack(line())
    for index = 1, values.n do
      values[index] = require("hark.check").show(values[index])
    end
    if values.n > 0 then
      write(table.concat(values, "\t"))
    end
  end,

  ---@param question function
  ---@param answer table
  ask = function(question, answer, ...)
    answer.value = question(...)
    answer.done = true
  end,

  checkpoint = checkpoint,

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

  globals = globals,
}
