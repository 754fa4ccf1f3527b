package calendar

import (
	"errors"
	"fmt"
	"time"
)

// A Date is a day of the Gregorian calendar, in the years 0 to 9999. Its methods refuse any other.
type Date struct{ Year, Month, Day int64 }

const lastYear = 9999

var errOutOfRange = errors.New("the date is outside the years 0 to 9999")

func dateOf(t time.Time) (Date, error) {
	year, month, day := t.Date()
	if year < 0 || year > lastYear {
		return Date{}, errOutOfRange
	}
	return Date{int64(year), int64(month), int64(day)}, nil
}

// midnight returns the start of d in UTC. Package time would carry a day too many into the next month.
func (d Date) midnight() (time.Time, error) {
	t := time.Date(int(d.Year), time.Month(d.Month), int(d.Day), 0, 0, 0, 0, time.UTC)
	if same, err := dateOf(t); err != nil || same != d {
		return t, fmt.Errorf("there is no day %d in month %d of the year %d", d.Day, d.Month, d.Year)
	}
	return t, nil
}

// DateIn returns the date in a zone at an instant.
func DateIn(zone []byte, instant int64) (Date, error) {
	location, err := find(zone)
	if err != nil {
		return Date{}, err
	}
	return dateOf(time.UnixMicro(instant).In(location))
}

// At returns the instant when a zone's clocks show this time on d. A skipped time moves forward by the length of the
// gap, and a repeated one is the first; time.Date promises neither.
func (d Date) At(zone []byte, hours, minutes int64) (instant int64, err error) {
	location, err := find(zone)
	if err != nil {
		return 0, err
	}
	if hours < 0 || hours > 23 || minutes < 0 || minutes > 59 {
		return 0, fmt.Errorf("there is no time of day %d:%02d", hours, minutes)
	}
	start, err := d.midnight()
	local := start.UnixMicro() + hours*hour + minutes*minute
	before := offsetIn(location, local-24*hour)
	if after := offsetIn(location, local-before); offsetIn(location, local-after) == after {
		return local - after, err
	}
	return local - before, err
}

// AddDays returns the date so many days later.
func (d Date) AddDays(n int64) (Date, error) {
	const most = 366 * lastYear // more leave the range anyway, and might wrap around into it
	start, err := d.midnight()
	if err != nil {
		return d, err
	}
	return dateOf(start.AddDate(0, 0, int(min(max(n, -most), most))))
}

// AddMonths returns the same day so many months later, or the last of that month if it is too short.
func (d Date) AddMonths(n int64) (Date, error) {
	const most = 13 * lastYear
	start, err := d.midnight()
	if err != nil {
		return d, err
	}
	last, err := dateOf(start.AddDate(0, int(min(max(n, -most), most))+1, -start.Day()))
	last.Day = min(last.Day, d.Day)
	return last, err
}

// Weekday returns from 1 for Monday to 7 for Sunday.
func (d Date) Weekday() (int64, error) {
	start, err := d.midnight()
	return int64(start.Weekday()+6)%7 + 1, err
}
