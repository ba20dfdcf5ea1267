-- The 3D replay as a part of a page: the controls, a recording, three.js and the player.
local file = require "tumble.base.file"
local html = require "tumble.render.html"
local native = require "tumble.native"
local record = require "tumble.render.recording"
local system = require "tumble.modules.system"
local words = require "tumble.measure.words"

local replay = {}

local THREE = "/usr/share/javascript/three/three.min.js"

-- The minified file has lost its notice, which its licence asks every copy to carry.
local CREDIT = "/* three.js, copyright the three.js authors, under the MIT licence: https://threejs.org */"

---@return true? found
---@return string? error
function replay.find()
  if system.stat(THREE) then return true end
  return nil, "the replay needs three.js; on Debian and Ubuntu, install the package libjs-three"
end

---@param recording tumble.Recording
---@param plan tumble.Replay
---@return string
local function explanation(recording, plan)
  local reference = words.reference(plan.truth.summary, plan.truth.turns and "orientation" or "position")
  local sentences, say = words.sentences()
  for _, note in ipairs(plan.notes) do
    say("%s", note)
  end
  say("The faint outline in each pane is the reference (%s).", reference)
  if recording.sheared then
    say "A body is drawn with the matrix that its method holds, so one that is no longer a rotation shears it."
  end
  if recording.boxed then
    say "Where no shape can be drawn, bars between a link's joints stand in, or else a box shaped by its inertia."
  end
  if recording.tracks[1].contacts then say "A red dot is a point of contact, at the instant that is shown." end
  if recording.events[1] then say "The strokes under the slider are the events of the true motion." end
  if recording.centre then say "The attracting body at the origin is not to scale." end
  if recording.unseen[1] then say("Forces that act but aren't drawn: %s.", table.concat(recording.unseen, ", ")) end
  if recording.count > #recording.bodies then
    say("Only the first %d of %d bodies are shown and measured.", #recording.bodies, recording.count)
  end
  say "Drag to turn the view."
  return table.concat(sentences, " ")
end

---@param document tumble.Document with a replay
---@return string html
function replay.section(document)
  local found, problem = replay.find()
  if not found then error(problem, 0) end
  local _ <close> = require("tumble.base.session").open()
  local plan = document.replay()
  local recording = record(plan, document.methods)
  return table.concat({
    html.paragraph(explanation(recording, plan), "note"),
    ('<div id="replay">\n%s</div>'):format(html.asset "replay.html"),
    html.data("recording", recording),
    ("<script>%s\n%s</script>"):format(CREDIT, file.read(THREE)),
    ("<script>\n%s\n%s\n%s</script>"):format(html.asset "sketch.js", html.asset "planes.js", html.asset "replay.js"),
  }, "\n")
end

---A page with the replay alone.
---@param problem tumble.Request
---@param plan tumble.Plan
---@param command string
---@return string html
function replay.page(problem, plan, command)
  local name = problem.scene.name or "a scene"
  return require("tumble.render.page").write({
    title = "Replay of " .. name,
    name = name,
    about = problem.scene.summary,
    setting = require("tumble.render.document").setting(name, problem),
    verdict = {},
    warnings = {},
    methods = {},
    tables = {},
    csv = { head = {}, rows = {} },
    figures = {},
    command = command,
    facts = { { "tumble", native.version } },
    replay = function()
      local list, notes = require("tumble.render.tracks").of_plan(problem, plan)
      local truth = require("tumble.measure.reference").make(problem)
      return { problem = problem, truth = truth, tracks = list, notes = notes }
    end,
  }, {})
end

return replay
