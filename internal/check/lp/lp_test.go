package lp

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

type tally struct{ units int }

func (t *tally) Spend(units int) { t.units += units }

func TestNumbersAgreeWithBig(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	edges := []int64{0, 1, -1, 2, 3, -7, 1<<19 - 1, -1 << 19, 1 << 20, 1 << 31, 1 << 32, 1 << 62, math.MaxInt64, math.MinInt64, math.MinInt64 + 1}
	pick := func() (Number, *big.Rat) {
		num, den := edges[random.IntN(len(edges))], edges[1+random.IntN(len(edges)-1)]
		return Int(num).Mul(Int(den).Inverse()), new(big.Rat).SetFrac(big.NewInt(num), big.NewInt(den))
	}
	for range 20_000 {
		x, bigX := pick()
		y, bigY := pick()
		if got, want := x.Add(y), new(big.Rat).Add(bigX, bigY); got.String() != want.RatString() {
			t.Fatalf("%v + %v = %v, want %v", x, y, got, want)
		}
		if got, want := x.Mul(y), new(big.Rat).Mul(bigX, bigY); got.String() != want.RatString() {
			t.Fatalf("%v * %v = %v, want %v", x, y, got, want)
		}
		z, bigZ := pick()
		if got, want := z.plusProduct(x, y), bigZ.Add(bigZ, new(big.Rat).Mul(bigX, bigY)); got.String() != want.RatString() {
			t.Fatalf("%v + %v * %v = %v, want %v", z, x, y, got, want)
		}
		if got, want := x.Compare(y), bigX.Cmp(bigY); got != want {
			t.Fatalf("%v compared with %v is %d, want %d", x, y, got, want)
		}
		if ceil, ok := x.Ceil(); ok && (Int(ceil).Compare(x) < 0 || Int(ceil).Add(Int(-1)).Compare(x) >= 0) {
			t.Fatalf("%v rounds up to %d", x, ceil)
		}
	}
}

// build makes the problem of minimising costs·x where each row of matrix, times x, is at least its entry of least.
func build(costs []int64, matrix [][]int64, least []int64) *Problem {
	var p Problem
	for _, cost := range costs {
		p.Minimise(0, Term{p.NewColumn(), cost})
	}
	for i, coefficients := range matrix {
		row := Row{Constant: -least[i]}
		for c, coefficient := range coefficients {
			row.Terms = append(row.Terms, Term{Column(c), coefficient})
		}
		p.Require(row)
	}
	return &p
}

// A solution is optimal just if no solution of the dual problem is worth less, and a problem has none just if its dual
// grows without end. So a second problem, whose answer is checked by substitution, settles both.
func TestAnswersAreOptimal(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	solved := 0
	for round := range 3000 {
		columns, rows, scale := 1+random.IntN(7), 1+random.IntN(9), int64(1)
		if round%10 == 0 {
			scale = 1 << 40
		}
		costs, least := make([]int64, columns), make([]int64, rows)
		matrix, dual := make([][]int64, rows), make([][]int64, columns)
		negated := make([]int64, columns)
		for c := range costs {
			costs[c] = random.Int64N(4)
			negated[c] = -costs[c]
		}
		for i := range matrix {
			least[i] = random.Int64N(5) - 2
			for c := range costs {
				matrix[i] = append(matrix[i], random.Int64N(7*scale)-3*scale)
				dual[c] = append(dual[c], -matrix[i][c])
			}
		}
		values, ok := build(costs, matrix, least).Solve(new(tally))
		worth := Int(1)
		if ok {
			solved++
			worth = Row{Terms: termsOf(costs)}.at(values)
		} else {
			clear(negated)
		}
		if worth.large != nil || worth.extra > 1<<40 {
			continue
		}
		goal := Row{termsOf(least), -worth.num}
		for i := range goal.Terms {
			goal.Terms[i].Coefficient *= worth.extra + 1
		}
		if _, confirmed := build(make([]int64, rows), dual, negated).Solve(new(tally), goal); !confirmed {
			t.Fatalf("minimising %v under %v >= %v gave %v, %v", costs, matrix, least, values, ok)
		}
	}
	if solved < 500 {
		t.Errorf("only %d problems had a solution", solved)
	}
}

func termsOf(coefficients []int64) (terms []Term) {
	for c, coefficient := range coefficients {
		terms = append(terms, Term{Column(c), coefficient})
	}
	return terms
}

func TestObjectivesAreMinimisedInOrder(t *testing.T) {
	var p Problem
	slope, constant := p.NewColumn(), p.NewColumn()
	p.Minimise(0, Term{constant, 1})
	p.Minimise(1, Term{slope, 1})
	p.Require(Row{[]Term{{slope, 1 << 60}, {constant, 1}}, -1 << 61})
	p.Require(Row{[]Term{{slope, 3}}, -1})
	values, ok := p.Solve(new(tally))
	if !ok || values[slope].String() != "1/3" || values[constant].String() != "5764607523034234880/3" {
		t.Errorf("got %v, %v", values, ok)
	}
}

func TestAProblemIsSolvedAgainAfterAShift(t *testing.T) {
	var p Problem
	x, y := p.NewColumn(), p.NewColumn()
	p.Minimise(0, Term{x, 1})
	floor := p.Require(Row{[]Term{{y, 1}}, 0}) // which holds of itself at first
	p.RequireOpposite(p.Require(Row{[]Term{{x, 2}, {y, -1}}, -1}))
	ceiling := p.Require(Row{[]Term{{x, -1}}, 3})
	for _, step := range []struct {
		row  RowID
		by   int64
		want string
	}{{floor, 0, "1/2"}, {floor, -4, "5/2"}, {ceiling, -1, "none"}, {floor, 3, "1"}} {
		p.Shift(step.row, step.by)
		got := "none"
		if values, ok := p.Solve(new(tally)); ok {
			got = values[x].String()
		}
		if got != step.want {
			t.Errorf("after shifting row %d by %d, got %s, want %s", step.row, step.by, got, step.want)
		}
	}
}

// ledger imitates a long function: each step's potential pays for its own work and for some of the steps after it.
func ledger(rows int) *Problem {
	random := rand.New(rand.NewPCG(3, 3))
	var p Problem
	steps := rows / 2
	for range steps + 4 {
		p.Minimise(random.IntN(3), Term{p.NewColumn(), 1})
	}
	for step := range Column(steps) {
		p.Require(Row{[]Term{{step + 4, 1}, {step + Column(random.IntN(4)), -1}}, -random.Int64N(5)})
		p.Require(Row{[]Term{{step + 4, 2}, {step + 1, 1}, {step + 2, -1}, {step + 3, -1}}, -random.Int64N(9)})
	}
	return &p
}

func TestWorkGrowsWithTheRows(t *testing.T) {
	var small, large tally
	_, smallSolved := ledger(500).Solve(&small)
	_, largeSolved := ledger(5000).Solve(&large)
	if !smallSolved || !largeSolved || large.units > 150*small.units {
		t.Errorf("500 rows: %v in %d units; 5,000 rows: %v in %d", smallSolved, small.units, largeSolved, large.units)
	}
}

func BenchmarkSolve5000Rows(b *testing.B) {
	var work tally
	for b.Loop() {
		ledger(5000).Solve(&work)
	}
	b.ReportMetric(float64(work.units)/float64(b.N), "units/op")
}
