-- Runs one sequence. All of it acts for the body that declared the sequence, so a reload or a load drops what that
-- body held, and the new version takes it up again from `kept`.

local check = require("hark.check")

local timeline = {}

local TICK = 0.01

---@class SequenceState
---@field status? "loading"|"playing"|"paused" Nil while it is stopped.
---@field time? number The keys before this have fired.
---@field speed? number
---@field loop? boolean
---@field begun? boolean While it is paused: whether it had got past loading.
---@field holding? boolean It has a reference to its hint.
---@field stepped? number The `game.time()` of its last step.
---@field ahead? boolean It was paused in a tick that it had already covered, so it sits one out.
---@field ended? string How it last ended.
---@field unfired? integer While a key fires, which may save: the next key.
---@field on_drop? any[] The event, and its values, to emit if it goes with its script.

---@class Timeline
---@field name string
---@field script string
---@field version? integer
---@field options SequenceOptions
---@field keys SequenceKey[] By time.
---@field length number
---@field kept SequenceState
---@field sequence Sequence
---@field held table<integer, Voice|Mix> What each key has started.
---@field moving table<integer, true>
---@field next integer The first key that has not fired.
---@field request? Request
---@field driver? Task
---@field run? table Stands for the driver that is in charge.
---@field place string Where it is declared.
---@field command fun(command?: string, value: any)
---@field turn integer Counts its jumps and ends, so that a step notices one made by a handler.
---@field resumed? boolean It has taken up what `kept` says.
---@field sought? number The `game.time()` of its last seek.
---@field new_in? integer The version that declared it, if it had no past then.

---@param who Actor|string|nil
---@return Actor?
local function actor(who)
  if type(who) == "string" then
    return actors.find(who) or script.fail(("there is no actor '%s'"):format(who))
  end
  return who
end

---@param self Timeline
---@param hook string
local function call(self, hook, ...)
  if self.options[hook] then
    tasks.detach(self.options[hook], self.sequence, ...)
  end
end

--- Starts a key's sound or snapshot, `late` seconds after its time. That is negative within the coming tick.
---@param self Timeline
---@param index integer
---@param late number
local function hold(self, index, late)
  local key = self.keys[index]
  if key.snapshot then
    self.held[index] = mix.push(key.snapshot)
    return
  end
  local options = table.clone(key.options) --[[@as PlayOptions]]
  local who = actor(key.actor)
  options.delay, options.start = late < 0 and -late or nil, late > 0 and late or nil
  options.id = options.loop and ("%s:%d:%s"):format(self.name, key.twin, key.sound or "") or nil
  if key.say then
    self.held[index] = dialog.say(who, key.say, options)
  else
    self.held[index] = who and who:play(key.sound, options) or sound.play(key.sound, options)
  end
end

---@param self Timeline
---@param index integer
local function let_go(self, index)
  local thing, key = self.held[index], self.keys[index]
  self.held[index] = nil
  if key.snapshot then
    (thing --[[@as Mix]]):release()
  else
    (thing --[[@as Voice]]):stop(key.fade_out)
  end
end

---@param self Timeline
---@param ring_out? boolean One-shots are left to finish.
local function let_all_go(self, ring_out)
  for index, key in ipairs(self.keys) do
    if self.held[index] and not (ring_out and key.options and not key.options.loop) then
      let_go(self, index)
    end
  end
  self.held, self.moving = {}, {}
end

---@param self Timeline
---@param method "pause"|"resume"
local function each_voice(self, method)
  for index, key in ipairs(self.keys) do
    local voice = key.options and self.held[index] --[[@as Voice?]]
    if voice then
      voice[method](voice)
    end
  end
end

--- A bad key is reported, and the rest of the sequence goes on.
---@param self Timeline
---@param index integer
---@param action fun(self: Timeline, index: integer, late: number)
---@param late number
local function try(self, index, action, late)
  local ok, problem = check.on_behalf(self.place, action, self, index, late)
  if not ok then
    local where = ("sequence '%s', the key at %s s"):format(self.name, self.keys[index].time)
    tasks.spawn(error, ("%s: %s: %s"):format(self.place, where, tostring(problem)), 0)
  end
end

---@param self Timeline
---@param index integer
---@param late number
local function fire(self, index, late)
  local key = self.keys[index]
  if key.event then
    events.emit(key.event, key.value, self.sequence)
  elseif key.music then
    music.event(key.music)
  elseif key.move and (key.duration or 0) <= math.max(late, 0) then
    actor(key.move):set({ position = key.to, velocity = { 0, 0, 0 } })
  elseif key.move then
    self.moving[index] = true
  else
    hold(self, index, late)
  end
