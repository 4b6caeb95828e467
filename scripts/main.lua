-- The demo. This script runs from start to exit, and tells on the terminal what the level reports.

---@param text string
local function tell(text)
  print(("%5.1f s  %s"):format(now(), text))
end

events.on("tell", tell)

---@param text string
events.on("subtitle", function(text)
  tell(('Guide: "%s"'):format(text))
end)

events.on("the_end", quit)

-- `--level NAME` has loaded a level already.
if level.name() == nil then
  level.load("walk")
end
