package state

// A large run that changes a little at each wait is stored as a chain: a base, and then a segment for each later save.
// Their bytes, joined in order, are read as a snapshot is.
//
//	link = magic version length previous objects delta checksum
//
// The length is of the whole link, in four bytes. Previous is the program's hash in a base, and otherwise the checksum
// of the link before. The objects are those that no earlier link has, and are numbered on from those. All that follows
// the objects in a snapshot, its tail, is given as a delta from the last link's tail. Within a tail an object is named
// by its number, and not by its distance, so that a frame or a cell that has not changed has the same bytes.
//
// Values are immutable, so knowing which of them have been written is a matter of remembering their numbers. Those are
// kept beside the heap, not in it, and the collector says where each has moved to. A run that is never saved pays
// nothing for that.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
)

const (
	baseMagic    = "TRYB"
	segmentMagic = "TRYD"
	linkHeader   = len(baseMagic) + 1 + 4

	// smallState is the size up to which a run is simply written whole.
	smallState = 3 << 10

	// A segment counts against its base for its bytes, for a row of a table, and for the tail that reading it copies.
	segmentOverhead, tailShare = 128, 256
)

// A Tracked heap can hold a chain.
type Tracked interface {
	// Track keeps t told, until the heap is emptied.
	Track(t Tracker)
}

// A Tracker is told of the two ways in which a heap changes what it has built.
type Tracker interface {
	// Moved is called in each collection. Where returns what a value has become, or false if it is gone. Unless all is
	// set, a value that has been through a collection before stays where it is.
	Moved(all bool, where func(Word) (Word, bool))
	// Assigned is given the number of a cell that has a new content.
	Assigned(number int64)
}

// A chain is what has been stored of one run.
type chain struct {
	limit int64 // on the run's memory

	encoder  *encoder  // nil while the run is written whole; its table has the objects written since the last collection
	older    numbering // the other objects
	cells    int64     // that the run had made at the last save
	base     *Base
	size     int // of the base
	stored   chainEnd
	proposed chainEnd // as it will be if the last save is stored
	unsure   []byte   // the objects of saves that were not
	spare    []byte   // for the next tail
}

type chainEnd struct {
	checksum []byte // nil if there is no link yet
	tail     []byte
	weight   int // of the segments
}

// Chained returns a codec for one run on one machine, under a memory limit, that saves only what is new. Its
// AppendRun may return a segment, which goes after all that was returned before, or that ReadSnapshot was given.
// It must be told of each that is Stored, and is for one goroutine at a time.
func (c *Codec) Chained(limit int64) *Codec {
	chained := *c
	chained.chain = &chain{limit: limit}
	return &chained
}

// IsSegment reports whether a stored form adds to the one before it, as against replacing it.
func IsSegment(stored []byte) bool { return bytes.HasPrefix(stored, []byte(segmentMagic)) }

// Stored says that what AppendRun last returned has been kept. Otherwise the next makes up for it.
func (c *Codec) Stored() {
	k := c.chain
	if !bytes.Equal(k.stored.checksum, k.proposed.checksum) {
		k.spare = k.stored.tail
	}
	k.stored, k.unsure = k.proposed, k.unsure[:0]
}

func (c *Codec) chains(h Heap) bool {
	_, tracked := h.(Tracked)
	return tracked && c.chain != nil
}

// AppendRun is AppendSnapshot of what take returns, which it may call more than once. If the codec is Chained, take may
// be given a base, and may then use stretches.
func (c *Codec) AppendRun(dst []byte, h Heap, take func(*Base) Snapshot) []byte {
	k := c.chain
	if !c.chains(h) {
		return c.AppendSnapshot(dst, h, take(nil))
	} else if k.encoder == nil && !likelyLarge(h) {
		if whole := c.AppendSnapshot(dst, h, take(nil)); len(whole)-len(dst) <= smallState {
			return whole
		}
	} else if k.encoder != nil && k.stored.checksum != nil {
		if link, worthwhile := c.extend(dst, take(k.base)); worthwhile {
			return link
		}
	}
	k.begin(h)
	link, _ := c.extend(dst, take(k.base))
	if k.size = len(link) - len(dst); k.size <= smallState {
		k.encoder = nil
	}
	return link
}

// likelyLarge spares a large run from being written whole only to find that out.
func likelyLarge(h Heap) bool {
	s, ok := h.(sized)
	return ok && s.Size() > 16*largeForm
}

func (k *chain) begin(h Heap) {
	*k = chain{limit: k.limit, base: new(Base)}
	k.encoder = &encoder{heap: h, older: &k.older, contents: cellMemos{stretchOf: map[int64]int{}}}
	k.encoder.written.reset()
	k.older.reset()
	h.(Tracked).Track(k)
}

