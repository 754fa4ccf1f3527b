package specialize

import (
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// Where branches give different constructors, as Ok and Error are, one shape could say nothing of what they hold. So a
// function's result may have a shape for each. It returns them as a variant of their holes, and a call of it has an
// ending for each. A match on what branches give is likewise moved into them.

// anyTag marks a result that is one of its fields, which are nodes in order of tag.
const anyTag = -1

func (v *value) isChoice() bool { return v.node && v.tag == anyTag }

// marksOutcomes reports whether t is the kind of variant that says how something went.
func marksOutcomes(t *core.Type) bool {
	return t.Kind == core.VariantKind && len(t.Cases) <= maxVariants &&
		(t.Role == core.NoRole || t.Role == core.OptionRole || t.Role == core.ResultRole)
}

// mergeResults is merge, but gives a choice where that tells more.
func (w *writer) mergeResults(ends []ending, outer core.Var, assumed *value) *value {
	merged := w.merge(ends, outer, assumed)
	if merged == nil || !merged.isHole() || !marksOutcomes(merged.t) {
		return merged
	}
	var results []*value
	if assumed != nil && assumed.isChoice() {
		results = slices.Clone(assumed.fields)
	} else if assumed != nil {
		results = []*value{assumed}
	}
	for _, end := range ends {
		results = append(results, end.value)
	}
	byTag := make([]*value, len(merged.t.Cases))
	for _, v := range results {
		if !v.node {
			return merged
		}
		byTag[v.tag] = w.meet(byTag[v.tag], v, outer)
	}
	byTag = slices.DeleteFunc(byTag, func(v *value) bool { return v == nil })
	if !slices.ContainsFunc(byTag, func(v *value) bool { return !allUnknown(v) }) {
		return merged
	}
	return w.construct(merged.t, anyTag, byTag)
}

// choiceType returns the variant in which a choice travels.
func (s *specializer) choiceType(choice *value) *core.Type {
	variant := &core.Type{Kind: core.VariantKind, Name: "outcome"}
	key := fmt.Append(nil, "|", choice.t.ID)
	for _, shape := range choice.fields {
		c := core.Case{Name: "Is" + choice.t.Cases[shape.tag].Name}
		key = fmt.Append(key, "|", shape.tag, ":")
		for _, leaf := range holes(nil, shape, shape) {
			c.Fields, key = append(c.Fields, core.Field{Type: leaf.t}), fmt.Append(key, leaf.t.ID, ",")
		}
		variant.Cases = append(variant.Cases, c)
	}
	return once(s.packings, string(key), func() *core.Type { return variant })
}

// packChoice closes each of ends with its case of a choice.
func (w *writer) packChoice(ends []ending, choice *value) {
	t, unchanged := w.choiceType(choice), map[*block]int{}
	for _, end := range ends {
		tag := slices.IndexFunc(choice.fields, func(shape *value) bool { return shape.tag == end.value.tag })
		leaves := holes(nil, choice.fields[tag], end.value)
		if w.repacks(end.block, t, leaves) && end.unpackedTag == tag && len(end.Lets) == 0 {
			if unchanged[end.parent]++; unchanged[end.parent] == len(t.Cases) {
				end.parent.Result = end.packed // so that a tail call stays one
			}
		}
		end.Result = &core.Construct{Type: t, Tag: tag, Args: w.liftAll(leaves, end.block)}
	}
}

// unpackChoice closes b with a match on packed, and returns an ending for each case. Outer is as for unpack.
func (w *writer) unpackChoice(packed core.Atom, choice *value, b *block, outer func(*value) *value) (ends []ending) {
	match := &core.Match{Subject: packed}
	b.Result = match
	for tag, shape := range choice.fields {
		body := w.branch(b)
		body.packed, body.unpackedTag = packed, tag
		arm := core.Arm{Tag: tag, Body: body.Block}
		ends = append(ends, ending{body, w.fill(shape, func(leaf *value) *value {
			if !leaf.isHole() {
				return outer(leaf)
			}
			field := w.fn.NewVar("", leaf.t)
			arm.Fields, body.unpacked = append(arm.Fields, field), append(body.unpacked, leaf.held(field))
			return body.unpacked[len(body.unpacked)-1]
		})})
		match.Arms = append(match.Arms, arm)
	}
	return ends
}

// byArm sorts the endings of a match's subject by the arm that each takes, with the default last. It returns nil unless
// all their constructors are known, and they take more than one.
func byArm(match *core.Match, subjects []ending) [][]ending {
	if len(subjects) < 2 {
		return nil
	}
	taking := make([][]ending, len(match.Arms)+1)
	for _, end := range subjects {
		at := slices.IndexFunc(match.Arms, func(arm core.Arm) bool { return arm.Tag == end.value.tag })
		if !end.value.node || at < 0 && match.Default == nil {
			return nil
		} else if at < 0 {
			at = len(match.Arms)
		}
		if taking[at] = append(taking[at], end); len(taking[at]) == len(subjects) {
			return nil
		}
	}
	return taking
}

// matchEach evaluates each arm of a match on subject once, for all the endings that take it.
func (e *evaluator) matchEach(source *core.Match, taking [][]ending, outer core.Var, b *block, ends []ending) []ending {
	for i, subjects := range taking {
		if subjects == nil {
			continue
		}
		subject, target := e.converge(subjects, outer, b)
		if e.bind(source.Subject.(core.Var), subject); i < len(source.Arms) {
			ends = e.match(source, target, ends)
		} else {
			ends = e.block(source.Default, target, ends)
		}
	}
	return ends
}
