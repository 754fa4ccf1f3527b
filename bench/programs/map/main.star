def main(n):
    table, total = {}, 0
    for i in range(n):
        table[i * 7368787 % 1000000007] = i
    for i in range(n):
        total += table[i * 7368787 % 1000000007]
    return total
