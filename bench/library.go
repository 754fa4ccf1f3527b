package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tarry/tarry"
)

// A job is a function of the programs in programs/library. A language that lacks the feature lacks the function.
type job struct {
	name, function string
	size           int // the usual one
}

var jobs = []job{
	{"JSON to records", "json_in", 4_000},
	{"JSON to records and back", "json_both", 4_000},
	{"`Json.parse` and `to_string`", "json_text", 4_000},
	{"sort integers", "sort_ints", 10_000},
	{"sort records", "sort_records", 5_000},
	{"filter, `concat_map`, append", "pipeline", 50_000},
	{"`List.assoc` among 8", "assoc", 100_000},
	{"`Array.init`, `map`, `get`", "arrays", 50_000},
	{"edit distance, in cells", "distance", 50_000},
	{"join, split, index, sub", "fields", 20_000},
	{"trim, upper-case, compare", "cases", 20_000},
	{"`String.map` and fold", "letters", 50_000},
	{"`Map`, integer keys", "int_keys", 20_000},
	{"`Map`, count words", "string_keys", 20_000},
	{"`Map`, pair keys", "pair_keys", 10_000},
	{"`Map`, own order", "own_order", 10_000},
	{"`Set` union and intersection", "sets", 10_000},
	{"`sprintf` of integers", "formats", 20_000},
	{"`sprintf \"%.2f\"`", "places", 20_000},
	{"integers to text and back", "int_text", 50_000},
	{"floats to text and back", "float_text", 20_000},
	{"structural equality", "equality", 50_000},
	{"exceptions", "exceptions", 20_000},
	{"`Decimal` prices", "decimals", 20_000},
	{"`Time` to text and back", "times", 10_000},
	{"`Regex.matches`", "matches", 20_000},
	{"`Regex.replace`", "replaces", 10_000},
	{"memoised recursion", "memo", 20_000},
}

func librarySuite(s settings) error {
	columns := []string{"Job", "Size", "Tarry (ms)", "Best peer ÷ Tarry", "Tarry at 10×", "Growth"}
	for _, l := range languages[1:] {
		columns = append(columns, l.name)
	}
	printHeading(append(columns, "Best peer ÷ Tarry", "Tarry (MB)", "That peer (MB)")...)
	for _, j := range jobs {
		if !s.only.MatchString(j.name) {
			continue
		}
		usual, err := j.measure(j.size, s.runs)
		if err != nil {
			return err
		}
		large, err := j.measure(10*j.size, s.runs)
		if err != nil {
			return err
		}
		row := []string{j.name, fmt.Sprint(j.size), usual[0].String(), lead(usual), large[0].String()}
		row = append(row, fmt.Sprintf("%.1f", large[0].Took.Seconds()/usual[0].Took.Seconds()))
		for _, peer := range large[1:] {
			row = append(row, peer.String())
		}
		printRow(append(row, lead(large), fmt.Sprint(large[0].Peak/1e6), fmt.Sprint(bestPeer(large).Peak/1e6))...)
	}
	if !s.only.MatchString("JSON") {
		return nil
	}
	fmt.Println()
	return jsonInterfaces(s.runs)
}

func bestPeer(results []result) result {
	return slices.MinFunc(results[1:], func(a, b result) int { return int(a.Took - b.Took) })
}

func lead(results []result) string {
	return fmt.Sprintf("**%.1f**", bestPeer(results).Took.Seconds()/results[0].Took.Seconds())
}

// measure tries the job in each language, and checks that all give one answer.
func (j job) measure(size, runs int) ([]result, error) {
	results := make([]result, len(languages))
	for i, l := range languages {
		if results[i].Took = absent; !j.writtenIn(l) {
			continue
		}
		var err error
		if results[i], err = (trial{l.name, j.function, size}).apart(runs); err != nil {
			return nil, fmt.Errorf("%s in %s: %w", j.name, l.name, err)
		}
		if got, want := results[i].Answer, results[0].Answer; got != want {
			return nil, fmt.Errorf("%s: %s answers %s, and Tarry %s", j.name, l.name, got, want)
		}
	}
	return results, nil
}

