-- Walks an actor from place to place, with footsteps that suit the ground.

local walker = {}

local SPEED = 1.9
local STRIDE = 0.55

---@param who Actor
---@param count integer
local function step(who, count)
  local ground = zones.at(who:position() or { 0, 0, 0 }) == "cave" and "stone" or "grass"
  who:play(("sounds/player/steps.fsb#%s_%d"):format(ground, count % 4 + 1), {
    volume = 0.3 + 0.08 * math.random(),
    pitch = 0.94 + 0.12 * math.random(),
  })
end

--- Returns when `who` has arrived.
---@param who Actor
---@param to number[]
function walker.go(who, to)
  local from = who:position() or to
  local seconds = math.sqrt((to[1] - from[1]) ^ 2 + (to[2] - from[2]) ^ 2) / SPEED
  local steps = math.max(1, math.floor(seconds / STRIDE + 0.5))
  who:move_to(to, seconds)
  for _ = 1, steps do
    state.steps = (state.steps or 0) + 1
    step(who, state.steps)
    wait(seconds / steps)
  end
end

return walker
