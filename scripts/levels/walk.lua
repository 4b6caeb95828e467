-- A walk north, past a river and into a cave. One unit is a metre.

local walker = require("walker")
local you = players.get()

---@param text string
local function tell(text)
  events.emit("tell", text)
end

-- What is there.

music.define("music/forest.fsb", { bpm = 96, beats = 4 })
music.level({ song = "music/forest.fsb" })
mix.bus("music", { volume = 0.75 })

zones.level({ reverb = "forest" })
zones.add({ name = "cave", box = { min = { -8, 27, -1 }, max = { 8, 60, 6 } }, reverb = "cave" })

actors.spawn({
  name = "river",
  position = { 5, 12, 0 },
  ambient = { sound = "sounds/forest/forest.fsb#river", radius = 15, volume = 0.6 },
})
local wind = sound.play("sounds/forest/forest.fsb#wind", { loop = true, id = "wind", volume = 0.16, fade_in = 1.5 })

local birds = tasks.every(1.3, function()
  wait(math.random())
  sound.play("sounds/forest/forest.fsb#bird_" .. math.random(3), {
    position = { math.random(-14, 14), math.random(-4, 20), 7 },
    radius = 32,
    volume = 0.2,
    pitch = 0.9 + 0.25 * math.random(),
  })
end)

local function drip()
  wait(0.5 * math.random())
  local position = { math.random(-6, 6), math.random(30, 44), 3 }
  sound.play("sounds/cave/cave.fsb#drip_" .. math.random(3), { position = position, radius = 22, volume = 0.3 })
end

---@param take integer
local function fire(take)
  you:play("sounds/weapons/pistol.fsb#fire_" .. take, { slot = "interact" })
  sound.play("sounds/weapons/pistol.fsb#shell", { position = { 1.5, 36, -1 }, delay = 0.4, volume = 0.3 })
end

-- What happens.

tell("A forest path. The river is ahead, on the right.")
walker.go(you, { 0, 12, 0 })
tell("The river is beside you, and then falls behind.")
walker.go(you, { 0, 20, 0 })

dialog.say(nil, "guide/cave_ahead", { volume = 0.3 })
hints.load("enter_cave")
walker.go(you, { 0, 27, 0 })

tell("Into the cave: its reverb takes over, and the music changes.")
birds:cancel()
wind:stop(3)
music.event({ song = "music/cave.it", transition = "crossfade", at = "beat" })
sound.play("sounds/cave/cave.fsb#air", { loop = true, id = "air", volume = 0.14, fade_in = 3 })
tasks.every(0.7, drip)
walker.go(you, { 0, 36, 0 })

hints.load("pistol_fp"):wait()
tell(("A pistol. Its hint has loaded two banks; the cache holds %d KiB."):format(cache.stats().used / 1024))
you:play("sounds/weapons/handling.fsb#pickup", { volume = 0.7 }):wait()
you:play("sounds/weapons/handling.fsb#reload", { volume = 0.8 }):wait()
wait(0.4)

tell("Rocks fall on the left. The music goes to its combat section, on the bar.")
sound.play("sounds/cave/cave.fsb#rocks", { position = { -6, 40, 1 }, radius = 40 })
music.event({ song = "music/cave.it", section = 4, transition = "segue", at = "bar" })
wait(2)
for take, pause in ipairs({ 0.7, 0.35, 3.2 }) do
  fire(take % 2 + 1)
  wait(pause)
end

hints.unload("pistol_fp")
tell("All quiet. The pistol's banks stay until their room is needed.")
music.event({ silence = true, fade = 2.5 })
wait(3)
hints.unload("enter_cave")
events.emit("the_end")
