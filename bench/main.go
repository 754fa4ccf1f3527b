// Command bench times Tarry beside other languages that embed in Go, and prints Markdown tables.
//
//	go run . [-runs N] [-only REGEXP] [SUITE...]
//
// With no suite named, it runs them all.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
)

// A suite prints one or more tables.
type suite struct {
	name string
	run  func(settings) error
}

var suites = []suite{
	{"machine", machineSuite},
	{"library", librarySuite},
	{"compiler", compilerSuite},
	{"embedding", embeddingSuite},
	{"theory", theorySuite},
	{"specialize", specializeSuite},
	{"lambda", lambdaSuite},
	{"toolkits", toolkitsSuite},
	{"durable", durableSuite},
	{"verify", verifySuite},
	{"large", largeStateSuite},
	{"waiting", waitingSuite},
	{"concurrency", concurrencySuite},
	{"server", serverSuite},
}

type settings struct {
	runs int            // each time reported is the best of so many
	only *regexp.Regexp // selects rows by name
}

func main() {
	log.SetFlags(0)
	s := settings{only: regexp.MustCompile("")}
	flag.IntVar(&s.runs, "runs", 3, "report the best of so many runs")
	flag.TextVar(s.only, "only", regexp.MustCompile(""), "run only the rows whose names match")
	flag.Parse()
	if database := os.Getenv(idleVariable); database != "" {
		if err := idle(database); err != nil {
			log.Fatal(err)
		}
		return
	}
	if trial := os.Getenv(trialVariable); trial != "" {
		if err := runTrial(trial, s.runs); err != nil {
			log.Fatal(err)
		}
		return
	}
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(suites, func(s suite) bool { return s.name == name }) {
			log.Printf("there is no suite named %s", name)
			os.Exit(2)
		}
	}
	for _, suite := range suites {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), suite.name) {
			fmt.Printf("## %s\n\n", suite.name)
			if err := suite.run(s); err != nil {
				log.Fatal(err)
			}
			fmt.Println()
		}
	}
}

// printHeading begins a table whose first column is text, and whose others are numbers.
func printHeading(columns ...string) {
	printRow(columns...)
	fmt.Println("|---|" + strings.Repeat("--:|", len(columns)-1))
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
