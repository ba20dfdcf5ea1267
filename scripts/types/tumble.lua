---@meta tumble
-- The public interface, for editors that use the Lua language server. `help` shows these same comments.

---@class tumble
---@field paths tumble.Paths where tumble's files are
local tumble = {}

---@class tumble.Paths
---@field program string the command `tumble`, which a rock does not have
---@field library string holds the Lua library and the files that it reads
---@field scripts string holds scenes/, templates/ and types/
---@field plugins string holds the plugins that tumble ships
---@field include string holds the headers for plugins, in tumble/
---@field tools string holds the SCons tool that builds a plugin

---@alias tumble.Vector tumble.Vec|number[]|{ x: number, y: number, z?: number }
---@alias tumble.Matrix tumble.Mat|tumble.Vector[]
---@alias tumble.Orientation tumble.Quat|{ w: number, x: number, y: number, z: number }
---@alias tumble.Inertia tumble.Matrix|number[]
---@alias tumble.Method string|{ [1]: string, label?: string, storage?: "float32"|"float64", [string]: any }

-- Values

---An immutable vector, with + - * / and ==. Wherever one is taken, { 1, 2, 3 } and { x =, y =, z = } will do.
---@class tumble.Vec
---@field x number also v[1]
---@field y number also v[2]
---@field z number also v[3]
---@field [integer] number
---@operator add(tumble.Vector): tumble.Vec
---@operator sub(tumble.Vector): tumble.Vec
---@operator mul(number): tumble.Vec
---@operator div(number): tumble.Vec
---@operator unm: tumble.Vec
local vec = {}

---Makes a vector from three numbers, or from a table of them.
---@param x number
---@param y number
---@param z number
---@return tumble.Vec
---@overload fun(v: tumble.Vector): tumble.Vec
function tumble.vec(x, y, z) end

---The scalar product.
---@param other tumble.Vector
---@return number
function vec:dot(other) end

---The right-handed vector product.
---@param other tumble.Vector
---@return tumble.Vec
function vec:cross(other) end

---The length.
---@return number
function vec:norm() end

---The vector of length 1 in the same direction.
---@return tumble.Vec
function vec:unit() end

---The three components.
---@return number x
---@return number y
---@return number z
function vec:unpack() end

---An immutable 3 by 3 matrix, with + - * / and ==. m[i][j] is row i, column j. Three rows will do for one.
---@class tumble.Mat
---@field [integer] tumble.Vec
---@operator add(tumble.Matrix): tumble.Mat
---@operator sub(tumble.Matrix): tumble.Mat
---@operator mul(tumble.Mat): tumble.Mat
---@operator mul(tumble.Vec): tumble.Vec
---@operator mul(number): tumble.Mat
---@operator div(number): tumble.Mat
---@operator unm: tumble.Mat
local mat = {}

---Makes a matrix from its three rows.
---@param rows tumble.Matrix
---@return tumble.Mat
function tumble.mat(rows) end

---The matrix with rows and columns exchanged.
---@return tumble.Mat
function mat:transpose() end

---The inverse. A singular matrix is refused.
---@return tumble.Mat
function mat:inverse() end

---The determinant.
---@return number
function mat:det() end

---The sum of the diagonal.
---@return number
function mat:trace() end

---An immutable Hamilton quaternion, which turns body axes into world axes. q * q composes, and q * v turns a vector.
---It also has + - and * / by a number, which do not keep its length. Wherever one is taken, { w =, x =, y =, z = } will
---do. A bare list of four numbers is refused, since its order is not agreed on.
---@class tumble.Quat
---@field w number the scalar part
---@field x number
---@field y number
---@field z number
---@operator add(tumble.Orientation): tumble.Quat
---@operator sub(tumble.Orientation): tumble.Quat
---@operator mul(tumble.Quat): tumble.Quat
---@operator mul(tumble.Vec): tumble.Vec
---@operator mul(number): tumble.Quat
---@operator div(number): tumble.Quat
---@operator unm: tumble.Quat
local quat = {}

