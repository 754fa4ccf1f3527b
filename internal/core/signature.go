package core

import "strings"

// accepts reports whether op's Signature has an instance with these arguments and this result.
func (op Op) accepts(args []*Type, result *Type) bool {
	left, right, _ := strings.Cut(op.Info().Signature, " -> ")
	left, repeats := strings.CutSuffix(left, ", ...")
	params := splitPatterns(left)
	if len(args) < len(params) || len(args) > len(params) && !repeats {
		return false
	}
	seen := instance{}
	for i, arg := range args {
		if !seen.matches(params[min(i, len(params)-1)], arg) {
			return false
		}
	}
	return seen.matches(right, result)
}

// splitPatterns splits a list at the commas that no parentheses enclose.
func splitPatterns(list string) []string {
	var patterns []string
	depth, start := 0, 0
	for i, c := range list {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			patterns = append(patterns, list[start:i])
			start = i + len(", ")
		}
	}
	return append(patterns, list[start:])
}

// An instance holds the type that each pattern stood for. Whole patterns count, and not only letters, since two maps
// from the same keys to the same values may still differ in their order.
type instance map[string]*Type

func (seen instance) matches(pattern string, t *Type) bool {
	if earlier, ok := seen[pattern]; ok {
		return earlier == t
	}
	seen[pattern] = t
	head, inner, applied := strings.Cut(pattern, "(")
	if !applied {
		switch pattern {
		case "s":
			return t.Kind <= StringKind
		case "c":
			return t.IsCell()
		case "date":
			return t.Role == NoRole && hasTypes(t.Fields, IntType, IntType, IntType)
		case "decimal":
			return t.Role == DecimalRole
		case "exn":
			return t.Role == ExnRole
		}
		return len(pattern) == 1 || t.Kind <= StringKind && t.Name == pattern
	}
	patterns, parts := splitPatterns(strings.TrimSuffix(inner, ")")), t.Args
	var fits bool
	switch head {
	case "list":
		fits = t.Role == ListRole
	case "option":
		fits = t.Role == OptionRole
	case "result":
		fits = t.Role == ResultRole
	case "array":
		fits = t.Kind == ArrayKind
	case "var", "table":
		fits = t.Kind == VarKind
	case "fiber":
		fits = t.Kind == FiberKind
	case "map":
		fits = t.Kind == MapKind && (t.Natural || patterns[0] != "n")
	case "pair":
		if fits = len(t.Fields) == 2; fits {
			parts = []*Type{t.Fields[0].Type, t.Fields[1].Type}
		}
	}
	for i, p := range patterns {
		fits = fits && seen.matches(p, parts[i])
	}
	return fits
}
