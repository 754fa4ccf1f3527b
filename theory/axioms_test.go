package theory

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// On literals each side of an axiom computes, so wherever its premises hold by refl, its conclusion must.
func TestAxiomsHoldOfThePrimitives(t *testing.T) {
	th, random := load(t, "import arithmetic"), rand.New(rand.NewPCG(1, 2))
	literals := map[string][]string{
		"Int":    {"#-7", "#-2", "#-1", "#0", "#1", "#2", "#3", "#9"},
		"String": {`""`, `"a"`, `"b"`, `"ab"`, `"abc"`},
	}
	holds := func(claim string) bool {
		return th.AddTerms(t.Context(), "axiom", "eval (refl : "+claim+")", Options{}) == nil
	}
	binder := regexp.MustCompile(`\((\w) : (Int|String)\) ->`)
	for _, axiom := range regexp.MustCompile(`(?m)^assume (\w+) :(.*(?:\n .*)*)`).FindAllStringSubmatch(arithmetic, -1) {
		if axiom[1] == "descent" {
			continue
		}
		relevant := 0
		for range 100 {
			statement := binder.ReplaceAllString(axiom[2], "")
			for _, v := range binder.FindAllStringSubmatch(axiom[2], -1) {
				value := fmt.Sprintf("(%s : %s)", literals[v[2]][random.IntN(len(literals[v[2]]))], v[2])
				statement = regexp.MustCompile(`([( ])`+v[1]+`\b`).ReplaceAllString(statement, "${1}"+value)
			}
			claims := strings.Split(statement, "->")
			for len(claims) > 1 && holds(claims[0]) {
				claims = claims[1:]
			}
			if len(claims) > 1 {
				continue
			}
			if relevant++; !holds(claims[0]) {
				t.Fatalf("%s fails: %s", axiom[1], statement)
			}
		}
		if relevant == 0 {
			t.Errorf("nothing met the premises of %s", axiom[1])
		}
	}
}
