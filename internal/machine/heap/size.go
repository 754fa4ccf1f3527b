package heap

// UnsharedSize implements state.Sizer. It walks v as a tree, which needs no types and remembers nothing, and gives up
// once the walk has taken longer than one of all that v could reach, or than the size so far would pay for.
func (h *Heap) UnsharedSize(v Word, limit int64) (size int64, ok bool) {
	const freeVisits, visitsPerStep = 64, 4
	var buffer [32]Word
	words, pending := h.Words, append(buffer[:0], v)
	for visits := int64(0); len(pending) > 0 && size <= limit; visits++ {
		if visits > int64(h.Top) || visits > freeVisits+visitsPerStep*size {
			return 0, false
		}
		v, pending = pending[len(pending)-1], pending[:len(pending)-1]
		switch at := Index(v); {
		case v < mapSort:
			s := &h.layout.shapes[v>>32]
			if s.isCell {
				break
			}
			size, visits = size+int64(oneIf(s.isCase)&oneIf(s.size > 0)), visits+int64(len(s.pointers)/4)
			for _, i := range s.pointers {
				if field := words[at+int(i)]; field>>62 == stringSort>>62 {
					size += int64(Length(field))
				} else {
					pending = append(pending, field)
				}
			}
		case v < stringSort:
			d, body := h.node(at)
			if d.height() == 0 {
				size += int64(Entries(v))
			}
			for i := 0; i < len(body); i += 2 {
				if d.height() == 0 && d&keyPointers != 0 {
					pending = append(pending, body[i])
				}
				if d.height() > 0 || d&valuePointers != 0 {
					pending = append(pending, body[i+1])
				}
			}
		default:
			if size += int64(Length(v)); v >= pointersSort {
				pending = append(pending, h.Elements(v)...)
			}
		}
	}
	return min(size, limit+1), true
}
