---@meta
-- What studies return: plain data in format 1, which every later release reads. docs/studies.md defines the numbers.

---@alias tumble.Motion "position"|"velocity"|"orientation"|"angular_velocity"
---@alias tumble.Quantity tumble.Motion|"energy"|"angular_momentum"|"deformation"
---@alias tumble.Amounts table<tumble.Quantity, number>
---@alias tumble.Status "ok"|"diverged"|"unsupported"
---@alias tumble.Trend "round-off"|"bounded"|"drifting"|"not conserved"

---@class tumble.Provenance
---@field version string
---@field cpu string
---@field simd string
---@field threads integer
---@field compiler string

---@class tumble.Result
---@field format 1
---@field kind "compare"|"drift"|"advise"
---@field scene string the scene's name
---@field source? string the built-in name or the file that `tumble.scene` loads; nil for a scene given as a table
---@field duration number
---@field params table<string, any> every parameter, defaults included
---@field seed integer
---@field scale table<string, number> each quantity's size, for relative errors; 0 where nothing moves
---@field fingerprint { value: number, margin: number }[] tells two problems of one name apart
---@field command string the shell command that repeats the study; a line for each part of a merged result
---@field provenance tumble.Provenance
---@field warnings string[] whole sentences

---@class tumble.Reference
---@field kind "exact"|"numerical"
---@field method string the integrator that made it
---@field steps integer
---@field error tumble.Amounts an estimate of its own error
---@field rough? true if it converged too slowly for smooth forces

---What each kind of result says about a method.
---@class tumble.Entry
---@field name string the integrator
---@field label string unique within a result
---@field options table<string, any> those given, `storage` included
---@field language "C"|"Lua" the times of a method in Lua are not comparable with the others
---@field precision "double"|"single"
---@field attitude "quat"|"matrix"
---@field claimed_order? number the one that applies to this scene; math.huge if exact, nil if none is claimed

---@class tumble.Run
---@field dt number the step really used
---@field steps integer
---@field status tumble.Status
---@field reason? string why the status is not "ok"
---@field seconds? number stepping alone; this and the next two only if the status is "ok"
---@field evaluations? integer
---@field error? tumble.Amounts absolute; may be exactly 0
---@field fitted? table<tumble.Motion, true> the quantities whose order was fitted on this run

---@class tumble.Compared: tumble.Entry
---@field runs tumble.Run[] from the largest step to the smallest; methods need not share their steps
---@field orders table<tumble.Motion, number> measured; nil where nothing can be measured
---@field order? number the lowest of those
---@field reason? string why there is no order, as a clause in lower case
---@field caveat? string what to know about the order that there is, likewise

---@class tumble.Comparison: tumble.Result
---@field over "end"|"path"
---@field reference tumble.Reference
---@field quantity tumble.Motion the one to show first: "orientation" where bodies turn, otherwise "position"
---@field extent tumble.Amounts each quantity's largest size along the path
---@field floor tumble.Amounts errors below this are round-off in double precision, or the reference's
---@field tick? number the shortest period of the scene's ticks, which cut any longer step
---@field methods tumble.Compared[]

---@class tumble.Drifted: tumble.Entry
---@field status tumble.Status
---@field reason? string why the status is not "ok"
---@field reached number the time of the last finite state
---@field series table<string, number[]> `time`, `deformation` and each of `quantities`, all of one length, from time 0
---@field trend table<string, tumble.Trend> for each of `quantities`; empty if the status is "unsupported"
---@field largest table<string, number> the largest size of each series but `time`, between the samples too

---@class tumble.Drift: tumble.Result
---@field dt number the step really used
---@field steps integer
---@field samples integer
---@field quantities string[] "energy", "angular_momentum", then the scene's invariants by name
---@field floor number a relative change below this is round-off in double precision
---@field methods tumble.Drifted[]

---@class tumble.Advised: tumble.Entry
---@field dt number
---@field steps integer
---@field error tumble.Amounts
---@field worst number the largest error as a share of its bound; at a fixed step, the error that it is ranked by
---@field seconds number
---@field evaluations integer

---@class tumble.Failed: tumble.Entry
---@field reason string a clause in lower case

---@class tumble.Advice: tumble.Result
---@field over "end"|"path"
---@field reference tumble.Reference
---@field quantity tumble.Motion as in a comparison
---@field floor tumble.Amounts as in a comparison
---@field extent tumble.Amounts as in a comparison
---@field tick? number as in a comparison
---@field length? number what an error in position is relative to
---@field tolerance? number|tumble.Amounts as given; nil at a fixed step
---@field bounds? tumble.Amounts the tolerance as absolute bounds
---@field dt? number the fixed step really used; nil with a tolerance
---@field ranking tumble.Advised[] cheapest first; at a fixed step, most accurate first
---@field failed tumble.Failed[]