---tumble.quat(w, x, y, z) makes a quaternion, scalar part first.
---@class tumble.quat
---@overload fun(w: number, x: number, y: number, z: number): tumble.Quat
---@overload fun(q: tumble.Orientation): tumble.Quat
tumble.quat = {}

---The right-handed turn about an axis.
---@param axis tumble.Vector of any length but zero
---@param angle number in radians
---@return tumble.Quat
function tumble.quat.axis_angle(axis, angle) end

---The quaternion of the rotation that is nearest to a matrix.
---@param matrix tumble.Matrix
---@return tumble.Quat
function tumble.quat.from_matrix(matrix) end

---The turn about a vector, by its length in radians.
---@param rotation_vector tumble.Vector
---@return tumble.Quat
function tumble.quat.exp(rotation_vector) end

---The opposite turn.
---@return tumble.Quat
function quat:conjugate() end

---The length, as of four numbers.
---@return number
function quat:norm() end

---The same turn, with a length of 1.
---@return tumble.Quat
function quat:unit() end

---The four components, scalar part first.
---@return number w
---@return number x
---@return number y
---@return number z
function quat:unpack() end

---The rotation matrix, whose columns are the body's axes in the world.
---@return tumble.Mat
function quat:matrix() end

---The rotation vector: the axis times the angle. It undoes tumble.quat.exp.
---@return tumble.Vec
function quat:log() end

---The angle of the turn from one orientation to another, from 0 to pi. q and -q are one orientation.
---@param other tumble.Orientation
---@return number
function quat:angle_to(other) end

-- Shapes

---Mass properties and a surface, made by tumble.shape.NAME { ... }.
---@class tumble.Shape
---@field kind string the NAME that made it
---@field mass number
---@field volume number zero for what is flat or has no extent
---@field center tumble.Vec of mass, in the shape's axes
---@field inertia tumble.Mat about the centre, in the shape's axes; Ixy is minus the integral of x y dm
local shape = {}

---The tensor about another point, by the parallel-axis theorem.
---@param point tumble.Vector in the shape's axes
---@return tumble.Mat
function shape:inertia_about(point) end

---The moment of inertia about a line.
---@param axis tumble.Vector its direction
---@param point? tumble.Vector a point on it; the centre of mass by default
---@return number
function shape:moment(axis, point) end

---The principal moments and axes, about the centre of mass.
---@return tumble.Vec moments ascending
---@return tumble.Mat axes a proper rotation, whose columns are the moments' axes
function shape:principal() end

---The surface that the replay draws.
---@return number[] corners nine numbers for each triangle, wound anticlockwise from outside
function shape:triangles() end

---The bounding box, in the shape's axes.
---@return tumble.Vec lowest
---@return tumble.Vec highest
function shape:bounds() end

---@class tumble.CustomFields
---@field mass number
---@field inertia tumble.Inertia
---@field center? tumble.Vector
---@field surface? tumble.Shape that it is drawn as, and touches with

---@class tumble.Part
---@field shape tumble.Shape
---@field position? tumble.Vector of the part's own origin
---@field orientation? tumble.Orientation
---@field subtract? boolean cuts a hole

---@class tumble.MeshFields
---@field file string
---@field scale? number|tumble.Vector
---@field shell? boolean
---@field mass? number
---@field density? number

---tumble.shape.NAME { ... } makes a shape, for each NAME that a plugin provides. A solid takes mass or density.
---@class tumble.shape
---@field box fun(fields: { size: tumble.Vector, mass?: number, density?: number }): tumble.Shape
---@field sphere fun(fields: { radius: number, mass?: number, density?: number }): tumble.Shape
---@field ellipsoid fun(fields: { radii: tumble.Vector, mass?: number, density?: number }): tumble.Shape
---@field cylinder fun(fields: { radius: number, height: number, mass?: number, density?: number }): tumble.Shape
---@field capsule fun(fields: { radius: number, height: number, mass?: number, density?: number }): tumble.Shape
---@field cone fun(fields: { radius: number, height: number, mass?: number, density?: number }): tumble.Shape
---@field rectangle fun(fields: { size: number[], mass?: number, density?: number }): tumble.Shape
---@field disc fun(fields: { radius: number, mass?: number, density?: number }): tumble.Shape
---@field polygon fun(fields: { points: number[][], height?: number, mass?: number, density?: number }): tumble.Shape
---@field mesh fun(fields: tumble.MeshFields): tumble.Shape
---@field points fun(fields: { positions: tumble.Vector[], masses: number[] }): tumble.Shape
---@field custom fun(fields: tumble.CustomFields): tumble.Shape
---@field compound fun(fields: { parts: tumble.Part[], mass?: number }): tumble.Shape
---@field [string] fun(fields: table): tumble.Shape
tumble.shape = {}

