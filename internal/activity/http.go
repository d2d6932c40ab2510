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
	"strings"
	"time"
)

const (
	// MaxReplySize bounds what is read from a tenant's server or script.
	MaxReplySize = 1 << 20

	maxReplyHeaderSize = 64 << 10
	maxRedirects       = 3
	httpTimeout        = 10 * time.Second
)

// ErrTimeout means that the server did not finish its answer in time.
var ErrTimeout = errors.New("no answer in time")

// StatusError is an answer other than 2xx.
type StatusError int

func (e StatusError) Error() string {
	return fmt.Sprintf("answered %d %s", int(e), http.StatusText(int(e)))
}

// connectionError is a request that got no answer.
type connectionError struct{ error }

func (e connectionError) Unwrap() error { return e.error }

// Transient reports whether the next request might get an answer. Any other error means that the
// server does not have that API, or that the mesh does not admit us to it.
func Transient(err error) bool {
	_, unanswered := errors.AsType[connectionError](err)
	status, _ := errors.AsType[StatusError](err)
	return unanswered || status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// The transport uses no proxy, so a tenant cannot send the controller elsewhere.
var tenantTransport = &http.Transport{DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: maxReplyHeaderSize}

// Server is the URL of a tenant's server, without a final slash. It has a path only if the server
// is reached through a proxy, which serves other things beside it.
type Server string

// checkRedirect follows a redirect only within the server, as an image with its own proxy needs.
func (s Server) checkRedirect(next *http.Request, via []*http.Request) error {
	to, first := next.URL, via[0].URL
	root := strings.TrimPrefix(string(s), first.Scheme+"://"+first.Host)
	if len(via) > maxRedirects || to.Scheme != first.Scheme || to.User != nil ||
		!strings.EqualFold(strings.TrimSuffix(to.Host, ":80"), strings.TrimSuffix(first.Host, ":80")) ||
		!strings.HasPrefix(to.Path, root+"/") || strings.Contains(to.Path, "..") {
		return http.ErrUseLastResponse
	}
	// The query parameter stops Jupyter from counting the request as activity.
	to.RawQuery = first.RawQuery
	return nil
}

// GetJSON decodes the answer for a path into reply. Its errors quote nothing that the server sent, and
// stay the same from one attempt to the next, so they can go into a status.
func (s Server) GetJSON(ctx context.Context, path string, reply any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, string(s)+path, http.NoBody)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Transport: tenantTransport, CheckRedirect: s.checkRedirect, Timeout: httpTimeout}).Do(request)
	if err != nil {
		return connectionError{transportError(err)}
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return StatusError(response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReplySize+1))
	switch {
	case err != nil:
		return connectionError{transportError(err)}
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
