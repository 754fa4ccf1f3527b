package tasks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/run"
)

// HTTPName is the name of the task behind the library's Http.request.
const HTTPName = "Http.request"

// maxBody leaves room for the headers, within what a reply may hold.
const maxBody = 15 << 20

// A Credential is a header that goes with every request to one HOST or HOST:PORT.
type Credential struct{ Host, Name, Value string }

type credential struct {
	place
	name, value string
}

// A web serves Http.request.
type web struct {
	hosts       []string
	credentials []credential
	client      client
}

// NewHTTP returns the task that reaches the allowed hosts, each HOST or HOST:PORT. A nil transport is the default one.
func NewHTTP(allowed []string, credentials []Credential, transport *http.Transport) (bridge.Task, error) {
	w := web{client: newClient(transport)}
	var places []place
	for _, text := range allowed {
		p, err := parsePlace(text)
		if err != nil {
			return nil, err
		}
		places, w.hosts = append(places, p), append(w.hosts, p.String())
	}
	for _, c := range credentials {
		p, err := parsePlace(c.Host)
		if err = errors.Join(err, checkHeader(c.Name, c.Value)); err != nil {
			return nil, err
		}
		if !p.among(w.hosts) && !slices.ContainsFunc(places, p.covers) {
			return nil, fmt.Errorf("there is a header for %s, but that host is not allowed", p)
		}
		w.credentials = append(w.credentials, credential{p, c.Name, c.Value})
	}
	return bridge.NewTask(w.request).Reaching(w.hosts), nil
}

type header struct{ Name, Value string }

// outgoing and response match the library's records.
type (
	outgoing struct {
		Verb, URL, Content string
		Fields             []header
		Retry              *int64
		TimeoutMicros      int64 `json:"timeout_micros"`
	}
	response struct {
		Status  int
		Headers []header
		Body    []byte
	}
)

// request makes one attempt. The library allows any number, so a failure is made permanent here on the last.
func (w *web) request(ctx context.Context, out outgoing) (response, error) {
	attempt := run.AttemptOf(ctx)
	if attempt == nil {
		return response{}, errors.New("only a task can make a request")
	}
	hosts, confined := run.ConfinementOf(ctx)
	if !confined {
		hosts = w.hosts
	}
	harmless := out.Verb == http.MethodGet || out.Verb == http.MethodHead
	if !harmless {
		ctx = run.Firm(ctx) // dropping the connection would only lose the answer
	}
	timeout := time.Duration(min(out.TimeoutMicros, math.MaxInt64/1000)) * time.Microsecond
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %v", timeout))
	defer cancel()
	request, err := w.build(ctx, out, hosts, attempt.Key)
	if err != nil {
		return response{}, run.Permanent(err)
	}
	last := out.Retry == nil || int64(attempt.Number) > *out.Retry
	in, err := w.exchange(request, out.Retry != nil || harmless)
	switch {
	case err != nil && last:
		err = run.Permanent(err)
	case err == nil && !last && transient(in.Status):
		err = errors.New(statusLine(in.Status))
	}
	return in, err
}

// build checks a request against the grants, and attaches the credentials that belong to its host.
func (w *web) build(ctx context.Context, out outgoing, hosts []string, key string) (*http.Request, error) {
	// TRACE would echo the credentials, and CONNECT would reach other hosts.
	if verb := strings.ToUpper(out.Verb); !isToken(verb) || verb == http.MethodTrace || verb == http.MethodConnect {
		return nil, fmt.Errorf("%.60q cannot be the method", out.Verb)
	}
	request, err := http.NewRequestWithContext(ctx, out.Verb, out.URL, strings.NewReader(out.Content))
	if err != nil {
		return nil, fmt.Errorf("the URL is malformed: %.200w", errors.Unwrap(err))
	}
	target, err := w.target(request.URL, hosts)
	if err != nil {
		return nil, err
	}
	for _, field := range out.Fields {
		if err := checkHeader(field.Name, field.Value); err != nil {
			return nil, err
		}
		request.Header.Add(field.Name, field.Value)
	}
	request.Header.Del("Accept-Encoding") // the transport decompresses only what it has asked for itself
	if out.Retry != nil && request.Header.Get(idempotencyKey) == "" {
		request.Header.Set(idempotencyKey, key)
	}
	for _, c := range w.credentials {
		if !c.covers(target) {
			continue
		}
		// The program chooses the scheme, so plain HTTP must be the host's own choice.
		if request.URL.Scheme != "https" && !target.loopback() && (c.port == "" || c.port == "443") {
			return nil, fmt.Errorf("%s has credentials, so the URL must begin with https://", c.place)
		}
		request.Header.Set(c.name, c.value)
	}
	return request, nil
}

// target returns where a URL leads, if this worker may go there and the run, which has these hosts, may too.
func (w *web) target(address *url.URL, hosts []string) (place, error) {
	target, ok := placeOf(address)
	switch {
	case address.Scheme != "http" && address.Scheme != "https":
		return target, errors.New("the URL must begin with http:// or https://")
	case !ok:
		return target, errors.New("the URL must have a host, written in ASCII, and any port must be below 65536")
	case address.User != nil:
		return target, errors.New("the URL cannot have a user name or a password")
	case !target.among(w.hosts):
		return target, fmt.Errorf("the host %.300s is not allowed", target)
	case !target.among(hosts):
		return target, fmt.Errorf("the host %s was not allowed when this run was started", target)
	}
	return target, nil
}

// exchange sends a request and reads the response, whose body is capped as it is after decompression.
func (w *web) exchange(request *http.Request, repeatable bool) (response, error) {
	answer, err := w.client.do(request, repeatable)
	if err != nil {
		return response{}, err
	}
	in := response{Status: answer.StatusCode}
	defer func() { _ = answer.Body.Close() }()
	if in.Body, err = io.ReadAll(io.LimitReader(answer.Body, maxBody+1)); err != nil {
		return in, run.Doubtful(fmt.Errorf("reading the response: %w", err))
	}
	if len(in.Body) > maxBody {
		return in, run.Permanent(run.Doubtful(fmt.Errorf("the response is longer than the limit of %d MiB", maxBody>>20)))
	}
	for _, name := range slices.Sorted(maps.Keys(answer.Header)) {
		for _, value := range answer.Header[name] {
			in.Headers = append(in.Headers, header{strings.ToLower(name), value})
		}
	}
	return in, nil
}
