package state

import (
	"iter"
	"math"
	"math/bits"
)

// A numbering holds the numbers of objects, which begin at one. It is a table with open addressing, since a Go map
// would take most of the time of saving.
//
// A large value is mostly objects that were built in one loop, and so lie evenly spaced. Once there are many, each
// such series takes one entry for a page of the heap.
type numbering struct {
	slots []numbered // a power of two, at most half of them used
	used  int
	count uint32
	stale uint32 // a slot whose stamp is no greater is free, so that emptying the table takes no time

	series []*series // in order, so that a copy of the table finds them again
	pages  map[page]*series
	recent *series
}

type numbered struct {
	value Word
	shape int32
	stamp uint32 // stale plus the object's number
}

const manyObjects, pageWords = 1 << 15, 1 << 10

type page struct{ shape, index uint64 }

func pageOf(shape int32, v Word) page { return page{uint64(shape), v / pageWords} }

// A series is objects in one page whose Words and numbers both go up or down by even steps.
type series struct {
	page
	first, stride, count int32 // within the page
	number, step         uint32
}

func (s *series) at(i int32) (v Word, number uint32) {
	return s.index*pageWords + Word(s.first+i*s.stride), s.number + uint32(i)*s.step
}

// extend adds an object, if it is the next.
func (s *series) extend(v Word, number uint32) bool {
	offset := int32(v % pageWords)
	if s.count == 1 && offset != s.first {
		s.stride, s.step = offset-s.first, number-s.number
	}
	if next, nextNumber := s.at(s.count); next != v || nextNumber != number {
		return false
	}
	s.count++
	return true
}

func (n *numbering) reset() {
	if n.stale, n.count = n.stale+n.count, 0; n.slots == nil || n.stale > math.MaxInt32 {
		n.slots, n.stale = make([]numbered, 64), 0
	}
	n.used, n.series, n.pages, n.recent = 0, nil, nil, nil
}

func (n *numbering) seriesIn(p page) *series {
	if n.recent == nil || n.recent.page != p {
		n.recent = n.pages[p]
	}
	return n.recent
}

// find returns an object's number, or zero.
func (n *numbering) find(shape int32, v Word) uint32 {
	if n.pages != nil {
		if s := n.seriesIn(pageOf(shape, v)); s != nil {
			i := (int32(v%pageWords) - s.first) / s.stride
			if member, number := s.at(i); member == v && 0 <= i && i < s.count {
				return number
			}
		}
	}
	return max(n.slot(shape, v).stamp, n.stale) - n.stale
}

func (n *numbering) add(shape int32, v Word, number uint32) {
	if n.count++; n.count > manyObjects && n.addToSeries(pageOf(shape, v), v, number) {
		return
	}
	if n.used++; 2*n.used > len(n.slots) {
		old := n.slots
		n.slots = make([]numbered, 4*len(old))
		for _, entry := range old {
			if entry.stamp > n.stale {
				*n.slot(entry.shape, entry.value) = entry
			}
		}
	}
	*n.slot(shape, v) = numbered{v, shape, n.stale + number}
}

func (n *numbering) addToSeries(p page, v Word, number uint32) bool {
	if s := n.seriesIn(p); s != nil {
		return s.extend(v, number)
	}
	if n.pages == nil {
		n.pages = map[page]*series{}
	} else if len(n.pages) > int(n.count/16) { // the objects lie too far apart for pages to pay
		return false
	}
	n.recent = &series{page: p, first: int32(v % pageWords), stride: 1, count: 1, number: number}
	n.pages[p], n.series = n.recent, append(n.series, n.recent)
	return true
}

// all yields each object, with its number for a stamp.
func (n *numbering) all() iter.Seq[numbered] {
	return func(yield func(numbered) bool) {
		for _, entry := range n.slots {
			if entry.stamp > n.stale && !yield(numbered{entry.value, entry.shape, entry.stamp - n.stale}) {
				return
			}
		}
		for _, s := range n.series {
			for i := range s.count {
				if v, number := s.at(i); !yield(numbered{v, int32(s.shape), number}) {
					return
				}
			}
		}
	}
}

// slot keeps Words that are close together in slots that are, since a value's parts tend to be neighbours on any heap.
func (n *numbering) slot(shape int32, v Word) *numbered {
	const near, goldenRatio = 64, 0x9e3779b97f4a7c15
	mask := uint64(len(n.slots) - 1)
	home := (v/near+uint64(shape)<<40)*goldenRatio>>bits.LeadingZeros64(mask) + v%near/2
	for i := home; ; i++ {
		if entry := &n.slots[i&mask]; entry.stamp <= n.stale || entry.value == v && entry.shape == shape {
			return entry
		}
	}
}
