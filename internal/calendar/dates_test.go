package calendar

import (
	"testing"
	"time"
)

// Around each change of each zone, a time that exists gives its first instant, and one in a gap moves forward.
func TestGapsAndOverlaps(t *testing.T) {
	for name, load := range zones() {
		for _, years := range [][2]int{{1800, 2040}, {9998, 9999}} {
			_, change := time.Date(years[0], 1, 1, 0, 0, 0, 0, load()).ZoneBounds()
			for !change.IsZero() && change.Year() <= years[1] {
				checkChange(t, name, load(), change.UnixMicro())
				_, change = change.Add(48 * time.Hour).ZoneBounds()
			}
		}
	}
}

func checkChange(t *testing.T, zone string, location *time.Location, change int64) {
	before, after := offsetIn(location, change-1), offsetIn(location, change)
	first, last := change+min(before, after), change+max(before, after)
	for _, local := range []int64{first - minute, first, first + minute, last - minute, last, last + minute} {
		clock := time.UnixMicro(local).UTC().Truncate(time.Minute)
		want := clock.UnixMicro() - before
		if clock.UnixMicro() >= last {
			want = clock.UnixMicro() - after
		}
		date, _ := dateOf(clock)
		if got, err := date.At([]byte(zone), int64(clock.Hour()), int64(clock.Minute())); got != want {
			t.Errorf("%s in %s is %d minutes out: %v", clock.Format(time.DateTime), zone, (got-want)/minute, err)
		}
	}
}

func TestInstantsAsPeopleWriteThem(t *testing.T) {
	want := time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC).UnixMicro()
	for text, valid := range map[string]bool{
		"2030-01-31t09:00:00z": true, "2030-01-31 10:00:00+01:00": true, "2030-01-31T03:30:00.000-0530": true,
		"2030-01-31 09:00:00+00": true, "2030-01-31T09:00:00.0000009Z": true,
		"2030-01-31 09:00:00": false, "2030-01-31": false, "2030-02-30T09:00:00Z": false, "2030-01-31T24:00:00Z": false,
	} {
		if got, ok := ParseInstant(text); ok != valid || ok && got != want {
			t.Errorf("%s: got %d, %v", text, got, ok)
		}
	}
}
