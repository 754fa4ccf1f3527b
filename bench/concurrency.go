package main

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/anacrolix/stm"

	"github.com/tarry/tarry"
)

// A shift is so many transfers, shared among tellers.
type shift struct{ Tellers, Transfers int }

// concurrencySuite times transactions beside anacrolix/stm, and weighs blocked fibers. Tarry's tellers are fibers on
// one thread. The peer's are goroutines, on every core.
func concurrencySuite(s settings) error {
	program, err := compileBank()
	if err != nil {
		return err
	}
	printHeading("Bank transfer (ns)", "Tarry", "anacrolix/stm", "Peer ÷ Tarry")
	for _, tellers := range []int{1, 8} {
		name, work := fmt.Sprint("tellers: ", tellers), shift{tellers, 20_000}
		if !s.only.MatchString(name) {
			continue
		}
		banks, err := work.banks(program)
		if err != nil {
			return err
		}
		times, err := race(s, banks...)
		if err != nil {
			return err
		}
		ours, theirs := times[0]/float64(work.Transfers), times[1]/float64(work.Transfers)
		printRow(name, fmt.Sprintf("%.0f", ours), fmt.Sprintf("%.0f", theirs), fmt.Sprintf("**%.1f**", theirs/ours))
	}
	bytes, err := weighFibers(program, 10_000)
	fmt.Printf("\n10,000 blocked fibers: **%.1f MB**\n", float64(bytes)/1e6)
	return err
}

func compileBank() (*tarry.Program, error) {
	source, err := programs.ReadFile("programs/bank/main.ml")
	if err != nil {
		return nil, err
	}
	measure := tarry.Task(func(context.Context, struct{}) (int, error) { return liveBytes(), nil })
	options := tarry.Options{Entries: []string{"main", "blocked"}, Tasks: tarry.Tasks{"measure": measure}}
	return tarry.Compile(context.Background(), "bank.ml", source, options)
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func weighFibers(program *tarry.Program, fibers int) (int, error) {
	blocked, err := tarry.Bind[int, int](program, "blocked")
	if err != nil {
		return 0, err
	}
	before := liveBytes()
	during, err := blocked.Call(context.Background(), fibers)
	return during - before, err
}

// banks returns Tarry's and the peer's. Each works the shift, and reports whether it has the balances that it should.
func (work shift) banks(program *tarry.Program) ([]decision, error) {
	main, err := tarry.Bind[shift, int](program, "main")
	want := work.withPeer()
	return []decision{
		func() bool {
			got, err := main.Call(context.Background(), work)
			return err == nil && got == want
		},
		func() bool { return work.withPeer() == want },
	}, err
}

func (work shift) withPeer() (weighted int) {
	var accounts [100]*stm.Var
	for i := range accounts {
		accounts[i] = stm.NewVar(work.Transfers)
	}
	var tellers sync.WaitGroup
	for number := 1; number <= work.Tellers; number++ {
		tellers.Go(func() {
			for i := 1; i <= work.Transfers/work.Tellers; i++ {
				source, target := accounts[(i+number)%100], accounts[(i*7+number*13+1)%100]
				stm.Atomically(func(tx *stm.Tx) any {
					balance := tx.Get(source).(int)
					tx.Assert(balance >= 1)
					tx.Set(source, balance-1)
					tx.Set(target, tx.Get(target).(int)+1)
					return nil
				})
			}
		})
	}
	tellers.Wait()
	for i, account := range accounts {
		weighted += (i + 1) * stm.AtomicGet(account).(int)
	}
	return weighted
}
