-- Nodes for music. CryEngine's theme is a song, its mood a section of that song, and its pattern a stinger.

local areas = require("flow.areas")

---@type table<string, NodeOptions>
local nodes = {}

nodes["Music:Event"] = {
  inputs = {
    "Play", "song", "section", "cd_track", "transition", "at", "fade", "silence", "instigator",
    Once = false, everyone = true,
  },
  run = function(node, port, value)
    local given = node.inputs
    if port == "Play" and not (node:is("Once") and node.state.played) then
      node.state.played = true
      music.event({
        song = given.song,
        section = given.section,
        cd_track = given.cd_track,
        transition = given.transition,
        at = given.at,
        fade = given.fade,
        silence = node:is("silence") or nil,
        instigator = node:actor("instigator") or not node:is("everyone") and type(value) == "userdata" and value or nil,
      })
    end
  end,
}

nodes["Music:Stinger"] = {
  inputs = { "Play", "sound", "at", "volume" },
  run = function(node, port)
    if port == "Play" and node.inputs.sound then
      music.stinger(node.inputs.sound, { at = node.inputs.at, volume = node.inputs.volume })
    end
  end,
}

--- Sets the parameter `music_mood`, and goes to the section of that name if the song has one.
---@param mood string?
local function set_mood(mood)
  local playing = music.current()
  params.set("music_mood", mood)
  if playing and mood then
    pcall(music.event, { song = playing.song, section = mood, transition = "crossfade" })
  end
end

--- Has a player's entering and leaving the node's areas go to its inputs.
---@param on_enter string
---@param on_leave? string
---@return fun(node: Node)
local function watching(on_enter, on_leave)
  return function(node)
    areas.watch(node, {
      class = "player",
      enter = function()
        node:send(on_enter)
      end,
      leave = function()
        if on_leave and node:is("end_on_exit") then
          node:send(on_leave)
        end
      end,
    })
  end
end

nodes["entity:MusicThemeSelector"] = {
  inputs = { "SetTheme", "EndTheme", "song", "section", "mood", "transition", "areas", delay = 0, end_on_exit = false },
  resume = watching("SetTheme", "EndTheme"),
  run = function(node, port)
    local given = node.inputs
    if port == "SetTheme" and given.delay > 0 then
      node:after(given.delay, "due")
    elseif (port == "SetTheme" or port == "due") and given.song then
      music.event({ song = given.song, section = given.section, transition = given.transition })
      set_mood(given.mood)
    elseif port == "EndTheme" then
      node:cancel()
      music.event({ silence = true, transition = given.transition })
    end
  end,
}

nodes["entity:MusicMoodSelector"] = {
  inputs = { "SetMood", "ResetDefaultMood", "mood", "areas" },
  resume = watching("SetMood"),
  run = function(node, port)
    if port == "SetMood" or port == "ResetDefaultMood" then
      set_mood(port == "SetMood" and node.inputs.mood or nil)
    end
  end,
}

-- All such nodes drive the parameter `music_intensity`: the sum of four parts, times a multiplier, or 0 while stopped.
nodes["Sound:MusicLogicControl"] = {
  inputs = {
    "Start", "Stop", SetAI = 0, AddAI = 0, SetPlayer = 0, AddPlayer = 0, SetGame = 0, AddGame = 0,
    SetChange = 0, AddChange = 0, SetMultiplier = 1, SetAIMultiplier = 1,
  },
  run = function(node, port, value)
    local verb, part = port:match("^(%u%l%l)(%u.*)$")
    -- A plain trigger stands for the amount that the node was given.
    local amount = type(value) == "number" and value or node.written[port]
    if part then
      state[part] = amount + (verb == "Add" and state[part] or 0)
    else
      state.stopped = port == "Stop"
    end
    local enemies = (state.AI or 0) * (state.AIMultiplier or 1)
    local sum = enemies + (state.Player or 0) + (state.Game or 0) + (state.Change or 0)
    params.set("music_intensity", state.stopped and 0 or sum * (state.Multiplier or 1))
  end,
}

return nodes
