package activity

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestAProbeDistrustsTheServer(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/fine", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("[1]")) })
	mux.HandleFunc("/text", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("secret")) })
	mux.Handle("/redirect", http.RedirectHandler("/redirect", http.StatusFound))
	mux.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write([]byte(strings.Repeat(" ", 4096)))
		}
	})
	mux.HandleFunc("/headers", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Long", strings.Repeat("v", 65<<10)) })
	server := httptest.NewServer(mux)
	defer server.Close()

	var reply []int
	if err := Server(server.URL).connect().get(t.Context(), "/fine", '[', &reply); err != nil || len(reply) != 1 {
		t.Errorf("got %v, %v", reply, err)
	}
	for path, want := range map[string]string{
		"/redirect": "answered 302 Found", "/endless": "answered with more than 1 MiB", "/text": "did not answer with the expected JSON",
		"/headers": "the connection broke, or the answer was not HTTP",
	} {
		if err := Server(server.URL).connect().get(t.Context(), path, '[', &reply); err == nil || err.Error() != want {
			t.Errorf("%s gives %v", path, err)
		}
	}
	expired, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	if err := Server(server.URL).connect().get(expired, "/fine", '[', &reply); !errors.Is(err, ErrTimeout) {
		t.Errorf("past the deadline: %v", err)
	}
}

// No request could show this, since a proxy from the environment is never used for loopback.
func TestTheProbeUsesNoProxy(t *testing.T) {
	if transport, ok := Server("").connect().client.Transport.(*http.Transport); !ok || transport.Proxy != nil {
		t.Error("its transport has a proxy")
	}
}

func TestARedirectIsFollowedOnlyWithinTheServer(t *testing.T) {
	var strayed atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer other.Close()
	var location atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/proxy/kernels":
			w.Header()["Location"] = []string{fmt.Sprint(location.Load())}
			w.WriteHeader(http.StatusFound)
		case "/proxy/kernels/":
			_, _ = fmt.Fprintf(w, "%q", r.URL.RawQuery)
		default:
			strayed.Store(true)
		}
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	for to, followed := range map[string]bool{
		"kernels/": true, "/proxy/kernels/?theirs": true, server.URL + "/proxy/kernels/": true,
		other.URL + "/proxy/kernels/": false, "https://" + host + "/proxy/kernels/": false, "http://user@" + host + "/proxy/kernels/": false,
		"/secrets": false, "/proxy-of-another/": false, "../secrets": false, "/proxy/%2e%2e/secrets": false,
	} {
		location.Store(to)
		var query string
		err := Server(server.URL+"/proxy").connect().get(t.Context(), "/kernels?ours", '"', &query)
		if followed && (err != nil || query != "ours") || !followed && !errors.Is(err, statusError(http.StatusFound)) || strayed.Load() {
			t.Errorf("a redirect to %s gives %q, %v; strayed: %t", to, query, err, strayed.Load())
		}
	}
}
