// Package httptask lets programs use Http.request, on the hosts that you name and no others.
//
//	web, err := httptask.New(httptask.Options{
//		Allow:   []string{"api.example.com"},
//		Headers: []httptask.Header{{Host: "api.example.com", Name: "Authorization", Value: token}},
//	})
//	tasks := tarry.Tasks{httptask.Name: web}
//
// It is a package of its own so that a service which grants no requests does not link net/http.
package httptask

import (
	"net/http"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/internal/tasks"
)

// Name is the task's name in [tarry.Tasks].
const Name = tasks.HTTPName

// Options say what programs may reach. The zero value allows nothing.
type Options struct {
	// Allow lists hosts, each HOST for any port or HOST:PORT. A name is trusted to resolve to what you meant.
	// A durable run keeps the list that it was started with, and reaches a host only if that list and this both have it.
	Allow []string

	// Headers carry credentials, which programs never see and nothing stores.
	Headers []Header

	// Transport is cloned. The default takes its proxy from the environment.
	Transport *http.Transport
}

// A Header goes with every request to Host, in place of any that the program gave under that name. It travels without
// TLS only to a loopback address, or if Host names a port other than 443.
type Header struct {
	Host        string // HOST or HOST:PORT
	Name, Value string
}

// New returns the task. It is safe for use by any number of programs and goroutines.
func New(options Options) (tarry.Handler, error) {
	var credentials []tasks.Credential
	for _, header := range options.Headers {
		credentials = append(credentials, tasks.Credential(header))
	}
	task, err := tasks.NewHTTP(options.Allow, credentials, options.Transport)
	return tarry.Handler(task), err
}
