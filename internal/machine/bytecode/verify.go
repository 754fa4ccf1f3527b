package bytecode

import (
	"errors"
	"fmt"
	"strings"
)

// verify proves what lets the dispatch loop reach code and registers without checking bounds, whatever faults the
// compiler may have:
//
//   - every register lies within the frame that its function's Enter makes room for, and so no link can be overwritten;
//   - a jump stays in its function or goes to an Enter, a call goes to an Enter, and no function runs off its end;
//   - a link leads back to the instruction after its call, and to that frame.
func verify(code []Instruction) error {
	for start := Outermost.Call() + 2; start < len(code); {
		end := start + 1
		for end < len(code) && code[end].Op != Enter {
			end++
		}
		for pc := start; pc < end; pc++ {
			if err := verifyInstruction(code, pc, start, end); err != nil {
				return fmt.Errorf("internal error: instruction %d %w", pc, err)
			}
		}
		start = end
	}
	return nil
}

// verifyInstruction checks the instruction at pc, in the function from start up to end.
func verifyInstruction(code []Instruction, pc, start, end int) error {
	in := &code[pc]
	if in.Op >= opCount || in.Op == Halt || code[start].Op != Enter {
		return errors.New("is out of place")
	}
	if in.reach() > uint64(code[start].A) {
		return errors.New("reaches outside its frame")
	}
	if !in.Op.info().ends && pc+1 == end || in.Op == Switch && uint64(in.C) >= uint64(end-pc-1) {
		return errors.New("runs off the end of its function")
	}
	if in.Op == Switch {
		for _, entry := range code[pc+1:][:in.C+1] {
			if entry.Op != Jump {
				return errors.New("has a broken table")
			}
		}
	}
	if in.Op >= firstPair && code[pc+1].Op != pairs[in.Op-firstPair].next {
		return errors.New("is half of a pair")
	}
	if in.Op.calls() && Link(in.K) != NewLink(pc, int(in.A)+1) {
		return errors.New("has a wrong link")
	}
	if strings.Contains(in.Op.info().operands, "J") {
		target := in.Target(pc)
		enters := 0 <= target && target < len(code) && code[target].Op == Enter
		stays := start < target && target < end && !in.Op.calls()
		if in.J%Size != 0 || !enters && !stays {
			return errors.New("jumps astray")
		}
	}
	return nil
}
