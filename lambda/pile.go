package lambda

// A pile is a stack that can be read at any height. It grows by pages, since a history may be most of the memory that
// there is, and a slice would leave several times its size behind as it grew.
type pile[T any] struct {
	pages  [][]T
	height int32
	budget *budget // pays for its pages, unless it is nil
}

const pageSize = 1 << 12

func (p *pile[T]) at(i int32) *T { return &p.pages[i/pageSize][i%pageSize] }

func (p *pile[T]) push(item T) {
	page := int(p.height / pageSize)
	if page == len(p.pages) {
		if p.budget != nil && page > 0 {
			keep[T](pageSize, p.budget)
		}
		p.pages = append(p.pages, make([]T, 0, min(page*pageSize+16, pageSize)))
	}
	p.pages[page] = append(p.pages[page][:p.height%pageSize], item)
	p.height++
}

func (p *pile[T]) pop() T {
	p.height--
	return *p.at(p.height)
}
