package main

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"
)

func inUTF16(text string) string {
	data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text))) // numbers always have a form
	return string(data)
}

// However a file was saved, each command that reads it gives the clean result or names the cause.
func TestFilesAsPeopleSaveThem(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are a POSIX shell's")
	}
	windows := func(text string) string {
		return "\ufeff" + strings.NewReplacer("\n", "\r\n", " ", "\t").Replace(strings.TrimSpace(text))
	}
	const json, faust = "[\n 1,\n 2\n]\n", "type nat = Z | S of nat\nlet main(x) = S(x)\n"
	for _, c := range []struct{ command, text, want string }{
		{`tarry run "$F"`, "(* é *)\nlet main () = {|a\nb|}\n", `"a\nb"`},
		{`tarry check "$F"`, "let x = 1\nlet y = \"é\" ^ x\n", ":2:15: error"},
		{`tarry repl <"$F"`, "let x = 1\nx + 1\n", "int = 2"},
		{`tarry run sum.ml "@$F"`, json, "3"},
		{`tarry run sum.ml - <"$F"`, json, "3"},
		{`tarry run sum.ml --entry length "@$F"`, "\"ab\"\n", "2"},
		{`tarry run sum.ml --entry ask --task 'list=cat "$F"'`, json, "3"},
		{`echo Z | tarry faust -e "$F"`, faust, "S(Z)"},
		{`tarry faust -e faust.ml <"$F"`, "S(\nZ)\n", "S(S(Z))"},
		{`tarry lambda normalize "$F"`, "-- é\nλx y.y x\n", `\a.\b.b a`},
		{`tarry lambda run "$F"`, "untyped\n0: GRAB\n1: ENTER 0\n", `\a.a`},
		{`tarry theory check "$F"`, "-- é\ndef two : Nat = 2\neval two\n", "2"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			save := func(name, text string) {
				if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			save("faust.ml", faust)
			save("sum.ml", `external list : unit -> int list = "list" [@@pure]
				let main = List.fold_left ( + ) 0 let length = String.length let ask () = main (list ())`)
			variants := map[string]string{windows(c.text): c.want, inUTF16("\ufeff" + c.text): "UTF-16", inUTF16(c.text): "UTF-16"}
			if !strings.Contains(c.command, "sum.ml") {
				variants[strings.ReplaceAll(c.text, "\n", "\r")] = "carriage return"
			}
			for text, want := range variants {
				save("é 日本", text)
				if got, _ := shell(folder, "export F='é 日本'; "+c.command); !strings.Contains(got, want) {
					t.Errorf("%q gave %q, want %q", text, got, want)
				}
			}
		})
	}
}