---Theorems on bare tensors. A tensor is a symmetric matrix, or a list of three diagonal moments.
---@class tumble.inertia
tumble.inertia = {}

---The parallel-axis theorem: the tensor about a point away from the centre of mass.
---@param inertia tumble.Inertia about the centre of mass
---@param mass number
---@param offset tumble.Vector from the centre of mass to the point
---@return tumble.Mat
function tumble.inertia.shift(inertia, mass, offset) end

---The tensor of the body after a turn R, which is R I R^T.
---@param inertia tumble.Inertia
---@param rotation tumble.Orientation|tumble.Matrix
---@return tumble.Mat
function tumble.inertia.rotate(inertia, rotation) end

---The moment about an axis through the tensor's own point.
---@param inertia tumble.Inertia
---@param axis tumble.Vector of any length but zero
---@return number
function tumble.inertia.moment(inertia, axis) end

---The principal moments and axes.
---@param inertia tumble.Inertia
---@return tumble.Vec moments ascending
---@return tumble.Mat axes a proper rotation, whose columns are the moments' axes
function tumble.inertia.principal(inertia) end

-- Bodies

---@class tumble.Pivot
---@field point? tumble.Vector on the body
---@field at? tumble.Vector in the world; the origin by default

---@class tumble.BodyFields
---@field shape? tumble.Shape in place of mass and inertia
---@field mass? number alone, it makes a particle, which doesn't turn
---@field inertia? tumble.Inertia|number about the centre of mass, in body axes; one number in a planar world
---@field position? tumble.Vector of the centre of mass
---@field velocity? tumble.Vector of the centre of mass
---@field orientation? tumble.Orientation body to world
---@field angular_velocity? tumble.Vector in world axes
---@field body_rates? tumble.Vector the angular velocity in body axes, in place of angular_velocity
---@field pivot? tumble.Pivot pins a point of the body; position and velocity then follow from the rotation
---@field angle? number about z, in a planar world
---@field spin? number about z, in a planar world

---A body of a world, made by world:add. The fields from position to spin can be assigned. A point on a body is in body
---axes, from the shape's origin, or from the centre of mass where there is no shape.
---@class tumble.Body
---@field position tumble.Vec of the centre of mass
---@field velocity tumble.Vec of the centre of mass
---@field orientation tumble.Quat the unit quaternion nearest to raw_matrix
---@field angular_velocity tumble.Vec in world axes
---@field body_rates tumble.Vec the angular velocity in body axes
---@field angle number about z in a planar world, in (-pi, pi]
---@field spin number about z in a planar world
---@field mass number
---@field inertia tumble.Mat about the centre of mass, in body axes
---@field world_inertia tumble.Mat the same in world axes
---@field angular_momentum tumble.Vec about its own centre of mass, in world axes
---@field kinetic_energy number
---@field raw_matrix tumble.Mat the attitude R that the integrator holds, deformed or not
---@field deformation number the Frobenius norm of R^T R - 1
---@field particle boolean whether it has no inertia
---@field shape? tumble.Shape
---@field pivot? tumble.Pivot
local body = {}

---Where a point on the body is in the world.
---@param point tumble.Vector
---@return tumble.Vec
function body:point(point) end

---Changes the momentum at once, between steps.
---@param impulse tumble.Vector in world axes
---@param point? tumble.Vector on the body; the centre of mass by default
function body:apply_impulse(impulse, point) end

---Adds a force in world axes. It belongs inside a function given to world:add_force.
---@param force tumble.Vector
---@param point? tumble.Vector on the body; the centre of mass by default
function body:apply_force(force, point) end

