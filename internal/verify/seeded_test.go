package verify_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A seed puts a fault into a copy of a source file. Its text has ON for "this fault is the one being tried".
type seed struct{ file, sound, faulty string }

const (
	logs      = "../machine/vm/transaction.go"
	scheduler = "../machine/fiber/transact.go"
)

// The check that an attempt makes before each fetch, and the one that it makes as it ends.
func beforeFetch(skip string) seed {
	return seed{scheduler, "f.stale:\n			err = ErrConflict",
		"!(ON && " + skip + ") && f.stale:\n			err = ErrConflict"}
}

func atTheEnd(skip string) seed {
	return seed{scheduler, "f.stale {\n		return ErrConflict\n	}\n	r.unwatch(f)",
		"!(ON && " + skip + ") && f.stale {\n		return ErrConflict\n	}\n	r.unwatch(f)"}
}

const readOnly = "!retried && len(writes) == 0"

var faults = map[string][]seed{
	"no validation":            {{scheduler, "w.fetched {\n			f.stale = true", "!ON && w.fetched {\n			f.stale = true"}},
	"fetch without validation": {beforeFetch("true"), atTheEnd(readOnly)},
	"park without validation":  {atTheEnd("retried")},
	"validating only written variables": {atTheEnd(`!retried && !slices.ContainsFunc(writes, func(a state.Access) bool {
		return slices.ContainsFunc(f.watching, func(w *watch) bool { return w.id == state.Identify(r.cells, a.Cell) })
	})`)},
	"second read bypassing the log and its check": {
		{logs, "t.reads.find(number); ", "t.reads.find(number); !ON && "},
		beforeFetch(`slices.ContainsFunc(f.watching, func(w *watch) bool {
			return w.id == state.Identify(r.cells, r.machine.Wanted())
		})`),
		atTheEnd(readOnly),
	},
	"logs kept on restart": {{scheduler, "r.unwatch(f)\n		fallthrough",
		"if f.stale = false; !ON { r.unwatch(f) }\n		fallthrough"}},
	"no read log": {{logs, "		var stop state.Stop\n		if err = m.observe",
		"		if ON { m.many.attempt.reads.clear() }\n		var stop state.Stop\n		if err = m.observe"}},
	"read ignoring its own write": {{logs, "at >= 0 {\n		return m.observe(t.writes",
		"!ON && at >= 0 {\n		return m.observe(t.writes"}},
	"stack not restored": {{logs, "m.pc, m.fp = choice.pc, choice.fp",
		"if ON { clear(m.stack[choice.fp:m.fp]) }\n		m.pc, m.fp = choice.pc, choice.fp"}},
	"abandoned branch keeping its writes": {{logs, "t.writes.truncate(m.writes)",
		"if ON && choice { m.writes = len(t.writes.entries) }\n			t.writes.truncate(m.writes)"}},
	"caught body keeping its writes": {{logs, "t.writes.truncate(m.writes)",
		"if ON && !choice { m.writes = len(t.writes.entries) }\n			t.writes.truncate(m.writes)"}},
	"abandoned branch losing its reads": {{logs, "t.marks = t.marks[:at]",
		"if ON && choice { t.reads.clear() }\n			t.marks = t.marks[:at]"}},
	"caught body losing its reads": {{logs, "t.marks = t.marks[:at]",
		"if ON && !choice { t.reads.clear() }\n			t.marks = t.marks[:at]"}},
}

// TestSeededFaultsAreCaught builds this package's tests once more, on copies of the machine that have every fault in
// them, and has the environment choose one at a time.
func TestSeededFaultsAreCaught(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	folder, names := t.TempDir(), slices.Sorted(maps.Keys(faults))
	copies := map[string]string{}
	for _, file := range []string{logs, scheduler} {
		original, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		text := strings.Replace(string(original), "import (", "import (\n	seeded \"os\"", 1)
		for _, name := range names {
			for _, s := range faults[name] {
				text = s.plant(t, file, name, text)
			}
		}
		path, _ := filepath.Abs(file)
		copies[path] = filepath.Join(folder, filepath.Base(file))
		write(t, copies[path], []byte(text))
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": copies})
	write(t, filepath.Join(folder, "overlay.json"), overlay)
	binary := filepath.Join(folder, "seeded.exe")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off",
		"-overlay", filepath.Join(folder, "overlay.json"), "-o", binary)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range append(names, "") {
		compare := exec.CommandContext(t.Context(), binary, "-test.run", "^TestTransactionsAreBisimilar$", "-test.failfast")
		compare.Env = append(os.Environ(), "SEEDED_FAULT="+name)
		out, err := compare.CombinedOutput()
		if caught := strings.Contains(string(out), ": mismatch: "); caught != (name != "") || caught != (err != nil) {
			t.Errorf("with the fault %q: %v\n%.2000s", name, err, out)
		}
	}
}

func (s seed) plant(t *testing.T, file, name, text string) string {
	if s.file != file {
		return text
	}
	if strings.Count(text, s.sound) != 1 {
		t.Fatalf("the fault %q needs one %q in %s", name, s.sound, file)
	}
	return strings.Replace(text, s.sound, strings.ReplaceAll(s.faulty, "ON", `(seeded.Getenv("SEEDED_FAULT") == "`+name+`")`), 1)
}

func write(t *testing.T, path string, data []byte) {
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}
