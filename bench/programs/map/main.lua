-- Keys below 2^26 would go in the table's array part, which would then fill every gap. Negative ones are hashed.
function main(n)
  local table, total = {}, 0
  for i = 0, n - 1 do table[-(i * 7368787 % 1000000007)] = i end
  for i = 0, n - 1 do total = total + table[-(i * 7368787 % 1000000007)] end
  return total
end
