// What the server sends. Only the type checker reads this file.

/**
 * @typedef {"absent" | "pending" | "ready" | "failed"} State
 * @typedef {"f32" | "u32" | "i32"} Scalar
 */

/**
 * @typedef {object} Overview
 * @property {number} frame
 * @property {string} adapter
 * @property {boolean} [checked]
 * @property {{ compute: number, pools: number, staging: number, total: number }} memory
 * @property {{ count: number, bytes: number }} totals
 * @property {ShaderSummary[]} shaders
 */

/**
 * @typedef {object} ShaderSummary
 * @property {string} identity
 * @property {string} guid
 * @property {State} state
 * @property {string} [reason]
 * @property {number} dispatches
 * @property {number} failures
 * @property {number} failingTargets
 * @property {boolean} stale
 * @property {number} [gpuMs]
 * @property {number} bytes
 * @property {boolean} [internal]
 */

/**
 * @typedef {object} Shader
 * @property {string} identity
 * @property {string} guid
 * @property {State} state
 * @property {string} [reason]
 * @property {string} [readme]
 * @property {number | string} revision
 * @property {number} dispatches
 * @property {number} failures
 * @property {Target[]} targets
 * @property {Failure[]} lastFailures
 * @property {Binding[]} bindings
 * @property {Param[]} params
 * @property {{ name: string, state: State, reason?: string }[]} variants
 * @property {Tuning[]} tuning
 * @property {Timing[]} timings
 * @property {Message[]} [messages]
 * @property {number} omittedMessages
 */

/**
 * @typedef {object} Param
 * @property {string} name
 * @property {string} type
 * @property {number | boolean | number[]} default
 * @property {number | number[]} valueBits
 * @property {number[]} [range]
 * @property {boolean} [used]
 */

/**
 * @typedef {{ target: string, ok: boolean, dispatches: number, failures: number, lastError?: string, stale?: boolean }} Target
 * @typedef {{ used: boolean, read: boolean, written: boolean }} Usage
 * @typedef {{ index: number, name: string, kind: string, type: string, access?: string, usage?: Usage }} Binding
 * @typedef {{ pass: string, applies: boolean, detail: string }} Verdict
 * @typedef {{ ids: number[] | null, program: string, basis: string, times: [string, number][] }} TuningChoice
 * @typedef {{ variant?: string, passes: Verdict[], report?: { choices: TuningChoice[], failure: string | null } }} Tuning
 * @typedef {{ frame: number, ms: number, dispatches: number }} Timing
 * @typedef {{ file: string, line: number, invocation: number[] }} Access
 * @typedef {Access & { kind: string, text: string, other?: Access, count?: number, old?: boolean }} Message
 * @typedef {{ target: string, reason: string, count: number, firstFrame: number, lastFrame: number, old?: boolean }} Failure
 * @typedef {{ line: number, column: number, length: number, message: string }} Mark
 * @typedef {{ role: string, name: string, path?: string, text: string, marks: Mark[] }} SourceFile
 * @typedef {{ revision: number | string, files: SourceFile[] }} Sources
 */

/**
 * @typedef {object} Resource
 * @property {string} key
 * @property {string} kind
 * @property {number} bytes
 * @property {number[]} [extent]
 * @property {number} [mips]
 * @property {string} [format]
 * @property {string[]} usageNames
 * @property {number} createdFrame
 * @property {{ shader?: string, name: string, serial?: number }} owner
 * @property {string} [ownerIdentity]
 */

/**
 * @typedef {{ matching: number, matchingBytes: number, offset: number, rows: Resource[] }} ResourcePage
 * @typedef {{ guid?: string, identity?: string, count: number, bytes: number }} Owner
 * @typedef {{ key: string, exists: boolean, reason: string, resource?: Resource, current?: string }} Diagnosis
 * @typedef {{ nominalBytes: number, allocatedBytes: number, liveBytes: number, reclaimableBytes: number }} Sizes
 * @typedef {Record<string, Sizes & { count: number }>} Groups
 * @typedef {Sizes & { frame: number, byOwner: Groups, byFormat: Groups, reclaimableCount: number, reclaimableGroups: ReclaimableGroup[] }} Report
 */

/**
 * @typedef {object} ReclaimableGroup
 * @property {string} [owner]
 * @property {string} name
 * @property {string} reason
 * @property {number} count
 * @property {number} bytes
 * @property {string} newest
 * @property {number} firstFrame
 * @property {number} lastFrame
 * @property {number} bytesPerFrame
 */

/**
 * @typedef {object} BufferPreview
 * @property {"buffer"} kind
 * @property {string} key
 * @property {number} frame
 * @property {string} element
 * @property {number} len
 * @property {number} offset
 * @property {{ name: string, scalar: Scalar }[]} columns
 * @property {number} [omittedColumns]
 * @property {number[][]} words
 */

/**
 * @typedef {object} TexturePreview
 * @property {"texture"} kind
 * @property {string} key
 * @property {number} frame
 * @property {string} format
 * @property {number[]} extent
 * @property {number} mip
 * @property {number} mips
 * @property {number} slice
 * @property {number[]} region
 * @property {number} step
 * @property {number} width
 * @property {number} height
 * @property {number} channels
 * @property {string} encoding
 * @property {{ min?: number, max?: number, nans: number, infinities: number }[]} ranges
 * @property {string} texels
 */

export {};
