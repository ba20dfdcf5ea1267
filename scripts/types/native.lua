---@meta tumble.native
-- The C module under the library. It is not a public interface: scripts use `require "tumble"`.

---@class tumble.native
---@field version string
---@field compiler string
---@field home string the folder of the program, or of the Lua module
---@field simd "baseline"|"avx2"|"avx512"
---@field threads integer
---@field hooks table<string, any> what the host leaves to the library, which fills it
---@field members table<string, table> each class's methods and fields, to which the library adds: a field as { getter }
---@field vec function
---@field mat function
---@field quat table
---@field inertia table
local native = {}

---Raises an error at the line of the nearest caller outside the library.
---@param message string
function native.raise(message) end

---Wraps a public function in a C frame, so that a tail call to it keeps the caller's line.
---@generic F: function
---@param f F
---@param name? string of a method...
---@param arguments? integer ...and the most that it takes, if it takes any
---@return F
function native.public(f, name, arguments) end

---What went wrong, where it is no mistake of the script's. Code decides by `code`, and only shows the rest.
---@class tumble.Failure
---@field code "diverged"|"exhausted"|"unsupported"|"interrupted"|"out_of_time" "exhausted": of `max_attempts`
---@field text string the reason alone
---@field time? number at which the step that failed began
---@field culprit? string the joint or guard that it is about, as messages name it
---@field message? string all that the error says, but for the script's line

---Raises a failure's message, or else its text, as `raise` does.
---@param failure tumble.Failure
function native.fail(failure) end

---The failure behind an error, until the next one is raised; nil for a mistake in the user's own Lua.
---@param error any
---@return "diverged"|"unsupported"|"interrupted"|"out_of_time"|nil status its code, with "exhausted" as "diverged"
---@return tumble.Failure failure
function native.failure(error) end

---Refuses anything but a finite number.
---@param name string
---@param value any
---@return number value
function native.number(name, value) end

-- Plugins

---@param plugin lightuserdata from tumble.modules.loader
---@return tumble.Provided[]? records
---@return string? problem
function native.plugin_records(plugin) end

---@param code userdata
---@param fields table
---@return tumble.Shape
function native.shape(code, fields) end

---@param code userdata
---@param fields table
---@return userdata force
function native.force(code, fields) end

---Returns nothing for a value that is not a force.
---@param value any
---@return string? name
---@return userdata code
---@return tumble.Body ...
function native.about_force(value) end

---@param force userdata
---@return table fields that make the same force
function native.force_fields(force) end

---@param code userdata|"quat"|"matrix" for a method in Lua, its attitude
---@param name string
---@param options table
---@param float32 boolean
---@param project boolean
---@param substeps integer
---@param locate boolean
---@param engine? userdata which the code then runs
---@return userdata method
function native.method(code, name, options, float32, project, substeps, locate, engine) end

-- Worlds

---Steps; changes, as an observer or a tick may; reads, as a guard may; or reads all but reactions, as a force may.
---@alias tumble.Access "step"|"change"|"watch"|"read"

---@param own tumble.Own
---@param planar boolean
---@return tumble.World world which needs a method before anything else
function native.world(own, planar) end

---@param world tumble.World
---@param code? userdata of the solver of limits, friction and contact
function native.set_nonsmooth(world, code) end

---@param world tumble.World
---@param need tumble.Access
---@param action string for the error, if the need is not met just now
---@return tumble.Own
function native.own(world, need, action) end

---@param world tumble.World
---@param access tumble.Access the most that the callback may do
---@param callback function
---@param argument any
---@return any result
function native.restricted(world, access, callback, argument) end

---@param world tumble.World
---@param stale boolean whether the host must call hooks.refresh before the next step
---@param ticking? boolean whether it has ticks or guards
function native.mark(world, stale, ticking) end

---Clears the method's memory.
---@param world tumble.World
function native.forget(world) end

---@param world tumble.World
---@param method tumble.Resolved
function native.set_method(world, method) end

---@param world tumble.World
---@param forces userdata[]
---@param scripted boolean whether the world's table has `apply`
---@param uses_velocity? boolean false if none of those functions does
function native.set_forces(world, forces, scripted, uses_velocity) end

---Makes reading a velocity an error, until the forces in Lua return.
---@param world tumble.World
---@param hidden boolean
function native.hide_velocity(world, hidden) end

---Returns nothing for a value that is not a body.
---@param value any
---@return tumble.World? world
---@return boolean present
function native.about_body(value) end

---@param world tumble.World
---@param body tumble.Body
---@return integer serial
function native.remove_body(world, body) end

---@param world tumble.World
---@return number energy without the potentials of functions
---@return tumble.Vec momentum
---@return tumble.Vec angular_momentum
---@return number energy_terms
---@return number angular_momentum_terms
---@return number potential the part of the energy that is not kinetic
function native.totals(world) end

---@param world tumble.World
---@return string motion thirteen doubles for each body
function native.pack_motion(world) end

