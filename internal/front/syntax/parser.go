// Package syntax turns source text into a tree.
package syntax

import "github.com/tarry/tarry/internal/diag"

// Parse returns the tree of file, and its syntax errors in source order. The module is never nil: after errors it
// holds the items that could be read. No path through the tree is longer than a small multiple of 1,000 nodes, so
// later passes may recurse on it; the slices in it may be of any length.
func Parse(file *diag.File) (*Module, diag.List) {
	return &Module{}, diag.List{{Span: diag.Span{File: file}, Message: "The parser is not written yet."}}
}
