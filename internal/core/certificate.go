package core

// Verdict is what the cost checker concluded about an entry.
type Verdict uint8

// The verdicts, from best to worst.
const (
	Polynomial Verdict = iota
	ByValue
	OpenEnded
	Uncertified
)

func (v Verdict) String() string {
	return [...]string{"polynomial", "by-value", "open-ended", "uncertified"}[v]
}

// A Certificate says how many steps a call of an entry can take.
type Certificate struct {
	Verdict Verdict
}
