-- Makes every kind of thing that a save keeps, changes some of each, and saves. The stored saves are of this script.

local flow, items = require("flow"), require("items")
local trackview, triggers = require("trackview"), require("triggers")
local TONE, HUM = "hark/tone/440.wav", "hark/tone/110.wav"

hints.define("cave", { TONE })
hints.define("rifle_3p", { HUM })
mix.snapshot("muffled", { buses = { effects = { db = -6, cutoff = 2000 } } })
mix.bus("radio", { volume = 0.5 })
mix.duck({ bus = "music", by = "radio", db = -3 })
music.level({ song = "hark/tone/330.wav" })
zones.level({ reverb = "none" })
hints.load("cave")

local guard = actors.spawn({ name = "guard", position = { 3, 4, 0 } })
local doomed = actors.spawn({ ambient = { sound = HUM, radius = 30 } })
for _ = 1, 3 do
  actors.spawn({ class = "bird", position = { math.random(50), 20, 0 } })
end
local door = world.wall({ box = { min = { -9, 2, -9 }, max = { 9, 2.2, 9 } }, db = -12 })
zones.add({ name = "yard", sphere = { center = { 0, 90, 0 }, radius = 5 }, reverb = "hall" })
local hum = guard:play(HUM, { loop = true, id = "hum", volume = 0.3 })
local rifle = items.pickup(guard, "rifle")

local gate = triggers.volume({
  sphere = { center = { 0, 0, 0 }, radius = 2 },
  class = "player",
  once = true,
  enter = function()
    state.entered = (state.entered or 0) + 1
  end,
})
local fuse = flow.graph("fuse", {
  nodes = { delay = { "Time:Delay", delay = 0.6 }, bang = { "Event:Emit", event = "bang" } },
  edges = { "delay.out -> bang.In" },
})
local scene = trackview.sequence("scene", { length = 0.8, keys = { { time = 0.7, event = "cue" } } })

tasks.after(0.1, "change")
tasks.every(0.45, "beat")
events.on("change", function()
  doomed:destroy()
  door:open()
  hum:set({ volume = 0.2 })
  guard:move_to({ -3, 4, 0 }, 2)
  state.friend = actors.spawn({ position = { 0, 1, 0 }, ambient = { sound = TONE, radius = 9, volume = 0.2 } })
  hints.load("cave")
  mix.push("muffled")
  mix.bus("radio", { volume = 0.25 })
  params.set("rain", 0.7)
  sound.play(TONE, { loop = true, id = "static", bus = "radio", pitch = 1.5, volume = 0.1 })
  fuse:send("delay.in")
  scene:play()
  wait(0.4)
  game.save("every-kind")
end)

for _, name in ipairs({ "bang", "cue", "beat" }) do
  events.on(name, function()
    if game.time() > 0.5 then
      print(name, ("%.2f"):format(game.time()), state.entered, gate:count(), hints.refs("cave"), hints.refs("rifle_3p"))
      print(#actors.all(), rifle:owner() == guard, state.friend:position().y, params.get("rain"), scene:status())
    end
  end)
end
