--!strict
-- The globals of compute: shaders, buffers, readbacks and what the GPU holds.

export type ProgramState = "absent" | "pending" | "ready" | "failed"
export type ReadbackState = "pending" | "ready" | "failed" | "drained"
export type BufferUsage = "readback" | "vertex" | "index" | "indirect" | "storage"
export type AbsentReason = "resident" | "notPublished" | "replaced" | "nameUnused" | "ownerAbsent" | "unowned"

--- Data on its way back from the GPU. Each of the three results drains it: they give nil before it
--- has arrived, and after it has been drained.
declare extern type Readback with
	function ready(self): boolean
	--- The second value is the reason for `"failed"`.
	function state(self): (ReadbackState, string?)
	--- Yields until it has arrived. Raises if it failed.
	function wait(self): Readback
	--- Flat numbers in the buffer's type, or a table for each struct.
	function result(self): { any }?
	--- The raw words, padding included.
	function resultU32(self): { number }?
	--- The raw bytes, padding included.
	function resultBytes(self): buffer?
end

--- A GPU buffer. Offsets and lengths count from 0. Only `destroy` frees it.
declare extern type ComputeBuffer with
	--- What the inventory, status records and failures call it.
	key: string
	type: string
	len: number
	bytes: number
	--- The bytes from one element to the next.
	stride: number

	--- Takes flat numbers, vectors, or a table for each struct. `offset` counts elements.
	function write(self, values: {} | vector, offset: number?): boolean
	--- `offset` counts 4-byte words.
	function writeU32(self, words: { number }, offset: number?): boolean
	--- `offset` counts bytes.
	function writeBytes(self, data: string | buffer, offset: number?): boolean
	function clear(self): boolean
	--- Copies elements on the GPU. `len` defaults to the rest of `source`.
	function copyFrom(self, source: ComputeBuffer, range: { from: number?, to: number?, len: number? }?): boolean
	--- Starts a read of the buffer as the calls before this one leave it. Needs `"readback"` usage.
	function read(self, offset: number?, len: number?): Readback
	function alive(self): boolean
	function destroy(self): boolean
end

--- Either `type` and `len`, or `size` in bytes.
export type BufferOptions = {
	--- `f32`, `u32`, `i32`, `vec2`, `vec3`, `vec4`, `quat`, `mat4`, a WGSL vector type, or a struct of the shader.
	type: string?,
	len: number?,
	size: number?,
	usage: { BufferUsage }?,
	--- Short for `usage = { "readback" }`.
	readback: boolean?,
	--- 12 or 16, for vec3 elements. Without it the buffer follows its shader.
	stride: number?,
}

--- A buffer's handle, its key, or the name that the shader last made one under.
export type BufferName = ComputeBuffer | string

--- Counts that are left out are 1. `offset` counts the elements of `indirect`.
export type Workgroups = number | { number } | { indirect: BufferName, offset: number? }

export type DispatchOptions = {
	--- One for each binding, in order.
	buffers: { BufferName }?,
	workgroups: Workgroups,
	--- Values for this dispatch alone.
	params: { [string]: number }?,
}

--- The dispatches of one shader over one set of resources.
export type StatusRecord = {
	shader: string,
	target: string,
	--- Whether the most recent one ran.
	ok: boolean,
	dispatches: number,
	failures: number,
	--- Kept after a recovery.
	lastError: string?,
	--- True when it ran on the program that a failed edit left in place.
	stale: boolean?,
}

export type Binding = {
	name: string,
	kind: string,
	access: string?,
	element: string?,
	array: boolean?,
	stride: number?,
	format: string?,
	sample: string?,
}

export type Param = { name: string, type: "float" | "int", default: number }

--- A resolved `.computeShader` folder.
declare extern type ComputeShader with
	guid: string
	identity: string

	--- Queues a dispatch. True means queued; `status` says whether it ran.
	function dispatch(self, options: DispatchOptions): boolean
	--- Sets the value that later dispatches read.
	function setParam(self, name: string, value: number): boolean
	--- A buffer of zeros that this shader owns. Any shader can bind it.
	function createBuffer(self, name: string, options: BufferOptions): ComputeBuffer
	--- The buffer last made under `name`, unless it was destroyed.
	function buffer(self, name: string): ComputeBuffer?
	--- The parsed `bindings.yaml`, with its defaults filled in.
	function getBindings(self): { bindings: { Binding }, params: { Param } }
	--- Compiles now instead of on the first dispatch. `compute.programState` says how it went.
	function compile(self): boolean
	--- One record for each target, as of the latest frame.
	function status(self): { StatusRecord }
end

--- One row of the inventory.
export type Resource = {
	key: string,
	kind: "buffer" | "texture3d" | "texture2d" | "storage2d" | "history" | "sampler",
	bytes: number,
	extent: { number }?,
	format: string?,
	usage: number,
	usageNames: { string },
	createdFrame: number,
	owner: { shader: string?, name: string, serial: number? },
}

export type Inventory = {
	--- False before the first frame.
	published: boolean,
	resources: { Resource },
	totals: { count: number, bytes: number },
}

export type Diagnosis = {
	key: string,
	exists: boolean,
	reason: AbsentReason,
	resource: Resource?,
	--- The live key with the same owner and name, and the highest serial.
	current: string?,
}

declare compute: {
	--- Takes a reference, a guid or an identity. The second value is the reason for `"failed"`.
	programState: (shader: ComputeShader | string) -> (ProgramState, string?),
	--- Every target whose most recent dispatch failed.
	failing: () -> { StatusRecord },

	--- Every resource held, as of the latest frame.
	observe: () -> Inventory,
	--- The rows of one shader.
	resources: (shader: ComputeShader | string) -> { Resource },
	--- Whether a key names a live resource, and if not, why.
	diagnose: (key: BufferName) -> Diagnosis,
	absentReasons: () -> { AbsentReason },

	isReadbackReady: (readback: Readback) -> boolean,
	readbackState: (readback: Readback) -> (ReadbackState, string?),
	getReadbackResult: (readback: Readback) -> { any }?,
	getReadbackResultU32: (readback: Readback) -> { number }?,
	getReadbackResultBytes: (readback: Readback) -> buffer?,
}

declare asset: {
	--- Takes an identity or a guid. Raises for an unknown one, with the nearest.
	resolve: (name: string, type: "computeShader"?) -> ComputeShader,
}

declare substrate: {
	--- A buffer that no shader owns. Its key is `name`.
	createBuffer: (options: {
		name: string,
		kind: "gpu"?,
		type: string?,
		len: number?,
		size: number?,
		usage: { BufferUsage }?,
		readback: boolean?,
		stride: number?,
	}) -> ComputeBuffer,
}

declare renderer: {
	--- In bytes. `compute` is the inventory's total; the rest is what the runtime keeps for itself.
	gpuMemory: () -> { compute: number, pools: number, staging: number, total: number },
}

declare vfs: {
	--- The JSON text of `/zero/runtime/compute`, or of its `/resources` or `/totals`.
	read: (path: string) -> string,
}
