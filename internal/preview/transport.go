package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
)

const readTimeout = time.Minute

// An exec, a port forward or a proxy starts as a GET of one of these.
var subresource = regexp.MustCompile(`/api/v1/(namespaces/[^/]+/(pods|services)|nodes)/[^/]+/.`)

type handlesErrorsKey struct{}

// HandlingErrors marks the context of a caller for which a failed read need not end the preview.
func HandlingErrors(ctx context.Context) context.Context {
	return context.WithValue(ctx, handlesErrorsKey{}, true)
}

// readOnly lets nothing but plain GETs reach the API server. Any other request ends the preview, and so does a
// read that fails.
type readOnly struct {
	next    http.RoundTripper
	timeout time.Duration
	fail    context.CancelCauseFunc
}

func (t readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet || subresource.MatchString(request.URL.Path) {
		err := fmt.Errorf("a dry run cannot stand in for %s %s", request.Method, request.URL.Path)
		t.fail(err)
		return nil, err
	}
	// Discovery has no deadline of its own. This one ends with the headers, so a watch may go on.
	ctx, cancelRead := context.WithCancelCause(request.Context())
	timeout := time.AfterFunc(t.timeout, func() { cancelRead(fmt.Errorf("no answer within %s", t.timeout)) })
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	timeout.Stop()
	switch {
	case ctx.Value(handlesErrorsKey{}) != nil || errors.Is(request.Context().Err(), context.Canceled):
	case err != nil:
		t.fail(fmt.Errorf("read %s: %w", request.URL.Path, cmp.Or(context.Cause(ctx), err)))
	case failedPermanently(request, response):
		t.fail(fmt.Errorf("read %s: %s", request.URL.Path, response.Status))
	}
	return response, err
}

// failedPermanently is false for what client-go retries, and for a streaming list, which it replaces
// with a plain one.
func failedPermanently(request *http.Request, response *http.Response) bool {
	if response.StatusCode == http.StatusForbidden {
		// Package kinds asks this about a missing kind, and does without it where the server hides it.
		return !strings.HasSuffix(request.URL.Path, "/readyz") || strings.Contains(request.URL.Path, "/namespaces/")
	}
	return response.StatusCode == http.StatusUnauthorized ||
		response.StatusCode >= http.StatusInternalServerError && response.Header.Get("Retry-After") == "" && !request.URL.Query().Has("watch")
}
