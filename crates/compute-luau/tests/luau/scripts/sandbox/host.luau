--!strict
-- Stands in for the part of a host's surface that is written in Luau.
local host = {}

function host.raise()
	error("refused")
end

function host.raiseAfterWaiting()
	task.wait()
	error("refused", 2)
end

function host.forward(body: () -> ())
	body()
end

return host
