-- Nodes for sounds, dialog, parameters, snapshots and hints.

---@type table<string, NodeOptions>
local nodes = {}

--- The voice that each node last started, by script, graph and node. It outlasts a reload, as the voice does.
---@type table<string, Voice>
local voices = {}

---@param node Node
---@return string
local function key(node)
  return node.graph.script .. " " .. node.id
end

---@param node Node
---@param finished boolean
local function done(node, finished)
  node.state.playing = nil
  node:fire("Done")
  node:fire(finished and "Finished" or "Aborted")
end

--- Fires `Done` when a voice ends, unless the node has started another by then.
---@param node Node
---@param voice Voice
local function follow(node, voice)
  voices[key(node)], node.state.playing = voice, true
  tasks.spawn(function()
    local reason = voice:wait()
    if voices[key(node)] == voice then
      voices[key(node)] = nil
      done(node, reason == "finished")
    end
  end)
end

---@param node Node
local function stop(node)
  if voices[key(node)] then
    voices[key(node)]:stop(node.inputs.fade_out)
  end
end

---@param node Node
---@return PlayOptions
local function options_of(node)
  local given, looping = node.inputs, node:is("loop")
  return {
    volume = given.volume,
    pitch = given.pitch,
    radius = given.radius,
    position = given.position,
    bus = given.bus,
    loudness = given.loudness,
    fade_in = given.fade_in,
    loop = looping or nil,
    id = looping and node.id or nil,
  }
end

--- A type that plays what `name` holds at `play`, and stops it at `halt`. With nothing to play, it is done at once.
---@param ports { play: string, halt: string, name: string, bus: string? }
---@return NodeOptions
local function player(ports)
  ---@param node Node
  local function begin(node)
    local who, name, options = node:actor("actor"), node.inputs[ports.name], options_of(node)
    options.bus = options.bus or ports.bus
    if node.inputs.line then
      follow(node, dialog.say(who, node.inputs.line, options))
    elseif name then
      follow(node, who and who:play(name, options) or sound.play(name, options))
    else
      warn(("node '%s' has no sound"):format(node.name))
      done(node, true)
    end
  end
  local inputs = {
    ports.play, ports.halt, ports.name, "actor", "position", "volume", "pitch", "radius", "bus", "fade_in", "fade_out",
    "loudness", Enable = true, Once = false, loop = false, autoplay = false,
  }
  return {
    inputs = inputs,
    outputs = { "Started", "Done", "Finished", "Aborted" },
    start = function(node)
      if node:is("autoplay") then
        node:send(ports.play)
      end
    end,
    run = function(node, port)
      if port == ports.halt or port == "Enable" and not node:is("Enable") then
        stop(node)
      elseif port == "Enable" and node:is("autoplay") and not node.state.playing then
        node:send(ports.play)
      elseif port == ports.play and node:is("Enable") and not (node:is("Once") and node.state.played) then
        node.state.played = true
        begin(node)
        node:fire("Started")
      elseif (port == "volume" or port == "pitch") and voices[key(node)] then
        voices[key(node)]:set({ [port] = node.inputs[port] })
      end
    end,
    resume = function(node)
      if node.state.playing and node:is("loop") then
        begin(node)
      elseif node.state.playing and voices[key(node)] then
        follow(node, voices[key(node)])
      elseif node.state.playing then
        -- A load has cut a one-shot off, and what waits for it must go on.
        done(node, true)
      end
    end,
  }
end

nodes["Sound:Play"] = player({ play = "Play", halt = "Stop", name = "sound" })
nodes["entity:SoundEventSpot"] = nodes["Sound:Play"]
nodes["Sound:PlaySoundEvent"] = player({ play = "PlayTrigger", halt = "StopTrigger", name = "sound_SoundEvent" })

-- A line has one speaker. CryEngine's further actors and its first line are taken, and have no effect.
local speech = player({ play = "Play", halt = "Stop", name = "sound", bus = "dialog" })
local speak = speech.run --[[@as function]]
table.move({ "line", "Actor2..8", "StartLine" }, 1, 3, #speech.inputs + 1, speech.inputs)
table.insert(speech.outputs, "CurLine")
speech.run = function(node, port, value)
  speak(node, port, value)
  if port == "Play" and node.state.playing then
    node:fire("CurLine", 0)
  end
end
nodes["Dialog:PlayDialog"] = speech

nodes["Sound:Switch"] = {
  inputs = {
    "SetState1..4", SwitchName = "",
    SwitchStateName1 = "", SwitchStateName2 = "", SwitchStateName3 = "", SwitchStateName4 = "",
  },
  run = function(node, port)
    if port:sub(1, 8) == "SetState" then
      params.set(node.inputs.SwitchName, node.inputs["SwitchStateName" .. port:sub(9)])
    end
  end,
}

nodes["Sound:Parameter"] = {
  inputs = { "name", "value" },
  run = function(node, port, value)
    if port == "value" then
      params.set(node.inputs.name, value)
    end
  end,
}

---@param node Node
local function push(node)
  node.state.pushed = true
  node.held = node.held or mix.push(node.inputs.snapshot)
end

nodes["Mix:Snapshot"] = {
  inputs = { "Push", "Release", "snapshot" },
  resume = function(node)
    if node.state.pushed then
      push(node)
    end
  end,
  run = function(node, port)
    if port == "Push" then
      push(node)
    elseif port == "Release" and node.held then
      node.held:release()
      node.held, node.state.pushed = nil, nil
    end
  end,
}

--- A node holds one reference at most.
---@param node Node
local function load(node)
  local hint = node.inputs.hint
  node.held, node.state.holding = node.held or { hint = hint, request = hints.load(hint) }, true
  if node.state.loading then
    local held = node.held
    tasks.spawn(function()
      local ok, reason = held.request:wait()
      if node.held == held and node.state.loading then
        node.state.loading = nil
        node:fire(ok and "Loaded" or "Failed", reason)
      end
    end)
  end
end

nodes["Sound:AudioFileCache"] = {
  inputs = { "Load", "Unload", "hint", now = false },
  outputs = { "Loaded", "Failed" },
  resume = function(node)
    if node.state.holding then
      load(node)
    end
  end,
  run = function(node, port)
    if port == "Load" then
      node.state.loading = true
      load(node)
    elseif port == "Unload" and node.held then
      if hints.exists(node.held.hint) then
        hints.unload(node.held.hint, { now = node:is("now") })
      end
      node.held, node.state.holding, node.state.loading = nil, nil, nil
    end
  end,
}

---@param name string
events.on("script_ended", function(name)
  for owner in pairs(voices) do
    voices[owner] = owner:sub(1, #name + 1) ~= name .. " " and voices[owner] or nil
  end
end)

return nodes
