-- Runs inside Neovim, and does for driver.mjs what a user's key mappings would.

local dap, source, configuration
local has_begun = false
local calls = {}

function calls.open(plugin, program, port, request)
  vim.opt.runtimepath:prepend(plugin)
  vim.cmd.runtime("plugin/dap.lua")
  dap = require("dap")
  -- A child session names its own type.
  setmetatable(dap.adapters, { __index = function() return { type = "server", host = "127.0.0.1", port = port } end })
  dap.listeners.after.initialize.debugspec = function() has_begun = true end
  vim.ui.select = function(items, _, choose) choose(items[1], 1) end
  configuration = { name = "session", type = "adapter", request = request }
  vim.cmd.edit(vim.fn.fnameescape(program))
  source = vim.api.nvim_get_current_buf()
end

function calls.addBreakpoint(line, options)
  vim.api.nvim_set_current_buf(source)
  local cursor = vim.api.nvim_win_get_cursor(0)
  vim.api.nvim_win_set_cursor(0, { line, 0 })
  dap.set_breakpoint(options.condition, nil, options.logMessage)
  vim.api.nvim_win_set_cursor(0, cursor)
end

function calls.start()
  dap.run(configuration)
end

function calls.act(action)
  local functions = { over = "step_over", ["in"] = "step_into", out = "step_out", caller = "up", stop = "terminate" }
  dap[functions[action] or action]()
end

-- The sign is what marks the frame's line.
function calls.position()
  local session = dap.session()
  if not (session and session.stopped_thread_id) then return end
  local signs = vim.fn.sign_getplaced(vim.api.nvim_get_current_buf(), { group = session.sign_group })[1].signs
  return signs[1] and ("%d:%d"):format(signs[1].lnum, vim.api.nvim_win_get_cursor(0)[2])
end

function calls.locals()
  local rows = {}
  for _, scope in ipairs(vim.tbl_get(dap.session() or {}, "current_frame", "scopes") or {}) do
    for _, variable in ipairs(scope.variables or {}) do
      table.insert(rows, ("%s = %s"):format(variable.name, variable.value))
    end
  end
  return rows
end

-- As its widget for hovers does.
function calls.evaluate(expression)
  local shown
  local context = dap.session().capabilities.supportsEvaluateForHovers and "hover" or "watch"
  dap.session():evaluate({ expression = expression, context = context }, function(refusal, body)
    shown = tostring(refusal or (body or {}).result)
  end)
  vim.wait(2 ^ 30, function() return shown ~= nil end, 5)
  return shown
end

function calls.catchExceptions()
  local filters = dap.session().capabilities.exceptionBreakpointFilters
  dap.set_exception_breakpoints(vim.tbl_map(function(it) return it.filter end, filters))
end

function calls.output()
  local repl = vim.iter(vim.api.nvim_list_bufs()):find(function(buffer) return vim.bo[buffer].filetype == "dap-repl" end)
  return repl and table.concat(vim.api.nvim_buf_get_lines(repl, 0, -1, false), "\n") or ""
end

function calls.isOver()
  return has_begun and next(dap.sessions()) == nil
end

-- One call is under way at a time, and each is a short line.
local channel
channel = vim.fn.sockconnect("pipe", vim.env.DEBUGSPEC_CONTROL, {
  on_data = vim.schedule_wrap(function(_, lines)
    if lines[1] == "" then return vim.cmd("qall!") end
    local call = vim.json.decode(lines[1])
    local is_done, value = pcall(calls[call[1]], unpack(call, 2))
    vim.fn.chansend(channel, vim.json.encode({ [is_done and "value" or "error"] = value }) .. "\n")
  end),
})
