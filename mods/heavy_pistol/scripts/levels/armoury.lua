-- An example mod. This script runs beside the game's own in the level `armoury`; `scripts/main.lua` would run always.

-- One sample of the game's bank gives way to a patch, which has that same sample in it.
sound.define("heavy:pistol", {
  layers = {
    { sound = "sounds/weapons/pistol.fsb#fire_1", pitch = 0.8 },
    { sound = "sounds/weapons/pistol.fsb#shell", delay = 0.35, volume = 0.4 },
  },
})
sound.replace("sounds/weapons/pistol.fsb#fire_1", "heavy:pistol")

-- Everyone else's shots are quieter.
sound.intercept(function(_, options, actor)
  if options.slot and actor ~= players.get() then
    options.volume = 0.6 * (options.volume or 1)
  end
end)
