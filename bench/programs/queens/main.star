def safe(column, queens):
    distance = 1
    while queens:
        queen, queens = queens
        if queen == column or queen == column + distance or queen == column - distance:
            return False
        distance += 1
    return True

def place(n, row, queens):
    if row == n:
        return 1
    total = 0
    for column in range(n):
        if safe(column, queens):
            total += place(n, row + 1, (column, queens))
    return total

def main(n):
    return place(n, 0, None)
