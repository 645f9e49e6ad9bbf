--!strict
-- `variant:run()`. It is Luau because only Luau can yield, as a function given for an input may too.

type Options = { [string]: any }
--- Gives the run. Or else gives nil and the inputs that are functions, in binding order.
type Try = (variant: unknown, options: Options, ...unknown) -> (unknown, { string })
type Needs = (variant: unknown, input: string) -> boolean
type Checked = (input: string, value: unknown) -> unknown

local nextFrame: () -> (), try: Try, needs: Needs, checked: Checked = ...

local function runLater(variant: unknown, given: Options, lazy: { string }): unknown
	-- Other tasks may change the caller's tables while this one waits.
	local options = table.clone(given)
	for _, key in { "inputs", "params", "outputs", "keep" } do
		local names: Options? = rawget(given, key)
		options[key] = names and table.clone(names)
	end
	for _, name in lazy do
		local make = options.inputs[name]
		options.inputs[name] = if needs(variant, name) then checked(name, (make())) else nil
	end
	local run = try(variant, options)
	while run == nil do
		nextFrame()
		run = try(variant, options)
	end
	return run
end

return function(variant: unknown, options: Options, ...: unknown): unknown
	local run, lazy = try(variant, options, ...)
	return run or runLater(variant, options, lazy)
end
