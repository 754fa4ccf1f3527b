package run

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/tarry/tarry/internal/core"
)

// A Line is an event of a journal, made readable.
type Line struct {
	At      time.Time       `json:"at"`
	Kind    string          `json:"event"`
	ID      string          `json:"id,omitempty"`   // of the wait
	Task    string          `json:"task,omitempty"` // or child run
	Name    string          `json:"name,omitempty"` // of a signal or a shared variable; so too Key
	Key     string          `json:"key,omitempty"`
	Attempt int             `json:"attempt,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
	Message string          `json:"message,omitempty"`
}

// A Code is what gives the events of a run their meaning. The zero Code is that of a program which cannot be read.
type Code struct {
	Program *core.Program
	Entry   *core.Func
}

// External returns the external that has this ID, or nil.
func (c Code) External(id int) *core.External {
	if c.Program == nil || id < 0 || id >= len(c.Program.Externals) {
		return nil
	}
	return c.Program.Externals[id]
}

// About returns the external of the wait that an event of the journal is about, or nil.
func (c Code) About(e Event) *core.External {
	if e.Task == "" {
		return nil
	}
	return c.External(e.External)
}

// Types returns those of the values in an event, or nil if it has none or they are not known.
func (c Code) Types(e Event) []*core.Type {
	if c.Program == nil || e.Data == nil {
		return nil
	}
	switch x := c.About(e); e.Kind {
	case Started:
		return c.Entry.ParamTypes()
	case Clock, Drew:
		return []*core.Type{core.IntType}
	case Read, Wrote:
		if i := c.Program.FamilyNamed(e.Name); i >= 0 {
			return []*core.Type{c.Program.Families[i].Type()}
		}
	case Signalled:
		if x == nil {
			x, _ = FindSignal(Needs(c.Program, c.Entry), e.Name, "")
		}
		fallthrough
	case Replied:
		if x != nil {
			return []*core.Type{x.Result}
		}
	case Called, Spawned, Awaited:
		if x != nil {
			return x.Params
		}
	}
	return nil
}

// Describe makes an event readable.
func (c Code) Describe(e Event) Line {
	line := Line{At: e.At.UTC(), Kind: e.Kind, ID: e.Task, Name: e.Name, Key: e.Key, Attempt: e.Attempt, Message: e.Message}
	if x := c.About(e); x != nil && x.Service == core.Signal {
		line.Name = x.Name
	} else if x != nil && !x.Service.Sleeps() {
		line.Task = x.Name
	}
	if types := c.Types(e); types != nil {
		line.Value = ReadableData(e.Data, types...)
	} else if e.Kind == Stuck && e.Data != nil {
		line.Value = Quoted(string(e.Data))
	}
	return line
}

// Details returns what a line says besides its time and its kind.
func (l Line) Details() []string {
	var details []string
	add := func(wanted bool, text string) {
		if wanted && text != "" {
			details = append(details, text)
		}
	}
	add(true, l.Task+l.Name)
	add(l.Key != "" || l.Kind == Read || l.Kind == Wrote || l.Kind == Changed, strconv.Quote(l.Key))
	add(l.Attempt > 1 || l.Attempt == 1 && l.Message != "", "(attempt "+strconv.Itoa(l.Attempt)+")")
	add(true, l.Message)
	add(true, string(l.Value))
	return details
}

func (l Line) String() string { return strings.Join(append([]string{l.Kind}, l.Details()...), " ") }
