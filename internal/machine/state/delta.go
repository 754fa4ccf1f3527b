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

// appendDelta takes time in proportion to the lengths. Most changes leave what follows them where it was, relative to
// the start or to the end, so the old blocks are indexed only once neither has matched for a while.
func appendDelta(dst, old, text []byte) []byte {
	var blocks map[uint64]int
	seed := maphash.MakeSeed()
	literal, shift := 0, 0 // where the new bytes not yet written begin; how far on in old the last match was
	emit := func(at, count, offset int) {
		dst = append(binary.AppendUvarint(dst, uint64(at-literal)), text[literal:at]...)
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(count)), uint64(offset))
	}
	for at := 0; at+deltaBlock <= len(text) && len(old) >= deltaBlock; {
		guesses := [...]int{at + shift, at + len(old) - len(text), -1}
		if at-literal >= 4*deltaBlock {
			if blocks == nil {
				blocks = make(map[uint64]int, len(old)/deltaBlock)
				for i := len(old) - deltaBlock; i >= 0; i -= deltaBlock {
					blocks[maphash.Bytes(seed, old[i:i+deltaBlock])] = i + 1
				}
			}
			guesses[2] = blocks[maphash.Bytes(seed, text[at:at+deltaBlock])] - 1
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
	const stride = 64
	limit := min(len(a), len(b))
	for n+stride <= limit && [stride]byte(a[n:]) == [stride]byte(b[n:]) {
		n += stride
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
