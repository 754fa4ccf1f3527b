package simplify_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/tarry/tarry/internal/core/simplify"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/flatten"
	"github.com/tarry/tarry/internal/front/types"
	"github.com/tarry/tarry/internal/machine/agree"
)

// If flatten ever used a node or a list twice, to work in place would rename its variables twice.
func TestWorkingInPlaceGivesWhatCopyingDoes(t *testing.T) {
	sources := map[string]string{}
	for seed := range uint64(25) {
		sources[fmt.Sprint("whole ", seed)] = agree.Generate(seed, agree.Whole)
		sources[fmt.Sprint("concurrent ", seed)] = agree.Generate(seed, agree.Concurrent)
	}
	paths, _ := filepath.Glob("../../compile/testdata/run/*.ml")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		sources[path] = string(text)
	}
	for name, source := range sources {
		if !bytes.Equal(simplified(t, name, source, simplify.Tree), simplified(t, name, source, simplify.Graph)) {
			t.Errorf("%s differs", name)
		}
	}
}

func simplified(t *testing.T, name, source string, shape simplify.Shape) (stored []byte) {
	file, budget := diag.NewFile(name, source), diag.NewBudget(t.Context(), math.MaxInt64)
	tree, problems := types.Check(budget, file, func(string) (*diag.File, error) { return nil, nil })
	if problems.Failed() {
		t.Fatal(problems)
	}
	p, err := flatten.Program(budget, tree, flatten.Options{File: file})
	if err != nil {
		t.Fatal(err)
	}
	simplify.Program(budget, p, shape)
	stored, _ = p.MarshalBinary()
	return stored
}
