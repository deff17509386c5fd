local ffi = require("ffi")
local doubles = ffi.typeof("const double*")

local function one()
  return 1
end

local function sum(address, size)
  local values = ffi.cast(doubles, address)
  local total = 0
  for index = 0, size - 1 do
    total = total + values[index]
  end
  return total
end

local traces = 0
jit.attach(function(event)
  if event == "stop" then
    traces = traces + 1
  end
end, "trace")

local function compilations()
  return traces
end

return one, sum, compilations
