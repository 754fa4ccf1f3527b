-- table.concat puts every piece on the interpreter's stack, so it is given a thousand at a time.
local function join(pieces, separator)
  local runs = {}
  for i = 1, #pieces, 1000 do runs[#runs + 1] = table.concat(pieces, separator, i, math.min(i + 999, #pieces)) end
  return table.concat(runs, separator)
end

local function split(text, separator)
  local pieces, count, from, find, sub = {}, 0, 1, string.find, string.sub
  while true do
    local at = find(text, separator, from, true)
    count = count + 1
    pieces[count] = sub(text, from, (at or 0) - 1)
    if not at then return pieces end
    from = at + 1
  end
end

function main(n)
  local pieces, total = {}, 0
  for i = 1, n do pieces[i] = "item" .. (i - 1) end
  pieces = split(join(pieces, ","), ",")
  for i = 1, #pieces do total = total + #pieces[i] end
  return total
end