---@param world tumble.World
---@return number
function native.deformation(world) end

---The largest errors between two packed motions.
---@param a string
---@param b string
---@return number position
---@return number velocity
---@return number orientation
---@return number angular_velocity
function native.distance(a, b) end

---Goes back to the start of the piece that hooks.step_to_event was given, and steps that far.
---@param world tumble.World
---@param length number
function native.try_step(world, length) end

---After the first try. The length is cut if a script's change has made it many inner steps of an adaptive method.
---@param world tumble.World
---@param length number
---@return number length
function native.renew_pace(world, length) end

---Finds where the first of some values turns negative. The last call of `measure` is at that length.
---@param length number the longest
---@param values number[] at length 0, none negative
---@param noises number[] by how much each may overshoot
---@param measure fun(length: number): number[]
---@return number length
function native.locate(length, values, noises, measure) end

---@param world tumble.World
---@param serial integer of a guard
function native.log_event(world, serial) end

---@param world tumble.World
---@return integer first the number of the oldest event that it shows
---@return integer last
---@return boolean tentative they may be those of a try that is taken back
function native.event_range(world) end

---@param world tumble.World
---@param number integer
---@return number? time
---@return string kind
---@return "joint"|"contact"|"guard" source
---@return integer serial
function native.event(world, number) end

---The same of one kind of notice, from 1 to 3.
---@param world tumble.World
---@param number integer
---@return number? time
---@return string kind
---@return "joint"|"contact" source
---@return integer serial
function native.notice(world, number) end

---@param world tumble.World
---@return number time
---@return number residue what rounding dropped from it
function native.epoch(world) end

---Makes the time exactly a span after an epoch.
---@param world tumble.World
---@param time number
---@param residue number
---@param span number
function native.land(world, time, residue, span) end

---@param world tumble.World
---@param saved table the library's part
---@return tumble.Snapshot
function native.snapshot(world, saved) end

---@param snapshot any
---@return table saved
function native.saved(snapshot) end

---@param world tumble.World
---@param snapshot tumble.Snapshot
---@param fields table for the world's table, its method among them
function native.restore(world, snapshot, fields) end

-- Joints

---@param code userdata
---@param fields table
---@return tumble.Joint joint that is in no world yet
function native.joint(code, fields) end

---@param world tumble.World
---@param joint tumble.Joint that has never been in a world
---@param code userdata
---@param solver userdata
function native.add_joint(world, joint, code, solver) end

---Moves a joint to this code, unless it is on it.
---@param joint tumble.Joint
---@param code userdata
---@param solver userdata
function native.renew_joint(joint, code, solver) end

---@param joint tumble.Joint
function native.remove_joint(joint) end

---Returns nothing for a value that is not a joint.
---@param value any
---@return string kind
---@return table fields as they were given
---@return tumble.World? world
---@return boolean present
---@return integer serial
function native.about_joint(value) end

---Each equation at the present state. Its rows of J are for the velocity of the centre and the angular velocity.
---@param joint tumble.Joint
---@return { g: number, gamma: number, a: number[], b: number[] }[]
function native.joint_equations(joint) end

---From now on the joint's value is ratio times the leader's, plus the offset.
---@param joint tumble.Joint
---@param leader tumble.Joint
---@param ratio number
---@param offset number
function native.set_gear(joint, leader, ratio, offset) end

---world:add for a link that lacks a mass or a moment. Methods see it with these amounts more, which the joints' solver
---cancels. Scripts see what it really has.
---@param world tumble.World
---@param fields table with an inertia, if it has no mass
---@param mass number 0 for a link that has one
---@param moment number
---@return tumble.Body
function native.add_link(world, fields, mass, moment) end

---Gives a joint the whole turns that bring its value nearest to this one.
---@param joint tumble.Joint
---@param value number
function native.wind(joint, value) end

---@param world tumble.World
---@param targets any[] each joint, followed by its value or false, and its rate or false
function native.assemble(world, targets) end

---Puts poses and velocities on the joints, by the least change.
---@param world tumble.World
function native.project(world) end

---Takes the states that were assigned as they are, though they break joints.
---@param world tumble.World
function native.accept_state(world) end

-- Other programs' states

---Takes a body off its pivot, in the state that it has.
---@param body tumble.Body
---@return boolean done false if it has no inertia without the pivot
function native.unpin(body) end

---Sets every body from what tumble.modules.states has read. After a fault, some have been set.
---@param world tumble.World without pivots
---@param states string
---@return string? fault
---@return true? diverged
function native.set_states(world, states) end

---Runs the forces in Lua on the present state.
---@param world tumble.World
---@return number[] loads for each body a force and a torque, in world axes and about its centre of mass
function native.script_loads(world) end

---@param world tumble.World
---@return number[] drives for each joint its effort, target, kp, kd, stiffness, rest and damping
function native.drives(world) end

---@param world tumble.World
---@return string state that changes with all that a script can change but the joints' drives
function native.undriven_state(world) end

return native
