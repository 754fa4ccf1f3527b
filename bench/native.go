package main

import (
	"strconv"
	"strings"
)

func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}

func integerLoop(n int) (sum int) {
	for i := range n {
		sum = (sum + i*3) % 1_000_003
	}
	return sum
}

type tree struct{ left, right *tree }

func makeTree(depth int) *tree {
	if depth == 0 {
		return new(tree)
	}
	return &tree{makeTree(depth - 1), makeTree(depth - 1)}
}

func (t *tree) count() int {
	if t.left == nil {
		return 1
	}
	return 1 + t.left.count() + t.right.count()
}

func binaryTrees(deepest int) (total int) {
	lasting := makeTree(deepest)
	for depth := 4; depth <= deepest; depth += 4 {
		for range 1 << (deepest - depth + 4) {
			total += makeTree(depth).count()
		}
	}
	return total + lasting.count()
}

type queen struct {
	column int
	rest   *queen
}

func (q *queen) spares(column int) bool {
	for distance := 1; q != nil; q, distance = q.rest, distance+1 {
		if q.column == column || q.column == column+distance || q.column == column-distance {
			return false
		}
	}
	return true
}

func place(n, row int, placed *queen) (total int) {
	if row == n {
		return 1
	}
	for column := range n {
		if placed.spares(column) {
			total += place(n, row+1, &queen{column, placed})
		}
	}
	return total
}

func queens(n int) int { return place(n, 0, nil) }

func mapped(f func(int) int, items []int) []int {
	out := make([]int, len(items))
	for i, x := range items {
		out[i] = f(x)
	}
	return out
}

func fold(f func(int, int) int, total int, items []int) int {
	for _, x := range items {
		total = f(total, x)
	}
	return total
}

func mapAndFold(rounds int) (total int) {
	items := make([]int, 10_000)
	for i := range items {
		items[i] = i
	}
	for round := range rounds {
		total = fold(func(sum, x int) int { return sum + x }, total, mapped(func(x int) int { return x*2 + round }, items))
	}
	return total
}

func floatLoop(n int) int {
	width := 1 / float64(n)
	x, area := width/2, 0.0
	for range n {
		area += 4 / (1 + float64(x*x)) // the conversion forbids a fused multiply and add
		x += width
	}
	return int(area * width * 1e9)
}

func joinAndSplit(n int) (total int) {
	pieces := make([]string, n)
	for i := range pieces {
		pieces[i] = "item" + strconv.Itoa(i)
	}
	pieces = strings.Split(strings.Join(pieces, ","), ",")
	for _, piece := range pieces {
		total += len(piece)
	}
	return total
}

func insertAndFind(n int) (total int) {
	table := map[int]int{}
	for i := range n {
		table[i*7_368_787%1_000_000_007] = i
	}
	for i := range n {
		total += table[i*7_368_787%1_000_000_007]
	}
	return total
}
