local function map(f, items)
  local out = {}
  for i = 1, #items do out[i] = f(items[i]) end
  return out
end

local function fold(f, total, items)
  for i = 1, #items do total = f(total, items[i]) end
  return total
end

function main(rounds)
  local items, total = {}, 0
  for i = 1, 10000 do items[i] = i - 1 end
  for round = 0, rounds - 1 do
    total = fold(function(sum, x) return sum + x end, total, map(function(x) return x * 2 + round end, items))
  end
  return total
end
