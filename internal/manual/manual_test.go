package manual_test

import (
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/tarry/tarry/internal/manual"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for path, want := range map[string]string{
		"../../docs/reference.md": manual.Reference(),
		"../../editor/tarry.mli":  manual.Interface(),
	} {
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s is out of date; run go test ./internal/manual -update (%v)", path, err)
		}
	}
}

func TestFind(t *testing.T) {
	for name, want := range map[string]string{
		"List.map":        "val map : ('a -> 'b) -> 'a list -> 'b list",
		"Map.add":         "val add : key -> 'a -> 'a t -> 'a t",
		"Set.Make.mem":    "val mem : elt -> t -> bool",
		"+.":              "val ( +. ) : float -> float -> float",
		"( mod )":         "val ( mod ) : int -> int -> int",
		"Time.span":       "type span",
		"Task_failed":     "exception Task_failed of string * string",
		"List.count_onto": "",
		"Nowhere.x":       "",
	} {
		got := ""
		if _, items := manual.Find(name); len(items) > 0 {
			got = items[0].Signature
		}
		if got != want {
			t.Errorf("%s is %q, and should be %q", name, got, want)
		}
	}
	if names := manual.Names("List.fo"); !slices.Contains(names, "List.fold_left") {
		t.Errorf("got %v", names)
	}
}