---Adds a torque in world axes. It belongs inside a function given to world:add_force.
---@param torque tumble.Vector|number a number is about z, in a planar world
function body:apply_torque(torque) end

---Adds a force in body axes. It belongs inside a function given to world:add_force.
---@param force tumble.Vector
---@param point? tumble.Vector on the body; the centre of mass by default
function body:apply_body_force(force, point) end

---Adds a torque in body axes. It belongs inside a function given to world:add_force.
---@param torque tumble.Vector|number a number is about z, in a planar world
function body:apply_body_torque(torque) end

-- Forces

---@class tumble.Force
---@class tumble.Handle
---@class tumble.Snapshot

---@class tumble.SpringFields
---@field a tumble.Body
---@field b? tumble.Body
---@field anchor? tumble.Vector a world point, in place of b
---@field a_point? tumble.Vector
---@field b_point? tumble.Vector
---@field stiffness number
---@field length? number at rest
---@field damping? number

---@class tumble.ConstantFields
---@field body tumble.Body
---@field force? tumble.Vector
---@field torque? tumble.Vector|number
---@field point? tumble.Vector
---@field frame? "world"|"body"

---tumble.force.NAME { ... } makes a force for world:add_force, for each NAME that a plugin provides.
---@class tumble.force
---@field spring fun(fields: tumble.SpringFields): tumble.Force
---@field constant fun(fields: tumble.ConstantFields): tumble.Force
---@field drag fun(fields: { body?: tumble.Body, linear?: number, angular?: number }): tumble.Force
---@field central fun(fields: { mu: number, gradient?: boolean }): tumble.Force
---@field mutual fun(fields: { G: number }): tumble.Force
---@field [string] fun(fields: table): tumble.Force
tumble.force = {}

-- Joints

---What joins body a to body b, or to the world. tumble.joint.NAME makes it, and world:add_joint sets it to work. Only a
---hinge or slider has a value, and with it a spring, a damper, a motor, limits, friction, a rotor and a gear.
---@class tumble.Joint
---@field kind string the NAME that made it
---@field name? string
---@field a tumble.Body
---@field b? tumble.Body
---@field at tumble.Vec its point on a, where that is now in the world
---@field b_at tumble.Vec its point on b, or on the world
---@field axis? tumble.Vec its axis in a, as that points now
---@field b_axis? tumble.Vec its axis in b, or in the world
---@field gap number how far it is from holding: the largest of a distance, an angle and its gear's violation
---@field reaction { force: tumble.Vec, torque: tumble.Vec } that hold it, on a, in world axes and about its point
---@field value number the turn or travel of a against b since it was added, whole turns included
---@field rate number of the value
---@field effort number it can be assigned, like all that follow but the last two
---@field stiffness number
---@field rest number
---@field damping number
---@field lower? number a rigid limit of its value, which may lie beyond a turn
---@field upper? number
---@field restitution number the share of its rate with which it leaves a limit
---@field friction number the largest effort that holds it still, and the effort against it when it moves
---@field armature number a rotor's inertia, which adds armature * rate^2 / 2 to the kinetic energy
---@field kp number its motor gives effort + kp * (target - value) - kd * rate
---@field kd number
---@field target number
---@field max_effort? number the most that the motor gives, either way
---@field follows? tumble.Joint the leader of its gear
---@field ratio number of its rate to the leader's
local joint = {}

---Adds to the effort of its drive. It belongs inside a function given to world:add_force.
---@param effort number
function joint:apply_effort(effort) end

---@class tumble.JointFields
---@field a tumble.Body
---@field b? tumble.Body the world by default
---@field name? string for messages and results
---@field at? tumble.Vector in the world, as the bodies stand when it is added; a's centre of mass by default

---@class tumble.DrivenJointFields: tumble.JointFields
---@field axis? tumble.Vector in world axes; z by default
---@field effort? number
---@field stiffness? number
---@field rest? number
---@field damping? number
---@field lower? number a rigid limit of its value, which may lie beyond a turn
---@field upper? number
---@field restitution? number the share of its rate with which it leaves a limit
---@field friction? number the largest effort that holds it still, and the effort against it when it moves
---@field armature? number a rotor's inertia, which adds armature * rate^2 / 2 to the kinetic energy
---@field kp? number its motor gives effort + kp * (target - value) - kd * rate
---@field kd? number
---@field target? number
---@field max_effort? number the most that the motor gives, either way
---@field follows? tumble.Joint the leader of its gear
---@field ratio? number of its rate to the leader's

