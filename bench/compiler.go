package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing/fstest"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/tarry/tarry"
)

// A shape is a kind of program. What is between « and » is written once for each of its parts, with # for the part's
// number and $ for the next.
type shape struct{ name, tarry, starlark string }

var shapes = []shape{
	{"functions", "«let f# x = if x > # then x - 1 else x + #\n»", "«def f#(x):\n  return x - 1 if x > # else x + #\n»"},
	{"loops", "«let f# l = List.fold_left (fun s x -> s + x * #) 0 l\n»",
		"«def f#(l):\n  s = 0\n  for x in l:\n    s += x * #\n  return s\n»"},
	{"statements", "let main s = «print_string (s ^ \"#\");\n»()", "def main(s):\n«  print(s + \"#\")\n»"},
	{"else-ifs", "let main k = «if k = # then \"v#\" else\n»\"\"", "def main(k):\n«  if k == #:\n    return \"v#\"\n»"},
	{"list items", "let t = [«(\"k#\", #);\n»]\nlet main k = List.assoc k t", "t = [«(\"k#\", #),\n»]"},
	{"lines of one string", "let main s = s ^ \"«line # of the text\\n»\"", "def main(s):\n  return s + \"«line # of the text\\n»\""},
	{"arms on strings", "let main = function «\"k#\" -> # |\n» _ -> 0", ""},
	{"constructors", "type t = «| C# of int\n»let main = function «| C# x -> x + #\n»", ""},
	{"fields", "type t = {«f# : int;\n»}\nlet main r = {«f# = r.f# + 1;\n»}", ""},
	{"modules", "module M0 = struct let v = 0 end\n«module M$ = struct let v = M#.v let f x = x + v end\n»", ""},
	{"files", "let main x = «let x = File#.f x in\n»x", ""},
}

var repeated = regexp.MustCompile(`«[^»]*»`)

func expand(template string, parts int) []byte {
	return []byte(repeated.ReplaceAllStringFunc(template, func(part string) string {
		var text strings.Builder
		for i := range parts {
			text.WriteString(strings.NewReplacer("«", "", "»", "", "#", strconv.Itoa(i), "$", strconv.Itoa(i+1)).Replace(part))
		}
		return text.String()
	}))
}

// compilerSuite times Compile, from source to certificates, on programs of a usual size, and of 10 and 100 times that.
func compilerSuite(s settings) error {
	sizes := [...]int{500, 5_000, 50_000}
	everyday, err := everydayPrograms()
	if err != nil {
		return err
	}
	folder := fstest.MapFS{}
	for i := range sizes[2] {
		folder[fmt.Sprintf("file%d.ml", i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "let f x = x + %d", i)}
	}
	printHeading("Program", "500: ms", "5,000: ms", "MB", "Starlark ÷ Tarry", "50,000: ms", "Growth", "Starlark's growth")
	for _, shape := range append([]shape{{name: "lines of everyday programs"}}, shapes...) {
		if !s.only.MatchString(shape.name) {
			continue
		}
		var took, peerTook [len(sizes)]time.Duration
		var allocated [len(sizes)]uint64
		for i, parts := range sizes {
			source := expand(shape.tarry, parts)
			if shape.tarry == "" {
				source = asModules(everyday, parts)
			}
			if took[i], allocated[i], err = timeCompiling(s, compileTarry(source, folder)); err != nil {
				return fmt.Errorf("%s: %w", shape.name, err)
			}
			if peerTook[i], _, err = timeCompiling(s, compileStarlark(expand(shape.starlark, parts))); err != nil {
				return fmt.Errorf("%s in Starlark: %w", shape.name, err)
			}
		}
		ratio := func(a, b time.Duration) string { return fmt.Sprintf("%.1f", a.Seconds()/b.Seconds()) }
		peer, peerGrowth := "–", "–"
		if shape.starlark != "" {
			peer, peerGrowth = ratio(peerTook[1], took[1]), ratio(peerTook[2], peerTook[1])
		}
		printRow(shape.name, result{Took: took[0]}.String(), result{Took: took[1]}.String(), fmt.Sprintf("%.0f", float64(allocated[1])/1e6),
			peer, result{Took: took[2]}.String(), ratio(took[2], took[1]), peerGrowth)
	}
	return nil
}

func compileTarry(source []byte, folder fs.FS) func() error {
	return func() error {
		_, err := tarry.Compile(context.Background(), "main.ml", source, tarry.Options{FS: folder})
		return err
	}
}

func compileStarlark(source []byte) func() error {
	return func() error {
		_, _, err := starlark.SourceProgramOptions(new(syntax.FileOptions), "main.star", source, starlark.Universe.Has)
		return err
	}
}

// timeCompiling returns the least time, and the bytes that the last run allocated.
func timeCompiling(s settings, compile func() error) (best time.Duration, allocated uint64, err error) {
	best = absent
	for run := 0; run < s.runs && err == nil; run++ {
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		start := time.Now()
		err = compile()
		best = min(best, time.Since(start))
		runtime.ReadMemStats(&after)
		allocated = after.TotalAlloc - before.TotalAlloc
	}
	return best, allocated, err
}

// everydayPrograms returns the cost checker's sample of ordinary programs, certified or not.
func everydayPrograms() (programs []string, err error) {
	archive, err := os.ReadFile("../internal/check/cost/testdata/everyday.txtar")
	for _, file := range strings.Split(string(archive), "\n-- ") {
		if _, program, ok := strings.Cut(file, ".ml --\n"); ok {
			programs = append(programs, program)
		}
	}
	return programs, err
}

// asModules returns at least so many lines, spread evenly over some programs.
func asModules(programs []string, lines int) (source []byte) {
	const stride = 37
	for i := 0; lines > 0; i++ {
		program := programs[i*stride%len(programs)]
		source = fmt.Appendf(source, "module M%d = struct %s end\n", i, program)
		lines -= 1 + strings.Count(program, "\n")
	}
	return source
}
