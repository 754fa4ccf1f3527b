def main(n):
    total = 0
    for piece in ",".join(["item" + str(i) for i in range(n)]).split(","):
        total += len(piece)
    return total
