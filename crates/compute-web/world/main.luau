--!strict
-- Names the page's assets, so that `compute run main.luau --pack DIR` collects them.

asset.resolve("reaction", "computeShader")
