package preview

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"sync/atomic"
	"testing"
	"time"
)

func TestOnlyPlainReadsAreSentAndAFailureEndsThePreview(t *testing.T) {
	// As behind a proxy that serves several clusters.
	const team = "/clusters/one/api/v1/namespaces/team"
	const refused = "a dry run cannot stand in for "
	for _, test := range []struct{ method, path, failure string }{
		{http.MethodGet, team + "/services/exec", ""},
		{http.MethodGet, "/clusters/one/readyz", ""},
		{http.MethodGet, team + "/services/readyz", "read " + team + "/services/readyz: 403 Forbidden"},
		{http.MethodGet, team + "/services/broken", "read " + team + "/services/broken: 502 Bad Gateway"},
		{http.MethodGet, team + "/services/silent", "read " + team + "/services/silent: no answer within 50ms"},
		{http.MethodGet, team + "/pods/lab/exec", refused},
		{http.MethodGet, team + "/pods/lab/proxy/api/status", refused},
		{http.MethodPost, team + "/pods", refused},
		{http.MethodPut, team + "/pods/lab", refused},
		{http.MethodPatch, team + "/pods/lab", refused},
		{http.MethodDelete, team + "/pods", refused},
	} {
		var received atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			received.Store(true)
			switch path.Base(request.URL.Path) {
			case "broken":
				w.WriteHeader(http.StatusBadGateway)
			case "silent":
				<-request.Context().Done()
			case "readyz":
				w.WriteHeader(http.StatusForbidden)
			}
		}))
		timeout := time.Minute
		if path.Base(test.path) == "silent" {
			timeout = 50 * time.Millisecond
		}
		failed, fail := context.WithCancelCause(t.Context())
		request, err := http.NewRequestWithContext(t.Context(), test.method, server.URL+test.path, http.NoBody)
		if err != nil {
			t.Fatal(err)
		}
		if response, err := (readOnly{http.DefaultTransport, timeout, fail}).RoundTrip(request); err == nil {
			_ = response.Body.Close()
		}
		server.Close()

		want := test.failure
		switch want {
		case "":
			want = "<nil>"
		case refused:
			want += test.method + " " + test.path
		}
		if got := fmt.Sprint(context.Cause(failed)); got != want || test.failure == refused && received.Load() {
			t.Errorf("%s %s: the server got it: %t, and the failure is %s", test.method, test.path, received.Load(), got)
		}
	}
}
