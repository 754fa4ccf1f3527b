package reference

// Memory is counted as a compact machine would use it: a word for each item and variable, and one for each header.
// Go's own use is a few times that.
const (
	wordBytes    = 8
	contextBytes = wordBytes
	memoBytes    = 2 * wordBytes
)

func (n *node) bytes() int64 { return wordBytes*int64(1+len(n.items)) + int64(len(n.text)) }

func (env *environment) bytes() int64 { return wordBytes * int64(1+len(env.f.Vars)) }

// An account keeps live data within a limit. It adds up all that is made, and only when that seems too much does it
// take a census of what can still be reached.
type account struct {
	limit int64
	room  int64        // what may be made before the next census
	live  func() int64 // takes one
}

// outOfMemory unwinds to the machine.
type outOfMemory struct{}

// Reserve unwinds unless so many more bytes would fit.
func (a *account) Reserve(bytes int64) {
	if bytes <= a.room {
		return
	}
	free := a.limit - a.live()
	if bytes > free {
		panic(outOfMemory{})
	}
	// A run that stays just under its limit may pass it by an eighth, or it would do nothing but count.
	a.room = max(free, a.limit/8)
}

func (a *account) spend(bytes int64) {
	a.Reserve(bytes)
	a.room -= bytes
}

// A census counts each node that it is shown once, with all that the node reaches.
type census struct {
	number  uint64
	bytes   int64
	pending []*node
}

func (c *census) add(values ...value) {
	c.queue(values)
	for len(c.pending) > 0 {
		n := c.pending[len(c.pending)-1]
		c.pending = c.pending[:len(c.pending)-1]
		c.bytes += n.bytes()
		c.queue(n.items)
	}
}

func (c *census) queue(values []value) {
	for _, v := range values {
		if v.node != nil && v.node.census != c.number {
			v.node.census = c.number
			c.pending = append(c.pending, v.node)
		}
	}
}

// liveBytes takes a census. A variable counts until its call ends, even if it will not be read again.
func (m *machine) liveBytes() int64 {
	m.censuses++
	count := census{number: m.censuses}
	count.add(m.globals...)
	count.add(m.now.outcome.value)
	for _, n := range m.heap.handles {
		count.add(value{node: n})
	}
	for key, entry := range m.memo.entries {
		count.bytes += memoBytes
		count.add(key.next, entry.result)
	}
	var counted *environment // the contexts of one call are next to each other
	addEnvironment := func(env *environment) {
		if env != nil && env != counted {
			counted = env
			count.bytes += env.bytes()
			count.add(env.vars...)
		}
	}
	addPhase := func(p phase) {
		addEnvironment(p.env)
		for c := p.context; c != nil; c = c.outer {
			count.bytes += contextBytes
			addEnvironment(c.env)
			count.addStore(c.store)
		}
	}
	addPhase(m.now)
	if t := &m.transaction; t.open {
		addPhase(t.site)
		count.addStore(t.store)
		count.addStore(t.original)
	}
	for _, t := range m.threads {
		count.bytes += threadBytes
		count.add(t.args...)
		addPhase(t.phase)
	}
	for _, kept := range m.roots {
		count.bytes += rootBytes
		count.add(kept.value)
	}
	return count.bytes
}

func (c *census) addStore(s store) {
	for _, b := range s {
		c.bytes += wordBytes
		c.add(value{node: b.cell}, b.value)
	}
}
