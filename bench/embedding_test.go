package main

import (
	"testing"

	"github.com/tarry/tarry"
)

func TestEnginesAgree(t *testing.T) {
	for _, r := range append(rules, tenLines) {
		decisions, err := prepareAll(r)
		if err != nil {
			t.Fatal(err)
		}
		for i, decide := range decisions {
			if !decide() {
				t.Errorf("%s: set-up %d gives the wrong answer", r.name, i)
			}
		}
	}
}

// BenchmarkCall is for profiling Tarry alone.
func BenchmarkCall(b *testing.B) {
	for _, r := range rules {
		b.Run(r.name, func(b *testing.B) {
			decide, err := inTarry(r, r.order())
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				decide()
			}
		})
	}
}

func BenchmarkSaving(b *testing.B) {
	program, err := tarry.Compile(b.Context(), "hoarder.ml", []byte(hoarder), tarry.Options{})
	if err != nil {
		b.Fatal(err)
	}
	process, err := program.Start(b.Context(), "main", 18_000)
	if err != nil {
		b.Fatal(err)
	}
	var saved []byte
	b.Run("save", func(b *testing.B) {
		for b.Loop() && err == nil {
			saved, err = process.MarshalBinary()
		}
	})
	b.Run("restore", func(b *testing.B) {
		for b.Loop() && err == nil {
			_, err = program.Restore(saved)
		}
	})
	if err != nil {
		b.Fatal(err)
	}
}

func BenchmarkCompileAndCall(b *testing.B) {
	o := sampleOrder()
	o.Items = o.Items[:1]
	for _, r := range []rule{fourFields, tenLines} {
		b.Run(r.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if decide, err := inTarry(r, o); err != nil || !decide() {
					b.Fatal(err)
				}
			}
		})
	}
}