// absent is the time of a language that lacks a feature.
const absent time.Duration = math.MaxInt64

func (j job) writtenIn(l language) bool {
	source, _ := l.source("library")
	return regexp.MustCompile(`(?m)^(\w+ )?` + j.function + `\b`).MatchString(source)
}

// load returns the function that a trial calls, and its input.
func (t trial) load() (f entry, input any, err error) {
	if input = t.Size; strings.HasPrefix(t.Function, "json") {
		input = ordersText(t.Size)
	}
	if t.Language == "Go" {
		return repriceInGo, input, nil
	}
	l := languages[slices.IndexFunc(languages, func(l language) bool { return l.name == t.Language })]
	if options := (tarry.Options{Unbounded: true}); l.name == "Tarry" {
		switch t.Function {
		case "json_in":
			l.load = loadTarry[json.RawMessage, int](options)
		case "json_both":
			l.load = loadTarry[json.RawMessage, json.RawMessage](options)
		case "json_text":
			l.load = loadTarry[string, string](options)
		default:
			l.load = loadTarry[int, int](options)
		}
	}
	source, err := l.source("library")
	if err == nil {
		f, err = l.load(source, t.Function)
	}
	return f, input, err
}

func ordersText(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, `,{"id":%d,"customer":"Customer %d","tags":["new","gift"],"weight":%d.25,"paid":%t,"cents":%d}`,
			i, i%977, i%40, i%3 == 0, i*37%10_000)
	}
	return "[" + text.String()[1:] + "]"
}

func repriceInGo(text any) (any, error) {
	var orders []struct {
		ID       int      `json:"id"`
		Customer string   `json:"customer"`
		Tags     []string `json:"tags"`
		Weight   float64  `json:"weight"`
		Paid     bool     `json:"paid"`
		Cents    int      `json:"cents"`
	}
	if err := json.Unmarshal([]byte(text.(string)), &orders); err != nil {
		return nil, err
	}
	for i := range orders {
		orders[i].Cents *= 2
	}
	out, err := json.Marshal(orders)
	return json.RawMessage(out), err
}

// jsonInterfaces sets the Go API and the command line beside encoding/json on structs.
func jsonInterfaces(runs int) error {
	folder, err := os.MkdirTemp("", "tarry-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	command := filepath.Join(folder, "tarry")
	if out, err := exec.Command("go", "build", "-C", "..", "-o", command, "./cmd/tarry").CombinedOutput(); err != nil {
		return fmt.Errorf("building the command: %w\n%s", err, out)
	}
	printHeading("JSON to records and back (ms)", "`encoding/json`", "Go API", "`tarry run`, from start to exit")
	for _, size := range []int{4_000, 40_000} {
		native, err := trial{"Go", "json_both", size}.apart(runs)
		if err != nil {
			return err
		}
		api, err := trial{"Tarry", "json_both", size}.apart(runs)
		if err != nil {
			return err
		}
		text := ordersText(size)
		shell, err := timeEntry(runs, func() (entry, any, error) { return repriceBy(command), text, nil })
		if err != nil {
			return err
		}
		if api.Answer != native.Answer || shell.Answer != native.Answer {
			return fmt.Errorf("the interfaces disagree on %d orders", size)
		}
		printRow(fmt.Sprintf("%d orders, %.1f MB", size, float64(len(text))/1e6), native.String(), api.String(), shell.String())
	}
	return nil
}

func repriceBy(command string) entry {
	return func(text any) (any, error) {
		run := exec.Command(command, "run", "programs/library/main.ml", "--entry", "json_both", "-")
		run.Stdin, run.Stderr = strings.NewReader(text.(string)), os.Stderr
		out, err := run.Output()
		return json.RawMessage(out), err
	}
}
