package heap_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/heap"
	"github.com/tarry/tarry/internal/machine/state"
)

var (
	pairType  = &core.Type{ID: 6, Kind: core.TupleKind, Fields: []core.Field{{Type: core.IntType}, {Type: core.StringType}}}
	arrayType = &core.Type{ID: 7, Kind: core.ArrayKind, Args: []*core.Type{pairType}}
)

func newHeap(limit int64) *heap.Heap {
	return heap.New(heap.NewLayout(append(core.BasicTypes[:], pairType, arrayType)), limit)
}

type roots struct {
	heap   *heap.Heap
	values []heap.Word
}

func (r *roots) Trace(heap.Pass) {
	for i, v := range r.values {
		r.values[i] = r.heap.Forward(v)
	}
}

func TestCollectionKeepsSharingAndFreesTheRest(t *testing.T) {
	h := newHeap(1 << 20)
	before := h.Top
	state.NewText(h, "garbage")
	// The integer looks just like a pointer to the garbage.
	pair := h.Construct(pairType, 0, []heap.Word{heap.Word(before), state.NewText(h, "nine byte")})
	r := &roots{h, []heap.Word{h.Construct(arrayType, 0, []heap.Word{pair, pair}), pair}}
	for range 2 {
		if err := h.CollectAll(r, 0); err != nil {
			t.Fatal(err)
		}
		array, pair := r.values[0], r.values[1]
		if got := state.Show(h, arrayType, array, 100); got != `[|(1, "nine byte"); (1, "nine byte")|]` {
			t.Error(got)
		}
		if h.Element(arrayType, array, 0) != pair || h.Element(arrayType, array, 1) != pair || h.Top != before+6 {
			t.Errorf("%d words are live, want 6", h.Top-before)
		}
	}
}

func TestUnsharedSizeGivesUpOnWhatIsShared(t *testing.T) {
	h := newHeap(1 << 20)
	pair := func(text string) heap.Word { return h.Construct(pairType, 0, []heap.Word{7, state.NewText(h, text)}) }
	pairs := []heap.Word{pair("abc"), pair("")}
	if size, ok := h.UnsharedSize(h.Construct(arrayType, 0, pairs), 100); size != 5 || !ok {
		t.Errorf("the size is %d, %t", size, ok)
	}
	rowsType := &core.Type{Kind: core.ArrayKind, Args: []*core.Type{arrayType}}
	rows := h.Construct(rowsType, 0, slices.Repeat([]heap.Word{h.Construct(arrayType, 0, slices.Repeat(pairs, 500))}, 1000))
	if _, ok := h.UnsharedSize(rows, 1<<30); ok || state.TreeSize(h, rowsType, rows, 1<<30) != 1000*2501 {
		t.Error("a million pairs were walked, or their size is wrong")
	}
}

func TestNearlyFullIsFull(t *testing.T) {
	for size, want := range map[int]error{85_000: nil, 98_000: heap.ErrFull} {
		h := newHeap(100_000)
		text, _ := h.NewString(size)
		if err := h.Collect(&roots{h, []heap.Word{text}}, 1); !errors.Is(err, want) {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

func TestBuildingPastTheLimitUnwinds(t *testing.T) {
	defer func() {
		if cause := recover(); cause != (heap.Exhausted{}) {
			t.Error(cause)
		}
	}()
	h := newHeap(1000)
	h.Claim(100)
	h.NewString(300)
}

// A map is edited at random beside a Go map, through collections. Its earlier versions must stay as they were.
func TestMapsAgainstAModel(t *testing.T) {
	for _, keyType := range []*core.Type{core.IntType, core.StringType} {
		mapType := &core.Type{Kind: core.MapKind, Args: []*core.Type{keyType, core.StringType}, Natural: true}
		h, random := newHeap(1<<26), rand.New(rand.NewPCG(1, 2))
		key := func(k int) heap.Word {
			if keyType == core.IntType {
				return heap.Word(k - 500)
			}
			return state.NewText(h, strconv.Itoa(10+k/700)+strings.Repeat("-", 5*(k/700))+strconv.Itoa(10_000+k))
		}
		order, model := heap.NewOrder(core.NaturalOrder(keyType)), map[int]string{}
		var bulk []heap.Word
		for k := 0; k < 3000; k += 2 {
			model[k], bulk = "first", append(bulk, key(k), state.NewText(h, "first"))
		}
		m, versions := state.NewMap(h, mapType, bulk), &roots{heap: h}
		var models []map[int]string
		for turn := range 60_000 {
			k, value := random.IntN(3000), strconv.Itoa(turn)
			removing := turn >= 10_000 && turn < 45_000 // long enough to empty the map
			_, present := model[k]
			if h.Seek(m, order, key(k)) != present || present && string(h.Bytes(h.Value())) != model[k] {
				t.Fatalf("turn %d: looking for %d", turn, k)
			}
			switch {
			case removing && present:
				m = h.Remove(mapType)
				delete(model, k)
			case removing:
				m = h.Copy(m)
			case present:
				m, model[k] = h.Replace(key(k), state.NewText(h, value)), value
			default:
				m, model[k] = h.Insert(key(k), state.NewText(h, value)), value
			}
			if turn%1000 == 0 {
				versions.values, models = append(versions.values, m), append(models, maps.Clone(model))
				if err := h.Collect(versions, 0); err != nil {
					t.Fatal(err)
				}
				m = versions.values[len(models)-1]
			}
		}
		for i, m := range versions.values {
			if heap.Entries(m) != len(models[i]) {
				t.Fatalf("version %d has %d entries, want %d", i, heap.Entries(m), len(models[i]))
			}
			for position, k := range slices.Sorted(maps.Keys(models[i])) {
				h.SeekAt(m, position)
				if state.CompareKeys(h, keyType, h.Key(), key(k)) != 0 || string(h.Bytes(h.Value())) != models[i][k] {
					t.Fatalf("version %d differs at %d", i, position)
				}
			}
		}
	}
}
