// Package graph finds the cycles in a directed graph.
package graph

// Components returns the strongly connected components of the nodes that roots reach. Each comes after all those
// that it has edges to.
func Components[N comparable](roots []N, successors func(N) []N) [][]N {
	numbers := make(map[N]int, len(roots))
	return NumberedComponents(roots, successors, len(roots), func(node N) int {
		number, seen := numbers[node]
		if !seen {
			number = len(numbers)
			numbers[node] = number
		}
		return number
	})
}

// NumberedComponents is Components, for about so many nodes that are numbered from zero. It is Tarjan's algorithm, on
// a stack of its own because a path may be as long as a program.
func NumberedComponents[N any](roots []N, successors func(N) []N, count int, number func(N) int) [][]N {
	type visit struct {
		ahead   []N // the successors not yet followed
		at, low int // the places in open of the node, and of the earliest one that it reaches, counting from one
	}
	const unseen, finished = 0, -1
	var (
		components = make([][]N, 0, count)
		closed     = make([]N, 0, count)
		open       = make([]N, 0, 8)
		path       = append(make([]visit, 0, 8), visit{ahead: roots})
		place      = make([]int, count) // by number
	)
	for {
		top := &path[len(path)-1]
		if len(top.ahead) > 0 {
			node := top.ahead[0]
			top.ahead = top.ahead[1:]
			n := number(node)
			for len(place) <= n {
				place = append(place, unseen)
			}
			if place[n] == unseen {
				open = append(open, node)
				place[n], path = len(open), append(path, visit{successors(node), len(open), len(open)})
			} else if place[n] != finished {
				top.low = min(top.low, place[n])
			}
			continue
		}
		if path = path[:len(path)-1]; len(path) == 0 {
			return components
		}
		if parent := &path[len(path)-1]; top.low < top.at {
			parent.low = min(parent.low, top.low)
			continue
		}
		first := len(closed)
		for _, node := range open[top.at-1:] {
			place[number(node)], closed = finished, append(closed, node)
		}
		components, open = append(components, closed[first:len(closed):len(closed)]), open[:top.at-1]
	}
}
