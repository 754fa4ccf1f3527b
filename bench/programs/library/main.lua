local function scatter(i) return i * 7368787 % 1000003 end
local function word(i) return "w" .. scatter(i) % 5000 end
local function init(n, f) local items = {}; for i = 1, n do items[i] = f(i - 1) end; return items end
local function mixed(items) local total = 0; for i = 1, #items do total = (total * 31 + items[i]) % 1000003 end; return total end

function sort_ints(n) local items = init(n, scatter); table.sort(items); return mixed(items) end

function sort_records(n)
  local people = init(n, function(i) return {name = word(i), age = i % 90} end)
  table.sort(people, function(a, b) if a.name == b.name then return a.age < b.age end; return a.name < b.name end)
  return mixed(init(n, function(i) return people[i + 1].age end))
end

function pipeline(n)
  local items, count = {}, 0
  for x = 0, n - 1 do if x % 3 ~= 0 then items[count + 1], items[count + 2], count = x, x + 1, count + 2 end end
  for i = 1, count do items[count + i] = items[count + 1 - i] end
  return mixed(items)
end

function assoc(n)
  local names, codes, total = {"red", "orange", "yellow", "green", "blue", "indigo", "violet", "black"}, {}, 0
  for i, name in ipairs(names) do codes[name] = i - 1 end
  for i = 0, n - 1 do total = total + codes[names[i % 8 + 1]] end
  return total
end

function arrays(n)
  local scattered, items, total = init(n, scatter), {}, 0
  for i = 1, n do items[i] = scattered[i] % n end
  for i = 1, n do total = total + items[items[i] + 1] end
  return total
end

function distance(n)
  local above, min = init(100, function(j) return j end), math.min
  for i = 0, n / 100 - 1 do
    local row = {i + 1}
    for j = 1, 99 do row[j + 1] = min(row[j] + 1, above[j + 1] + 1, above[j] + (i % 7 == j % 5 and 0 or 1)) end
    above = row
  end
  return above[100]
end

function fields(n)
  local total = 0
  for i = 0, n - 1 do
    local line, parts, from = "user" .. i .. "@example.com,42,gold", {}, 1
    repeat
      local comma = line:find(",", from, true)
      parts[#parts + 1], from = line:sub(from, (comma or 0) - 1), comma and comma + 1
    until not from
    total = total + #parts[1]:sub(1, parts[1]:find("@", 1, true) - 1)
  end
  return total
end

function cases(n)
  local names, total = init(100, function(i) return " Customer " .. word(i) end), 0
  for i = 0, n - 1 do
    local name = names[i % 100 + 1]:match("^%s*(.-)%s*$"):upper()
    if name:sub(1, 8) == "CUSTOMER" and name < "CUSTOMER W3" then total = total + 1 end
  end
  return total
end

-- table.concat overflows the registry on a long table, so this joins a thousand pieces at a time.
local function join(n, piece, separator)
  local step = math.min(n, 1000)
  local function run(at) return table.concat(init(step, function(i) return piece(at * step + i) end), separator) end
  return table.concat(init(n / step, run), separator)
end

function letters(n)
  local text, total = ("the quick "):rep(n / 10), 0
  local shifted = join(n, function(i) local c = text:byte(i + 1); return string.char(c == 32 and c or c + 1) end, "")
  for i = 1, n do total = (total * 31 + shifted:byte(i)) % 1000003 end
  return total
end

-- Keys are negated to keep them out of the table's array part, which would fill every gap.
function int_keys(n)
  local t, total = {}, 0
  for i = 0, n - 1 do t[-scatter(i)] = i end
  for i = 0, n - 1 do total = total + t[-scatter(i)] end
  return total
end

function string_keys(n)
  local t, total = {}, 0
  for i = 0, n - 1 do local w = word(i); t[w] = (t[w] or 0) + 1 end
  for _, seen in pairs(t) do total = total + seen * seen end
  return total
end

function pair_keys(n)
  local function key(i) return scatter(i) % 1000 .. "," .. math.floor(scatter(i) / 1000) end
  local t, total = {}, 0
  for i = 0, n - 1 do t[key(i)] = i end
  for i = 0, n - 1 do total = total + t[key(i)] end
  return total
end

function own_order(n)
  local t, keys = {}, init(n, function(i) return -scatter(i) end)
  for i = 1, n do t[keys[i]] = i - 1 end
  table.sort(keys)
  return mixed(init(n, function(i) return t[keys[i + 1]] end))
end

function formats(n) local total = 0; for i = 0, n - 1 do total = total + #("%s: %d items, %x"):format("order", i, i) end; return total end
function places(n) local total = 0; for i = 0, n - 1 do total = total + #("%.2f"):format(i / 8) end; return total end
function int_text(n) local total = 0; for i = 0, n - 1 do total = total + tonumber(tostring(scatter(i))) end; return total end
function float_text(n) local total = 0; for i = 0, n - 1 do total = total + math.floor(tonumber(tostring(i + 0.25))) end; return total end

function exceptions(n)
  local function check(i) if i % 2 == 0 then error(i) end; return 1 end
  local total = 0
  for i = 0, n - 1 do local ok, x = pcall(check, i); total = total + (ok and x or 2) end
  return total
end

function matches(n)
  local total = 0
  for i = 0, n - 1 do if (word(i) .. "@example.com"):find("^[a-z]+[0-9]*7@[a-z]+[.]com$") then total = total + 1 end end
  return total
end

function memo(n)
  local known = {}
  local function paths(x, y)
    if x <= 0 or y <= 0 then return 1 end
    local count = known[x * 256 + y]
    if not count then count = (paths(x - 1, y) + paths(x, y - 1)) % 1000003; known[x * 256 + y] = count end
    return count
  end
  return paths(n / 200, 200)
end
