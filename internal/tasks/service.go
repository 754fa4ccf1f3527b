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
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return service{address, &http.Client{CheckRedirect: noRedirects}}, nil
}

func (s service) send(ctx context.Context, x *core.External, argument []byte) ([]byte, error) {
	var connected atomic.Bool
	// Dropping the connection would not stop the service, but only lose its answer.
	ctx = httptrace.WithClientTrace(run.Firm(ctx), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(argument))
	if err != nil {
		return nil, run.Permanent(errors.Unwrap(err))
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Tarry-Task-Name", url.PathEscape(x.Name))
	if attempt := run.AttemptOf(ctx); attempt != nil {
		request.Header.Set("Idempotency-Key", attempt.Key)
	}
	if x.AtMostOnce {
		// When a kept connection breaks, the transport sends a request with that header again if it can rewind the body.
		request.GetBody = nil
	}

	response, err := s.client.Do(request)
	if err != nil {
		if err = errors.Unwrap(err); connected.Load() {
			err = run.Doubtful(err)
		}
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
	err := failure(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)), said)
	if status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests {
		err = run.Permanent(err)
	}
	return nil, err
}
