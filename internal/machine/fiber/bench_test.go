package fiber_test

import (
	"testing"

	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/vm"
)

func BenchmarkThousand(b *testing.B) {
	for name, turn := range map[string]string{
		"transfers": `Stm.(atomic (fun () -> let n = get x in check (n > 0); set x (n - 1); set y (get y + 1)))`,
		"races":     `race ignore (fun () -> Stm.atomic Stm.retry)`,
	} {
		b.Run(name, func(b *testing.B) {
			p := compileScript(b, `let x = Stm.make 1000 and y = Stm.make 0 in for _ = 1 to 1000 do `+turn+` done`)
			for m := vm.New(p.code, limits); b.Loop(); {
				w := p.world(m, fiber.Options{})
				if w.start(b.Context(), "main") != nil || w.Advance(b.Context()) != nil || w.ending() != "()" {
					b.Fatal("it did not finish")
				}
			}
		})
	}
}
