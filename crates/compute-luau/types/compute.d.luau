--!strict
-- The globals of compute: shaders, buffers, textures, readbacks, jobs, scenes, assets and what the GPU holds.

export type ProgramState = "absent" | "pending" | "ready" | "failed"
export type ReadbackState = "pending" | "ready" | "failed" | "drained"
export type BufferUsage = "readback" | "vertex" | "index" | "indirect" | "storage"
export type AbsentReason = "resident" | "notPublished" | "replaced" | "nameUnused" | "ownerAbsent" | "unowned"

--- A vector or a colour is a list or a vector, and a matrix is a flat list by column. A colour may also be
--- `"#rrggbb"` or `"#rrggbbaa"`, in sRGB.
export type ParamValue = number | boolean | vector | { number } | string
--- A table of numbers alone is named too, since Luau does not widen the type of a table.
export type Params = { [string]: ParamValue } | { [string]: number }

--- Data on its way back from the GPU. Each of the three results drains it: they give nil before it
--- has arrived, and after it has been drained. They raise if it failed, and once for each unseen
--- failure that had reached the resource.
declare extern type Readback with
	function ready(self): boolean
	--- The second value is the reason for `"failed"`.
	function state(self): (ReadbackState, string?)
	--- Yields until it has arrived. Raises if it failed.
	function wait(self): Readback
	--- Flat numbers in the buffer's type, a table for each struct, or a texture's channels.
	function result(self): { any }?
	--- The raw words, padding included.
	function resultU32(self): { number }?
	--- The raw bytes, padding included: in a new buffer, or in `into` from byte `offset` on.
	--- Raises, and does not drain, if they do not fit.
	function resultBytes(self, into: buffer?, offset: number?): buffer?
end

--- A GPU buffer. Offsets and lengths count from 0. It is freed once nothing can name it.
declare extern type ComputeBuffer with
	--- What the inventory, status records and failures call it. Once this is read, only `destroy` frees the buffer.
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
	--- With neither argument, a buffer that has a live count gives that many elements.
	function read(self, offset: number?, len: number?): Readback
	--- The same storage under another element type, which asks for its numbers to be reinterpreted.
	function as(self, type: string, options: { stride: number? }?): ComputeBuffer
	--- The same storage without its live count.
	function whole(self): ComputeBuffer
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
	params: Params?,
	entry: string?,
	label: string?,
}

--- `compute new` writes the tag of every format here.
export type TextureFormat = string
export type TextureOptions = { width: number, height: number, format: TextureFormat }
--- A count of mip levels, or all down to one texel.
export type Mips = number | "all"
export type TargetOptions = { width: number, height: number, format: TextureFormat, layers: number?, mips: Mips? }
export type VolumeOptions = {
	width: number,
	height: number,
	depth: number,
	format: TextureFormat,
	storage: boolean?,
	mips: Mips?,
}
export type SamplerOptions = {
	filter: ("linear" | "nearest")?,
	wrap: ("clamp" | "repeat" | "mirror")?,
	--- By default as `filter`.
	mipFilter: ("linear" | "nearest")?,
	--- Makes it a sampler for a `sampler_comparison`.
	compare: ("never" | "less" | "equal" | "less-equal" | "greater" | "not-equal" | "greater-equal" | "always")?,
}
--- Texels from a corner on. A side that is left out goes to the edge. `z` and `depth` count slices or layers.
export type Region = { x: number?, y: number?, z: number?, width: number?, height: number?, depth: number? }

--- One side of a history pair. It can only be bound, or be a launch's `over`.
declare extern type HistorySide with
	width: number
	height: number
	format: TextureFormat
	function mip(self, level: number): HistorySide
	function layer(self, index: number): HistorySide
end

