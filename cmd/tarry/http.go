package main

import (
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/tasks"
)

// httpFlags are the grants of Http.request.
type httpFlags struct{ hosts, headers []string }

func (f *httpFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.hosts, "allow-http", nil, "let Http.request reach `HOST[:PORT]`")
	flags.StringArrayVar(&f.headers, "http-header", nil,
		"send a credential from the environment with each request to a host, as `HOST=NAME:ENVVAR`")
}

// serve adds Http.request to the tasks, if any of the flags was given.
func (f *httpFlags) serve(set tasks.Set) error {
	if len(f.hosts)+len(f.headers) == 0 {
		return nil
	}
	var credentials []tasks.Credential
	for _, text := range f.headers {
		host, header, _ := strings.Cut(text, "=")
		name, variable, _ := strings.Cut(header, ":")
		value := os.Getenv(variable)
		if value == "" { // what follows the colon is not repeated, in case it is the secret itself
			return usagef("--http-header for %q: expected HOST=NAME:ENVVAR, with an environment variable that is set", host)
		}
		credentials = append(credentials, tasks.Credential{Host: host, Name: name, Value: value})
	}
	if err := set.Allow(f.hosts, credentials); err != nil {
		return usagef("--allow-http or --http-header: %w", err)
	}
	return nil
}