---@class tumble.UniversalFields: tumble.JointFields
---@field axis? tumble.Vector in world axes, and fixed in a; z by default
---@field b_axis tumble.Vector in world axes, and fixed in b

---@class tumble.PlaneJointFields: tumble.JointFields
---@field axis? tumble.Vector the normal, in world axes and fixed in b; z by default

---@class tumble.RodFields
---@field a tumble.Body
---@field b? tumble.Body
---@field name? string for messages and results
---@field anchor? tumble.Vector a world point, in place of b
---@field a_point? tumble.Vector
---@field b_point? tumble.Vector

---tumble.joint.NAME { ... } makes a joint for world:add_joint, for each NAME that a plugin provides.
---@class tumble.joint
---@field ball fun(fields: tumble.JointFields): tumble.Joint
---@field hinge fun(fields: tumble.DrivenJointFields): tumble.Joint
---@field slider fun(fields: tumble.DrivenJointFields): tumble.Joint
---@field universal fun(fields: tumble.UniversalFields): tumble.Joint
---@field plane fun(fields: tumble.PlaneJointFields): tumble.Joint
---@field weld fun(fields: tumble.JointFields): tumble.Joint
---@field rod fun(fields: tumble.RodFields): tumble.Joint
---@field [string] fun(fields: table): tumble.Joint
tumble.joint = {}

-- Worlds

---@class tumble.WorldFields
---@field integrator? tumble.Method a name, or { NAME, OPTION = VALUE }; "rk4_quat" by default
---@field gravity? tumble.Vector an acceleration; none by default
---@field planar? boolean keeps all motion in the plane z = 0

---@class tumble.Event
---@field time number
---@field kind "when"|"impact"|"release"|"stick"|"slip"|"saturate"|"unsaturate"
---@field name string of its guard, joint or contact

---Bodies, the forces on them, and an integrator. A step that fails raises an error, and leaves every body at the last
---completed step, tick or event of a guard.
---@class tumble.World
---@field time number free of summation error
---@field bodies tumble.Body[] in the order in which they were added
---@field joints tumble.Joint[] in the order in which they were added
---@field events tumble.Event[] the latest 10,000, oldest first
---@field gap number the largest of its joints' gaps; 0 without joints
---@field integrator string the label of the method in use
---@field evaluations integer the load evaluations that methods have called for
---@field mended boolean a loop has had to be projected, though the method did not ask for that
---@field accepted_steps integer the inner steps of a method with a tolerance; the most that any body has taken
---@field rejected_steps integer those that it tried and took back
---@field gravity tumble.Vec an acceleration; it can be assigned
---@field planar boolean
---@field loads "none"|"uniform"|"general" what acts on the bodies
---@field threads integer the most that a step may use; it can be assigned
local world = {}

---Makes an empty world at time 0.
---@param fields? tumble.WorldFields
---@return tumble.World
function tumble.world(fields) end

---Adds a body.
---@param fields tumble.BodyFields
---@return tumble.Body
function world:add(fields) end

---Takes n steps of dt.
---@param dt number may be negative
---@param n? integer 1 by default
function world:step(dt, n) end

---@class tumble.RunFields
---@field duration number
---@field dt number
---@field every? integer the steps between calls of observe; 1 by default
---@field observe? fun(world: tumble.World): any also runs at the start and the end; returning false stops the run

---Steps for a duration. The last step is shortened to end on it.
---@param fields tumble.RunFields
---@return integer steps
function world:run(fields) end

---Swaps the method between two steps. Only the physical state is carried across.
---@param method tumble.Method a name, or { NAME, OPTION = VALUE }; all take label, storage, project, substeps, locate
function world:set_integrator(method) end

