package tasks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// A service is a URL to POST to. Its messages never repeat the URL, which may hold a secret, since they are stored.
type service struct {
	url    string
	client *http.Client
}

func newService(address string) (service, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return service{}, fmt.Errorf("is malformed: %w", errors.Unwrap(err))
	}
	if parsed.Hostname() == "" {
		return service{}, errors.New("has no host")
	}
	return service{address, newClient(http.DefaultTransport)}, nil
}

const idempotencyKey = "Idempotency-Key"

// newClient returns a client that follows no redirects.
func newClient(transport http.RoundTripper) *http.Client {
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, CheckRedirect: noRedirects}
}

// do sends a request. Its error leaves out the URL, and is doubtful if the request may have arrived.
func do(client *http.Client, request *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	response, err := client.Do(request.WithContext(ctx))
	if err = errors.Unwrap(err); err != nil && connected.Load() {
		err = run.Doubtful(err)
	}
	return response, err
}

// transient reports whether a status says that the same request may succeed later.
func transient(status int) bool {
	return status/100 == 5 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
}

func statusLine(status int) string { return fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)) }

func (s service) send(ctx context.Context, x *core.External, argument []byte) ([]byte, error) {
	ctx = run.Firm(ctx) // dropping the connection would not stop the service, but only lose its answer
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(argument))
	if err != nil {
		return nil, run.Permanent(errors.Unwrap(err))
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Tarry-Task-Name", url.PathEscape(x.Name))
	if attempt := run.AttemptOf(ctx); attempt != nil {
		request.Header.Set(idempotencyKey, attempt.Key)
	}
	if x.AtMostOnce {
		// When a kept connection breaks, the transport sends a request with that header again if it can rewind the body.
		request.GetBody = nil
	}

	response, err := do(s.client, request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return readResponse(response)
}

// readResponse caps the body as it is after the transport has decompressed it.
func readResponse(response *http.Response) ([]byte, error) {
	status := response.StatusCode
	if status/100 == 2 {
		body, err := io.ReadAll(io.LimitReader(response.Body, state.MaxMessage+1))
		if err != nil {
			return nil, run.Doubtful(fmt.Errorf("reading the response: %w", err))
		}
		return body, nil
	}
	said, _ := io.ReadAll(io.LimitReader(response.Body, maxExcerpt)) // the status is the failure, whatever follows it
	err := failure(statusLine(status), said)
	if status/100 == 4 && !transient(status) {
		err = run.Permanent(err)
	}
	return nil, err
}
