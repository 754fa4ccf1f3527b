package prove

import (
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

var repeated = regexp.MustCompile(`«[^»]*»`)

// expand repeats each «part» of a template, with its number for #.
func expand(template string, times int) string {
	return repeated.ReplaceAllStringFunc(template, func(part string) string {
		var text strings.Builder
		for i := range times {
			text.WriteString(strings.ReplaceAll(strings.Trim(part, "«»"), "#", strconv.Itoa(i)))
		}
		return text.String()
	})
}

// proving returns the bytes that it takes to prove and check each law, without testing it.
func proving(t *testing.T, source string) float64 {
	t.Helper()
	claims := compiled(t, source)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s := translate(t, claims)
	for _, instances := range s.claims {
		if c := instances[0]; !s.prove(c) {
			t.Fatalf("%s is open (%s) in:\n%.300s", c.law.Name, c.reason, source)
		}
	}
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestProvingGrowsWithTheProgram(t *testing.T) {
	const ladder = "let f x = «if x < #00 then # else » 1000\n"
	for _, template := range []string{
		ladder + "let[@law] l x = f x >= 0 let[@law] m x = f x <= 1000",
		ladder + "let[@law] l x = f x <= f (x + 1)",
		"let f x y = «if x >= #00 && y > # then # else » 0 let[@law] l x y = f x y >= 0",
		"let f = function «Some (#, y) when y > # -> y | » _ -> 0 let[@law] l x = f x >= 0",
		`let rate x = match List.assoc_opt x [«("k#", #);»] with Some n -> n | None -> 0 let[@law] l x = rate x >= 0`,
		"let[@law] l x = if List.mem x [«#;»] then x >= 0 else true",
		"let rec f = function [] -> 0 | x :: r -> «if x < #00 then # + f r else » f r let[@law] l xs = f xs >= 0",
		"type t = «| C# of int » let f a = if a = C1 3 then 1 else 0 let[@law] l a = f a >= 0",
		"type t = { «f# : int;» z : int } let f a b = if a = b then a.z - b.z else 0 let[@law] l a b = f a b = 0",
		"let f x = if x > 0 then x - 1 else x «let[@law] l# x = f x <= x + #\n»",
	} {
		if growth := proving(t, expand(template, 200)) / proving(t, expand(template, 50)); growth > 6 {
			t.Errorf("four times the size takes %.1f times the memory: %s", growth, template)
		}
	}
}

func TestWideRecords(t *testing.T) {
	const record = "type t = { «f# : int;» z : int } "
	proving(t, expand(record+"let total r = «r.f# +» r.z let[@law] l r = total { r with z = r.z + 1 } > total r", 200))
	proving(t, expand(record+"let[@law] l r = { r with z = r.z + 0 } = r", 90))
}

func TestEqualityOfWideTypes(t *testing.T) {
	for _, typ := range []string{"«| C# »", "«| C# of int * string »", "«| C# of int list » | Z of t", "{ «f# : int;» z : t option }"} {
		source := "type t = " + typ + " let f (a : t) b = if a = b then 1 else 0 let[@law] l a b = "
		text := func(size int) int { return len(translate(t, compiled(t, expand(source+"f a a = 1", size))).Text()) }
		if small, large := text(30), text(300); large > 12*small {
			t.Errorf("%s: %d bytes of theory become %d at ten times the size", typ, small, large)
		}
		proving(t, expand(source+"f a b = 0 || b = a", 30))
		if s := translate(t, compiled(t, expand(source+"f a b = 0", 30))); s.prove(s.claims[0][0]) || s.claims[0][0].reason != "" {
			t.Errorf("%s: a proof of a false law was found", typ)
		}
	}
}

func TestSumOfManyTests(t *testing.T) {
	proving(t, expand("let score «(b# : bool) » = «(if b# then # else 0) +» 0 let[@law] l «b# » = score «b# » >= 0", 60))
}

// The last rung is reached only under an outcome that is no longer among the latest.
func TestLadderNeedsAnEarlyOutcome(t *testing.T) {
	const rungs = "«if x < #00 then # else » y let[@law] l x y = f x y >= 0"
	proving(t, expand("let f x y = if x + y < x then 0 else "+rungs, 40))
	if s := translate(t, compiled(t, expand("let f x y = "+rungs, 40))); s.prove(s.claims[0][0]) || s.claims[0][0].reason != "" {
		t.Error("a proof of a false law was found")
	}
}
