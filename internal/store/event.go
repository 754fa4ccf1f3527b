package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"time"
)

// An Event is a line of a run's journal, or the contents of a letter. The store gives its fields no meaning, except in
// the kinds below.
type Event struct {
	At        time.Time
	Kind      string
	Task      string // the ID of the wait that it is about, if any; so too External and Attempt
	External  int
	Attempt   int
	Name, Key string // of a signal or a shared variable
	Message   string
	Data      []byte
}

// The kinds of letter that the store writes.
const (
	KindWake  = "wake"  // the shared variable of this Name and Key has changed
	KindTaken = "taken" // the child for this Task was not started, since another run has its ID, which is Name
)

// The kinds that it treats apart.
const (
	kindCancel     = "cancel"      // wakes its run ahead of other letters, so as to catch up with a tree that is growing
	kindUndoFailed = "undo-failed" // can be found without reading a whole journal
)

// ErrDamaged says that stored events cannot be read.
var ErrDamaged = errors.New("the run's stored events are damaged, or a newer Tarry wrote them")

// packFormat is the first byte of packed events or tasks. The last four are a checksum.
const packFormat = 1

func packEvents(events ...Event) []byte {
	return appendPacked(make([]byte, 0, roomFor(events)), events)
}

// roomFor returns about the bytes that events take when they are packed.
func roomFor(events []Event) int {
	size := 1 + crc32.Size
	for _, e := range events {
		size += 24 + len(e.Kind) + len(e.Task) + len(e.Name) + len(e.Key) + len(e.Message) + len(e.Data)
	}
	return size
}

func appendPacked(dst []byte, events []Event) []byte {
	packed := append(dst, packFormat)
	for _, e := range events {
		for _, n := range [...]int64{e.At.UnixMicro(), int64(e.External), int64(e.Attempt)} {
			packed = binary.AppendVarint(packed, n)
		}
		for _, text := range [...]string{e.Kind, e.Task, e.Name, e.Key, e.Message} {
			packed = appendSized(packed, text)
		}
		packed = appendSized(packed, e.Data)
	}
	return binary.BigEndian.AppendUint32(packed, crc32.ChecksumIEEE(packed[len(dst):]))
}

func seal(packed []byte) []byte {
	return binary.BigEndian.AppendUint32(packed, crc32.ChecksumIEEE(packed))
}

func appendSized[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

// unpackEvents appends to events, whose Data then points into packed.
func unpackEvents(events []Event, packed []byte) ([]Event, error) {
	u := unseal(packed)
	for !u.failed && len(u.rest) > 0 {
		e := Event{At: time.UnixMicro(u.number()), External: int(u.number()), Attempt: int(u.number())}
		for _, text := range [...]*string{&e.Kind, &e.Task, &e.Name, &e.Key, &e.Message} {
			*text = string(u.sized())
		}
		e.Data = u.sized()
		events = append(events, e)
	}
	if u.failed {
		return nil, ErrDamaged
	}
	return events, nil
}

func unseal(packed []byte) unpacker {
	end := len(packed) - crc32.Size
	if end < 1 || packed[0] != packFormat || crc32.ChecksumIEEE(packed[:end]) != binary.BigEndian.Uint32(packed[end:]) {
		return unpacker{failed: true}
	}
	return unpacker{rest: packed[1:end]}
}

type unpacker struct {
	rest   []byte
	failed bool
}

func (u *unpacker) number() int64 {
	n, size := binary.Varint(u.rest)
	u.rest, u.failed = u.rest[max(size, 0):], u.failed || size <= 0
	return n
}

func (u *unpacker) sized() []byte {
	n := u.number()
	if u.failed = u.failed || n < 0 || n > int64(len(u.rest)); u.failed || n == 0 {
		return nil
	}
	data := u.rest[:n:n]
	u.rest = u.rest[n:]
	return data
}