end

--- Moves a key's actor by the share of its way that the coming `span` seconds are.
---@param self Timeline
---@param index integer
---@param span number
local function move(self, index, span)
  local key = self.keys[index]
  self.moving[index] = nil
  local who = actor(key.move) --[[@as Actor]]
  local left = key.time + key.duration - (self.kept.time - span)
  local to = key.to --[[@as number[] ]]
  local from, share = who:position() or to, math.min(1, span / math.max(left, 1e-9))
  local function along(axis)
    return from[axis] + (to[axis] - from[axis]) * share
  end
  who:move_to({ along(1), along(2), along(3) }, TICK)
  self.moving[index] = share < 1 - 1e-9 or nil
end

--- Takes up whatever is under way at the sequence's time. With `jumped`, music and actors catch up too.
---@param self Timeline
---@param jumped boolean
local function take_up(self, jumped)
  local time, song = self.kept.time, nil
  self.next, self.turn = 1, self.turn + 1
  while self.keys[self.next] and self.keys[self.next].time < time do
    local index, key = self.next, self.keys[self.next]
    local late = time - key.time
    song, self.next = key.music and index or song, index + 1
    if key.move and (jumped or late < (key.duration or 0)) then
      try(self, index, fire, late)
    elseif (key.options or key.snapshot) and late < (key.duration or math.huge) and self.held[index] == nil then
      try(self, index, hold, late)
    end
  end
  if song and jumped then
    try(self, song, fire, 0)
  end
  if self.kept.status == "paused" then
    each_voice(self, "pause")
  end
end

---@param self Timeline
local function take_hint(self)
  local hint = "anim_sequence_" .. self.name
  self.kept.holding = true
  self.request = self.request or hints.exists(hint) and hints.load(hint) or nil
end

---@param self Timeline
---@param how "finished"|"skipped"|"stopped"|"aborted"
local function finish(self, how)
  local kept, was_running = self.kept, self.kept.status
  let_all_go(self, how == "finished")
  if self.request then
    hints.unload("anim_sequence_" .. self.name)
  end
  if self.driver then
    self.driver:cancel()
  end
  self.request, self.driver, self.turn = nil, nil, self.turn + 1
  for _, key in ipairs({ "status", "time", "holding", "stepped", "begun", "ahead", "on_drop" }) do
    kept[key] = nil
  end
  if was_running then
    kept.ended = how
    call(self, "on_end", how)
    events.emit("sequence_end", self.name, how)
  end
end

--- Covers the coming tick.
---@param self Timeline
local function step(self)
  local kept, turn = self.kept, self.turn
  local speed, from = kept.speed or self.options.speed or 1, kept.time or 0
  local loops = (kept.loop == nil and self.options.loop or kept.loop) and self.length > 0
  local over = from >= self.length and not loops
  -- Rounding to nanoseconds keeps a sum of ticks on the times that keys are written with.
  local to = math.floor((from + TICK * speed) * 1e9 + 0.5) / 1e9
  kept.stepped, kept.time = game.time(), math.min(to, self.length)
  for index in pairs(table.clone(self.held)) do
    local key = self.keys[index]
    if key.duration and from >= key.time + key.duration - 1e-9 then
      let_go(self, index)
    end
  end
  -- A key at the very end fires as the sequence ends or wraps.
  local function fire_before(limit, origin)
    while turn == self.turn and self.keys[self.next] and self.keys[self.next].time < limit do
      self.next = self.next + 1
      kept.unfired = self.next
      try(self, self.next - 1, fire, math.min(0, (origin - self.keys[self.next - 1].time) / speed))
      kept.unfired = nil
    end
  end
  fire_before((over or loops and to > self.length) and math.huge or math.min(to, self.length), from)
  if turn == self.turn and loops and to > self.length then
    let_all_go(self, true)
    self.next, kept.time = 1, math.min(to - self.length, self.length)
    fire_before(kept.time, from - self.length)
  end
  for index in pairs(table.clone(self.moving)) do
    try(self, index, move, to - from)
  end
  if turn == self.turn then
    call(self, "on_update", math.min(from, self.length))
  end
  if turn == self.turn and over then
    finish(self, "finished")
  end
end

