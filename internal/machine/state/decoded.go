package state

// decodedObjects are those that a decoder has built, by their places in the stored form. They are kept in pages, and a
// page whose objects lie evenly spaced, as the cells of a list of scalars do, keeps only the first and the spacing.
type decodedObjects struct {
	pages []decodedPage // that are full
	last  []decodedObject
}

type decodedObject struct {
	value    Word
	shape    int32
	mapIndex int32 // in the decoder's maps, if it is a node of one
}

type decodedPage struct {
	objects []decodedObject // nil if they are evenly spaced
	first   decodedObject
	stride  Word
}

const pageObjects = 1 << 10

func (d *decodedObjects) len() int { return len(d.pages)*pageObjects + len(d.last) }

func (d *decodedObjects) at(i int) decodedObject {
	if n := i / pageObjects; n < len(d.pages) {
		return d.pages[n].at(i % pageObjects)
	}
	return d.last[i%pageObjects]
}

func (p *decodedPage) at(i int) decodedObject {
	if p.objects != nil {
		return p.objects[i]
	}
	object := p.first
	object.value += Word(i) * p.stride
	return object
}

func (d *decodedObjects) add(object decodedObject) {
	if d.last = append(d.last, object); len(d.last) == pageObjects {
		d.turnPage()
	}
}

func (d *decodedObjects) turnPage() {
	page := decodedPage{first: d.last[0], stride: d.last[1].value - d.last[0].value}
	for i, object := range d.last {
		if object != page.at(i) {
			page.objects, d.last = d.last, make([]decodedObject, 0, pageObjects)
			break
		}
	}
	d.pages, d.last = append(d.pages, page), d.last[:0]
}
