-- Applies Scripts/GameRules/PrecacheLists.xml. Hark calls `take` before a level's script runs and `announce` after it.
-- Both act for the level, so what is taken here is released when the level ends.

local precache = {}

local LISTS = "Scripts/GameRules/PrecacheLists.xml"
local SHOWN = "content/" .. LISTS

--- An entry of a list: its attributes, with `type` (such as "CGF") and `list` (such as "CGFs").
---@alias PrecacheEntry table<string, string>

---@type PrecacheEntry[]
local for_the_game = {}

---@param name string
---@return string
local function fold(name)
  return (name:lower():gsub("\\", "/"))
end

--- A level goes by its name, or by a path that ends in it.
---@param name string
---@return string
local function last_part(name)
  return fold(name):gsub("%.cry$", ""):match("([^/]*)/*$")
end

---@param section Element
---@param level_name string
---@param mode string
---@return boolean
local function applies(section, level_name, mode)
  local tag, name = section.tag:lower(), section.attributes.name or ""
  if tag == "gamemode" then
    return fold(name) == fold(mode)
  elseif tag == "level" then
    return last_part(name) == last_part(level_name)
  elseif tag ~= "always" then
    warn(("%s:%d: <%s> is not Always, GameMode or Level, and is skipped"):format(SHOWN, section.line, section.tag))
  end
  return tag == "always"
end

--- The entries that apply to a level in a game mode, in the order of the file.
---@param level_name string
---@param mode? string The default is "singleplayer".
---@return PrecacheEntry[]
function precache.entries(level_name, mode)
  local root, entries = content.xml(LISTS), {}
  if root and root.tag:lower() ~= "precachelists" then
    error(("%s:%d: expected <PrecacheLists>, found <%s>"):format(SHOWN, root.line, root.tag), 0)
  end
  local modes, known = {}, (mode or "singleplayer"):lower() == "singleplayer"
  for _, section in ipairs(root and root.children or {}) do
    if section.tag:lower() == "gamemode" then
      modes[#modes + 1], known = section.attributes.name, known or applies(section, level_name, mode or "")
    end
    for _, list in ipairs(applies(section, level_name, mode or "singleplayer") and section.children or {}) do
      for _, item in ipairs(list.children) do
        local entry = item.attributes
        entry.type, entry.list, entry.line = item.tag, list.tag, tostring(item.line)
        entries[#entries + 1] = entry
      end
    end
  end
  if not known and #modes > 0 then
    warn(("%s has no <GameMode> '%s'; it has %s"):format(SHOWN, mode, table.concat(modes, ", ")))
  end
  return entries
end

--- The files behind a sound's name. `project:group:event`, or the start of one, stands for the banks
--- of those patches, or for its project's folder if none is defined.
---@param name string
---@return string[]
local function files_of(name)
  local project = name:match("^([^:]+):")
  if project then
    local banks = sound.banks(name)
    return #banks > 0 and banks or content.sounds(project)
  end
  local file = content.exists(name) and name or name:match("^([^#]+)#") or name
  return content.exists(file) and { file } or {}
end

---@param entry PrecacheEntry
---@return string? problem
local function take_audio(entry)
  local name = entry.name or ""
  if name:match("^[%s/\\:#]*$") then
    return ("<%s> has no name"):format(entry.type)
  elseif entry.list:lower() == "audiohints" then
    if not hints.exists(name) then
      return ("there is no hint '%s'"):format(name)
    end
    hints.load(name)
    return nil
  end
  local files = files_of(name)
  for _, file in ipairs(files) do
    cache.file(file, "level")
  end
  return #files == 0 and ("there is no sound file for '%s'"):format(name) or nil
end

--- Caches the Sounds and AudioHints that apply, and keeps the other entries for `announce`.
---@param level_name string
---@param mode? string
function precache.take(level_name, mode)
  for_the_game = {}
  for _, entry in ipairs(precache.entries(level_name, mode)) do
    local list = entry.list:lower()
    if list == "sounds" or list == "audiohints" then
      local ok, problem = pcall(take_audio, entry)
      if problem or not ok then
        warn(("%s:%s: %s"):format(SHOWN, entry.line, problem))
      end
    else
      for_the_game[#for_the_game + 1] = entry
    end
  end
end

--- Emits a `precache` event for each entry that is not audio.
function precache.announce()
  local entries = for_the_game
  for_the_game = {}
  for _, entry in ipairs(entries) do
    events.emit("precache", entry)
  end
end

return precache
