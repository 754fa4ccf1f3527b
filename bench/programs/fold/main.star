def map(f, items):
    return [f(x) for x in items]

def fold(f, total, items):
    for x in items:
        total = f(total, x)
    return total

def main(rounds):
    items, total = list(range(10000)), 0
    for round in range(rounds):
        total = fold(lambda sum, x: sum + x, total, map(lambda x: x * 2 + round, items))
    return total
