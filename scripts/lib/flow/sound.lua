-- Nodes for sounds, dialog, music, snapshots and hints.

---@type table<string, NodeOptions>
local nodes = {}

--- The voice that each node last started, by script, graph and node. It outlasts a reload, as the voice does.
---@type table<string, Voice>
local voices = {}

---@param node Node
---@return string
local function id(node)
  return node.graph.name .. "." .. node.name
end

---@param node Node
---@return string
local function key(node)
  return node.graph.script .. " " .. id(node)
end

--- Fires `Done` when a voice ends, unless the node has started another by then.
---@param node Node
---@param voice Voice
local function follow(node, voice)
  voices[key(node)], node.state.playing = voice, true
  tasks.spawn(function()
    voice:wait()
    if voices[key(node)] == voice then
      voices[key(node)], node.state.playing = nil, nil
      node:fire("Done")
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
    fade_in = given.fade_in,
    loop = looping or nil,
    id = looping and id(node) or nil,
  }
end

--- A type that plays what `name` holds at `play`, and stops it at `halt`.
---@param ports { play: string, halt: string, name: string }
---@param start fun(who: Actor?, name: string, options: PlayOptions): Voice
---@return NodeOptions
local function player(ports, start)
  ---@param node Node
  local function begin(node)
    local name = node.inputs[ports.name] or script.fail(("its '%s' is not set"):format(ports.name))
    follow(node, start(node:actor("actor"), name, options_of(node)))
  end
  -- stylua: ignore
  local inputs = {
    ports.play, ports.halt, ports.name, "actor", "position", "volume", "pitch", "radius", "bus", "fade_in", "fade_out",
    Enable = true, Once = false, loop = false,
  }
  return {
    inputs = inputs,
    outputs = { "Started", "Done" },
    run = function(node, port)
      if port == ports.halt or port == "Enable" and not node:is("Enable") then
        stop(node)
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
        node.state.playing = nil
        node:fire("Done")
      end
    end,
  }
end

---@type fun(who: Actor?, name: string, options: PlayOptions): Voice
local function play(who, name, options)
  return who and who:play(name, options) or sound.play(name, options)
end

nodes["Sound:Play"] = player({ play = "Play", halt = "Stop", name = "sound" }, play)
nodes["entity:SoundEventSpot"] = nodes["Sound:Play"]
nodes["Sound:PlaySoundEvent"] = player({ play = "PlayTrigger", halt = "StopTrigger", name = "sound_SoundEvent" }, play)
nodes["Dialog:PlayDialog"] = player({ play = "Play", halt = "Stop", name = "line" }, dialog.say)

nodes["Music:Event"] = {
  inputs = { "Play", "song", "section", "cd_track", "transition", "at", "fade", "silence", "instigator" },
  run = function(node, port)
    local given = node.inputs
    if port == "Play" then
      music.event({
        song = given.song,
        section = given.section,
        cd_track = given.cd_track,
        transition = given.transition,
        at = given.at,
        fade = given.fade,
        silence = node:is("silence") or nil,
        instigator = node:actor("instigator"),
      })
    end
  end,
}

nodes["entity:MusicThemeSelector"] = {
  inputs = { "SetTheme", "EndTheme", "song", "section", "transition" },
  run = function(node, port)
    local given = node.inputs
    if port == "SetTheme" then
      music.event({ song = given.song, section = given.section, transition = given.transition })
    elseif port == "EndTheme" then
      music.event({ silence = true, transition = given.transition })
    end
  end,
}

nodes["Music:Stinger"] = {
  inputs = { "Play", "sound", "at", "volume" },
  run = function(node, port)
    if port == "Play" then
      music.stinger(node.inputs.sound, { at = node.inputs.at, volume = node.inputs.volume })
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
