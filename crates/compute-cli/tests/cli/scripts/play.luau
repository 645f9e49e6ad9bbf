--!strict
-- Paints a picture of 96 by 54 texels, and prints the input whenever it changes.
local picture = substrate.createTexture({ name = "picture", width = 96, height = 54, format = "rgba8" })
local paint = asset.resolve("paint")
view.show(picture)
local last = ""
while true do
	paint:launch({ picture = picture, blue = 0.2 })
	local mouse = input.mouse
	local now = `size {view.size.x} {view.size.y}, mouse {mouse.x // 1} {mouse.y // 1} {mouse.down}`
		.. `, keys {input.key("w") or input.key("1")} {input.key("space")} {input.key("shift")}`
	if now ~= last then
		print(now)
	end
	if mouse.down and mouse.dx ~= 0 then
		print(`dragged {math.round(mouse.dx)} {math.round(mouse.dy)}`)
	end
	last = now
	task.wait()
end
