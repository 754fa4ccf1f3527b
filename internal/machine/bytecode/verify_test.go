package bytecode

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/core"
)

func TestVerifierRefusesWhatTheLoopDoesNotCheck(t *testing.T) {
	sound := []Instruction{
		{Op: Unreachable},
		{Op: Halt},
		2: {Op: Enter, A: 3},
		3: {Op: AddKCall1, A: 1},
		4: {Op: Call1, A: 1, B: 1, J: 4 * Size, K: Word(NewLink(4, 2))},
		5: {Op: Switch, C: 1},
		6: {Op: Jump, J: -3 * Size},
		7: {Op: Jump, J: Size},
		8: {Op: Enter, A: 1},
		9: {Op: Return},
	}
	if err := verify(sound); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		damage func(code []Instruction)
		want   string
	}{
		{func(code []Instruction) { code[9].A = 1 }, "9 reaches outside"},
		{func(code []Instruction) { code[2].A = 2 }, "4 reaches outside"},
		{func(code []Instruction) { code[9].Op = Load }, "9 runs off"},
		{func(code []Instruction) { code[5].C = 2 }, "5 runs off"},
		{func(code []Instruction) { code[6].Op = Return }, "5 has a broken table"},
		{func(code []Instruction) { code[3].Op = AddKCall2 }, "3 is half of a pair"},
		{func(code []Instruction) { code[4].K += Size }, "4 has a wrong link"},
		{func(code []Instruction) { code[4].J = Size }, "4 jumps astray"},
		{func(code []Instruction) { code[7].J = 2 * Size }, "7 jumps astray"},
		{func(code []Instruction) { code[7].J = 9 * Size }, "7 jumps astray"},
		{func(code []Instruction) { code[7].J++ }, "7 jumps astray"},
		{func(code []Instruction) { code[9].Op = opCount }, "9 is out of place"},
	} {
		code := slices.Clone(sound)
		c.damage(code)
		if err := verify(code); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestInstructionSize(t *testing.T) {
	if size := reflect.TypeFor[Instruction]().Size(); size != Size {
		t.Errorf("an instruction has %d bytes, and the dispatch loop steps by %d", size, Size)
	}
}

func TestSetsAgainstAModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sets, models := []Set{{}}, [][]core.Var{nil}
	for range 2000 {
		i, j, v := random.IntN(len(sets)), len(sets)-1, core.Var(random.IntN(40)*97)
		var set Set
		var model []core.Var
		switch random.IntN(3) {
		case 0:
			set, model = sets[j].with(v), append(slices.Clone(models[j]), v)
		case 1:
			set, model = sets[j].without(v), slices.DeleteFunc(slices.Clone(models[j]), func(w core.Var) bool { return w == v })
		default:
			set, model = sets[i].union(sets[j/2]), slices.Concat(models[i], models[j/2])
		}
		slices.Sort(model)
		sets, models = append(sets, set), append(models, slices.Compact(model))
	}
	for i, set := range sets {
		var members []core.Var
		set.Each(func(v core.Var) { members = append(members, v) })
		if slices.Sort(members); !slices.Equal(members, models[i]) || set.Has(97) != slices.Contains(members, 97) {
			t.Fatalf("set %d is %v, want %v", i, members, models[i])
		}
	}
}
