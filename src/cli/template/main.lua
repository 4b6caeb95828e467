-- Run `hark play`, and edit this file while it plays. One unit is a metre: X is right, and Y is ahead.

local triggers = require("triggers")

actors.spawn({ name = "generator", position = { 4, 2, 0 }, ambient = { sound = "sounds/hum.wav", radius = 15 } })
zones.add({ name = "tower", box = { min = { -4, 6, -1 }, max = { 4, 14, 9 } }, reverb = "hall" })

-- The bell's file is in memory only while someone is in the tower.
triggers.volume({
  zone = "tower",
  class = "player",
  enter = function()
    hints.load("tower"):wait()
    sound.play("sounds/bell.wav")
    print("The bell rings.")
  end,
  leave = function()
    hints.unload("tower")
  end,
})

-- A game would move the player. Here they walk into the tower, and then the arrow keys take over.
players.get():move_to({ 0, 10, 0 }, 5)
