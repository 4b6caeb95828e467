-- Sixty-four soldiers, shelling and a tank, on thirty voices. Run it with `hark play --level battle`.
-- Every shot is asked for. HDR, scoping and the voice limit decide what is heard.

---@param text string
local function tell(text)
  events.emit("tell", text)
end

settings.set("voices", 30)
mix.hdr({ preset = "tv" })
mix.bus("master", { volume = 0.6 })
for _, bus in ipairs({ "weapons", "vehicles", "explosions" }) do
  mix.bus(bus, { parent = "effects" })
end
zones.level({ reverb = "canyon" })

local GUNS, BLASTS, TANK = "sounds/battle/guns.fsb#", "sounds/battle/explosions.fsb#", "sounds/battle/tank.fsb#"

sound.define("battle:rifle:fire", {
  bus = "weapons", loudness = 108, rolloff = "inverse", min_distance = 3, radius = 400, pitch = { 0.94, 1.06 },
  blend = "distance",
  layers = {
    { random = { GUNS .. "rifle_near_1", GUNS .. "rifle_near_2" }, range = { 0, 0, 20, 60 } },
    { random = { GUNS .. "rifle_far_1", GUNS .. "rifle_far_2" }, range = { 20, 60 } },
  },
  scope = { time = 0.06, distance = 25 },
})

sound.define("battle:shell:explode", {
  bus = "explosions", loudness = 132, rolloff = "inverse", min_distance = 5, radius = 600, pitch = { 0.85, 1.1 },
  layers = {
    { sound = BLASTS .. "blast", shake = { x = 0.4, z = 1, seconds = 0.6 }, rumble = { low = 1, seconds = 0.4 } },
    { switch = "material", cases = { dirt = BLASTS .. "dirt", metal = BLASTS .. "metal", water = BLASTS .. "water" } },
  },
  scope = { time = 2, distance = 60 },
})

sound.define("battle:tank:engine", {
  bus = "vehicles", loudness = 104, rolloff = "inverse", min_distance = 5, radius = 250, loop = true,
  blend = "speed",
  layers = {
    { sound = TANK .. "idle", range = { 0, 0, 0.2, 0.7 }, pitch_curve = { { 0, 1 }, { 1, 1.4 } } },
    { sound = TANK .. "drive", range = { 0.2, 0.7 }, pitch_curve = { { 0, 0.7 }, { 1, 1.05 } } },
  },
})

mix.snapshot("last_words", {
  buses = { effects = { db = -32, cutoff = 900 }, dialog = { db = 22 } },
  fade = 1.5,
})

sound.play("sounds/forest/forest.fsb#wind", { loop = true, id = "wind", loudness = 62, fade_in = 0.5 })

---@param near number
---@param far number
---@return number[]
local function somewhere(near, far)
  local bearing, distance = 2 * math.pi * math.random(), near + (far - near) * math.random() ^ 2
  return { distance * math.sin(bearing), distance * math.cos(bearing), 0 }
end

local soldiers = {}
for number = 1, 64 do
  soldiers[number] = actors.spawn({ class = "soldier", position = somewhere(8, 220) })
end

-- Shots asked for in each tick.
local intensity = 0
events.on("tick", function()
  for _ = 1, math.floor(intensity + math.random()) do
    soldiers[math.random(#soldiers)]:play("battle:rifle:fire")
  end
end)

---@param near number
local function shell(near)
  local material = ({ "dirt", "metal", "water" })[math.random(3)]
  sound.play("battle:shell:explode", { position = somewhere(near, 3 * near), params = { material = material } })
end

wait(0.1)
tell("Wind, and then the first shots. They push the window up, and the wind falls out of it.")
wait(2)
intensity = 0.04
wait(4)

tell("Everyone fires: a thousand shots a second, and shells on dirt, metal and water.")
intensity = 10
local shelling = tasks.every(1.7, function() shell(15) end)
wait(6)

tell("A tank comes up from the left.")
intensity = 0.15
local tank = actors.spawn({ name = "tank", position = { -45, 8, 0 } })
local engine = tank:play("battle:tank:engine", { id = "engine", fade_in = 1 })
tank:move_to({ 35, 6, 0 }, 14)
for step = 1, 40 do
  params.set("speed", step / 40)
  wait(0.1)
end
tank:play(TANK .. "cannon", { bus = "explosions", loudness = 128, rolloff = "inverse", min_distance = 5 })
wait(1)

tell("A snapshot brings a quiet radio forward, over the tank.")
local scene = mix.push("last_words")
wait(2)
for _ = 1, 2 do
  sound.play("localization/english/guide/cave_ahead.wav", { bus = "dialog", loudness = 58, volume = 0.6 }):wait()
  wait(0.5)
end
scene:release()
wait(3)

tell("The firing stops. The window comes down, and the wind is back.")
intensity = 0
shelling:cancel()
engine:stop(2)
wait(5)
events.emit("the_end")