--- A volume, an image, a storage target or a history pair. Data goes in and out as tight
--- rows, top row first. Writing a pair sets both sides, and reading it gives the last one written.
declare extern type ComputeTexture with
	key: string
	--- The asset's guid, which is also the key. Other textures have none.
	guid: string?
	kind: "texture3d" | "texture2d" | "storage2d" | "history"
	width: number
	height: number
	--- The slices of a volume, or the layers.
	depth: number
	layers: number
	mips: number
	format: TextureFormat
	bytes: number
	--- The side of a history pair that holds the step before. Raises for any other texture.
	previous: HistorySide
	--- The side of a history pair that this step writes. Raises for any other texture.
	current: HistorySide

	--- A view of one mip level, from 0.
	function mip(self, level: number): ComputeTexture
	--- A view of one layer or one face of a cube, from 0.
	function layer(self, index: number): ComputeTexture
	--- Every channel of every texel of the first level. Normalized channels take 0 to 1.
	function write(self, values: {}, region: Region?): boolean
	function writeBytes(self, data: string | buffer, region: Region?): boolean
	--- Copies a texture of the same size and format, or a buffer of exactly the first level's bytes.
	function copyFrom(self, source: ComputeTexture | TextureAsset | ComputeBuffer): boolean
	--- Fills every level after the first, in linear light.
	function generateMips(self): boolean
	function clear(self): boolean
	function read(self, region: Region?): Readback
	--- Writes a `.png` or `.exr` file under the working folder, and yields until it is written.
	--- `srgb` encodes linear colours as sRGB, in a PNG.
	function save(self, path: string, options: { srgb: boolean? }?): boolean
	--- Exchanges a history pair's sides now, if the current one has been written since the last swap.
	function swap(self): boolean
	function alive(self): boolean
	function destroy(self): boolean
end

declare extern type ComputeSampler with
	key: string
	function alive(self): boolean
	function destroy(self): boolean
end

--- A resolved PNG, JPEG, WebP, TGA, Radiance or EXR file.
declare extern type TextureAsset with
	guid: string
	identity: string
	--- Asking for a size makes the texture resident.
	width: number
	height: number
	--- Makes it resident, under its guid. With options, gives a separate texture that decodes sRGB when it is
	--- sampled, or has its mip levels made.
	function handle(self, options: { srgb: boolean?, mips: (boolean | "all")? }?): ComputeTexture
end

export type ResourceKind =
	| "buffer"
	| "texture3d"
	| "storage3d"
	| "texture2d"
	| "storage2d"
	| "texture2dArray"
	| "storage2dArray"
	| "textureCube"
	| "history_curr"
	| "history_prev"
	| "scene_depth"
	| "sampler"
	| "texture_3d"
	| "texture_2d"
	| "storage_2d"

--- `kind` says what the resource is. `name` is its handle, its key or its name.
export type ResourceEntry = { kind: ResourceKind, name: (ComputeBuffer | ComputeTexture | ComputeSampler | string)? }

export type DispatchExOptions = {
	--- One for each binding, in order.
	resources: { ResourceEntry }?,
	workgroups: Workgroups,
	params: Params?,
	entry: string?,
	label: string?,
}

--- Triangles on the GPU. It is freed once nothing can name it, and no object places it.
declare extern type Mesh with
	guid: string
	layout: "full" | "packed"
	vertexCount: number
	triangleCount: number
	--- The raw words of its vertices, in its layout.
	vertices: ComputeBuffer
	indices: ComputeBuffer
	--- The mesh itself, which is resident from the start.
	function handle(self): Mesh
	--- Says that `vertices` was written from outside compute, so that bounds, rays and depth follow.
	function markWritten(self): boolean
	function alive(self): boolean
	--- Removes its objects from the scene too.
	function destroy(self): boolean
end

export type VertexDispatchOptions = {
	--- The mesh for the `vertices` binding, or its guid.
	model: Mesh | string,
	--- One for each of the other bindings, in order. Give these or `resources`.
	buffers: { BufferName }?,
	resources: { ResourceEntry }?,
	workgroups: Workgroups,
	params: Params?,
	entry: string?,
	label: string?,
}

--- What one invocation reported in checked mode.
export type Message = {
	shader: string,
	kind: "assert" | "print" | "bounds" | "race" | "nan",
	--- The author's file, which may be an include.
	file: string,
	line: number,
	--- Its `global_invocation_id`, as `{ x, y, z }`.
	invocation: { number },
	text: string,
	--- The other access of a race, or the store of a NaN.
	other: { file: string, line: number, invocation: { number } }?,
	--- How many invocations the message stands for, if more than one.
	count: number?,
}

