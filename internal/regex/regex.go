// Package regex is Go's regexp, made fit for patterns and texts that a program chose: patterns are limited in size and
// cached within a bound, and a long search reads its text through a reader that watches the context.
//
// Most uses only ask whether there is a match. An automaton answers that several times as fast as regexp, which takes
// over if a pattern needs too many states.
//
// One search is linear in the text, but finding every match need not be: in `a*b|a` each search reads to the end
// before it settles for one letter. So Split counts what it reads, and gives up past a multiple of the text.
package regex

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"sync"
	"unicode/utf8"
)

// The limits.
const (
	maxBytes        = 4096   // of a pattern
	MaxInstructions = 10_000 // of a pattern, once its counted repeats are written out
	maxGroups       = 100
	maxPasses       = 16      // over a text, in finding every match
	freeReading     = 1 << 15 // the bytes that may be read besides, so that a short text is never refused

	maxCached     = 1 << 20 // the total weight of the cached patterns, each unit being a few bytes without its automaton
	roomPerWeight = 16      // the bytes that a pattern's automaton may take
	pollEvery     = 1 << 18 // instructions times bytes, between looks at the context
)

// A Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	first        *regexp.Regexp
	later        func() (*regexp.Regexp, error) // any character and then the pattern, as group 1
	automaton    func() *automaton
	instructions int
	prefix       []byte     // of every match
	literal      bool       // the prefix is all of it
	starts       *[256]bool // the bytes that a match may begin with; nil if it may be empty, or looks around first
}

var cache struct {
	sync.RWMutex
	patterns map[string]*Pattern
	weight   int
}

// Compile returns the pattern that source describes.
func Compile(source []byte) (*Pattern, error) {
	if len(source) > maxBytes {
		return nil, fmt.Errorf("the pattern is too long: the limit is %d bytes", maxBytes)
	}
	cache.RLock()
	p := cache.patterns[string(source)]
	cache.RUnlock()
	if p != nil {
		return p, nil
	}
	p, weight, err := compile(string(source))
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("invalid pattern: %s: `%.40s`", bad.Code, bad.Expr)
	} else if err != nil {
		return nil, err
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.weight += weight; cache.patterns == nil || cache.weight > maxCached {
		cache.patterns, cache.weight = map[string]*Pattern{}, weight
	}
	cache.patterns[string(source)] = p
	return p, nil
}

// Size returns what a search costs for each byte of text: the pattern's bytes, or with a counted repeat such as
// a{1000}, its instructions if they are more. It is at most len(source) + MaxInstructions.
func Size(source []byte) int {
	if !bytes.Contains(source, []byte("{")) {
		return len(source)
	}
	instructions := MaxInstructions
	if p, err := Compile(source); err == nil {
		instructions = p.instructions
	}
	return max(len(source), instructions)
}

func compile(source string) (p *Pattern, weight int, err error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, 0, err
	}
	if tree.MaxCap() > maxGroups {
		return nil, 0, fmt.Errorf("the pattern has too many groups: the limit is %d", maxGroups)
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, 0, err
	}
	if len(program.Inst) > MaxInstructions {
		return nil, 0, fmt.Errorf("the pattern repeats too much: the limit is %d instructions", MaxInstructions)
	}
	const perPattern, perInstruction = 512, 16
	weight = perPattern + len(source)
	for _, instruction := range program.Inst {
		weight += perInstruction + len(instruction.Rune)
	}
	prefix, literal := program.Prefix()
	p = &Pattern{instructions: len(program.Inst), prefix: []byte(prefix), literal: literal && prefix != "", starts: firstBytes(program)}
	p.automaton = sync.OnceValue(func() *automaton { return newAutomaton(program, roomPerWeight*min(weight, maxCached)) })
	p.later = sync.OnceValues(func() (*regexp.Regexp, error) {
		if later, err := regexp.Compile(`(?s:.)(` + source + `)`); err == nil {
			return later, nil
		}
		return regexp.Compile(`(?s:.)(` + source + `\E)`) // it ends within \Q
	})
	p.first, err = regexp.Compile(source)
	return p, weight, err
}

// firstBytes returns a Pattern's starts. It counts in every byte that is not ASCII.
func firstBytes(program *syntax.Prog) *[256]bool {
	var starts [256]bool
	for in := range reached(program, nil, 0) {
		if in.Op == syntax.InstMatch || in.Op == syntax.InstEmptyWidth {
			return nil
		}
		for c := range starts {
			starts[c] = starts[c] || c >= utf8.RuneSelf || in.MatchRune(rune(c))
		}
	}
	return &starts
}

// quick reports whether a search is too short to need watching, which lets regexp use its faster methods.
func (p *Pattern) quick(text []byte) bool { return len(text) <= pollEvery/p.instructions }

