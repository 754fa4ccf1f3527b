function main(n)
  local width = 1 / n
  local x, area = width / 2, 0
  for _ = 1, n do
    area = area + 4 / (1 + x * x)
    x = x + width
  end
  return math.floor(area * width * 1e9)
end
