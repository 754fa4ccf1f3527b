package verify

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Line is one thing that happened.
type Line struct {
	Span diag.Span // may be nowhere
	Text string
}

// A story keeps the first lines that it is told, and the last.
type story struct {
	head, tail []Line
	omitted    int
}

const (
	maxHead, maxTail = 40, 60
	maxShown         = 200 // bytes of one value
)

func (s *story) add(line Line) {
	if len(s.head) < maxHead {
		s.head = append(s.head, line)
	} else if s.tail = append(s.tail, line); len(s.tail) > maxTail {
		s.tail, s.omitted = s.tail[1:], s.omitted+1
	}
}

// clone shares the lines, which are only ever added to.
func (s *story) clone() *story { return &story{slices.Clip(s.head), slices.Clip(s.tail), s.omitted} }

func (s *story) lines() []Line {
	if s.omitted == 0 {
		return slices.Concat(s.head, s.tail)
	}
	return slices.Concat(s.head, []Line{{Text: fmt.Sprintf("... %d more events ...", s.omitted)}}, s.tail)
}

// Tell sets out a story, a line to an event, each after its place and an indent.
func Tell(lines []Line, indent string) string {
	width := 0
	for _, line := range lines {
		width = max(width, utf8.RuneCountInString(shortPlace(line.Span)))
	}
	var b strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&b, "%s%-*s  %s\n", indent, width, shortPlace(line.Span), diag.Visible(line.Text))
	}
	return b.String()
}

func shortPlace(span diag.Span) string {
	if span.File == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d", filepath.Base(span.File.Name), span.Position().Line)
}