// skip drops the start of text, up to where a match might begin. Through a reader, regexp cannot do that itself.
func (p *Pattern) skip(text []byte) []byte {
	at := bytes.Index(text, p.prefix)
	if at < 0 {
		return nil
	}
	for p.starts != nil && at < len(text) && !p.starts[text[at]] {
		at++
	}
	return text[at:]
}

// Matches reports whether the pattern matches anywhere in text. The error is the context's.
func (p *Pattern) Matches(ctx context.Context, text []byte) (bool, error) {
	const worthSkipping = 32
	if p.literal {
		return bytes.Contains(text, p.prefix), nil
	} else if len(text) > worthSkipping {
		text = p.skip(text)
	}
	if found, err := p.automaton().matches(ctx, text); !errors.Is(err, errNoRoom) {
		return found, err
	}
	if p.quick(text) {
		return p.first.Match(text), nil
	}
	r := p.reader(ctx, text)
	found := p.first.MatchReader(r)
	return found, r.err
}

// Find returns the first match and then its groups, or nothing. The error is the context's.
func (p *Pattern) Find(ctx context.Context, text []byte) (groups [][]byte, err error) {
	if text = p.skip(text); p.quick(text) {
		return p.first.FindSubmatch(text), nil
	}
	r := p.reader(ctx, text)
	for ends := p.first.FindReaderSubmatchIndex(r); len(ends) > 0; ends = ends[2:] {
		groups = append(groups, text[max(ends[0], 0):max(ends[1], 0)])
	}
	return groups, r.err
}

// Split hands over what lies before, between and after the matches. An empty match just after another does not count.
func (p *Pattern) Split(ctx context.Context, text []byte, piece func([]byte)) error {
	if p.literal {
		for between := range bytes.SplitSeq(text, p.prefix) {
			piece(between)
		}
		return nil
	}
	if n := int64(len(text)); n*n > min(freeReading, int64(pollEvery/p.instructions)) {
		return p.splitWatching(ctx, text, piece)
	}
	taken := 0
	for _, ends := range p.first.FindAllIndex(text, -1) {
		piece(text[taken:ends[0]])
		taken = ends[1]
	}
	piece(text[taken:])
	return nil
}

// splitWatching is Split for a text so long that reading it once for each match would matter.
func (p *Pattern) splitWatching(ctx context.Context, text []byte, piece func([]byte)) error {
	r, taken, matched := p.reader(ctx, text), 0, false
	for from := 0; from <= len(text); {
		start, end, err := p.next(r, text, from)
		if err != nil {
			return err
		}
		if r.read > maxPasses*int64(len(text))+freeReading {
			return fmt.Errorf("the pattern looks too far ahead: the limit is %d passes over the text", maxPasses)
		}
		if start < 0 {
			break
		}
		if end > taken || !matched {
			piece(text[taken:start])
		}
		if from, taken, matched = end, end, true; start == end {
			_, width := utf8.DecodeRune(text[end:])
			from += max(width, 1)
		}
	}
	piece(text[taken:])
	return nil
}

// next returns the first match that starts at from or later; start is negative if there is none.
func (p *Pattern) next(r *reader, text []byte, from int) (start, end int, err error) {
	if from == 0 || p.starts != nil { // then what lies before does not matter
		r.rest = p.skip(text[from:])
		from = len(text) - len(r.rest)
		if ends := p.first.FindReaderIndex(r); ends != nil {
			return from + ends[0], from + ends[1], r.err
		}
		return -1, -1, r.err
	}
	later, err := p.later()
	if err != nil {
		return -1, -1, errors.New("the pattern is nested too deeply")
	}
	r.rest = text[from-1:] // ^ and \b need to see the byte before
	if ends := later.FindReaderSubmatchIndex(r); ends != nil {
		return from - 1 + ends[2], from - 1 + ends[3], r.err
	}
	return -1, -1, r.err
}

// A reader ends its text early once the context is done.
type reader struct {
	ctx                context.Context
	rest               []byte
	read, stride, poll int64 // bytes: so far, between polls, and at the next poll
	err                error
}

func (p *Pattern) reader(ctx context.Context, text []byte) *reader {
	stride := int64(pollEvery / p.instructions)
	return &reader{ctx: ctx, rest: text, stride: stride, poll: stride}
}

func (r *reader) ReadRune() (c rune, width int, err error) {
	if r.read >= r.poll {
		r.poll, r.err = r.read+r.stride, r.ctx.Err()
	}
	if r.err != nil || len(r.rest) == 0 {
		return 0, 0, io.EOF
	}
	c, width = utf8.DecodeRune(r.rest)
	r.rest, r.read = r.rest[width:], r.read+int64(width)
	return c, width, nil
}
