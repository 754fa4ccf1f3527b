package state

// A delta makes one string of bytes from another:
//
//	delta = (length byte... count offset)...       some new bytes, and then so many of the old ones from there

import (
	"encoding/binary"
	"hash/maphash"
)

// deltaBlock is the shortest match that is worth a copy, and the size of the blocks by which one is looked up.
const deltaBlock = 16

// A blockIndex finds blocks of the old text. It looks only at the pages that it has been asked to cover.
type blockIndex struct {
	old     []byte
	seed    maphash.Seed
	blocks  map[uint64]int // one more than where each begins
	covered []bool
}

const indexPage = 64 * deltaBlock

func (x *blockIndex) cover(from, to int) {
	if x.blocks == nil {
		x.seed, x.blocks, x.covered = maphash.MakeSeed(), map[uint64]int{}, make([]bool, len(x.old)/indexPage+1)
	}
	for page := max(from, 0) / indexPage; page <= min(to, len(x.old))/indexPage; page++ {
		if x.covered[page] {
			continue
		}
		x.covered[page] = true
		for i := min((page+1)*indexPage, len(x.old)/deltaBlock*deltaBlock) - deltaBlock; i >= page*indexPage; i -= deltaBlock {
			x.blocks[maphash.Bytes(x.seed, x.old[i:i+deltaBlock])] = i + 1
		}
	}
}

// find returns where a block may be, or -1.
func (x *blockIndex) find(block []byte) int { return x.blocks[maphash.Bytes(x.seed, block)] - 1 }

// appendDelta compares all that is the same, but indexes only in proportion to what is not. Most changes leave what
// follows them where it was, relative to the start or to the end. While neither matches, the search widens around the
// last match; one that is found late is traced back to its start.
func appendDelta(dst, old, text []byte) []byte {
	index := blockIndex{old: old}
	literal, shift := 0, 0 // where the new bytes not yet written begin; how far on in old the last match was
	emit := func(at, count, offset int) {
		dst = append(binary.AppendUvarint(dst, uint64(at-literal)), text[literal:at]...)
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(count)), uint64(offset))
	}
	for at := 0; at+deltaBlock <= len(text) && len(old) >= deltaBlock; {
		guesses := [...]int{at + shift, at + len(old) - len(text), -1}
		if missed := at - literal; missed >= 4*deltaBlock {
			if missed&(missed-1) == 0 {
				index.cover(literal+shift-16*missed, literal+shift+16*missed)
			}
			guesses[2] = index.find(text[at : at+deltaBlock])
		}
		count, offset := 0, 0
		for _, guess := range guesses {
			if guess < 0 || guess > len(old) || count > 0 && guess == offset {
				continue
			}
			if n := commonPrefix(old[guess:], text[at:]); n > count {
				count, offset = n, guess
			}
		}
		if count < deltaBlock {
			at++
			continue
		}
		for ; at > literal && offset > 0 && text[at-1] == old[offset-1]; count++ {
			at, offset = at-1, offset-1
		}
		emit(at, count, offset)
		shift, at = offset-at, at+count
		literal = at
	}
	if literal < len(text) {
		emit(len(text), 0, 0)
	}
	return dst
}

func commonPrefix(a, b []byte) (n int) {
	limit := min(len(a), len(b))
	for _, stride := range [...]int{1024, 32} {
		for n+stride <= limit && string(a[n:n+stride]) == string(b[n:n+stride]) {
			n += stride
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

// readDelta appends to dst what the rest of d's data makes from old.
func (d *decoder) readDelta(dst, old []byte) []byte {
	for d.left() > 0 {
		length := d.readLength()
		dst, d.at = append(dst, d.data[d.at:][:length]...), d.at+length
		count := d.readBelow(len(old)+1, "the length of a copy")
		offset := d.readBelow(len(old)-count+1, "the start of a copy")
		d.heap.Reserve(int64(len(dst) + count))
		dst = append(dst, old[offset:][:count]...)
	}
	return dst
}
