package faust

import (
	"io"
	"math"

	"github.com/tarry/tarry/internal/diag"
)

// A machine runs code by value, left to right, on a stack of its own. With sharing, every node is interned, so that
// equal values are one word, and every call is looked up by its arguments before it is made.
type machine struct {
	*code
	sharing   bool
	maxMemory int64
	steps     *diag.Budget
	trace     io.Writer // is shown each new node, unless it is nil

	heap   heap
	calls  table // each followed by its result
	stack  []word
	frames []frame

	collectAt int64 // the bytes in use at which to look for garbage
}

type frame struct {
	resume, base int32 // of the caller
	call         word  // in calls
}

// pending is the result of a call that has not returned.
const pending word = math.MinInt32

// run returns the value of the code at pc. It unwinds to diag.Guard if it runs out of steps.
func (m *machine) run(pc int32) (word, *diag.Diagnostic) {
	for base := int32(0); ; {
		in := m.instructions[pc]
		pc++
		height, steps := len(m.stack), 1
		switch in.op {
		case opPush:
			m.stack = append(m.stack, m.stack[base+in.a])
		case opConstruct:
			first := height - int(in.b)
			m.stack = append(m.stack[:first], m.construct(in.a, m.stack[first:]))
			if !m.fits() {
				return 0, m.outOfMemory()
			}
		case opCall:
			first := height - int(in.b)
			call, result, seen := m.lookUp(in.a, m.stack[first:])
			if seen && result == pending {
				f := m.functions[in.a]
				return 0, problem(f.name.Span, "endless-recursion", "The shape check, -s, shows which call does not descend.",
					"`%s` calls itself with the same arguments, so it would never return.", f.name.Text)
			} else if seen {
				m.stack = append(m.stack[:first], result)
				break
			}
			m.frames = append(m.frames, frame{pc, base, call})
			pc, base = m.entries[in.a], int32(first)
			if !m.fits() {
				return 0, m.outOfMemory()
			}
		case opReturn:
			result, caller := m.stack[height-1], m.frames[len(m.frames)-1]
			if m.sharing {
				m.calls.words[caller.call+1] = result
			}
			m.stack, m.frames = append(m.stack[:base], result), m.frames[:len(m.frames)-1]
			pc, base = caller.resume, caller.base
		case opTest:
			if subject := m.stack[height-1]; m.heap.head(subject) == in.a {
				_, fields := m.heap.open(subject)
				m.stack, steps = append(m.stack, fields...), 1+len(fields)
			} else {
				pc = in.b
			}
		case opLeave:
			m.stack, pc = append(m.stack[:height-1-int(in.a)], m.stack[height-1]), in.b
		case opDrop:
			m.stack = m.stack[:height-1]
		case opNoMatch:
			c, _ := m.heap.open(m.stack[height-1])
			return 0, problem(m.places[in.a], "no-match", "", "This is `%s`, and there is no case for it.", c.name)
		case opHalt:
			return m.stack[0], nil
		}
		m.steps.Spend(steps)
	}
}

func (m *machine) construct(constructor word, fields []word) word {
	if len(fields) == 0 {
		return ^constructor
	}
	if !m.sharing {
		return m.heap.add(constructor, fields)
	}
	node, added := m.heap.intern(constructor, fields)
	if added && m.trace != nil {
		m.traceNode(node)
	}
	return node
}

// lookUp finds a call among those already made, or else adds it. Without sharing, no call has been seen.
func (m *machine) lookUp(function word, args []word) (call, result word, seen bool) {
	if !m.sharing {
		return 0, 0, false
	}
	call, added := m.calls.intern(function, args)
	if added {
		m.calls.words = append(m.calls.words, pending)
	}
	return call, m.calls.words[call+1], !added
}

func (m *machine) bytes() int64 {
	return m.heap.bytes() + m.calls.bytes() + 4*int64(len(m.stack)) + 12*int64(len(m.frames))
}

// fits reports whether the machine is within its memory. With sharing nothing is garbage, since it may be asked for.
func (m *machine) fits() bool {
	reserve(&m.heap.words, m.maxMemory/4)
	reserve(&m.calls.words, m.maxMemory/4)
	reserve(&m.stack, m.maxMemory/4)
	reserve(&m.frames, m.maxMemory/12)
	if m.sharing {
		return m.bytes() <= m.maxMemory
	}
	if m.bytes() < m.collectAt {
		return true
	}
	m.heap.compact(m.stack)
	// Even near the limit, a fair share of new nodes must pay for each collection.
	live := m.bytes()
	m.collectAt = max(min(2*live+1<<20, m.maxMemory), live+live/8)
	return live <= m.maxMemory
}

// reserve makes room in a slice that is nearly full, and may come to hold so many items. Left to append, it would leave
// four times its size behind. Room that is never written to takes no memory, so it grows in leaps that end past the most.
func reserve[T any](s *[]T, most int64) {
	if n := len(*s); n > cap(*s)-cap(*s)/16 {
		size := int(most + most/4)
		for size/16 > 2*n {
			size /= 16
		}
		*s = append(make([]T, 0, max(size, 2*n)), *s...)
	}
}

func (m *machine) outOfMemory() *diag.Diagnostic {
	return problem(diag.Span{}, "memory-limit", "Raise it with --max-memory.",
		"The run went past its memory limit of %d bytes.", m.maxMemory)
}
