local function one()
  return 1
end

local function sum(values, size)
  local total = 0.0
  for index = 1, size do
    total = total + values[index]
  end
  return total
end

return one, sum
