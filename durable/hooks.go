package durable

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// Hooks are for metrics and tracing. Either may be nil, and both are called from many goroutines at once.
type Hooks struct {
	// Event is told of each event of a journal that this engine writes, once it is on the disk. The run waits meanwhile.
	// A crash just after a commit loses its calls, and none is ever repeated.
	Event func(Event)

	// Task is called around each attempt at a task, and must call attempt once, with ctx or one derived from it.
	// [tarry.AttemptOf] tells which run and task ctx is for. What Task returns is taken as the attempt's error.
	Task func(ctx context.Context, attempt func(context.Context) error) error
}

// An Event is something that has happened to a run. It holds none of the run's values, except in Key and Message.
type Event struct {
	Run     Summary // as the commit left it
	Time    time.Time
	Kind    string // as tarry show has it: started, called, replied, retrying, signalled, done, raised, stuck and so on
	Wait    string // the ID of the wait that it is about, if any; the same from its beginning to its end
	Name    string // of the task, the child's entry, the signal or the shared variable
	Key     string // of the signal or the shared variable
	Attempt int
	Message string // of a failure
}

// observer logs each event, and passes it to the hook.
func (h Hooks) observer(logger *slog.Logger) func(engine.Observation) {
	return func(o engine.Observation) {
		if level := levelOf(o.Kind); logger.Enabled(context.Background(), level) {
			logger.LogAttrs(context.Background(), level, "tarry: "+o.Kind, attributesOf(o)...)
		}
		if h.Event != nil {
			h.Event(Event{summarise(o.Run), o.At, o.Kind, o.Task, o.Name, o.Key, o.Attempt, o.Message})
		}
	}
}

func levelOf(kind string) slog.Level {
	switch kind {
	case run.Stuck, run.UndoFailed:
		return slog.LevelError
	case run.Raised, run.Retrying, run.Failed, run.Unknown, run.Lost, run.Refused, run.Abandoned:
		return slog.LevelWarn
	case run.Redelivered, run.Cancelled, run.Upgraded:
		return slog.LevelInfo
	}
	return slog.LevelDebug
}

func attributesOf(o engine.Observation) []slog.Attr {
	attributes := []slog.Attr{slog.String("run", o.Run.ID), slog.String("entry", o.Run.Entry)}
	for _, text := range [...][2]string{
		{"namespace", o.Run.Namespace}, {"wait", o.Task}, {"name", o.Name}, {"message", o.Message},
	} {
		if text[1] != "" {
			attributes = append(attributes, slog.String(text[0], text[1]))
		}
	}
	if o.Attempt > 0 {
		attributes = append(attributes, slog.Int("attempt", o.Attempt))
	}
	return attributes
}

// around puts the hook around the tasks that find serves.
func (h Hooks) around(find run.Finder) run.Finder {
	if h.Task == nil {
		return find
	}
	return func(x *core.External) (run.Handler, error) {
		handler, err := find(x)
		if handler == nil || x.Service != core.Task {
			return handler, err
		}
		if reaching, ok := handler.(run.Reaching); ok {
			reaching.Handler = hookedHandler{reaching.Handler, h}
			return reaching, nil
		}
		return hookedHandler{handler, h}, nil
	}
}

type hookedHandler struct {
	handler run.Handler
	hooks   Hooks
}

func (h hookedHandler) Prepare(heap state.Heap, args []state.Word) (run.Call, error) {
	call, err := h.handler.Prepare(heap, args)
	return hookedCall{call, h.hooks}, err
}

type hookedCall struct {
	call  run.Call
	hooks Hooks
}

// Try lets no hook turn a failure into a success, since there would be no reply.
func (c hookedCall) Try(ctx context.Context) (reply state.Supplier, err error) {
	err = errors.New("Hooks.Task did not make the attempt")
	if verdict := c.hooks.Task(ctx, func(ctx context.Context) error {
		reply, err = c.call.Try(ctx)
		return err
	}); verdict != nil {
		return nil, verdict
	}
	return reply, err
}
