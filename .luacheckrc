-- Hark's globals are whatever the generated stubs define.
local hark = { "hark" }
for line in io.lines("scripts/types/hark.d.lua") do
  hark[#hark + 1] = line:match("^  ([%w_]+) = [%w_]+,$")
end

std = "lua51"
max_line_length = 120
read_globals = hark
globals = { "state" }
files["scripts/types"] = { ignore = { "1", "2", "6" } }
