package bridge

import (
	"hash/maphash"
	"math/bits"

	"github.com/tarry/tarry/internal/machine/state"
)

// link points each instruction at those that may follow it, past any jumps, and returns the entry's first.
func link(code []instruction) *instruction {
	resolve := func(i int) *instruction {
		for i < len(code) && code[i].opcode == jump {
			i = code[i].target
		}
		return &code[i%len(code)] // nothing runs off the end
	}
	for i := range code {
		code[i].next, code[i].otherwise = resolve(i+1), resolve(code[i].target)
	}
	return resolve(1)
}

// shortestHashed is the number of comparisons from which a hash saves time.
const shortestHashed = 6

var textSeed = maphash.MakeSeed()

// toldByEnds is the length up to which no two strings have the same ends.
const toldByEnds = 3

// ends returns the first, the middle and the last byte of a string that is not empty. They spare most codes a call.
func ends(text string) uint64 {
	return uint64(text[0]) | uint64(text[len(text)/2])<<8 | uint64(text[len(text)-1])<<16
}

func hashText(text string) uint64 {
	if text != "" && len(text) <= toldByEnds {
		return hashWord(ends(text))
	}
	return maphash.String(textSeed, text)
}

func hashWord(word state.Word) uint64 { return bits.RotateLeft64(word*0x9e3779b97f4a7c15, 32) }

// hashLadders finds the runs of tests that compare one value with constant after constant, as a search of a written list
// or an else-if does, and turns each into a hash table whose buckets are shorter runs. It returns about how many
// instructions a call is thereby spared.
func (t *translator) hashLadders() (spared int) {
	climbed := make([]bool, len(t.code))
	for first := range t.code {
		subject, _, ok := t.rung(&t.code[first])
		if !ok || climbed[first] {
			continue
		}
		var rungs []instruction
		last := first
		for at := first; at >= last && t.code[at].opcode == t.code[first].opcode; at = t.code[at].target {
			if other, _, ok := t.rung(&t.code[at]); !ok || other != subject || climbed[at] {
				break
			}
			rungs, climbed[at], last = append(rungs, t.code[at]), true, at
		}
		if len(rungs) >= shortestHashed {
			t.code[first], spared = t.hashed(subject, rungs), spared+last-first
		}
	}
	return spared
}

// rung reports whether an instruction does nothing but compare something with a constant, and returns the constant's hash.
func (t *translator) rung(in *instruction) (subject address, hash uint64, ok bool) {
	switch {
	case in.opcode == ifWithin:
		return in.a, hashWord(in.low), in.span == 0
	case in.opcode != equalTexts || !in.onlyTests:
	case in.a.base == textsBase:
		return in.b, hashText(t.textAt(in.a)), true
	case in.b.base == textsBase:
		return in.a, hashText(t.textAt(in.b)), true
	}
	return address{}, 0, false
}

// hashed returns the instruction that stands for a ladder. Its rungs are copies, since other code may jump to one.
func (t *translator) hashed(subject address, rungs []instruction) instruction {
	in := instruction{opcode: pickByWord, a: subject, extras: new(extras)}
	in.buckets = make([]*instruction, 4<<bits.Len(uint(len(rungs))))
	if rungs[0].opcode == equalTexts {
		in.opcode = pickByText
	}
	for i := range in.buckets {
		in.buckets[i] = rungs[len(rungs)-1].otherwise
	}
	for i := len(rungs) - 1; i >= 0; i-- {
		rung := &rungs[i]
		_, hash, _ := t.rung(rung)
		bucket := in.bucket(hash)
		rung.otherwise, *bucket = *bucket, rung
		for _, operand := range []address{rung.a, rung.b} {
			if operand.base == textsBase {
				t.weight += int64(len(t.textAt(operand))) // the machine pays for those that are skipped
			}
		}
	}
	return in
}

func (in *instruction) bucket(hash uint64) **instruction {
	return &in.buckets[hash&uint64(len(in.buckets)-1)]
}
