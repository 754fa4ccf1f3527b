package main

import "testing"

func TestBanksAgree(t *testing.T) {
	program, err := compileBank()
	if err != nil {
		t.Fatal(err)
	}
	banks, err := shift{Tellers: 4, Transfers: 1000}.banks(program)
	if err != nil || !banks[0]() {
		t.Errorf("Tarry's balances are not the peer's: %v", err)
	}
	if bytes, err := weighFibers(program, 10_000); err != nil || bytes > 20e6 {
		t.Errorf("10,000 fibers take %d bytes: %v", bytes, err)
	}
}