---@param self Timeline
local function drive(self)
  local kept, driver = self.kept, {}
  self.run = driver
  if kept.status == "loading" then
    if self.request and self.options.wait ~= false then
      self.request:wait()
    end
    kept.status = "playing"
    take_up(self, true)
    events.emit("sequence_start", self.name)
    if kept.status then
      call(self, "on_start")
    end
  end
  while kept.status == "playing" and self.run == driver do
    if kept.ahead then
      kept.ahead, kept.stepped = nil, game.time()
    elseif kept.stepped ~= game.time() and not game.paused() then
      step(self)
    end
    if kept.status == "playing" then
      wait()
    end
  end
end

---@param self Timeline
local function start_driver(self)
  if self.driver then
    self.driver:cancel()
  end
  -- The task runs at once, and may start a later driver before this one is known.
  self.driver = nil
  local task = tasks.spawn(drive, self)
  self.driver = self.driver or task
end

local commands = { precache = take_hint }

--- Goes on from where the last version of the script, or the save, left it.
---@param self Timeline
function commands.resume(self)
  local kept = self.kept
  if kept.holding then
    take_hint(self)
  end
  if kept.status == "playing" or kept.begun then
    take_up(self, false)
    local first, turn, was_mid_step = kept.unfired or self.next, self.turn, kept.unfired ~= nil
    kept.unfired, self.next = nil, math.max(self.next, first)
    for index = first, self.next - 1 do
      if turn == self.turn and not self.held[index] then
        try(self, index, fire, 0)
      end
    end
    for index in pairs(was_mid_step and turn == self.turn and table.clone(self.moving) or {}) do
      try(self, index, move, TICK * (kept.speed or self.options.speed or 1))
    end
  end
  if kept.status then
    start_driver(self)
  end
end

---@param self Timeline
function commands.play(self)
  local kept = self.kept
  if kept.status == "paused" then
    kept.status, kept.begun = kept.begun and "playing" or "loading", nil
    each_voice(self, "resume")
  elseif not kept.status then
    kept.status, kept.time, kept.on_drop = "loading", kept.time or 0, { "sequence_end", self.name, "aborted" }
    take_hint(self)
  else
    return
  end
  start_driver(self)
end

---@param self Timeline
function commands.pause(self)
  local kept = self.kept
  if kept.status and kept.status ~= "paused" then
    kept.status, kept.begun = "paused", kept.status == "playing"
    kept.ahead = kept.ahead or kept.stepped == game.time()
    each_voice(self, "pause")
    start_driver(self)
  end
end

---@param self Timeline
---@param time number
function commands.seek(self, time)
  self.kept.time = math.min(time, self.length)
  if self.kept.status == "playing" or self.kept.begun then
    let_all_go(self)
    take_up(self, true)
    -- Its sounds start in this tick, so it covers this tick again. Once is enough: a hook may seek at every step.
    if self.sought ~= game.time() then
      self.sought, self.kept.stepped, self.kept.ahead = game.time(), nil, nil
      start_driver(self)
    end
  end
end

---@param self Timeline
---@param changes { speed: number?, loop: boolean? }
function commands.set(self, changes)
  self.kept.speed = changes.speed or self.kept.speed
  if changes.loop ~= nil then
    self.kept.loop = changes.loop
  end
end

--- What would outlast the sequence still happens: its events, its last music, and where its actors end up.
---@param self Timeline
function commands.skip(self)
  local running, song = self.kept.status ~= nil, nil
  local first = (self.kept.status == "playing" or self.kept.begun) and self.next or 1
  self.turn = self.turn + 1
  local turn = self.turn
  for index, key in ipairs(running and self.keys or {}) do
    local due = index >= first and (first > 1 or key.time >= self.kept.time)
    song, self.next = due and key.music and index or song, math.max(self.next, index + 1)
    if due and (key.event or key.move) or self.moving[index] then
      try(self, index, fire, math.huge)
    end
    if turn ~= self.turn then
      return
    end
  end
  if song then
    try(self, song, fire, 0)
  end
  finish(self, "skipped")
end

---@param self Timeline
function commands.stop(self)
  finish(self, "stopped")
end

---@param self Timeline
function commands.abort(self)
  finish(self, "aborted")
end

---@param self Timeline
---@param command? string
---@param value any
function timeline.command(self, command, value)
  if not self.resumed then
    self.resumed = true
    commands.resume(self)
  end
  if command then
    local run = commands[command] --[[@as fun(self: Timeline, value: any)]]
    run(self, value)
  end
end

return timeline
