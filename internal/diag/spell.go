package diag

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestSpelling bounds the names that are compared, since comparing takes time quadratic in their length.
const longestSpelling = 64

// Nearest returns the candidate that name is most likely a misspelling of, or "" if none is near. Case and
// underscores count for nothing, and the answer does not depend on the order of the candidates.
func Nearest(name string, candidates []string) string {
	if len(name) > longestSpelling {
		return ""
	}
	folded := foldSpelling(name)
	best, least := "", min(len(folded)/3, 3)
	for _, candidate := range candidates {
		if candidate == name || len(candidate) > longestSpelling {
			continue
		}
		other := foldSpelling(candidate)
		if len(other) > len(folded)+least || len(folded) > len(other)+least {
			continue
		}
		if d := slips(folded, other); d < least || d == least && (best == "" || candidate < best) {
			best, least = candidate, d
		}
	}
	return best
}

func foldSpelling(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// slips is the edit distance between a and b, except that two swapped neighbours alone count as one slip.
func slips(a, b string) int {
	if len(a) == len(b) {
		i := 0
		for i < len(a) && a[i] == b[i] {
			i++
		}
		if i+1 < len(a) && a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
			return 1
		}
	}
	return levenshtein.ComputeDistance(a, b)
}