--- The dispatches of one shader over one set of resources.
export type StatusRecord = {
	shader: string,
	target: string,
	--- Whether the most recent dispatch succeeded.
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

export type Param = {
	name: string,
	--- `float`, `int`, `uint`, `bool`, `color`, or one such as `vec3`, `vec2u`, `mat4` and `mat4x3`.
	type: string,
	default: number | boolean | { number },
	--- The low and the high end of a slider.
	range: { number }?,
}

--- What a compiled program really touches. Whatever is in doubt counts as used.
export type ShaderUsage = {
	bindings: { [string]: { used: boolean, read: boolean, written: boolean } },
	params: { [string]: boolean },
	functions: { string },
	structs: { string },
}

--- What a run wrote. An append output has a `counter`, and so does one that is counted by it.
export type RunOutput = { buffer: ComputeBuffer, counter: ComputeBuffer? }

--- Columns in one buffer, for a `columns` binding. They count from 0, as in WGSL.
declare extern type ColumnTable with
	function update(self, column: number, data: {} | ComputeBuffer): boolean
	--- A readable copy.
	function column(self, column: number): ComputeBuffer
	function destroy(self): boolean
end

--- A function is called only if the variant needs the input, and may yield.
export type RunInput = ComputeBuffer | RunOutput | ColumnTable | (() -> ComputeBuffer | RunOutput | ColumnTable)

export type RunOptions = {
	--- How many items, or an append output, whose count stays on the GPU.
	n: number | ComputeBuffer | RunOutput,
	--- One that the variant does not use may be left out.
	inputs: { [string]: RunInput }?,
	params: Params?,
	--- Buffers to write, each with room for its `count`, or at its own capacity. The run allocates the other outputs.
	outputs: { [string]: ComputeBuffer | RunOutput }?,
	--- Reused append outputs that go on from their count, instead of from zero.
	keep: { [string]: boolean }?,
}

declare extern type ComputeRun with
	outputs: { [string]: RunOutput }
	--- Frees what the run allocated.
	function destroy(self): boolean
end

--- A program under one choice of its `specialize` parameters.
declare extern type ComputeVariant with
	name: string
	--- The complete text that is compiled.
	function wgsl(self): string
	--- Yields until it is compiled. Raises if it does not compile.
	function usage(self): ShaderUsage
	--- Queues a run. If an input is a function or is left out, it yields until usage is known.
	function run(self, options: RunOptions): ComputeRun
end

--- A shader's files and includes as they were at one time.
declare extern type ComputeProgram with
	function variant(self, options: { specialize: { [string]: string | number | boolean }?, entry: string? }?): ComputeVariant
end

--- `type` and `values`, or `buffer`; the same by position; or a buffer by itself.
export type Column = { type: string?, values: {}?, buffer: (ComputeBuffer | RunOutput)? } | { any } | ComputeBuffer

--- For `require("@builtin::modules.compute_abi") :: ComputeAbi`.
export type ComputeAbi = {
	--- Yields, and gives flat numbers. An append output is cut to its live count.
	read: (source: ComputeBuffer | RunOutput) -> { number },
	--- Yields, and gives how many elements are stored and how many were wanted.
	count: (output: ComputeBuffer | RunOutput) -> (number, number),
	--- Copies the stored count to a 4-byte word of `target`, on the GPU.
	writeCount: (output: ComputeBuffer | RunOutput, target: ComputeBuffer | RunOutput, word: number) -> boolean,
	--- Copies columns into a new table.
	table: (columns: { Column }) -> ColumnTable,
}

--- A buffer of `u32`, `i32` or `f32`. An append output is taken up to its live count.
export type Numbers = ComputeBuffer | RunOutput
export type Op = "add" | "min" | "max"

--- What an algorithm's expression reads as `params.NAME`. A number is an `f32`, a vector a `vec3f`, and
--- a list a float vector or a square matrix. `{ type = "u32", value = 7 }` gives any other type.
export type ExpressionParams = { [string]: ParamValue | { type: string, value: any } | { any } }

--- For `require("@builtin::modules.compute_algorithms") :: ComputeAlgorithms`. Each call queues its
--- work and returns. `by`, `where` and `of` are WGSL expressions of an element `v`, its index `i` and
--- `params`. `out` reuses a buffer for the result.
export type ComputeAlgorithms = {
	--- Gives one scalar, or one vector that is combined by lane.
	reduce: (
		input: Numbers,
		options: { op: Op?, of: string?, params: ExpressionParams?, out: Numbers? }?
	) -> ComputeBuffer,
	--- Gives each element combined with all before it.
	scan: (
		input: Numbers,
		options: { op: Op?, of: string?, params: ExpressionParams?, exclusive: boolean?, out: Numbers? }?
	) -> ComputeBuffer,
	--- Keeps, in order, the elements that meet a condition, or whose flags are not zero.
	compact: (
		input: Numbers,
		options: {
			where: string?,
			params: ExpressionParams?,
			flags: Numbers?,
			out: Numbers?,
			overflow: ("fail" | "drop")?,
		}
	) -> RunOutput,
	--- Sorts whole elements in place. Those with equal keys keep their order.
	sort: (
		elements: Numbers,
		options: { by: string?, params: ExpressionParams?, values: Numbers?, descending: boolean? }?
	) -> (),
	--- Gives a `u32` count for each bin. Only the last bin includes its end, and other values are left out.
	histogram: (
		input: Numbers,
		options: {
			bins: number,
			range: { number } | { low: number, high: number },
			of: string?,
			params: ExpressionParams?,
			out: Numbers?,
		}
	) -> ComputeBuffer,
}

export type PictureOptions = {
	--- How far each channel may be off (1e-5). One level of a PNG is `1 / 255`.
	tolerance: number?,
	--- The share of the texels that may be further off (0).
	outliers: number?,
	--- Encodes linear values as sRGB first, as for `save`.
	srgb: boolean?,
}

--- For `require("@builtin::modules.expect") :: Expect`. Each raises at the caller's line.
export type Expect = {
	--- Compares all the way down, and names the first index that differs. A NaN equals a NaN.
	equal: (actual: any, expected: any) -> (),
	--- The same, with numbers within `tolerance` (1e-5), which is relative for those above 1.
	near: (actual: any, expected: any, tolerance: number?) -> (),
	--- `call` must raise an error that holds `part`. Gives its message.
	raises: (call: () -> ...any, part: string?) -> string,
	--- Compares a texture or a view, as `save` would write it, with a `.png` or `.exr` whose path starts
	--- at the test's folder. A miss writes `NAME.actual.*` and `NAME.diff.*` beside that, and
	--- `compute test --update` accepts it. Yields.
	picture: (texture: ComputeTexture, path: string, tolerance: (number | PictureOptions)?) -> boolean,
}

--- Values by the name of a binding, a param, a `specialize` parameter or an `override`. Only the shader
--- says what each name takes, so the call checks them. A binding takes a handle, a view, a history side,
--- a texture asset, a mesh, a column table, a key, a name, a channel such as `"@scene.depth"`, or a
--- function that gives one. A uniform also takes its contents.
export type LaunchArgs = { [string]: any }

--- The ids to run: so many along each axis, or one for each live element, texel or vertex of a resource.
export type Over =
	| number
	| { number }
	| { x: number, y: number?, z: number? }
	| vector
	| BufferName
	| RunOutput
	| ComputeTexture
	| HistorySide
	| TextureAsset
	| Mesh

export type LaunchOptions = {
	--- May be left out if the arrays, textures and meshes among the arguments all have one size.
	read over: Over?,
	--- Whole workgroups, instead of `over`.
	read workgroups: Workgroups?,
	--- The `@compute` function. By default `main`, or the only one.
	read entry: string?,
	--- For a param that shares its name with a binding.
	read params: Params?,
	--- Given append outputs that go on from their count, instead of from zero.
	read keep: { [string]: boolean }?,
	--- The launch's name in timings.
	read label: string?,
}

--- A buffer for each binding with a `count` or a `capacity` that the entry point writes.
export type LaunchOutputs = { [string]: ComputeBuffer }

--- A resolved `.computeShader` folder.
declare extern type ComputeShader with
	guid: string
	identity: string

	--- Queues the shader over exactly the ids asked for, and gives its outputs. It never yields.
	--- Raises for a wrong name, type or size, and then queues nothing.
	function launch(self, args: LaunchArgs, options: LaunchOptions?): LaunchOutputs
	--- Queues whole workgroups, with resources by position. True means queued; `status` says whether it ran.
	function dispatch(self, options: DispatchOptions): boolean
	--- The same, for a shader that binds textures or samplers too.
	function dispatchEx(self, options: DispatchExOptions): boolean
	--- The same, for a shader with a `vertices` binding.
	function dispatchOnVertices(self, options: VertexDispatchOptions): boolean
	--- Sets the value that later launches and dispatches read.
	function setParam(self, name: string, value: ParamValue): boolean
	--- A buffer of zeros that this shader owns. Any shader can bind it.
	function createBuffer(self, name: string, options: BufferOptions): ComputeBuffer
	--- The buffer last made under `name`, unless it was destroyed.
	function buffer(self, name: string): ComputeBuffer?
	function createTexture3D(self, name: string, options: VolumeOptions): ComputeTexture
	function createStorageTexture2D(self, name: string, options: TargetOptions): ComputeTexture
	--- Two storage targets that swap after each frame that writes the current one.
	function createTextureHistory(self, name: string, options: TargetOptions): ComputeTexture
	--- Linear and clamped, unless the options say otherwise.
	function createSampler(self, name: string, options: SamplerOptions?): ComputeSampler
	--- `source` holds tight rows of texels. The same name, size and format fill the same texture.
	function copyBufferToTexture(self, name: string, source: ComputeBuffer, options: TextureOptions): ComputeTexture
	function getSource(self): string
	--- Overwrites `shader.wgsl`, and compiles it.
	function setSource(self, wgsl: string): boolean
	--- Frees the program, which the next launch or dispatch compiles again. Its resources live on.
	function release(self): boolean
	--- The parsed `bindings.yaml`, with its defaults filled in.
	function getBindings(self): { bindings: { Binding }, params: { Param } }
	--- Compiles now instead of on the first dispatch. `compute.programState` says how it went.
	function compile(self): boolean
	--- The same value until one of the shader's files or includes changes.
	function program(self): ComputeProgram
	--- Yields until it is compiled. Raises if there is no program.
	function usage(self, options: { entry: string? }?): ShaderUsage
	--- One record for each target, as of the latest frame.
	function status(self): { StatusRecord }
end

--- One row of the inventory.
export type Resource = {
	key: string,
	kind: "buffer" | "texture3d" | "texture2d" | "storage2d" | "history" | "sampler",
	bytes: number,
	extent: { number }?,
	mips: number?,
	format: string?,
	usage: number,
	usageNames: { string },
	createdFrame: number,
	owner: { shader: string?, name: string, serial: number? },
}

export type MemorySums = {
	count: number,
	--- The sum of the sizes.
	nominalBytes: number,
	--- Each allocation, and each overlap of ranges in one, counted once.
	allocatedBytes: number,
	--- The distinct allocations, whole, even where only a range of a host's buffer is filed.
	backingBytes: number,
	--- Like `allocatedBytes`, with an append output counted up to its count.
	liveBytes: number,
	reclaimableBytes: number,
}

export type MemoryRow = Resource & {
	liveBytes: number,
	lastBoundFrame: number?,
	--- By the GPU.
	lastWrittenFrame: number?,
	reclaimable: ("superseded" | "ownerGone" | "neverUsed")?,
}

export type MemoryReport = MemorySums & {
	frame: number,
	--- By guid, or `"unowned"`.
	byOwner: { [string]: MemorySums & { identity: string? } },
	--- By a texture's format or a buffer's element type.
	byFormat: { [string]: MemorySums },
	resources: { MemoryRow },
	allocator: { confirmedBytes: number, paddedBytes: number, deviceBytes: number, reservedBytes: number }?,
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
	--- Takes the messages that have arrived since the last call, and the number dropped past a limit.
	messages: () -> ({ Message }, number),
	--- Whether shaders run in checked mode. If not, there are no messages.
	isChecked: () -> boolean,

	--- `cpu` is true for a software adapter, on which a script may want to do less.
	adapter: () -> { name: string, backend: string, cpu: boolean },
	--- Every resource held, as of the latest frame.
	observe: () -> Inventory,
	--- The rows of one shader.
	resources: (shader: ComputeShader | string) -> { Resource },
	--- Whether a key names a live resource, and if not, why.
	diagnose: (key: BufferName | ComputeTexture | ComputeSampler) -> Diagnosis,
	absentReasons: () -> { AbsentReason },
	--- Yields, and says what the resources needed as of the call. It frees nothing.
	memoryReport: () -> MemoryReport,

	isReadbackReady: (readback: Readback) -> boolean,
	readbackState: (readback: Readback) -> (ReadbackState, string?),
	getReadbackResult: (readback: Readback) -> { any }?,
	getReadbackResultU32: (readback: Readback) -> { number }?,
	getReadbackResultBytes: (readback: Readback, into: buffer?, offset: number?) -> buffer?,

	-- Deprecated. Each warns once, and records no dependency.
	registerShader: (name: string, wgsl: string, entryPoint: string?) -> boolean,
	registerShaderEx: (name: string, wgsl: string, entryPoint: string?) -> boolean,
	destroyShader: (name: string) -> boolean,
	destroyShaderEx: (name: string) -> boolean,
	compile: (shader: ComputeShader | string) -> boolean,
	compileByName: (identity: string) -> boolean,
	dispatch: (name: string, options: DispatchOptions) -> boolean,
	dispatchEx: (name: string, options: DispatchExOptions) -> boolean,
	dispatchOnVertices: (name: string, options: VertexDispatchOptions) -> boolean,
	setParam: (name: string, param: string, value: ParamValue) -> boolean,
	createBuffer: (name: string, options: { size: number, readback: boolean? }) -> ComputeBuffer,
	destroyBuffer: (name: string) -> boolean,
	readBuffer: (name: string, offset: number?, len: number?) -> Readback,
	writeBuffer: (name: string, values: {}, offset: number?) -> boolean,
	writeBufferU32: (name: string, words: { number }, offset: number?) -> boolean,
	writeBufferBytes: (name: string, data: string | buffer, offset: number?) -> boolean,
}

export type Inspection = {
	identity: string,
	guid: string,
	status: ProgramState,
	source: string?,
	errors: { string },
	readme: string?,
	metadata: any,
}

declare asset: {
	--- Takes an identity or a guid, and records the dependency. Raises for an unknown one, with the nearest.
	resolve: ((name: string, type: "computeShader"?) -> ComputeShader)
		& ((name: string, type: "texture") -> TextureAsset)
		& ((name: string, type: "mesh") -> Mesh),
	--- The identities of every asset of a type.
	list: (type: ("computeShader" | "texture" | "mesh")?) -> { string },
	--- A shader's files and state. It compiles nothing.
	inspect: (shader: ComputeShader | string) -> Inspection,
	--- The identities resolved so far, and those of the shaders of jobs and passes.
	dependencies: () -> { string },
}

--- A launch that repeats on every frame.
declare extern type Job with
	--- Those of the latest frame.
	outputs: LaunchOutputs
	--- Changes the fields that are given, as a pass's `set` does.
	function set(self, fields: {
		shader: (ComputeShader | string)?,
		args: LaunchArgs?,
		over: Over?,
		workgroups: Workgroups?,
		entry: string?,
		params: Params?,
		keep: { [string]: boolean }?,
		label: string?,
	}): boolean
	function cancel(self): boolean
end

export type JobSpec = {
	phase: ("early" | "main" | "late")?,
	--- A shader, with the arguments and the options of `launch`.
	executor: {
		kind: "compute"?,
		shader: ComputeShader | string,
		args: LaunchArgs?,
		over: Over?,
		workgroups: Workgroups?,
		entry: string?,
		params: Params?,
		keep: { [string]: boolean }?,
		label: string?,
		--- Instead of `args`, as for `dispatch` or `dispatchEx`. Either needs `workgroups`.
		buffers: { BufferName }?,
		resources: { ResourceEntry }?,
	},
}

declare jobs: {
	register: (spec: JobSpec) -> Job,
}

declare profiler: {
	--- GPU time by shader, for the latest frame with dispatches whose timings have arrived.
	gpuFrame: () -> { { name: string, ms: number, dispatches: number } },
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
	--- A texture that no shader owns. Shaders sample it, and write it if its format allows.
	createTexture: (options: {
		name: string?,
		width: number,
		height: number,
		format: TextureFormat,
		--- At most one of these four gives another shape than one 2D picture. `cube` may count cubes.
		depth: number?,
		layers: number?,
		cube: (boolean | number)?,
		dimension: "1d"?,
		mips: Mips?,
	}) -> ComputeTexture,
}

--- Three numbers, as a list or a vector.
export type Point = { number } | vector

--- A 4 by 4 matrix: 16 numbers, by column.
export type Matrix = { number }

--- For `require("@builtin::modules.matrix") :: MatrixModule`. Right-handed, as the scene's camera is.
--- No call changes its arguments.
export type MatrixModule = {
	identity: () -> Matrix,
	translation: (offset: Point) -> Matrix,
	--- Counter-clockwise, seen from the tip of the axis, which may have any length but zero.
	rotation: (axis: Point, radians: number) -> Matrix,
	--- One number scales every axis.
	scale: (factors: Point | number) -> Matrix,
	--- From the world to a camera that looks along -z: the `view` of `@scene.camera`. `up` is +y unless it is given.
	lookAt: (eye: Point, target: Point, up: Point?) -> Matrix,
	--- The `projection` of `@scene.camera`. `fov` is vertical, in degrees, and `aspect` is width over height.
	--- Depth runs from 0 at `near` (0.1) to 1 at `far` (1,000).
	perspective: (fov: number, aspect: number, near: number?, far: number?) -> Matrix,
	--- A parallel projection of a box around the camera's axis, with depth as for `perspective`.
	orthographic: (width: number, height: number, near: number?, far: number?) -> Matrix,
	--- The product, which applies the last matrix first.
	multiply: (a: Matrix, b: Matrix, ...Matrix) -> Matrix,
	--- Raises if the matrix is singular.
	inverse: (m: Matrix) -> Matrix,
	transpose: (m: Matrix) -> Matrix,
	--- Moves a point, and divides by its w.
	transform: (m: Matrix, point: Point) -> vector,
	--- Turns and scales a direction, and leaves out the translation.
	transformDirection: (m: Matrix, direction: Point) -> vector,
}

--- Each list is flat, or has a vector or a list for each vertex. Indices count from 0.
export type MeshOptions = {
	positions: { any },
	indices: { number }?,
	normals: { any }?,
	--- Four numbers each: the last is the handedness.
	tangents: { any }?,
	uvs: { any }?,
	--- Four numbers each.
	colors: { any }?,
	layout: ("full" | "packed")?,
}

--- Each corner is a list of three numbers.
export type Bounds = { min: { number }, max: { number } }

--- White, matt and dark, unless it says otherwise. `base_color` may have an alpha.
export type Material = { base_color: Point?, emissive: Point?, metallic: number?, roughness: number? }

--- A mesh with a place and a material.
declare extern type SceneObject with
	--- What a hit on it gives as `instance`.
	slot: number
	mesh: Mesh
	--- The name of the glTF node that it came from.
	name: string?
	--- The index that `zeroMaterial` takes. This and `transform` are nil once it is removed.
	material: number?
	transform: { number }?
	--- 16 numbers, by column.
	function setTransform(self, transform: { number }): boolean
	function setMaterial(self, material: Material): boolean
	function alive(self): boolean
	function remove(self): boolean
end

export type CameraOptions = {
	position: Point,
	target: Point,
	--- Vertical, in degrees.
	fov: number,
	width: number,
	height: number,
	up: Point?,
	--- 0.1 and 1,000 unless they are given.
	near: number?,
	far: number?,
}

--- A string is a key, a name, or a channel: `@scene.depth`, `.material`, `.environment` or `.camera`.
export type PassResource = ComputeBuffer | ComputeTexture | HistorySide | ComputeSampler | Mesh | ResourceEntry | string

--- A shader, with the arguments and the options of `launch`.
export type PassOptions = {
	shader: ComputeShader | string,
	args: LaunchArgs?,
	over: Over?,
	workgroups: Workgroups?,
	entry: string?,
	params: Params?,
	keep: { [string]: boolean }?,
	label: string?,
	--- Another spelling of `args`, for resources alone.
	bind: { [string]: PassResource }?,
	--- Runs on one frame only, and once more after each `set`.
	once: boolean?,
}

--- A launch that runs on every frame, after the scripts and the jobs.
declare extern type ComputePass with
	--- What its shader's status calls it.
	target: string
	--- Those of the latest frame.
	outputs: LaunchOutputs
	--- Changes the fields that are given. `args`, `params`, `keep` and `bind` change name by name, and `false`
	--- takes one away, unless that name takes a boolean.
	function set(self, fields: {
		shader: (ComputeShader | string)?,
		args: LaunchArgs?,
		over: Over?,
		workgroups: Workgroups?,
		entry: string?,
		params: Params?,
		keep: { [string]: boolean }?,
		label: string?,
		bind: { [string]: PassResource | false }?,
		once: boolean?,
	}): boolean
	function remove(self): boolean
end

declare renderer: {
	mesh: {
		create: (options: MeshOptions) -> Mesh,
		--- In the mesh's own space. After a shader has written it, as of a frame or two ago.
		bounds: (mesh: Mesh | string) -> Bounds,
		boundsSource: (mesh: Mesh | string) -> "geometry" | "compute",
	},
	scene: {
		--- `transform` is 16 numbers, by column.
		add: (options: { mesh: Mesh | string, transform: { number }?, material: Material? }) -> SceneObject,
		--- Adds the nodes of a glTF file, with their materials.
		load: (name: string, options: { transform: { number }? }?) -> { SceneObject },
		--- Around every object, in the world. Nil if there are none.
		bounds: () -> Bounds?,
	},
	setCamera: (options: CameraOptions) -> boolean,
	--- Takes an equirectangular picture.
	setEnvironment: (picture: (TextureAsset | ComputeTexture)?) -> boolean,
	--- Lets passes trace the scene.
	setRaytrace: (on: boolean) -> boolean,
	raytraceCapability: () -> "hardware" | "software",
	addPass: (options: PassOptions) -> ComputePass,
	--- In bytes. `compute` is the inventory's total; the rest is what the runtime keeps for itself.
	gpuMemory: () -> { compute: number, pools: number, staging: number, total: number },
}

declare vfs: {
	--- The bytes of a file under an asset root; or the JSON of `/zero/runtime/compute`, its `/resources` or its `/totals`.
	read: (path: string) -> string,
	--- The same file as UTF-8 text, from UTF-8, UTF-16 or Windows-1252. Raises if it is not text.
	readText: (path: string) -> string,
	--- Replaces a file in one step, and reloads what uses it.
	write: (path: string, contents: string | buffer) -> boolean,
	--- Moves with each write, from any origin.
	contentVersion: (path: string) -> number,
}

--- The window of `compute play`. Under `run` and `test` it is at rest, and time goes in steps of 1/60 s.
declare view: {
	--- Shows a texture from this frame on, as each frame leaves it. `srgb` encodes linear light.
	show: (picture: ComputeTexture | HistorySide | TextureAsset, options: { srgb: boolean? }?) -> boolean,
	--- The pixels that the window has for the picture, in `x` and `y`.
	size: vector,
	--- The seconds that the script has run for. A restart keeps it, and a pause stops it.
	time: number,
	--- The seconds since the frame before.
	delta: number,
	--- Whether there is a window.
	live: boolean,
	--- Rises whenever a control moves, or a shader or an image is reloaded.
	revision: number,
}

--- In the shown texture's texels, from its top left corner. `dx` and `dy` are since the frame before.
export type Mouse = { x: number, y: number, dx: number, dy: number, down: boolean }

--- The mouse and the keys in the window of `compute play`.
declare input: {
	mouse: Mouse,
	--- Whether a key is down: a letter, a digit, or a name such as "space", "left" or "shift".
	key: (name: string) -> boolean,
}
