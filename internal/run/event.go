package run

import "time"

// An Event is a line of a run's journal, or something that it has yet to apply. Values are in their stored form.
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

// The kinds of event are stored, so they never change. These are what a program does.
const (
	Called      = "called"      // Data: the task's arguments
	Spawned     = "spawned"     // Data: the child's arguments
	Awaited     = "awaited"     // Data: the signal's arguments
	Slept       = "slept"       // Data: its argument; Message: until when
	Withdrawn   = "withdrawn"   // a cancelled fiber sleeps no longer, or waits no longer for a signal
	Interrupted = "interrupted" // a cancelled fiber has asked its task or its child to stop
	Wrote       = "wrote"       // Data: the new value of a shared variable
)

// These are what a program is told.
const (
	Started   = "started"    // Data: the entry's arguments
	Replied   = "replied"    // Data: the reply, or the child's result
	Failed    = "failed"     // Message: why the last attempt failed
	Unknown   = "unknown"    // Message: why an at-most-once task may or may not have taken effect
	Stopped   = "stopped"    // what was Interrupted has ended with no reply
	Woke      = "woke"       // a sleep is over
	Signalled = "signalled"  // Data: the message
	Changed   = "wake"       // a shared variable that the run was parked on has changed
	Read      = "read"       // Data: the value of a shared variable, or nothing for the default
	Clock     = "now"        // Data: the microseconds
	Drew      = "random"     // Data: the number
	Cancel    = "cancel"     // from outside; Message: that the run was stuck, if it was
	CancelNow = "cancel-now" // the same, ahead of all else, for a run that could not get as far as a Cancel
)

// These are for whoever looks at the run. Replaying it needs none of them.
const (
	Retrying    = "retrying"    // Message: why the attempt failed
	Redelivered = "redelivered" // the attempt was cut off, and is made again
	Refused     = "refused"     // Message: why a signal was dropped
	Lost        = "lost"        // Message: an exception that came after its scope had failed or been cancelled
	UndoFailed  = "undo-failed" // Message: what an undo entry raised, or why it was given up
	Abandoned   = "abandoned"   // Message: the fault that a cancelled run went past
	Stuck       = "stuck"       // Message: why; Data: the text of a reply that did not fit
	Revived     = "resumed"
	Upgraded    = "upgraded" // Message: the new program's file
	Raised      = "raised"   // Message: the exception that ended the run
	Cancelled   = "cancelled"
	Restarted   = "restarted"
	Done        = "done"
)

// A Letter is an event that a run has yet to apply.
type Letter struct {
	ID int64 // in the inbox of a Keeper; zero if it is only in memory
	Event
}
