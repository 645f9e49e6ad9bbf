--!strict
local function listed(...: any): string
	local parts = table.pack(...)
	for index = 1, parts.n do
		parts[index] = tostring(parts[index])
	end
	return table.concat(parts, " ")
end

local function echo(...: any): ...any
	return ...
end

assert(listed(pcall(echo, 1, nil)) == "true 1 nil", "pcall passes values both ways")
assert(listed(xpcall(echo, echo, 1, nil)) == "true 1 nil", "xpcall passes values both ways")
assert(listed(pcall(error, "plain", 0)) == "false plain", "a message is untouched")
assert(listed(xpcall(error, string.upper, "plain", 0)) == "false PLAIN", "the handler's result is returned")

for _, value in { {}, newproxy(), false } :: { any } do
	assert(select(2, pcall(error, value)) == value, "pcall keeps an error's identity")
	assert(select(2, pcall(coroutine.wrap(error), value)) == value, "wrap keeps an error's identity")
	local thread = coroutine.create(coroutine.wrap(error))
	assert(select(2, coroutine.resume(thread, value)) == value, "resume keeps an error's identity")
end

local generator = coroutine.wrap(function(first: number): (string, nil)
	local second = coroutine.yield(first + 1, nil)
	return `got {second}`, nil
end)
assert(listed(generator(1)) == "2 nil", "wrap yields")
assert(listed(generator(5)) == "got 5 nil", "wrap returns")
assert(listed(pcall(generator, 0)) == "false cannot resume dead coroutine", "wrap ends")

assert(listed(coroutine.close(coroutine.create(echo))) == "true", "close")
assert(not pcall(coroutine.close, coroutine.running()), "the running thread cannot be closed")
assert(not coroutine.resume(coroutine.running()), "the running thread cannot be resumed")

print("done")
