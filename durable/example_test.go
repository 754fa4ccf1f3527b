package durable_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
)

// scratch returns the path of a database, and what removes it.
func scratch() (path string, remove func()) {
	folder, err := os.MkdirTemp("", "tarry")
	check(err)
	return filepath.Join(folder, "tarry.db"), func() { check(os.RemoveAll(folder)) }
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	ctx := context.Background()
	path, remove := scratch()
	defer remove()

	program, err := tarry.Compile(ctx, "order.ml", []byte(`
		type order = { sku : string; cents : int }

		external charge : int -> unit = "charge" [@@retry 3]
		external ship : string -> string = "ship"

		let main order =
		  charge order.cents;
		  Flow.sleep (Time.millis 50);
		  ship order.sku`), tarry.Options{})
	check(err)

	engine, err := durable.Open(ctx, path, durable.Options{Tasks: tarry.Tasks{
		"charge": tarry.Task(func(_ context.Context, cents int) (struct{}, error) {
			fmt.Println("charged", cents)
			return struct{}{}, nil
		}),
		"ship": tarry.Task(func(_ context.Context, sku string) (string, error) { return "parcel of " + sku, nil }),
	}})
	check(err)
	defer func() { check(engine.Shutdown(ctx)) }()

	type Order struct {
		SKU   string `json:"sku"`
		Cents int    `json:"cents"`
	}
	// The second time, the ID finds the first run.
	for range 2 {
		run, err := engine.Start(ctx, program, "order-42", Order{"tea", 750})
		check(err)
		var tracking string
		check(run.Result(ctx, &tracking))
		fmt.Println(tracking)
	}
	// Output:
	// charged 750
	// parcel of tea
	// parcel of tea
}

// An engine carries on with the runs that another left, and a task with the progress that it last recorded.
func ExampleOpen_recovery() {
	ctx := context.Background()
	path, remove := scratch()
	defer remove()

	program, err := tarry.Compile(ctx, "copy.ml", []byte(`
		external copy : string -> string = "copy"
		let main file = copy file`), tarry.Options{})
	check(err)

	halfway := make(chan struct{})
	options := durable.Options{Tasks: tarry.Tasks{
		"copy": tarry.Task(func(ctx context.Context, file string) (string, error) {
			if progress := tarry.AttemptOf(ctx).Progress; progress != nil {
				return fmt.Sprintf("copied %s from %s on", file, progress), nil
			}
			check(tarry.Heartbeat(ctx, []byte("page 30")))
			close(halfway)
			<-ctx.Done()
			return "", ctx.Err()
		}),
	}}

	first, err := durable.Open(ctx, path, options)
	check(err)
	_, err = first.Start(ctx, program, "copy-1", "atlas.pdf")
	check(err)
	<-halfway
	check(first.Close())

	second, err := durable.Open(ctx, path, options)
	check(err)
	defer func() { check(second.Close()) }()
	run, err := second.Run(ctx, "copy-1")
	check(err)
	var report string
	check(run.Result(ctx, &report))
	fmt.Println(report)
	// Output: copied atlas.pdf from page 30 on
}

func ExampleOpenDB() {
	ctx := context.Background()
	path, remove := scratch()
	defer remove()

	db, err := sql.Open("sqlite", path)
	check(err)
	defer func() { check(db.Close()) }()
	engine, err := durable.OpenDB(ctx, db, durable.Options{Namespace: "acme"})
	check(err)
	defer func() { check(engine.Close()) }()

	program, err := tarry.Compile(ctx, "nap.ml", []byte(`let main () = Flow.sleep (Time.millis 1)`), tarry.Options{})
	check(err)
	run, err := engine.Start(ctx, program, "nap", nil)
	check(err)
	check(run.Result(ctx, nil))
	fmt.Println(run.State(ctx))
	// Output: done <nil>
}

// A run that reaches a limit is stuck, and not lost.
func ExampleRun_Resume() {
	ctx := context.Background()
	path, remove := scratch()
	defer remove()

	program, err := tarry.Compile(ctx, "sum.ml", []byte(`let main n = List.fold_left ( + ) 0 (List.init n succ)`),
		tarry.Options{MaxSteps: 1000})
	check(err)
	engine, err := durable.Open(ctx, path, durable.Options{})
	check(err)
	defer func() { check(engine.Close()) }()

	run, err := engine.Start(ctx, program, "sum", 10_000)
	check(err)
	var sum int
	if fault, ok := errors.AsType[*tarry.Fault](run.Result(ctx, &sum)); ok {
		fmt.Println("stuck after", fault.Limit, "steps")
	}
	check(run.Resume(ctx, durable.Limits{MaxSteps: 1_000_000}))
	check(run.Result(ctx, &sum))
	fmt.Println(sum)
	// Output:
	// stuck after 1000 steps
	// 50005000
}