// extend makes the next link, and reports whether that is better than starting again.
func (c *Codec) extend(dst []byte, s Snapshot) (link []byte, worthwhile bool) {
	k, e := c.chain, c.chain.encoder
	known := len(e.cells)
	magic, previous := segmentMagic, k.stored.checksum
	if previous == nil {
		magic, previous = baseMagic, c.hash[:]
	}
	header := append(append(append(e.out[:0], magic...), formatVersion, 0, 0, 0, 0), previous...)
	e.out, e.items, e.inTail = append(header, k.unsure...), e.items[:0], false
	c.write(e, s)
	objects, tail := e.out[len(header):e.tailAt], append(k.spare[:0], e.out[e.tailAt:]...)
	k.spare = nil

	if link = e.out[:e.tailAt]; magic == segmentMagic || len(dst) > 0 { // or else e.out is given up below
		link = append(dst, link...)
	}
	link = appendDelta(link, k.stored.tail, tail)
	own := link[len(dst):]
	binary.LittleEndian.PutUint32(own[linkHeader-4:], uint32(len(own)+crc32.Size))
	link = binary.LittleEndian.AppendUint32(link, crc32.ChecksumIEEE(own))

	k.proposed = chainEnd{slices.Clone(link[len(link)-crc32.Size:]), tail, k.stored.weight}
	if magic == segmentMagic {
		k.proposed.weight += weightOf(len(own), tail)
		k.unsure = append(k.unsure[:0], objects[:len(objects)-1]...)
	} else {
		e.out = nil // a segment needs far less
	}
	// A transaction that is taken back gives the numbers of its cells to others, which one chain cannot hold both of.
	reused := s.Cells < k.cells || slices.ContainsFunc(e.cells[known:], func(c savedCell) bool { return c.number < k.cells })
	k.cells = s.Cells
	// Reading a chain builds all its objects, dead ones too, and they must fit beside the stacks.
	fits := e.heapBytes+16*int64(len(tail)) < k.limit/2
	return link, k.proposed.weight < k.size && fits && !reused
}

func weightOf(segment int, tail []byte) int { return segment + segmentOverhead + len(tail)/tailShare }

// Assigned implements Tracker.
func (k *chain) Assigned(number int64) {
	if k.encoder != nil {
		k.encoder.contents.forget(number)
	}
}

// Moved implements Tracker.
func (k *chain) Moved(all bool, where func(Word) (Word, bool)) {
	e := k.encoder
	if e == nil {
		return
	}
	tables := []numbering{e.written}
	if e.written = (numbering{}); all {
		tables, k.older = append(tables, k.older), numbering{}
		k.older.reset()
	}
	e.written.reset()
	for _, table := range tables {
		for entry := range table.all() {
			if v, alive := where(entry.value); alive {
				k.older.add(entry.shape, v, entry.stamp)
			}
		}
	}
	for i := range e.cells {
		if cell := &e.cells[i]; cell.alive {
			cell.value, cell.alive = where(cell.value)
		}
	}
}

// readChain builds the objects of every link, and leaves d at the last tail.
func (c *Codec) readChain(d *decoder, data []byte) (end chainEnd, base int, err error) {
	var spare []byte
	for magic, previous := baseMagic, c.hash[:]; len(data) > 0 && d.err == nil; magic = segmentMagic {
		length := len(data)
		if length > linkHeader {
			length = int(min(uint64(length), uint64(binary.LittleEndian.Uint32(data[linkHeader-4:]))))
		}
		body, err := unwrap(data[:max(length, min(len(data), linkHeader))], magic)
		if err != nil {
			return end, 0, err
		}
		body, follows := bytes.CutPrefix(body[min(4, len(body)):], previous)
		if !follows && magic == baseMagic {
			return end, 0, ErrOtherProgram
		} else if !follows {
			return end, 0, fmt.Errorf("%w: a segment is missing", ErrDamaged)
		}
		d.data, d.at = body, 0
		d.readObjects(c.shapes)
		if end.tail, spare = d.readDelta(spare[:0], end.tail), end.tail; magic == baseMagic {
			base = length
		} else {
			end.weight += weightOf(length, end.tail)
		}
		previous, data = data[length-crc32.Size:length], data[length:]
		end.checksum = previous
	}
	if d.inTail = true; d.err == nil {
		d.data, d.at = end.tail, 0
	}
	return end, base, nil
}

// resume takes up a chain that d has just read.
func (k *chain) resume(d *decoder, s Snapshot, end chainEnd, base int) {
	k.begin(d.heap)
	end.checksum = slices.Clone(end.checksum)
	k.stored, k.proposed, k.size, k.cells = end, end, base, s.Cells
	e := k.encoder
	e.count, e.heapBytes = uint32(d.objects.len()), d.heapBytes
	for i := range d.objects.len() {
		object := d.objects.at(i)
		e.written.add(object.shape, object.value, uint32(i+1))
	}
	for _, cell := range d.cells {
		e.cells = append(e.cells, savedCell{shape: cell.shape, value: cell.value, number: cell.number, alive: true})
	}
	e.readCells() // so that one which dies before the next save has a content to keep
}
