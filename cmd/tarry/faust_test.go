package main

import (
	"bufio"
	"os"
	"strings"
	"testing"
)

func TestFaustFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	const source = "type n = Z | S of n  let main(x) = match x with Z -> x | S(p) -> main(p)"
	if err := os.WriteFile("a.ml", []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		words  string
		status int
		shown  string
	}{
		{"- ns a.ml", exitOK, "syntaxcheck done\nnaive exec -> Z\n"},
		{"a.ml -a", exitOK, "sharing)\nnaive exec -> Z\nmemo+sharing exec -> Z\n"},
		{"-verbose -t a.ml", exitOK, "type of main: (n) -> n\n"},
		{"-help", exitOK, "--strict"},
		{"--strict --graph a.dot a.ml", exitRefused, "No tiers fit"},
		{"-n --max-steps 3 --json a.ml", exitRefused, `"code":"step-limit"`},
		{"- z a.ml", exitUsage, "'z'"},
		{"-p", exitUsage, "FILE"},
	} {
		var out strings.Builder
		streams := &console{stdin: strings.NewReader("S(Z)"), stdout: bufio.NewWriter(&out), stderr: &out, prompt: &out}
		status := execute(streams, strings.Fields("faust "+c.words))
		if status != c.status || !strings.Contains(out.String(), c.shown) {
			t.Errorf("%s: status %d, and\n%s", c.words, status, &out)
		}
	}
	if dot, err := os.ReadFile("a.dot"); err != nil || !strings.Contains(string(dot), "color=red") {
		t.Errorf("the graph of a refused program is %q, %v", dot, err)
	}
}
