package main

import "testing"

func TestContendersFinishEachKindOfLoad(t *testing.T) {
	for _, l := range []load{{runs: 4, steps: 3, atOnce: 2}, {steps: 5, resumed: true}} {
		for _, open := range []opener{openTarry, openDBOS} {
			if _, err := l.measure(sqliteSite(), open); err != nil {
				t.Errorf("%+v: %v", l, err)
			}
		}
	}
}

// BenchmarkDurable is for profiling Tarry alone.
func BenchmarkDurable(b *testing.B) {
	err := onEachSite(func(s site) error {
		for _, l := range loads {
			b.Run(s.name+"/"+l.name, func(b *testing.B) {
				var total lap
				for b.Loop() {
					took, err := l.measure(s, openTarry)
					if err != nil {
						b.Fatal(err)
					}
					total = lap{total.wall + took.wall, total.cpu + took.cpu}
				}
				b.ReportMetric(float64(total.wall)/float64(b.N), "ns/op")
				b.ReportMetric(float64(total.cpu)/float64(b.N), "cpu-ns/op")
			})
		}
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
}
