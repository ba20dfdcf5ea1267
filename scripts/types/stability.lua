---@meta
-- The study `stability`.

---@class tumble
local tumble = {}

---One run of the disturbed scene.
---@class tumble.Probe
---@field dt number
---@field steps integer
---@field status tumble.Status
---@field reason? string why the status is not "ok"
---@field excess number over 1 if the run has outgrown the true motion
---@field persists? boolean whether a motion that should die away goes on; nil if the run is too short to tell
---@field lingers? true what is left of that motion is small, but has stopped shrinking
---@field evaluations? integer of the loads, if it ran to its end
---@field from_rest? true it began at the equilibrium that the motion swings about
---@field cut? true events cut most of its steps
---@field growth? number the factor by which its swing changes in a step

---@class tumble.Limited: tumble.Entry
---@field status tumble.Status "unsupported" or "failed" if the method could not run the scene
---@field reason? string why
---@field limit? number 0 if disturbances grow at any step, and math.huge if no limit was found
---@field caveat? string why the limit can't be told; any `limit` is then only an upper bound
---@field lasts? { dt: number, steps: integer } the longest step that held through the longest runs
---@field failure? string what happens just past the limit, if the run does more than grow
---@field longest? number in place of the study's, where events would cut most longer steps
---@field projected? true it ran with project = true
---@field runs tumble.Probe[]

---@class tumble.Stability: tumble.Result
---@field longest number the longest step that is tried
---@field resolving? number steps beyond this one see nothing of the motion
---@field tick? number as in a comparison
---@field bounds tumble.Excursion of the sizes that stay bounded in the true motion
---@field damped? true every body of the true motion slows down
---@field methods tumble.Limited[]

---Finds for each method the step below which small disturbances stay bounded, where they do in the true motion. The
---default methods are the six core ones.
---@param fields tumble.StudyFields
---@return tumble.Stability
function tumble.stability(fields) end
