// Package slab allocates small values of one type side by side, which costs a fraction of allocating each alone.
//
// The values of a chunk live as long as any one of them does, so a slab suits those that die together, such as the
// nodes of a tree. Whoever knows that they have died may Reset the slab, and then makes no garbage at all.
package slab

import "slices"

// Chunks double in length from the first of these to the second, so that a slab which is barely used wastes little.
const minChunk, maxChunk = 4, 256

// Once a slab is reset they may double further, up to this, until one chunk holds all that is made between resets.
const maxReusedChunk = 1 << 13

// Of is a slab of T. The zero value is ready to use, by one goroutine.
type Of[T any] struct {
	chunk  []T
	reused bool
}

// New returns a pointer to a copy of value.
func (s *Of[T]) New(value T) *T {
	if len(s.chunk) == cap(s.chunk) {
		s.grow(1)
	}
	s.chunk = append(s.chunk, value)
	return &s.chunk[len(s.chunk)-1]
}

// Make returns n zero values, or nil if n is 0. The slice has no room to spare, so appending to it is safe.
func (s *Of[T]) Make(n int) []T {
	if n == 0 {
		return nil
	}
	if n > cap(s.chunk)-len(s.chunk) {
		if n > s.longest()/2 {
			return make([]T, n)
		}
		s.grow(n)
	}
	start := len(s.chunk)
	s.chunk = s.chunk[:start+n]
	return s.chunk[start : start+n : start+n]
}

// List returns a copy of values.
func (s *Of[T]) List(values ...T) []T {
	list := s.Make(len(values))
	for i := range list { // for the usual one or two, faster than copy
		list[i] = values[i]
	}
	return list
}

// Append is like the built-in function, but moves a list that is full into the slab.
func (s *Of[T]) Append(list []T, value T) []T { return append(s.Grow(list, 1), value) }

// Grow is like slices.Grow, but moves a list that lacks the room into the slab.
func (s *Of[T]) Grow(list []T, n int) []T {
	if n > cap(list)-len(list) {
		list = append(s.Make(max(len(list)+n, 2*len(list)))[:0], list...)
	}
	return list
}

func (s *Of[T]) longest() int {
	if s.reused {
		return maxReusedChunk
	}
	return maxChunk
}

func (s *Of[T]) grow(n int) {
	s.chunk = slices.Grow([]T(nil), max(n, min(2*cap(s.chunk), s.longest()), minChunk))
}

// Reset ends the life of every value that s has handed out, and keeps its latest chunk for the next ones.
func (s *Of[T]) Reset() {
	if len(s.chunk) > 0 {
		clear(s.chunk)
		s.chunk, s.reused = s.chunk[:0], true
	}
}

// Reset resets each of slabs.
func Reset(slabs ...interface{ Reset() }) {
	for _, s := range slabs {
		s.Reset()
	}
}
