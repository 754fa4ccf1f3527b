def main(n):
    sum = 0
    for i in range(n):
        sum = (sum + i * 3) % 1000003
    return sum
