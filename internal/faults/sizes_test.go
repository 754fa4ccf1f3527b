//go:build unix

package faults

import (
	"context"
	"strings"
	"testing"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
	"github.com/tarry/tarry/internal/store"
	"github.com/tarry/tarry/internal/store/storetest"
)

// states runs main, and returns how many bytes of state were stored at each call of look.
func states(t *testing.T, database, source string, looks int) (sizes []int) {
	ctx := t.Context()
	db := must(store.Open(ctx, database))
	defer func() { check(db.Close()) }()
	look := func(ctx context.Context, n int) (int, error) {
		sizes = append(sizes, len(must(db.Record(ctx, store.Key{ID: "a"})).Snapshot))
		return n, nil
	}
	engine := must(durable.Open(ctx, database, durable.Options{Tasks: tarry.Tasks{"look": tarry.Task(look)}}))
	defer func() { check(engine.Close()) }()
	program := compile(`external look : int -> int = "look"` + "\n" + source)
	check(must(engine.Start(ctx, program, "a", looks)).Result(ctx, nil))
	return sizes
}

func TestAPollingLoopStaysOneSize(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		sizes := states(t, database, `let rec main n = if look n > 1 then main (n - 1)`, 150)
		if first, last := sizes[0], sizes[len(sizes)-1]; last > first+8 {
			t.Errorf("its state grew from %d bytes to %d", first, last)
		}
	})
}

func TestALargeRunWritesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		// It is let go at the sleep, and so must take up its chain again.
		sizes := states(t, database, `let rec loop held n =
  if n = 10 then Flow.sleep (Time.millis 100);
  if n <= 0 then List.length held else loop (string_of_int (look n) :: held) (n - 1)
let main n = loop (List.init 1000 (fun i -> String.make 1000 'x' ^ string_of_int i)) n`, 20)
		for i, size := range sizes[1:] {
			if added := size - sizes[i]; sizes[i] < 1e6 || added <= 0 || added > 400 {
				t.Errorf("step %d took its state from %d bytes to %d", i+1, sizes[i], size)
			}
		}
	})
}

func TestAPayloadOfTenMegabytes(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		ctx, payload := t.Context(), strings.Repeat("0123456789", 1<<20)
		echo := tarry.Task(func(_ context.Context, text string) (string, error) { return text + "!", nil })
		engine := must(durable.Open(ctx, database, durable.Options{Tasks: tarry.Tasks{"echo": echo}}))
		defer func() { check(engine.Close()) }()
		program := compile(`external echo : string -> string = "echo" let main text = echo text`)
		var got string
		if err := must(engine.Start(ctx, program, "a", payload)).Result(ctx, &got); err != nil || got != payload+"!" {
			t.Errorf("got %d bytes, %v", len(got), err)
		}
	})
}