---Adds a force: one of tumble.force, or a function. A function runs at every stage of every step, sees that stage's
---time and state, and calls body:apply_force and its kin.
---@param force tumble.Force|fun(t: number)
---@param options? { potential?: (fun(): number), uses_velocity?: boolean } a function's energy, and what it reads
---@return tumble.Handle handle for world:remove
function world:add_force(force, options) end

---Adds a joint between bodies as they stand. The next step mends velocities that break it, as an impact would.
---@param made tumble.Joint by one of tumble.joint
---@return tumble.Joint
function world:add_joint(made) end

---Poses the mechanisms of these joints, or with none makes all joints hold. The world, or else the oldest body, stays,
---and other joints keep their values and rates as far as loops allow. If there is no such pose, nothing changes.
---@param targets? table<tumble.Joint, { value?: number, rate?: number }>
function world:assemble(targets) end

---Calls a function between steps, now and at each period from now. A step that crosses a tick is split there.
---@param period number
---@param tick fun(t: number)
---@return tumble.Handle handle for world:remove
function world:every(period, tick) end

---@class tumble.WhenOptions
---@field crossing? "down"|"up"|"any" "down" by default
---@field name? string for world.events and messages

---Cuts the step in which a guard crosses zero, and calls a handler there.
---@param guard fun(t: number): number reads the world, and keeps no state
---@param handler fun(t: number) may do what a tick may
---@param options? tumble.WhenOptions
---@return tumble.Handle handle for world:remove
function world:when(guard, handler, options) end

---Removes a body, a joint, a contact, a force, or what world:every or world:when added.
---@param item tumble.Body|tumble.Joint|tumble.Contact|tumble.Handle|tumble.Force
function world:remove(item) end

---The kinetic energy plus every known potential.
---@return number
function world:energy() end

---The total momentum.
---@return tumble.Vec
function world:momentum() end

---The total angular momentum about the origin.
---@return tumble.Vec
function world:angular_momentum() end

---The sums of the magnitudes of the terms of two totals, which is the scale of their round-off.
---@return number energy
---@return number angular_momentum
function world:magnitudes() end

---Saves the time and the state, but not a script's own variables.
---@return tumble.Snapshot
function world:snapshot() end

---Goes back to a snapshot. What follows repeats bit for bit.
---@param snapshot tumble.Snapshot
function world:restore(snapshot) end

-- Scenes and studies

---A problem that a study can build again and again.
---@class tumble.Scene
---@field name? string
---@field summary? string one line, for `tumble list`
---@field duration? number a study has to give one if the scene doesn't
---@field drift_duration? number for `drift`, in place of 100 durations
---@field dt? number a sensible step
---@field gravity? tumble.Vector
---@field planar? boolean
---@field params? table<string, any> defaults, which a study's params override
---@field invariants? table<string, fun(world: tumble.World, params: table): any> each gives a number or a vector
---@field methods? (string|table)[] those that suit it, for a study or `simulate` that names none
---@field build fun(world: tumble.World, params: table) adds the bodies, and all that acts on them

---The table of a scene.
---@param scene tumble.Scene|string a table, a file of Lua, URDF or MJCF, or a built-in scene's name
---@return tumble.Scene
function tumble.scene(scene) end

---What a study returns: plain data that prints as a table.
---@class tumble.Result
local result = {}

---@class tumble.SaveOptions
---@field x? string what a plot runs along: "dt", "seconds", "evaluations" or "time", as the study allows
---@field y? string the quantity that a plot shows
---@field xscale? "log"|"linear"
---@field yscale? "log"|"linear"
---@field xrange? number[]
---@field yrange? number[]
---@field xlabel? string
---@field ylabel? string
---@field title? string|false
---@field size? integer[] width and height, in pixels of 1/96 inch
---@field panels? integer
---@field guides? boolean whether to draw slope guides
---@field floor? boolean whether to draw the round-off floor
---@field replay? number|boolean the replay's step, or false for none
---@field scene? tumble.Scene|string the scene to replay, for a result that was loaded from a file

---Saves the result. A save that fails leaves the old file whole.
---@param path string ends in .json, .csv, .tex, .svg, .png, .pdf or .html
---@param options? tumble.SaveOptions
function result:save(path, options) end

