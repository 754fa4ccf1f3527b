def main(n):
    width = 1.0 / n
    x, area = width / 2.0, 0.0
    for _ in range(n):
        area += 4.0 / (1.0 + x * x)
        x += width
    return int(area * width * 1e9)
