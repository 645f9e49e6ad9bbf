--!strict
-- selene: allow(global_usage)
local globals: any = _G

for _, name in { "loadstring", "load", "dofile", "getfenv", "setfenv", "io", "package" } do
	assert(globals[name] == nil, name)
end
for name in globals.os do
	assert(table.find({ "clock", "date", "difftime", "time" }, name), name)
end
for name in globals.debug do
	assert(name == "info" or name == "traceback", name)
end

assert(table.isfrozen(globals), "the shared globals")
for name, value in globals do
	assert(type(value) ~= "table" or table.isfrozen(value), name)
end
for _, value in { "", vector.zero } :: { any } do
	assert(table.isfrozen(getmetatable(value)), `the metatable of {typeof(value)}`)
end

print("done")
