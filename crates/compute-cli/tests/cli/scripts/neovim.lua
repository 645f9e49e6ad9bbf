-- An author's session in Neovim, for `neovim.rs`. Lines and columns count from 0, columns in bytes.

local function open(path)
	vim.cmd.edit({ "my game 100%/" .. path, magic = { file = false } })
	local buffer = vim.api.nvim_get_current_buf()
	local function attached()
		return #vim.lsp.get_clients({ bufnr = buffer }) == 1
	end
	assert(vim.wait(60000, attached, 10), "no server for " .. path)
	return buffer
end

local function set_line(buffer, line, text)
	vim.api.nvim_buf_set_lines(buffer, line, line + 1, true, { text })
end

local function expect(look, wanted)
	local function agrees()
		return look() == wanted
	end
	if not vim.wait(60000, agrees, 10) then
		error(("wanted %q, and got %q"):format(wanted, look()), 2)
	end
end

-- Looks at the text that a buffer's errors underline.
local function underlined(buffer)
	return function()
		local marked = vim.tbl_map(function(it)
			return vim.api.nvim_buf_get_text(buffer, it.lnum, it.col, it.end_lnum, it.end_col, {})[1]
		end, vim.diagnostic.get(buffer, { severity = vim.diagnostic.severity.ERROR }))
		return table.concat(marked, " ")
	end
end

local function put_cursor(buffer, line, word)
	vim.api.nvim_set_current_buf(buffer)
	local text = vim.api.nvim_buf_get_lines(buffer, line, line + 1, true)[1]
	vim.api.nvim_win_set_cursor(0, { line + 1, assert(text:find(word, 1, true)) - 1 })
end

local function cursor()
	return ("%s:%d %s"):format(vim.fn.expand("%:t"), vim.fn.line(".") - 1, vim.fn.expand("<cword>"))
end

local function ask(method)
	local client = vim.lsp.get_clients({ bufnr = 0 })[1]
	local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
	return client:request_sync("textDocument/" .. method, params, 60000, 0).result
end

-- An include, opened alone, has the names of the shader that uses it.
local common = open("lib/common.wgsl")
set_line(common, 1, "    return x * params.gian;")
expect(underlined(common), "gian")
put_cursor(common, 1, "gian")
assert(ask("completion")[1].label == "gain")
set_line(common, 1, "    return x * params.gain;")
expect(underlined(common), "")

local shader = open("fx/scale.computeShader/shader.wgsl")
put_cursor(shader, 3, "data")
assert(ask("hover").contents.value:find("data: array<f32>", 1, true))
for _, jump in ipairs({
	{ 0, "lib", "common.wgsl:0 fn" },
	{ 3, "scaled", "common.wgsl:0 scaled" },
	{ 3, "data", "bindings.yaml:1 data" },
}) do
	put_cursor(shader, jump[1], jump[2])
	vim.lsp.buf.definition()
	expect(cursor, jump[3])
end

-- Unsaved bindings reach the shader and the include.
local bindings = open("fx/scale.computeShader/bindings.yaml")
set_line(bindings, 1, "  - { name: data, acess: read }")
expect(underlined(bindings), "acess")
set_line(bindings, 1, "  - name: date")
expect(underlined(shader), "data")
expect(underlined(bindings), "")
vim.api.nvim_buf_delete(bindings, { force = true })
expect(underlined(shader), "")

vim.api.nvim_set_current_buf(shader)
set_line(shader, 3, "    /* é😀 */ data[0] = scalde(1.0);")
expect(underlined(shader), "scalde")
vim.cmd("silent write")
io.stdout:write(vim.diagnostic.get(shader)[1].message)
