package tasks

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/tarry/tarry/internal/run"
)

const (
	idempotencyKey = "Idempotency-Key"
	maxHeaders     = 128 << 10
)

// A client makes single exchanges. It is no http.Client, which would look into redirects and put URLs in its errors.
type client struct {
	kept *http.Transport
	// A transport may repeat a request when a kept connection breaks, or a stream of HTTP/2 is reset. This has neither.
	fresh *http.Transport
}

// newClient clones a transport, or makes one if that is nil.
func newClient(transport *http.Transport) client {
	if transport == nil {
		// A connection goes on being made after its request has timed out, so that needs time-outs of its own.
		const patience = 30 * time.Second
		transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: patience}).DialContext,
			TLSHandshakeTimeout: patience, IdleConnTimeout: time.Minute, HTTP2: &http.HTTP2Config{SendPingTimeout: patience},
			MaxIdleConns: 1024, MaxIdleConnsPerHost: 256, // with the default of 2, a busy worker runs out of ports
		}
	}
	kept := transport.Clone()
	kept.MaxResponseHeaderBytes, kept.DisableCompression = maxHeaders, false
	kept.ForceAttemptHTTP2 = true // or else a clone may offer HTTP/2, and then not speak it
	fresh := kept.Clone()
	fresh.DisableKeepAlives, fresh.TLSNextProto, fresh.Protocols = true, nil, new(http.Protocols)
	if fresh.Protocols.SetHTTP1(true); fresh.TLSClientConfig != nil {
		fresh.TLSClientConfig.NextProtos = nil
	}
	return client{kept, fresh}
}

// do sends a request, just once unless it is repeatable. The error is doubtful if the request may have arrived.
func (c client) do(request *http.Request, repeatable bool) (*http.Response, error) {
	var connected atomic.Bool
	request = request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	transport := c.kept
	if !repeatable {
		transport = c.fresh
	}
	response, err := transport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusSwitchingProtocols {
		// Its body is the bare connection, which no time-out reaches.
		response, err = nil, errors.Join(errors.New(statusLine(response.StatusCode)), response.Body.Close())
	}
	if err != nil && connected.Load() {
		err = run.Doubtful(err)
	}
	return response, err
}

// transient reports whether a status says that the same request may succeed later.
func transient(status int) bool {
	return status/100 == 5 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
}

func statusLine(status int) string { return fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)) }
