-- A flow graph: nearing the tunnel loads its bank, and going in brings the roof down.

local flow = require("flow")
local walker = require("walker")

zones.add({ name = "tunnel", box = { min = { -3, 8, -1 }, max = { 3, 30, 4 } }, reverb = "cave" })

flow.graph("tunnel", {
  nodes = {
    near = { "Trigger:Volume", sphere = { center = { 0, 18, 0 }, radius = 16 }, class = "player" },
    bank = { "Sound:AudioFileCache", hint = "enter_cave" },
    inside = { "Trigger:Volume", zone = "tunnel", class = "player", once = true },
    ready = { "Logic:All" },
    door = { "Sound:Play", sound = "sounds/cave/cave.fsb#door", position = { 0, 7, 1 } },
    pause = { "Time:RandomDelay", MinDelay = 0.5, MaxDelay = 1 },
    rocks = { "Sound:Play", sound = "sounds/cave/cave.fsb#rocks", position = { 2, 18, 3 } },
    sting = { "Music:Stinger", sound = "music/sting.fsb", volume = 0.5 },
  },
  edges = {
    "near.Enter -> bank.Load",
    "near.Leave -> bank.Unload",
    "bank.Loaded -> ready.in1",
    "inside.Enter -> ready.in2",
    "ready.Out -> door.Play",
    "door.Done -> pause.In",
    "pause.Out -> rocks.Play",
    "rocks.Done -> sting.Play",
  },
})

wait(0.5)
events.emit("tell", "A tunnel lies ahead. Its door shuts behind you.")
walker.go(players.get(), { 0, 16, 0 })
wait(3.5)
events.emit("the_end")
