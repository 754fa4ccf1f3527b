package core_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/tarry/tarry/internal/core"
)

func marshal(t testing.TB, p *Program) []byte {
	t.Helper()
	data, err := p.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func unsigned(data []byte) []byte { return slices.Clone(data[:len(data)-crc32.Size]) }

func signed(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.ChecksumIEEE(body))
}

// The file and the hash were made by the first release. They must never be refreshed.
func TestVersionOneStillLoads(t *testing.T) {
	data, err := os.ReadFile("testdata/sample-v1.bin")
	if err != nil {
		t.Fatal(err)
	}
	p, err := Load(data)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprintf("%x", p.Hash()), "d6f98ee1a54428f729b3d5f00ccbb49d5ea4cdbfa139a4eab0ca7f049ca2c781"; got != want {
		t.Errorf("the hash is %s, and saved runs know the program as %s", got, want)
	}
	original := newSample()
	if p.Print() != original.Print() || !bytes.Equal(marshal(t, p), marshal(t, original.Program)) {
		t.Errorf("it loads as another program:\n%s", p.Print())
	}
	sum := p.Funcs[original.sum.ID]
	place := sum.Body.Result.(*Match).Arms[1].Body.Result.(*Primitive).Place.User()
	if place.Span.Text() != "x + sum rest" || place.Span.File != sum.Span.File || !sum.Memo {
		t.Errorf("a place or a mark was lost: %+v", place)
	}
}

func TestAFunctionNeedsABody(t *testing.T) {
	s := newSample()
	s.limit.Body = nil
	if _, err := Load(marshal(t, s.Program)); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestHash(t *testing.T) {
	for _, c := range []struct {
		name    string
		alter   func(*sample)
		matters bool
	}{
		{"a place", func(s *sample) { s.add.Place = nil }, false},
		{"a span", func(s *sample) { s.sum.Span.Start++ }, false},
		{"a file", func(s *sample) { s.sum.Span.File.Name, s.sum.Span.File.Text = "other.ml", "(* other *)" }, false},
		{"a variable's name", func(s *sample) { s.sum.Vars[1].Name = "k" }, false},
		{"a label", func(s *sample) { s.join.Label, s.jump.Label = 9, 9 }, false},
		{"a certificate", func(s *sample) { s.Entries[0].Cost = &Certificate{Verdict: Uncertified} }, false},
		{"an operation", func(s *sample) { s.add.Op = IntSub }, true},
		{"a literal", func(s *sample) { s.limit.Body.Result = Int(7) }, true},
		{"a memo mark", func(s *sample) { s.sum.Memo = false }, true},
		{"a retry", func(s *sample) { s.ask.Retry++ }, true},
		{"a key", func(s *sample) { s.pair.Fields[1].Key = "kind" }, true},
	} {
		s := newSample()
		before := s.Hash()
		if c.alter(s); (s.Hash() != before) != c.matters {
			t.Errorf("%s: it should be %v that this changes the hash", c.name, c.matters)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	good := marshal(t, newSample().Program)
	version := func(n byte) []byte {
		body := unsigned(good)
		body[len("TarryPrg")] = n
		return signed(body)
	}
	altered := func(alter func(*sample)) []byte {
		s := newSample()
		alter(s)
		return marshal(t, s.Program)
	}
	for _, c := range []struct {
		name string
		data []byte
		is   error
		says string
	}{
		{"nothing", nil, ErrDamaged, "does not begin"},
		{"source", []byte("let main () = print_endline \"hello\""), ErrDamaged, "does not begin"},
		{"a changed byte", bytes.Replace(good, []byte("limit"), []byte("Limit"), 1), ErrDamaged, "checksum"},
		{"a byte more", signed(append(unsigned(good), 0)), ErrDamaged, "past its end"},
		{"version 0", version(0), ErrTooOld, "version 0"},
		{"version 2", version(2), ErrTooNew, "version 2"},
		{"a new primitive", signed(bytes.Replace(unsigned(good), []byte("int_mul"), []byte("int_pow"), 1)), ErrTooNew, "int_pow"},
		{"a huge count", signed(binary.AppendUvarint([]byte("TarryPrg\x01"), 1<<40)), ErrDamaged, "out of range"},
		{"a span outside its file", altered(func(s *sample) { s.sum.Span.End = 1000 }), ErrDamaged, "out of range"},
		{"a wrong type", altered(func(s *sample) { s.add.Args[0] = Unit{} }), ErrDamaged, "int_add"},
		{"a wait denied", altered(func(s *sample) { s.main.Waits = false }), ErrDamaged, "more than its effect admits"},
		{"a memoised wait", altered(func(s *sample) { s.main.Memo = true }), ErrDamaged, "memoised"},
		{"a forked transaction", altered(func(s *sample) {
			s.sum.Memo, s.sum.Effect = false, Stm
			s.add.Op, s.add.Args = Retry, []Atom{Unit{}}
		}), ErrDamaged, "mixes"},
		{"too deep", marshal(t, nested(MaxDepth+1)), ErrDamaged, "nest more than 200000 deep"},
	} {
		if _, err := Load(c.data); !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %q and %q", c.name, err, c.is, c.says)
		}
	}
	for body := unsigned(good); len(body) > 0; {
		body = body[:len(body)-1]
		if _, err := Load(signed(body)); !errors.Is(err, ErrDamaged) {
			t.Fatalf("cut to %d bytes: got %v", len(body), err)
		}
	}
}

func TestLoadWeighsAgain(t *testing.T) {
	s := newSample()
	want := s.sum.Weight
	s.sum.Weight = 0
	if p, err := Load(marshal(t, s.Program)); err != nil || p.Funcs[s.sum.ID].Weight != want {
		t.Errorf("want the weight to be %d again (error: %v)", want, err)
	}
}

func TestLoadDeepest(t *testing.T) {
	if _, err := Load(marshal(t, nested(MaxDepth))); err != nil {
		t.Error(err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(unsigned(marshal(f, newSample().Program)))
	f.Add(unsigned(marshal(f, nested(3))))
	f.Fuzz(func(t *testing.T, body []byte) {
		p, err := Load(signed(body))
		if err != nil {
			return
		}
		p.Print()
		for _, f := range p.Funcs {
			f.Sites()
		}
		if again, err := Load(marshal(t, p)); err != nil || again.Hash() != p.Hash() {
			t.Errorf("stored again, it is not the same program (error: %v)", err)
		}
	})
}
