package preview

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// handlesErrorsKey marks the context of a caller for which a failed read need not end the preview.
type handlesErrorsKey struct{}

// transport lets nothing but plain GETs reach the API server.
type transport struct {
	overlay *overlay
	next    http.RoundTripper
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		defer func() { _ = request.Body.Close() }()
	}
	at := t.overlay.addressOf(request.URL.Path)
	// An exec, a port forward or a proxy starts as a GET of a subresource.
	if request.Method != http.MethodGet || at.subresource != "" {
		status, object, err := t.write(request, at)
		return answer(request, status, object, err)
	}
	if object, written := t.overlay.get(at); written {
		return answer(request, http.StatusOK, object, at.missing(object))
	}
	return t.read(request)
}

// read asks the API server, and ends the preview if that fails.
func (t transport) read(request *http.Request) (*http.Response, error) {
	// Discovery has no deadline of its own. This one ends with the headers, so a watch may go on.
	ctx, cancelRead := context.WithCancelCause(request.Context())
	timeout := time.AfterFunc(t.overlay.readTimeout, func() { cancelRead(fmt.Errorf("no answer within %s", t.overlay.readTimeout)) })
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if !timeout.Stop() && err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	if request.Context().Value(handlesErrorsKey{}) != nil || errors.Is(request.Context().Err(), context.Canceled) {
		return response, err
	}
	// Package kinds asks this about a missing kind, and does without it where the server hides it.
	hidden := err == nil && response.StatusCode == http.StatusForbidden && request.URL.Path == t.overlay.prefix+"/readyz"
	// A role from a release without central routes lacks this permission. A route that needs it reports that itself.
	hidden = hidden || err == nil && response.StatusCode == http.StatusForbidden && t.overlay.addressOf(request.URL.Path).resource == referenceGrants
	if err == nil && !hidden && failedPermanently(request, response) {
		_, err = decode(response)
	}
	if err != nil {
		t.overlay.fail(fmt.Errorf("read %s: %w", request.URL.Path, err))
		return nil, err
	}
	return response, nil
}

// failedPermanently is false for what client-go retries, and for a streaming list, which it replaces
// with a plain one.
func failedPermanently(request *http.Request, response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden ||
		response.StatusCode >= http.StatusInternalServerError && response.Header.Get("Retry-After") == "" && !request.URL.Query().Has("watch")
}

// current returns an object as the writes so far have left it, or nil if there is none.
func (t transport) current(write *http.Request, at address) ([]byte, error) {
	if object, written := t.overlay.get(at); written {
		return object, nil
	}
	url := *write.URL
	url.Path, url.RawPath, url.RawQuery = at.path(), "", ""
	request, err := http.NewRequestWithContext(write.Context(), http.MethodGet, url.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header = write.Header.Clone() // for the credentials
	request.Header.Del("Content-Type")
	request.Header.Set("Accept", runtime.ContentTypeJSON)
	response, err := t.read(request) //nolint:bodyclose // decode closes it
	if err != nil {
		return nil, err
	}
	object, err := decode(response)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// decode returns the body of a success, or else the server's error.
func decode(response *http.Response) ([]byte, error) {
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK {
		return body, err
	}
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil {
		status = metav1.Status{} // a proxy's page, or protobuf
	}
	status.Status, status.Code, status.Message = metav1.StatusFailure, int32(response.StatusCode), cmp.Or(status.Message, response.Status)
	return nil, &apierrors.StatusError{ErrStatus: status}
}

// answer responds as the API server would.
func answer(request *http.Request, code int, body []byte, err error) (*http.Response, error) {
	header := http.Header{"Content-Type": {runtime.ContentTypeJSON}}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status := refusal.Status()
		status.APIVersion, status.Kind, code = "v1", "Status", int(status.Code)
		if seconds, later := apierrors.SuggestsClientDelay(err); later {
			header.Set("Retry-After", fmt.Sprint(seconds))
		}
		body, err = json.Marshal(status)
	}
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(bytes.NewReader(body)), Request: request}, nil
}
