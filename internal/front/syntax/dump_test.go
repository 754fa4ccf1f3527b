package syntax

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/diag"
)

// dump writes any part of a tree as an s-expression, without its places and without what is empty.
func dump(v reflect.Value) string {
	if v.IsZero() {
		return ""
	}
	if leaf, ok := dumpLeaf(v); ok {
		return leaf
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return dump(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i)))
		}
		return strings.Join(parts, " ")
	case reflect.Struct:
		for i := range v.NumField() {
			part := dump(v.Field(i))
			if part != "" && v.Field(i).Kind() == reflect.Bool {
				part = strings.ToLower(v.Type().Field(i).Name)
			}
			if part != "" && part != "operator" {
				parts = append(parts, part)
			}
		}
		return dumpNode(v.Type().Name(), parts)
	default:
		return fmt.Sprint(v)
	}
}

func dumpNode(name string, parts []string) string {
	switch name {
	case "Var", "PatVar", "ModuleRef", "Eval", "Arg", "Param":
		return strings.Join(parts, "")
	case "Construct", "PatConstruct", "TypeName", "ConstructorDecl":
		if len(parts) == 1 {
			return parts[0]
		}
	case "Apply", "ModuleApply":
	case "Binding", "Arm", "Clause", "FieldValue", "FieldPattern", "FieldDecl", "OpBinding", "TypeDecl":
		return "[" + strings.Join(parts, " ") + "]"
	default:
		parts = append([]string{strings.ToLower(strings.TrimPrefix(name, "Pat"))}, parts...)
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func dumpLeaf(v reflect.Value) (string, bool) {
	switch leaf := v.Interface().(type) {
	case Node, diag.Span:
		return "", true
	case Name:
		return leaf.Text, true
	case Path:
		return leaf.String(), true
	case PatAny, TypeAny:
		return "_", true
	case TypeVar:
		return "'" + leaf.Name, true
	case Label:
		return map[bool]string{false: "~", true: "?"}[leaf.Optional] + leaf.Name + ":", true
	case Literal:
		return map[LiteralKind]string{
			Int: strconv.FormatInt(leaf.Int, 10), Float: fmt.Sprintf("%gf", leaf.Float), Char: fmt.Sprintf("#%d", leaf.Int),
			String: strconv.Quote(leaf.String), Bool: strconv.FormatBool(leaf.Int == 1), Unit: "()",
		}[leaf.Kind], true
	}
	return "", false
}

// height returns the number of nodes on the longest path down from v, and calls visit with the place of each.
func height(v reflect.Value, visit func(diag.Span)) int {
	most := 0
	switch v.Kind() {
	case reflect.Interface:
		return height(v.Elem(), visit)
	case reflect.Pointer:
		return 1 + height(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			most = max(most, height(v.Index(i), visit))
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[diag.Span]() {
			visit(v.Interface().(diag.Span))
			break
		}
		for i := range v.NumField() {
			most = max(most, height(v.Field(i), visit))
		}
	default:
	}
	return most
}
