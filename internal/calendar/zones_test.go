package calendar

import "testing"

func TestEveryZoneLoads(t *testing.T) {
	if len(zones()) < 500 {
		t.Errorf("there are only %d zones", len(zones()))
	}
	for name := range zones() {
		if offset, err := Offset([]byte(name), 0); err != nil || offset <= -day || offset >= day {
			t.Errorf("%s: %d, %v", name, offset, err)
		}
	}
}

const day = 24 * hour
