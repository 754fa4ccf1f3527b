package tasks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// A service is a URL to POST to. Its messages never repeat the URL, which may hold a secret, since they are stored.
type service struct {
	url    string
	client client
}

func newService(address string) (service, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return service{}, fmt.Errorf("is malformed: %w", errors.Unwrap(err))
	}
	if parsed.Hostname() == "" {
		return service{}, errors.New("has no host")
	}
	return service{address, newClient(nil)}, nil
}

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
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}

	response, err := s.client.do(request, !x.AtMostOnce)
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
	switch {
	case status/100 == 4 && !transient(status):
		err = run.Permanent(err)
	case status == http.StatusBadGateway || status == http.StatusGatewayTimeout: // a proxy has lost the answer
		err = run.Doubtful(err)
	}
	return nil, err
}
