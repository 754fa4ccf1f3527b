def scatter(i): return i * 7368787 % 1000003
def word(i): return "w" + str(scatter(i) % 5000)

def mixed(items):
    total = 0
    for x in items: total = (total * 31 + x) % 1000003
    return total

def sum(items):
    total = 0
    for x in items: total += x
    return total

def json_in(text): return sum([o["cents"] for o in json.decode(text)])

def json_both(text):
    orders = json.decode(text)
    for o in orders: o["cents"] *= 2
    return json.encode(orders)

def json_text(text): return json.encode(json.decode(text))

def sort_ints(n): return mixed(sorted([scatter(i) for i in range(n)]))

def sort_records(n):
    people = [{"name": word(i), "age": i % 90} for i in range(n)]
    return mixed([p["age"] for p in sorted(people, key = lambda p: (p["name"], p["age"]))])

def pipeline(n):
    items = [y for x in range(n) if x % 3 != 0 for y in (x, x + 1)]
    return mixed(items + reversed(items))

def assoc(n):
    names = ["red", "orange", "yellow", "green", "blue", "indigo", "violet", "black"]
    codes, total = {name: i for i, name in enumerate(names)}, 0
    for i in range(n): total += codes[names[i % 8]]
    return total

def arrays(n):
    items, total = [x % n for x in [scatter(i) for i in range(n)]], 0
    for i in range(n): total += items[items[i]]
    return total

def distance(n):
    above = list(range(100))
    for i in range(n // 100):
        row = [i + 1]
        for j in range(1, 100): row.append(min(row[j - 1] + 1, above[j] + 1, above[j - 1] + (0 if i % 7 == j % 5 else 1)))
        above = row
    return above[99]

def fields(n):
    total = 0
    for i in range(n):
        email = ("user" + str(i) + "@example.com,42,gold").split(",")[0]
        total += len(email[:email.index("@")])
    return total

def cases(n):
    names, total = [" Customer " + word(i) for i in range(100)], 0
    for i in range(n):
        name = names[i % 100].strip().upper()
        if name.startswith("CUSTOMER") and name < "CUSTOMER W3": total += 1
    return total

def letters(n):
    return mixed("".join([chr(c if c == 32 else c + 1) for c in ("the quick " * (n // 10)).elem_ords()]).elem_ords())

def int_keys(n):
    table = {scatter(i): i for i in range(n)}
    return sum([table[scatter(i)] for i in range(n)])

def string_keys(n):
    table = {}
    for i in range(n):
        w = word(i)
        table[w] = table.get(w, 0) + 1
    return sum([seen * seen for seen in table.values()])

def pair_keys(n):
    key = lambda i: (scatter(i) % 1000, scatter(i) // 1000)
    table = {key(i): i for i in range(n)}
    return sum([table[key(i)] for i in range(n)])

def own_order(n):
    table = {scatter(i): i for i in range(n)}
    return mixed([table[key] for key in sorted(table, reverse = True)])

def sets(n):
    a, b = set([scatter(i) for i in range(n)]), set([scatter(i + n // 2) for i in range(n)])
    return sum(a | b) + len(a & b)

def formats(n): return sum([len("%s: %d items, %x" % ("order", i, i)) for i in range(n)])
def int_text(n): return sum([int(str(scatter(i))) for i in range(n)])
def float_text(n): return sum([int(float(str(i + 0.25))) for i in range(n)])

def equality(n):
    a, b = [[(i % 10, word(i % 10), [1, 2, 3, i % 20]) for i in range(100)] for _ in range(2)]
    total = 0
    for i in range(n):
        if a[i % 100] == b[i * 11 % 100]: total += 1
    return total

def decimals(n): return sum([(1999 * i * 10825 + 5000) // 10000 for i in range(n)]) % 1000003

def times(n):
    total = 0
    for i in range(n):
        text = time.from_timestamp(i * 7919).in_location("UTC").format("2006-01-02T15:04:05Z07:00")
        total += (time.parse_time(text) + 36 * time.hour).day
    return total

def memo(n):
    known = {}
    def paths(x, y):
        if x <= 0 or y <= 0: return 1
        count = known.get(x * 256 + y)
        if count == None:
            count = (paths(x - 1, y) + paths(x, y - 1)) % 1000003
            known[x * 256 + y] = count
        return count
    return paths(n // 200, 200)
