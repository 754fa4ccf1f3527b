package bridge

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A boxing makes an interface of a scalar, a string, or tuples and cases of those.
type boxing struct {
	ml    *core.Type
	form  form      // a word, a place for a string, a built case or a choice
	at    address   // of the word, the string, or the choice's tag
	tag   int       // of what is built
	parts []*boxing // its fields, or the cases of a choice
}

// boxing returns how to put v in an interface, or nil if it cannot.
func (t *translator) boxing(of *core.Type, v *value) *boxing {
	t.weight++
	if v == nil || t.tired() {
		return nil
	}
	b := &boxing{ml: of, form: builtForm, at: v.at, tag: max(v.tag, 0)}
	switch cases := plainVariant(of); {
	case v.scalar() && of.Kind != core.CharKind:
		b.form, b.at = wordForm, t.word(v)
	case v.text():
		b.form = placeForm
	case plainTuple(of), cases && v.form == builtForm:
		for i, field := range of.FieldsOf(b.tag) {
			b.parts = append(b.parts, t.boxing(field.Type, t.field(v, i)))
		}
	case cases && v.form == choiceForm && !v.pointsOut():
		b.form = choiceForm
		for _, built := range v.fields {
			b.parts = append(b.parts, t.boxing(of, built))
		}
	default:
		return nil
	}
	if slices.Contains(b.parts, nil) {
		return nil
	}
	return b
}

func (b *boxing) box(meter *stepMeter, bases *pointers) any {
	switch b.form {
	case wordForm:
		return boxScalar(b.ml, *at[state.Word](bases, b.at))
	case placeForm:
		meter.spend(len(*at[string](bases, b.at)))
		return *at[string](bases, b.at)
	case choiceForm:
		tag := int(*at[state.Word](bases, b.at))
		return b.parts[slices.IndexFunc(b.parts, func(built *boxing) bool { return built.tag == tag })].box(meter, bases)
	}
	items := make([]any, 0, fewFields)
	for _, part := range b.parts {
		items = append(items, part.box(meter, bases))
	}
	meter.spend(sizeOfCase(b.ml, len(items)))
	return boxCase(b.ml, b.tag, items)
}
