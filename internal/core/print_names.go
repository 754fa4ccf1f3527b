package core

import (
	"strconv"
	"strings"
)

// reserved is OCaml's keywords, and the names from the library that printed code uses.
const reserved = `_ and as asr assert begin class constraint do done downto else end exception external false for fun
	function functor if in include inherit initializer land lazy let lor lsl lsr lxor match method mod module mutable new
	nonrec object of open or private rec sig struct then to true try type val virtual when while with
	unit bool char int float string list option result array exn t
	compare float_of_int float_of_string_opt fst infinity int_of_float int_of_string_opt nan neg_infinity
	prerr_string print_string raise snd splice string_of_int
	Array Char Debug Float Flow Int Json List Option Printexc Printf Result Stdlib Stm String Time`

// A namer gives out names that differ from one another, and from those of the namer around it.
type namer struct {
	outer  *namer
	taken  map[string]bool
	suffix map[string]int // the last that each stem was given
}

func newNamer() *namer {
	n := (*namer)(nil).inner()
	for word := range strings.FieldsSeq(reserved) {
		n.taken[word] = true
	}
	return n
}

func (n *namer) inner() *namer { return &namer{n, map[string]bool{}, map[string]int{}} }

func (n *namer) free(name string) bool { return n == nil || !n.taken[name] && n.outer.free(name) }

func (n *namer) fresh(stem string) string {
	if n.suffix[stem] == 0 && n.outer != nil {
		n.suffix[stem] = n.outer.suffix[stem]
	}
	name := stem
	for !n.free(name) {
		n.suffix[stem] = max(n.suffix[stem], 1) + 1
		name = stem + "_" + strconv.Itoa(n.suffix[stem])
	}
	n.taken[name] = true
	return name
}

func inIdentifier(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '\''
}

func isIdentifier(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(c rune) bool { return !inIdentifier(c) })
}

// lowerName turns a name such as List.map into one that a let may bind, or else returns otherwise.
func lowerName(name, otherwise string) string {
	name = strings.Join(strings.FieldsFunc(name, func(c rune) bool { return !inIdentifier(c) }), "_")
	if name == "" || name[0] <= '9' {
		return otherwise
	}
	return strings.ToLower(name[:1]) + name[1:]
}
