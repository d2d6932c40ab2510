package activity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"
)

const (
	// MaxReplySize bounds what is read from a tenant's server or script.
	MaxReplySize = 1 << 20

	maxReplyHeaderSize = 64 << 10
	httpTimeout        = 10 * time.Second
)

// ErrTimeout means that the server did not finish its answer in time.
var ErrTimeout = errors.New("no answer in time")

// StatusError is an answer other than 2xx.
type StatusError int

func (e StatusError) Error() string {
	return fmt.Sprintf("answered %d %s", int(e), http.StatusText(int(e)))
}

// The client uses no proxy and follows no redirect, so a tenant cannot send the controller elsewhere.
var tenantClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: maxReplyHeaderSize},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Timeout:       httpTimeout,
}

// GetJSON decodes a tenant's answer into reply. Its errors quote nothing that the server sent, and
// stay the same from one attempt to the next, so they can go into a status.
func GetJSON(ctx context.Context, url string, reply any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	response, err := tenantClient.Do(request)
	if err != nil {
		return transportError(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return StatusError(response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReplySize+1))
	switch {
	case err != nil:
		return transportError(err)
	case len(body) > MaxReplySize:
		return errors.New("answered with more than 1 MiB")
	case json.Unmarshal(body, reply) != nil:
		return errors.New("did not answer with the expected JSON")
	}
	return nil
}

func transportError(err error) error {
	if os.IsTimeout(err) || errors.Is(err, context.DeadlineExceeded) {
		return ErrTimeout
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its name did not resolve")
	}
	if cause, ok := errors.AsType[*os.SyscallError](err); ok {
		return cause.Err
	}
	return errors.New("the connection broke, or the answer was not HTTP")
}