---Reads a result that was saved as JSON, by this release or an earlier one.
---@param path string
---@return tumble.Comparison|tumble.Drift|tumble.Advice
function tumble.load_result(path) end

-- Plugins and methods of one's own

---A parameter of something that a plugin provides.
---@class tumble.Param
---@field name string
---@field type string
---@field help? string
---@field required? boolean
---@field default? any
---@field choices? string[]
---@field fields? tumble.Param[] of each record
---@field length? integer of an array
---@field width? integer of each element of an array
---@field low? number
---@field high? number

---What tumble.list says of one thing that is installed.
---@class tumble.Record
---@field name string
---@field summary string
---@field kind? "integrator"|"shape"|"force"|"joint"|"contact"
---@field path? string of its plugin
---@field params? tumble.Param[]
---@field order? number of an integrator, under any loads
---@field free_order? number without torques; math.huge if it is exact
---@field attitude? "quat"|"matrix"
---@field language? "C"|"Lua"
---@field precision? "double"|"single"
---@field symmetric? boolean a step of -h undoes a step of h
---@field keeps_momentum? boolean a free body's angular momentum, to round-off
---@field time_stepping? boolean it steps through the events of limits and contacts, and locates none
---@field steps_one_body? boolean it is an engine: a plain function that steps one body
---@field treats_joints? boolean it holds joints itself, where other methods get their reactions as loads
---@field keeps_energy? boolean a free body's energy, to round-off
---@field tableau_order? integer of a Butcher tableau: the order that its coefficients have
---@field equations? integer of a joint
---@field drive_params? tumble.Param[] of a joint: the fields that it takes beyond `params`, such as its limits
---@field value? "angle"|"length" what a joint's value is, if it has one
---@field touches? boolean whether a shape can take part in contact
---@field potential? boolean whether a force has one
---@field couples_all? boolean whether a force makes all bodies act on one another

---What is installed or loaded.
---@param kind "integrators"|"simulators"|"shapes"|"forces"|"joints"|"contacts"|"scenes"
---@return tumble.Record[]
function tumble.list(kind) end

---Loads a plugin, which is code and runs with your rights.
---@param path string of a .so file
---@return tumble.Record[] provided
function tumble.load(path) end

---Loads a plugin again after a rebuild. Live worlds move to the new code at their next step. A broken file is refused,
---and the old code runs on.
---@param path string of a .so file
---@return tumble.Record[] provided
function tumble.reload(path) end

---Integrators that a script makes. Each is then used by its name, like any other.
---@class tumble.integrator
tumble.integrator = {}

---@class tumble.TableauFields
---@field name string
---@field summary? string one line, for `tumble list`
---@field order? number left out, it is only measured
---@field free_order? number without torques
---@field a number[][] row i has i - 1 entries
---@field b number[] the weights
---@field attitude? "quat"|"matrix"|"lie" "lie" is Munthe-Kaas's form

---Makes an explicit Runge-Kutta method from a Butcher tableau. It runs in C.
---@param fields tumble.TableauFields
function tumble.integrator.tableau(fields) end

---@class tumble.DefineFields
---@field name string
---@field summary? string one line, for `tumble list`
---@field order? number left out, it is only measured
---@field free_order? number without torques
---@field options? table<string, any> their defaults
---@field attitude? "quat"|"matrix"
---@field step fun(state: table[], t: number, h: number, accelerate: function, memory: table, options: table): any

---Makes an integrator from a Lua function that returns the new state. state[i] has position, velocity, orientation,
---body_rates, mass and inertia. accelerate(t, state)[i] has linear and force in world axes, and angular and body_torque
---in body axes. memory is a table that lasts until a swap, a tick or a change to the world.
---@param fields tumble.DefineFields
function tumble.integrator.define(fields) end

-- The program

---The version, the instruction set in use and the number of threads.
---@return { version: string, simd: string, threads: integer }
function tumble.info() end

---Seconds on a monotonic clock, for timing.
---@return number
function tumble.clock() end

---Prints what there is to know about a function, an object, or the name of anything that tumble.list has.
---@param topic? any such as tumble.compare, "world:run" or "rk4_quat"; an overview by default
function tumble.help(topic) end

return tumble
