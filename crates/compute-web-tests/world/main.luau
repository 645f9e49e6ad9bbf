--!strict
-- Names the assets of the checks, so that `--pack` collects them from the roots that xtask gives.

for _, identity in asset.list("computeShader") do
	asset.resolve(identity, "computeShader")
end
asset.resolve("small_lake", "texture")
asset.resolve("still_life", "mesh")
