package diag

import "strings"

// LooksUTF16 reports whether text begins as UTF-16 does, which is what some Windows tools save by default.
func LooksUTF16[T ~string | ~[]byte](text T) bool {
	head := string(text[:min(2, len(text))])
	return head == "\xff\xfe" || head == "\xfe\xff" || strings.Contains(head, "\x00")
}

// Unreadable says why f was not saved as text that a parser can take, or returns nil.
func (f *File) Unreadable() *Diagnostic {
	var message, hint string
	switch text := strings.TrimSpace(f.Text); {
	case LooksUTF16(f.Text):
		message, hint = "This file looks like UTF-16 or binary data, but it must be UTF-8.", "Save the file as UTF-8."
	case !strings.Contains(text, "\n") && strings.Contains(text, "\r"): // a comment would hide all that follows it
		message, hint = "The lines of this file end in a carriage return alone.", "Save the file with LF or CRLF line endings."
	default:
		return nil
	}
	return &Diagnostic{Code: "encoding", Span: Span{File: f}, Message: message, Hint: hint}
}
