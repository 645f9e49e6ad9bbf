--!strict
-- On its second frame, makes as many tables as its argument says, and keeps them.

local count = assert(tonumber(... :: string), "the argument is a count")
local kept: { { number } } = {}

task.wait()
for index = 1, count do
	table.insert(kept, { index, index })
end
task.wait()
print(#kept)
