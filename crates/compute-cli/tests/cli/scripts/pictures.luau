--!strict
-- Expects a picture of every format in both kinds of file, and of a view.

local expect = require("@builtin::modules.expect") :: Expect

for _, format in require("./formats") :: { any } do
	local texture = substrate.createTexture({ width = 3, height = 2, format = format })
	-- No byte has the high bits that a NaN needs.
	local bytes = buffer.create(texture.bytes)
	for offset = 0, texture.bytes - 1 do
		buffer.writeu8(bytes, offset, offset * 7 % 60)
	end
	texture:writeBytes(bytes)
	expect.picture(texture, `{format}.png`, 0)
	expect.picture(texture, `{format}.exr`, 0)
	expect.picture(texture, `{format}.srgb.png`, { tolerance = 0, srgb = true })
end

local pyramid = substrate.createTexture({ width = 4, height = 2, format = "rgba8", mips = "all" })
pyramid:mip(1):write({ 1, 0, 0, 1, 0, 0, 1, 1 })
expect.picture(pyramid:mip(1), "view.png", 0)
