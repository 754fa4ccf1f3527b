package regex

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// FuzzSplit compares the searches that resume in the middle of a text with regexp's own.
func FuzzSplit(f *testing.F) {
	for _, pattern := range []string{"", "a*", "^a", `\b`, "(?m)^|$", "a|é|", `\Qa.`, `(?i)\BA`, "(?U)a+", `[^a]`, `aa\b`, "é$", "(?i)B|[.é]", "(b*)a", "(a)a", "é"} {
		for _, text := range []string{"", "aa baa.\naé", "\xffé\xc3a\xa9"} {
			f.Add(pattern, []byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, pattern string, text []byte) {
		p, err := Compile([]byte(pattern))
		if err != nil || len(text) > 200 {
			return
		}
		for _, split := range []func(context.Context, []byte, func([]byte)) error{p.Split, p.splitWatching} {
			var pieces [][]byte
			err = split(t.Context(), text, func(piece []byte) { pieces = append(pieces, piece) })
			got, want := bytes.Join(pieces, []byte("|")), regexp.MustCompile(pattern).ReplaceAllLiteral(text, []byte("|"))
			if err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%q in %q: %q, %v; want %q", pattern, text, got, err, want)
			}
		}
	})
}

// FuzzMatches compares the automaton with regexp.
func FuzzMatches(f *testing.F) {
	for _, pattern := range []string{
		"", "bc", "^$", "^a", `a\b`, `\Ba`, "(?m)^b|a$", `(?i)k[ß-é]`, "(?s)a.b", "a.b", `\x{fffd}`, `[^\pL\n]{2}`, "^(a|ab)(c|bcd)$", `[^\x00-\x{10ffff}]`,
	} {
		for _, text := range []string{"", "a\nb", "ba a", "\u212aÉ", "abcd", "\xffé\xc3.", strings.Repeat("x", 40) + "a b"} {
			f.Add(pattern, []byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, pattern string, text []byte) {
		p, err := Compile([]byte(pattern))
		if err != nil {
			return
		}
		if got, err := p.Matches(t.Context(), text); err != nil || got != p.first.Match(text) {
			t.Fatalf("%q in %q: %t, %v", pattern, text, got, err)
		}
	})
}

func TestAPatternWithTooManyStatesStillMatches(t *testing.T) {
	p, _ := Compile([]byte(`1[01]{14}$`))
	for n := range 3000 {
		text := fmt.Appendf(nil, "%b", n*7919)
		if got, err := p.Matches(t.Context(), text); err != nil || got != p.first.Match(text) {
			t.Fatalf("%s: %t, %v", text, got, err)
		}
	}
	if states := len(p.automaton().states); states > 100 {
		t.Errorf("it has %d states", states)
	}
}

func TestRepeatsOfALargeClassMakeASmallAutomaton(t *testing.T) {
	p, _ := Compile([]byte(strings.Repeat(`\pL{1000}`, 9)))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	room := p.automaton().room.Load()
	runtime.ReadMemStats(&after)
	if made := after.TotalAlloc - before.TotalAlloc; made > 1<<20 || room > roomPerWeight*maxCached {
		t.Errorf("it took %d bytes, and has room for %d", made, room)
	}
}

func TestLongSearchesWatchTheContext(t *testing.T) {
	p, _ := Compile([]byte(`(x)?(\d+)$`))
	text := []byte(strings.Repeat("a1 ", 50_000) + "42")
	groups, err := p.Find(t.Context(), text)
	if want := [][]byte{[]byte("42"), nil, []byte("42")}; err != nil || !slices.EqualFunc(groups, want, bytes.Equal) {
		t.Errorf("found %q, %v", groups, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, matching := p.Matches(ctx, text)
	_, finding := p.Find(ctx, text)
	for i, err := range []error{matching, finding, p.Split(ctx, text, func([]byte) {})} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("search %d ended with %v", i, err)
		}
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	for i := range 200 {
		source := fmt.Appendf(nil, "a{900}%d", i)
		first, _ := Compile(source)
		if again, _ := Compile(source); first == nil || again != first {
			t.Fatalf("%s is not cached", source)
		}
	}
	if len(cache.patterns) > 100 {
		t.Errorf("%d large patterns are cached", len(cache.patterns))
	}
}

func TestSizeCountsRepeats(t *testing.T) {
	if plain, repeated := Size([]byte("a+b")), Size([]byte("(a?){500}a{500}")); plain != 3 || repeated < 1500 {
		t.Errorf("got %d and %d", plain, repeated)
	}
}
