-- A cutscene: a tank drives past and fires. Its timeline waits for the hint `anim_sequence_ambush`.

local trackview = require("trackview")

actors.spawn({ name = "tank", position = { -30, 12, 0 } })
sound.play("sounds/forest/forest.fsb#wind", { loop = true, id = "wind", volume = 0.25, bus = "music" })
mix.snapshot("deafened", { buses = { effects = { db = -6, cutoff = 500 } }, fade = 0.6 })

local ambush = trackview.sequence("Ambush", {
  length = 11,
  keys = {
    { time = 0, event = "tell", value = "A tank comes from the left." },
    { time = 0, sound = "sounds/battle/tank.fsb#drive", actor = "tank", loop = true, radius = 45, volume = 0.6 },
    { time = 0, move = "tank", to = { 6, 12, 0 }, duration = 5 },
    { time = 5.5, sound = "sounds/battle/tank.fsb#cannon", actor = "tank", radius = 90, volume = 0.7 },
    { time = 6.1, sound = "sounds/battle/explosions.fsb#blast", position = { -3, 2, 0 }, volume = 0.7 },
    { time = 6.3, event = "tell", value = "That was close. Your ears ring." },
    { time = 6.3, snapshot = "deafened", duration = 2.5 },
    { time = 7, move = "tank", to = { 50, 16, 0 }, duration = 4 },
  },
  on_end = function()
    events.emit("the_end")
  end,
})

-- Try `events.emit("skip")` in the console.
events.on("skip", function()
  ambush:skip()
end)

ambush:play()
