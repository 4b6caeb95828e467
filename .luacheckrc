-- Hark's globals are whatever the generated stubs define.
local hark = { "hark" }
for line in io.lines("scripts/types/hark.d.lua") do
  hark[#hark + 1] = line:match("^  ([%w_]+) = [%w_]+,$")
end

std = "lua51"
max_line_length = 120
read_globals = hark
globals = { "state" }
-- What Luau has beyond Lua 5.1.
for _, name in ipairs({ "clear", "clone", "find", "freeze", "isfrozen", "move", "pack" }) do
  hark[#hark + 1] = "table." .. name
end
for _, name in ipairs({ "string.split", "debug.info", "buffer", "utf8", "rawlen" }) do
  hark[#hark + 1] = name
end
files["**/*.test.lua"] = { read_globals = { "describe", "it", "pending", "before_each", "after_each", "expect", "scenario" } }
files["scripts/types"] = { ignore = { "1", "2", "6" } }
