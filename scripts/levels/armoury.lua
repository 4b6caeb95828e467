-- Weapon pick-ups. Whoever carries a pistol holds its hint: `pistol_fp` for you, and `pistol_3p` for anyone else.

local items = require("items")
local triggers = require("triggers")
local walker = require("walker")
local you = players.get()

---@param text string
local function tell(text)
  events.emit("tell", ("%s  fp %d, 3p %d"):format(text, hints.refs("pistol_fp"), hints.refs("pistol_3p")))
end

zones.level({ reverb = "room" })
for place = 1, 3 do
  items.pickup(actors.spawn({ name = "soldier " .. place, position = { 4, 3 * place, 0 } }), "pistol")
end

triggers.volume({
  name = "rack",
  sphere = { center = { 0, 4, 0 }, radius = 1 },
  class = "player",
  once = true,
  enter = function(who)
    items.pickup(who, "pistol"):wait()
    who:play("sounds/weapons/handling.fsb#pickup")
    sound.play("sounds/ui/chime.wav", { volume = 0.3 })
    tell("You take a pistol from the rack.")
  end,
})

wait(0.5)
tell("Three soldiers carry pistols.")
walker.go(you, { 0, 6, 0 })
for _, who in ipairs({ you, actors.find("soldier 3") }) do
  who:play("sounds/weapons/pistol.fsb#fire_1", { slot = "interact", volume = 0.7 })
  wait(1)
end
for _, pistol in ipairs(items.of(you)) do
  pistol:drop()
end
tell("You put it down.")
wait(1)
events.emit("the_end")
