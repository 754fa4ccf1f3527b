package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
)

// ErrNoFamily says that a namespace has no shared variables of some name.
var ErrNoFamily = errors.New("no program has declared the shared variable")

// A Family is the shared variables of one name, as a host sees them.
type Family struct {
	Name    string
	Type    *core.Type
	Default []byte // in stored form

	span diag.Span
}

// Families returns those of the program. It computes the top-level values on m, which has no run.
func (h *Host) Families(ctx context.Context, m state.Threaded) ([]Family, error) {
	defaults, err := fiber.Defaults(ctx, m, h.Program, NewProcess(h, m, ""))
	if err != nil {
		return nil, err
	}
	families := make([]Family, len(defaults))
	for i, f := range h.Program.Families {
		families[i] = Family{f.Name, f.Type(), defaults[i], f.Default.Init.Span}
	}
	return families, nil
}

// Admit refuses a program's declaration of f that has another type or default. The error is a diag.List.
func (f Family) Admit(declared Family) error {
	d := &diag.Diagnostic{
		Code: "shared-mismatch", Span: declared.span,
		Hint: "Every program in a namespace must agree on both. To change one, declare a new name, and copy the data.",
	}
	switch {
	case !SameType(f.Type, declared.Type):
		was, now := f.Type.String(), declared.Type.String()
		if was == now {
			was, now = structure(f.Type), structure(declared.Type)
		}
		d.Message = fmt.Sprintf("The shared variable `%s` has another type here than in the namespace.\n"+
			"here:  %s\nthere: %s", f.Name, now, was)
	case !bytes.Equal(f.Default, declared.Default):
		d.Message = fmt.Sprintf("The shared variable `%s` has another default here than in the namespace.\n"+
			"here:  %.200s\nthere: %.200s", f.Name, ReadableData(declared.Default, f.Type), ReadableData(f.Default, f.Type))
	default:
		return nil
	}
	return diag.List{d}
}

// structure spells out the records and variants of the program's own within a type.
func structure(t *core.Type) string {
	text := t.String()
	t.Find(func(part *core.Type) bool {
		if part.Role != core.NoRole || part.Name == "" || len(part.Fields)+len(part.Cases) == 0 {
			return false
		}
		text += fmt.Sprintf(", where %s =%s", part, fieldsText(part.Fields))
		for _, c := range part.Cases {
			text += " | " + c.Name + fieldsText(c.Fields)
		}
		return false
	})
	return text
}

func fieldsText(fields []core.Field) (text string) {
	for _, f := range fields {
		if f.Name != "" {
			text += fmt.Sprintf(" (%s : %s)", f.Name, f.Type)
		} else {
			text += fmt.Sprintf(" (%s)", f.Type)
		}
	}
	return text
}

// OrDefault returns a variable's stored form, given nil for one that was never written.
func (f Family) OrDefault(stored []byte) []byte {
	if stored == nil {
		return f.Default
	}
	return stored
}

// Encode returns the stored form of a value that the host writes, under the limits that a program's writes have.
func (f Family) Encode(key string, value state.Supplier) ([]byte, error) {
	if len(key) > core.MaxKey {
		return nil, &state.Fault{Cause: state.KeyLimit, Limit: core.MaxKey}
	}
	h, values, err := Build(value, f.Type)
	if err != nil {
		return nil, err
	}
	if state.TreeSize(h, f.Type, values[0], core.MaxVariable) > core.MaxVariable {
		return nil, &state.Fault{Cause: state.VariableLimit, Limit: core.MaxVariable}
	}
	return state.AppendCanonical(nil, h, []*core.Type{f.Type}, values), nil
}
