// Package calendar has dates, time zones, and the text of instants and spans, which are counted in microseconds.
//
// The zones are the IANA table, which is in the public domain, as Go distributes it. It is embedded here because
// time.LoadLocation prefers the machine's files even to time/tzdata, and workers must not differ.
package calendar

import (
	"archive/zip"
	_ "embed"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

//go:generate cp $GOROOT/lib/time/zoneinfo.zip .
//go:embed zoneinfo.zip
var table string

// zones has a loader for each zone, which runs on first use.
var zones = sync.OnceValue(func() map[string]func() *time.Location {
	archive := intact(zip.NewReader(strings.NewReader(table), int64(len(table))))
	byName := make(map[string]func() *time.Location, len(archive.File))
	for _, file := range archive.File {
		byName[file.Name] = sync.OnceValue(func() *time.Location {
			return intact(time.LoadLocationFromTZData(file.Name, intact(io.ReadAll(intact(file.Open())))))
		})
	}
	return byName
})

func intact[T any](part T, err error) T {
	if err != nil {
		panic("the embedded table of zones is damaged: " + err.Error())
	}
	return part
}

func find(zone []byte) (*time.Location, error) {
	if string(zone) == "UTC" { // the commonest needs no table
		return time.UTC, nil
	}
	if load := zones()[string(zone)]; load != nil {
		return load(), nil
	}
	return nil, fmt.Errorf(`%.40q is not a zone such as "Europe/Paris" or "UTC"`, zone)
}

// Offset returns how far a zone's clocks are ahead of UTC at an instant.
func Offset(zone []byte, instant int64) (int64, error) {
	location, err := find(zone)
	if err != nil {
		return 0, err
	}
	return offsetIn(location, instant), nil
}

func offsetIn(location *time.Location, instant int64) int64 {
	_, seconds := time.UnixMicro(instant).In(location).Zone()
	return int64(seconds) * second
}
