--!strict
-- Bytes go up from a script's own memory, and come down into it.
local expect = (require("@builtin::modules.expect") :: Expect).equal

local function refusal(call: any, ...: any): string
	local ok, reason = pcall(call, ...)
	assert(not ok, "the call was taken")
	return string.match(tostring(reason), "[rR]esultBytes: ([^\n]*)") :: any
end

-- One size that shares its staging, and one that has its own.
for _, size in { 64, 3 * 2 ^ 20 + 4 } do
	local data = buffer.create(size)
	for at = 0, size - 4, 4 do
		buffer.writeu32(data, at, at * 40503 + 1)
	end
	local text = buffer.tostring(data)
	local gpu = substrate.createBuffer({ name = "gpu", size = size, readback = true })

	gpu:writeBytes(data)
	buffer.fill(data, 0, 0)
	local read = gpu:read()
	expect({ read:resultBytes(data), read:state() }, { nil, "pending" } :: { any })
	read:wait()
	expect(refusal(read.resultBytes, read, data, 1), `{size} bytes at offset 1 do not fit in a buffer of {size}`)
	expect(
		refusal(compute.getReadbackResultBytes, read, buffer.create(3)),
		`{size} bytes at offset 0 do not fit in a buffer of 3`
	)
	assert(string.find(refusal(read.resultBytes, read, text), "the destination must be a buffer"))
	assert(string.find(refusal(read.resultBytes, read, nil, 4), "the destination must be a buffer"))
	assert(string.find(refusal(read.resultBytes, read, data, -1), "the offset must be"))
	expect(read:state(), "ready")
	assert(read:resultBytes(data) == data, "it gives the buffer that it filled")
	assert(buffer.tostring(data) == text, "the write took the bytes as they were at the call")
	expect({ read:resultBytes(data), read:state() }, { nil, "drained" } :: { any })

	local framed = buffer.fromstring(string.rep("-", size + 5))
	assert(compute.getReadbackResultBytes(gpu:read():wait(), framed, 3) == framed, "the twin gives it too")
	assert(buffer.tostring(framed) == "---" .. text .. "--", "the bytes around the result stay")

	gpu:writeBytes(string.sub(text, 4), 1)
	local moved = string.sub(text, 1, 1) .. string.sub(text, 4) .. string.sub(text, -2)
	assert(buffer.tostring(assert(gpu:read():wait():resultBytes())) == moved, "a string is written unaligned")
	expect(assert(gpu:read():wait():resultU32())[size / 4], (string.unpack("<I4", moved, size - 3)))

	expect(buffer.len(assert(gpu:read(0, 0):wait():resultBytes(buffer.create(0)))), 0)
	gpu:destroy()
end

-- Data that was too long for a list is still there for a buffer.
local owner = asset.resolve("count", "computeShader")
local volume = owner:createTexture3D("volume", { width = 512, height = 512, depth = 257, format = "r8" })
local read = volume:read():wait()
assert(not pcall(read.result, read), "a list cannot hold it")
local ones = buffer.create(512 * 512 * 257 + 1)
buffer.fill(ones, 0, 1)
assert(read:resultBytes(ones, 1) == ones, "the refusal did not drain it")
expect({ buffer.readu16(ones, 0), buffer.readu8(ones, buffer.len(ones) - 1) }, { 1, 0 })
expect(read:state(), "drained")