func capitalised(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// Whether a line has the place where its fiber is.
const here, nowhere = true, false

func (w *world) telling() bool { return w.story != nil && !w.checking && w.depth == 0 }

// tell adds a line about what a fiber does.
func (w *world) tell(f *fiber.Fiber, placed bool, format string, args ...any) {
	if !w.telling() || f == nil {
		return
	}
	line := Line{Text: w.nameOf(f) + " " + fmt.Sprintf(format, args...)}
	if placed {
		line.Span = spanOf(f.Stack())
	}
	w.story.add(line)
}

// tellOf adds a line about what becomes of a call.
func (w *world) tellOf(wait *fiber.Wait, format string, args ...any) {
	if w.telling() {
		text := fmt.Sprintf("%s, for %s, %s", wait.External.Name, w.nameOf(wait.Fiber), fmt.Sprintf(format, args...))
		w.story.add(Line{spanOf(wait.Fiber.Stack()), text})
	}
}

// nameOf names a fiber as the user would: "run a", "fiber 2.1 of run a".
func (w *world) nameOf(f *fiber.Fiber) string {
	head := f.Head()
	a := w.actors[head.Path()]
	name := "run " + a.id
	switch wait := w.run.Wait(a.serves); {
	case a.role == subject && w.Marked:
		name = "the case"
	case a.role == subject:
		name = "`" + a.id + "`"
	case a.role == faking && wait != nil:
		name = "the fake " + wait.External.Name
	case a.role == faking:
		name = "a fake"
	}
	if f == head {
		return name
	}
	own := "fiber " + strings.TrimPrefix(f.Path(), head.Path()+".")
	if a.role == subject {
		return own
	}
	return own + " of " + name
}

// Notice implements fiber.Driver.
func (w *world) Notice(e fiber.Event) {
	if w.checking {
		return
	}
	if w.mode >= comparing {
		w.emit(w.run.Label(e))
	}
	if w.story != nil {
		w.narrate(e)
	}
	switch e.Kind {
	case fiber.Began:
		w.began(e.Wait)
	case fiber.Withdrawn:
		c := w.calls[e.Wait.ID]
		w.dismissWorker(&c)
		delete(w.calls, e.Wait.ID)
	case fiber.Committed:
		w.changed = w.changed || len(e.Writes) > 0
	case fiber.Done:
		if e.Fiber.Head() == e.Fiber {
			w.ended = append(w.ended, e.Fiber)
		}
	case fiber.Lost, fiber.UndoFailed:
		if raised := e.Outcome.Exception; isAssertion(raised) {
			w.raised(raised, "")
		} else if e.Kind == fiber.UndoFailed && w.mode != trying {
			w.note(FailedUndo, spanOf(raised.Stack), "An undo entry raises %s, so its work may be left standing.", raised.Text)
		}
	}
}

func (w *world) narrate(e fiber.Event) {
	f := e.Fiber
	switch e.Kind {
	case fiber.Began:
		w.tell(f, here, "%s", w.describeWait(e.Wait))
	case fiber.Answered:
		w.narrateAnswer(e)
	case fiber.Committed:
		w.narrateCommit(e)
	case fiber.Flagged:
		if !f.Stopped() && f.Head() != f {
			w.tell(f, nowhere, "is cancelled")
		}
	case fiber.Lost, fiber.UndoFailed:
		where := [...]string{fiber.Lost: "too late for anything to see", fiber.UndoFailed: "in an undo entry"}[e.Kind]
		raised := e.Outcome.Exception
		w.story.add(Line{spanOf(raised.Stack), fmt.Sprintf("%s raises %s, %s", w.nameOf(f), raised.Text, where)})
	case fiber.Done:
		switch o := e.Outcome; {
		case w.actorOf(f).role == faking:
		case o.Ending == fiber.Failed:
			w.story.add(Line{spanOf(o.Exception.Stack), w.nameOf(f) + " fails with " + o.Exception.Text})
		case f.Head() != f:
		case o.Ending == fiber.Cancelled:
			w.tell(f, nowhere, "ends, cancelled")
		case o.Ending == fiber.Restarted:
			w.tell(f, nowhere, "restarts with %s", w.show(o.Value))
		default:
			w.tell(f, nowhere, "returns %s", w.show(o.Value))
		}
	}
}

func (w *world) show(v state.Value) string { return state.Show(w.run.Heap(), v.Type, v.Word, maxShown) }

func (w *world) describeWait(wait *fiber.Wait) string {
	x, args := wait.External, wait.Args()
	text := "calls " + x.Name
	switch x.Service {
	case core.Sleep:
		return "sleeps for " + duration(int64(args[0]))
	case core.SleepUntil:
		return "sleeps until " + instant(int64(args[0]))
	case core.Signal:
		text = "waits for the signal " + x.Name
	}
	for i, arg := range args {
		shown := w.show(state.Value{Type: x.Params[i], Word: arg})
		if strings.Contains(shown, " ") && !strings.Contains(`"([{`, shown[:1]) || shown[0] == '-' {
			shown = "(" + shown + ")"
		}
		text += " " + shown
	}
	if wait.Fiber.Undoing() {
		text += ", to undo"
	}
	return text
}

func (w *world) narrateAnswer(e fiber.Event) {
	late := ""
	if e.Wait.Interrupted {
		late = ", too late to be stopped"
	}
	switch o := e.Outcome; {
	case e.Wait.External.Service.Sleeps():
		w.tell(e.Fiber, here, "wakes, at %s", instant(w.clock))
	case o.Ending == fiber.Cancelled:
		w.tellOf(e.Wait, "is stopped")
	case o.Ending == fiber.Failed:
		w.tellOf(e.Wait, "raises %s", o.Exception.Text)
	default:
		w.tellOf(e.Wait, "gives %s%s", w.show(o.Value), late)
	}
}

// narrateCommit leaves out the transactions that the library makes for itself.
func (w *world) narrateCommit(e fiber.Event) {
	if places := e.Fiber.Stack().Places; len(places) == 0 || places[0] == nil || places[0].Span.File == nil {
		return
	}
	var writes []string
	for _, write := range e.Writes {
		value := w.show(state.Value{Type: write.Cell.Type.Args[0], Word: write.Content.Value})
		writes = append(writes, w.run.Describe(write.Cell)+" to "+value)
	}
	switch o := e.Outcome; {
	case o.Ending == fiber.Failed:
		w.tell(e.Fiber, here, "aborts a transaction with %s", o.Exception.Text)
	case len(writes) > 0:
		w.tell(e.Fiber, here, "sets %s", strings.Join(writes, ", and "))
	case o.Value.Type == core.UnitType:
		w.tell(e.Fiber, here, "passes a transaction")
	case !o.Value.Type.IsCell():
		w.tell(e.Fiber, here, "reads %s", w.show(o.Value))
	}
}

func (w *world) describeBlocked(f *fiber.Fiber) string {
	if wait := f.Wait(); wait != nil {
		return w.describeWait(wait)
	}
	var names []string
	for _, cell := range f.Watching() {
		name := w.run.Describe(cell)
		for other := range w.run.Fibers() {
			if name == "fiber "+other.Path() {
				name = w.nameOf(other)
			}
		}
		names = append(names, name)
	}
	if names == nil {
		return "retries, having read nothing that could change"
	}
	return "waits for " + strings.Join(names, " or ")
}

func instant(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.RFC3339Nano) }

func duration(micros int64) string {
	const day = int64(24 * time.Hour / time.Microsecond)
	rest := (time.Duration(micros%day) * time.Microsecond).String()
	rest = strings.Replace(strings.Replace(rest, "m0s", "m", 1), "h0m", "h", 1)
	if micros < day {
		return rest
	}
	return fmt.Sprintf("%dd%s", micros/day, strings.TrimPrefix(rest, "0s"))
}
