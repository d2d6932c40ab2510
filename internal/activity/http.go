package activity

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path"
	"strings"
	"time"
)

const (
	// MaxReplySize bounds what is read from a tenant's server or script.
	MaxReplySize = 1 << 20

	maxReplyHeaderSize = 64 << 10
	bufferSize         = 1 << 10
	maxRedirects       = 3
	httpTimeout        = 10 * time.Second
)

// ErrTimeout means that the server did not finish its answer in time.
var ErrTimeout = errors.New("no answer in time")

var errNotJSON = errors.New("did not answer with the expected JSON")

// statusError is an answer other than 2xx.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("answered %d %s", int(e), http.StatusText(int(e)))
}

// connectionError is a request that got no answer.
type connectionError struct{ error }

func (e connectionError) Unwrap() error { return e.error }

// absentError is an answer that shows that the server has no such endpoint. A refusal shows nothing of the kind.
type absentError struct{ error }

func (e absentError) Unwrap() error { return e.error }

func isUnanswered(err error) bool { return errors.As(err, &connectionError{}) }
func isAbsent(err error) bool     { return errors.As(err, &absentError{}) }

// isTransient reports whether the next request might get an answer.
func isTransient(err error) bool {
	code, _ := errors.AsType[statusError](err)
	return isUnanswered(err) || code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
}

// Server is the URL of a tenant's server, without a final slash. It has a path only if the server
// is reached through a proxy, which serves other things beside it.
type Server string

// connection carries the requests of one probe.
type connection struct {
	server Server
	client http.Client
}

// connect returns a connection that the caller must close. It uses no proxy, so a tenant cannot send the controller elsewhere.
func (s Server) connect() *connection {
	// The connection is too short-lived to need keep-alive packets or large buffers.
	transport := &http.Transport{
		DisableCompression: true, MaxResponseHeaderBytes: maxReplyHeaderSize,
		DialContext: (&net.Dialer{KeepAlive: -1}).DialContext, ReadBufferSize: bufferSize, WriteBufferSize: bufferSize,
	}
	return &connection{server: s, client: http.Client{Transport: transport, CheckRedirect: s.checkRedirect}}
}

func (c *connection) close() { c.client.CloseIdleConnections() }

// checkRedirect follows a redirect only within the server, as an image with its own proxy needs. An image that
// lacks an optional endpoint may redirect to its front page, where a request would count as activity.
func (s Server) checkRedirect(next *http.Request, via []*http.Request) error {
	to, first := next.URL, via[0].URL
	root := strings.TrimPrefix(string(s), first.Scheme+"://"+first.Host)
	if len(via) > maxRedirects || to.Scheme != first.Scheme || to.User != nil ||
		!strings.EqualFold(strings.TrimSuffix(to.Host, ":80"), strings.TrimSuffix(first.Host, ":80")) ||
		!strings.HasPrefix(to.Path, root+"/") || strings.Contains(to.Path, "..") {
		return http.ErrUseLastResponse
	}
	if endpoint := path.Base(first.Path); (endpoint == terminals || endpoint == status) && path.Base(to.Path) != endpoint {
		return http.ErrUseLastResponse
	}
	// The query parameter stops Jupyter from counting the request as activity.
	to.RawQuery = first.RawQuery
	return nil
}

// get decodes the answer for a URI into reply, whose JSON starts with opening. Its errors quote nothing that the
// server sent, and stay the same from one attempt to the next, so they can go into a status.
func (c *connection) get(ctx context.Context, uri string, opening byte, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, httpTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, string(c.server)+uri, http.NoBody)
	if err != nil {
		return err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return connectionError{transportError(err)}
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReplySize+1))
	content := bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	switch code := response.StatusCode; {
	case code/100 == 3 && staysOnHost(response), code == http.StatusNotFound, code == http.StatusMethodNotAllowed:
		return absentError{statusError(code)}
	case code/100 != 2:
		return statusError(code)
	case err != nil:
		return connectionError{transportError(err)}
	case len(content) > 0 && content[0] != opening:
		return absentError{errNotJSON}
	case len(body) > MaxReplySize:
		return errors.New("answered with more than 1 MiB")
	case len(content) == 0:
		return absentError{errNotJSON}
	case json.Unmarshal(content, reply) != nil:
		return errNotJSON
	}
	return nil
}

// staysOnHost is false for a redirect to a login elsewhere, which is a refusal.
func staysOnHost(redirect *http.Response) bool {
	to, err := redirect.Location()
	return err == nil && strings.EqualFold(to.Hostname(), redirect.Request.URL.Hostname())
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
