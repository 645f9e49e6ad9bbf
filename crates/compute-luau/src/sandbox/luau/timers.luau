--!strict
-- A binary heap of timers, earliest first. Each timer knows its own position, so a cancelled one
-- leaves at once instead of lingering until its deadline.

type Timer = { due: number, position: number? }

local heap: { Timer } = {}

local function place(timer: Timer, position: number)
	heap[position] = timer
	timer.position = position
end

-- Fills the hole at `position` with `timer`, first moving the hole to where the timer belongs.
local function settle(timer: Timer, position: number)
	local due = timer.due
	while position > 1 and heap[position // 2].due > due do
		place(heap[position // 2], position)
		position //= 2
	end
	local count = #heap
	while position * 2 <= count do
		local child = position * 2
		if child < count and heap[child + 1].due < heap[child].due then
			child += 1
		end
		if heap[child].due >= due then
			break
		end
		place(heap[child], position)
		position = child
	end
	place(timer, position)
end

local timers = {}

function timers.add(timer: Timer)
	table.insert(heap, timer)
	settle(timer, #heap)
end

function timers.remove(timer: Timer)
	local position = timer.position
	if position then
		local last = table.remove(heap) :: Timer
		timer.position = nil
		if last ~= timer then
			settle(last, position)
		end
	end
end

function timers.clear()
	table.clear(heap)
end

function timers.earliest(): Timer?
	return heap[1]
end

return timers
