local function safe(column, queens)
  local distance = 1
  while queens do
    local queen = queens[1]
    if queen == column or queen == column + distance or queen == column - distance then return false end
    queens, distance = queens[2], distance + 1
  end
  return true
end

local function place(n, row, queens)
  if row == n then return 1 end
  local total = 0
  for column = 0, n - 1 do
    if safe(column, queens) then total = total + place(n, row + 1, {column, queens}) end
  end
  return total
end

function main(n) return place(n, 0, false) end
