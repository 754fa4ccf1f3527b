package tarry_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tarry/tarry"
)

func TestBoundIsALimitThatSuffices(t *testing.T) {
	const source = `let main names = List.filter (fun a -> List.exists (fun b -> a <> b && String.starts_with ~prefix:a b) names) names`
	names := strings.Fields("a b c d e f g h i j k l m n o p q r s t u v w x y z")
	f := bind[[]string, []string](t, source, tarry.Options{})
	few, _ := f.Bound(names[:2])
	steps, ok := f.Bound(names)
	if !ok || steps < 20*few {
		t.Fatalf("the bounds are %d and %d, %v", few, steps, ok)
	}
	if _, err := bind[[]string, []string](t, source, tarry.Options{MaxSteps: steps}).Call(t.Context(), names); err != nil {
		t.Errorf("within %d steps: %v", steps, err)
	}
	_, err := bind[[]string, []string](t, source, tarry.Options{MaxSteps: steps / 10}).Call(t.Context(), names)
	if _, stopped := errors.AsType[*tarry.Fault](err); !stopped {
		t.Errorf("within a tenth of %d steps: %v", steps, err)
	}
}

func TestBoundMayBeUnknown(t *testing.T) {
	for _, source := range []string{
		"let rec main n = if n = 0 then 0 else main (n - 1)",
		"let rec main (n : int) : int = Flow.sleep (Time.seconds 1); main n",
	} {
		if steps, ok := bind[int, int](t, source, tarry.Options{Unbounded: true}).Bound(3); ok {
			t.Errorf("%s: got %d", source, steps)
		}
	}
}
