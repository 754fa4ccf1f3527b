package heap

import "testing"

func TestSpareIsLentOnceAndThenLetGo(t *testing.T) {
	const need, limit = 3 << 18, 1 << 25
	lent := func(words []Word, need int) bool { return &Make(0, need, limit)[0] == &words[0] }
	words := Make(0, need, limit)
	Spare(words[:1])
	if lent(words, need/16) || lent(words, len(words)+1) {
		t.Error("it was lent for a need of another size")
	}
	if !lent(words, need) || lent(words, need) {
		t.Error("it was not lent just once")
	}
	Spare(words)
	sweep()
	sweep()
	if lent(words, need) {
		t.Error("it outlasted two sweeps")
	}
}
