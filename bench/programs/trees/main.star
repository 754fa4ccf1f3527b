def make(depth):
    return (None, None) if depth == 0 else (make(depth - 1), make(depth - 1))

def count(tree):
    left, right = tree
    return 1 + count(left) + count(right) if left else 1

def main(deepest):
    lasting, total = make(deepest), 0
    for depth in range(4, deepest + 1, 4):
        for _ in range(1 << (deepest - depth + 4)):
            total += count(make(depth))
    return total + count(lasting)
