// Package graph finds the cycles in a directed graph.
package graph

import "slices"

// Components returns the strongly connected components of the nodes that roots reach. Each comes after all those
// that it has edges to. It is Tarjan's algorithm, on a stack of its own because a path may be as long as a program.
func Components[N comparable](roots []N, successors func(N) []N) [][]N {
	type visit struct {
		ahead   []N // the successors not yet followed
		at, low int // the places in open of the node, and of the earliest one that it reaches
	}
	const finished = -1
	var (
		components [][]N
		open       []N
		path       = []visit{{ahead: roots, at: finished}}
		place      = make(map[N]int, len(roots))
	)
	for {
		top := &path[len(path)-1]
		if len(top.ahead) > 0 {
			node := top.ahead[0]
			top.ahead = top.ahead[1:]
			if at, seen := place[node]; !seen {
				place[node] = len(open)
				path = append(path, visit{successors(node), len(open), len(open)})
				open = append(open, node)
			} else if at != finished {
				top.low = min(top.low, at)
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
		for _, node := range open[top.at:] {
			place[node] = finished
		}
		components, open = append(components, slices.Clone(open[top.at:])), open[:top.at]
	}
}
