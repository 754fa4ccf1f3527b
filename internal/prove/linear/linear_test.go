package linear

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// replay recomputes a certificate's form as the kernel would. It fails if a step is not allowed.
func replay(t *testing.T, c *Certificate, rows []Form) Form {
	if c.Parts == nil {
		return rows[c.Row]
	}
	sum := Constant(zero)
	for i, part := range c.Parts {
		if sum = sum.Plus(replay(t, part, rows).Times(c.Factors[i])); c.Factors[i].Sign() <= 0 {
			t.Fatalf("a factor is %s", c.Factors[i])
		}
	}
	quotient := Constant(new(big.Int).Div(sum.constant, c.Divisor))
	for _, term := range sum.terms {
		q, r := new(big.Int).QuoRem(term.coefficient, c.Divisor, new(big.Int))
		if quotient = quotient.Plus(Variable(term.variable).Times(q)); r.Sign() != 0 {
			t.Fatalf("%s does not divide %s", c.Divisor, term.coefficient)
		}
	}
	return quotient
}

func TestAnswersAreRight(t *testing.T) {
	var contradictions, solutions, gaps int
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		rows := make([]Form, 2+random.IntN(6))
		for i := range rows {
			rows[i] = Constant(big.NewInt(random.Int64N(21) - 10))
			for v := range 3 {
				rows[i] = rows[i].Plus(Variable(v).Times(big.NewInt(random.Int64N(9) - 4)))
			}
		}
		switch answer := Solve(rows, func(int) {}); {
		case answer.Contradiction != nil:
			contradictions++
			if n := replay(t, answer.Contradiction, rows).AsConstant(); n == nil || n.Sign() >= 0 {
				t.Errorf("seed %d: the certificate comes to %v", seed, n)
			}
		case answer.Solution != nil:
			solutions++
			if slices.ContainsFunc(rows, func(row Form) bool { return row.At(answer.Solution).Sign() < 0 }) {
				t.Errorf("seed %d: %v is no solution", seed, answer.Solution)
			}
		case answer.Gap != nil:
			gaps++
		default:
			t.Errorf("seed %d has no answer", seed)
		}
	}
	if min(contradictions, solutions, gaps) < 50 {
		t.Errorf("%d contradictions, %d solutions and %d gaps", contradictions, solutions, gaps)
	}
}
