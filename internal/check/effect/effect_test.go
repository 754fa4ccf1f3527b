package effect_test

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
)

var update = flag.Bool("update", false, "refresh the snapshots")

func TestEffects(t *testing.T) {
	result, err := compile.Source(t.Context(), "test.ml", []byte(`
		external ask : int -> int = "ask"
		external rate : int -> int = "rate" [@@pure]
		let rec count n = if n = 0 then 0 else 1 + count (n - 1)
		let logs n = Debug.log "x"; rate n
		let prints n = print_int n
		let sleeps () = Flow.sleep (Time.seconds 1)
		let rec even n = n = 0 || odd (n - 1) and odd n = ask n > 0 && even (n - 1)
		let maps_pure l = List.map count l
		let maps_task l = List.map ask l
		let protects n = Fun.protect ~finally:print_newline (fun () -> prints n)`), compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]struct {
		effect core.Effect
		waits  bool
	}{
		"count": {}, "logs": {}, "maps_pure": {},
		"prints": {core.Flow, false}, "protects": {core.Flow, false},
		"sleeps": {core.Flow, true}, "even": {core.Flow, true}, "odd": {core.Flow, true}, "maps_task": {core.Flow, true},
	} {
		if f := result.Program.Entry(name).Func; f.Effect != want.effect || f.Waits != want.waits {
			t.Errorf("%s is %v, and waits: %v; want %v", name, f.Effect, f.Waits, want)
		}
	}
}

// In the archive, each program is followed by its errors.
func TestErrors(t *testing.T) {
	const file = "testdata/errors.txtar"
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		program, want := archive.Files[i], &archive.Files[i+1]
		_, err := compile.Source(t.Context(), program.Name, program.Data, compile.Options{})
		list, _ := errors.AsType[diag.List](err)
		var got strings.Builder
		for _, d := range list {
			diag.Render(&got, d, false)
		}
		if *update {
			want.Data = []byte(got.String())
		}
		if len(list) == 0 || got.String() != string(want.Data) {
			t.Errorf("%s: got\n%s\nwant\n%s", program.Name, &got, want.Data)
		}
	}
	if *update {
		if err := os.WriteFile(file, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
