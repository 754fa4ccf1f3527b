local function make(depth)
  if depth == 0 then return {} end
  return {make(depth - 1), make(depth - 1)}
end

local function count(tree)
  local left = tree[1]
  if not left then return 1 end
  return 1 + count(left) + count(tree[2])
end

function main(deepest)
  local lasting, total = make(deepest), 0
  for depth = 4, deepest, 4 do
    for _ = 1, 2 ^ (deepest - depth + 4) do total = total + count(make(depth)) end
  end
  return total + count(lasting)
end
