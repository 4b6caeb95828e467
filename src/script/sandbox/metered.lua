-- What a mod has in place of those of Lua's own functions whose time grows with their input. Each charges the bytes
-- that it goes through, so that a mod's steps stand for its time.

---@type fun(bytes: number)
local spend = ...

--- Less than this costs no more than the call itself.
local SMALL = 256
--- What a value in a table takes.
local SLOT = 16
--- Going through bytes one by one takes this many times as long as copying them.
local BYTE_BY_BYTE = 6

---@param bytes number
local function charge(bytes)
  if bytes > SMALL then
    spend(bytes)
  end
end

--- The bytes of a string, a buffer or a list.
---@param value any
---@return number
local function size(value)
  local kind = type(value)
  if kind == "table" then
    return SLOT * rawlen(value)
  end
  return kind == "string" and #value or kind == "buffer" and buffer.len(value) or 0
end

---@param value any
---@return number
local function count(value)
  return type(value) == "number" and value or type(value) == "string" and #value < 32 and tonumber(value) or 0
end

--- Charges what `cost` makes of the first result and the first four arguments.
---@param call function
---@param cost fun(result: any, ...: any): number
---@return function
local function metered(call, cost)
  local function settle(a, b, c, d, ...)
    charge(cost((...), a, b, c, d))
    return ...
  end
  return function(...)
    local a, b, c, d = ...
    return settle(a, b, c, d, call(...))
  end
end

local function of_result(result)
  return size(result)
end

local function of_input(_, input)
  return size(input)
end

local function of_each_byte(_, input)
  return BYTE_BY_BYTE * size(input)
end

local function of_both(result, input)
  return size(result) + size(input)
end

--- A pattern takes a step at each place where it is tried, and a plain search does not.
local function of_search(found_at, text, pattern, from)
  local is_anchored = type(pattern) == "string" and string.byte(pattern) == 94
  return (found_at or is_anchored and 0 or size(text)) - math.max(count(from), 0)
end

local function of_shift(_, list, place)
  return size(list) - SLOT * count(place)
end

---@type table<string, table<string, function>>
local COSTS = {
  string = {
    find = of_search,
    format = of_result,
    gsub = function(result, text)
      return BYTE_BY_BYTE * of_both(result, text)
    end,
    lower = of_each_byte,
    match = of_result,
    pack = of_result,
    rep = of_result,
    reverse = of_each_byte,
    split = function(parts, text)
      return 8 * size(parts) + size(text)
    end,
    sub = of_result,
    unpack = of_result,
    upper = of_each_byte,
  },
  table = {
    clone = function(copy)
      local entries = 0
      for _ in next, copy do
        entries = entries + 1
      end
      return SLOT * entries
    end,
    concat = of_both,
    create = function(_, length)
      return SLOT * count(length)
    end,
    find = function(found_at, list)
      return found_at and SLOT * found_at or size(list)
    end,
    insert = function(_, list, place, value)
      return value == nil and 0 or of_shift(nil, list, place)
    end,
    maxn = of_input,
    move = function(_, _, first, last)
      return SLOT * (count(last) - count(first))
    end,
    remove = function(_, list, place)
      return place and of_shift(nil, list, place) or 0
    end,
    sort = function(_, list)
      return size(list) * math.log(rawlen(list) + 1, 2)
    end,
    unpack = of_input,
  },
  buffer = {
    copy = function(_, _, _, source)
      return size(source)
    end,
    create = of_result,
    fill = of_input,
    fromstring = of_result,
    readstring = of_result,
    tostring = of_result,
    writestring = function(_, _, _, text)
      return size(text)
    end,
  },
  utf8 = { len = of_each_byte, offset = of_each_byte },
}

local globals = {
  tonumber = metered(tonumber, of_input),
  unpack = metered(unpack, of_input),
}
for name, costs in pairs(COSTS) do
  local library = table.clone(({ string = string, table = table, buffer = buffer, utf8 = utf8 })[name])
  for call, cost in pairs(costs) do
    library[call] = metered(library[call], cost)
  end
  globals[name] = table.freeze(library)
end
return globals
