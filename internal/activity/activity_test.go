package activity

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func startPool(t *testing.T) *Pool[int] {
	pool, owners := NewPool[int](), workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	t.Cleanup(owners.ShutDown)
	if err := pool.Start(t.Context(), owners); err != nil {
		t.Fatal(err)
	}
	return pool
}

func owner(i int) types.NamespacedName { return types.NamespacedName{Name: strconv.Itoa(i)} }

func TestAResultIsGivenOnceAndOnlyForItsPod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := startPool(t)
		pool.Submit(owner(0), "pod", 0, func(context.Context) int { return 1 })
		synctest.Wait()
		pool.Submit(owner(0), "pod", 0, func(context.Context) int { return 2 })
		synctest.Wait()
		_, forSuccessor := pool.Take(owner(0), "successor")
		result, taken := pool.Take(owner(0), "pod")
		_, again := pool.Take(owner(0), "pod")
		if forSuccessor || !taken || result.Value != 1 || again {
			t.Errorf("for a successor %t, taken %t with %d, again %t", forSuccessor, taken, result.Value, again)
		}
	})
}

func TestAWaitingProbeKeepsItsTimeAndCanBeReplacedOrForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, began := startPool(t), time.Now()
		pool.Submit(owner(0), "pod", time.Minute, func(context.Context) int { return 1 })
		pool.Submit(owner(1), "pod", time.Minute, func(context.Context) int { t.Error("a forgotten probe ran"); return 0 })
		time.Sleep(time.Second)
		pool.Submit(owner(0), "pod", time.Hour, func(context.Context) int { return 2 })
		pool.Forget(owner(1))
		time.Sleep(2 * time.Hour)
		if result, _ := pool.Take(owner(0), "pod"); result.Value != 2 || result.Started.Sub(began) != time.Minute {
			t.Errorf("probe %d ran after %s", result.Value, result.Started.Sub(began))
		}
	})
}

func TestServersKnownToHangHoldUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const hung = 200
		pool := startPool(t)
		var running atomic.Int64
		hangAll := func() {
			for i := range hung {
				pool.Take(owner(i), "pod")
				pool.Submit(owner(i), "pod", 0, func(context.Context) int {
					running.Add(1)
					defer running.Add(-1)
					time.Sleep(httpTimeout) // in the test's own time
					return 0
				})
			}
			synctest.Wait()
		}
		if hangAll(); running.Load() != promptWorkers {
			t.Errorf("%d probes run at once", running.Load())
		}
		time.Sleep(time.Hour)

		hangAll()
		pool.Submit(owner(hung), "pod", 0, func(context.Context) int { return 1 })
		synctest.Wait()
		if _, done := pool.Take(owner(hung), "pod"); !done || running.Load() != slowWorkers {
			t.Errorf("a prompt server is done: %t, beside %d hung ones", done, running.Load())
		}
		time.Sleep(time.Hour)
	})
}

func TestGetJSONDistrustsTheServer(t *testing.T) {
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
	if err := Server(server.URL).GetJSON(t.Context(), "/fine", &reply); err != nil || len(reply) != 1 {
		t.Errorf("got %v, %v", reply, err)
	}
	for path, want := range map[string]string{
		"/redirect": "answered 302 Found", "/endless": "answered with more than 1 MiB", "/text": "did not answer with the expected JSON",
		"/headers": "the connection broke, or the answer was not HTTP",
	} {
		if err := Server(server.URL).GetJSON(t.Context(), path, &reply); err == nil || err.Error() != want {
			t.Errorf("%s gives %v", path, err)
		}
	}
	expired, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	if err := Server(server.URL).GetJSON(expired, "/fine", &reply); !errors.Is(err, ErrTimeout) {
		t.Errorf("past the deadline: %v", err)
	}
}

// No request could show this, since a proxy from the environment is never used for loopback.
func TestTheProbeUsesNoProxy(t *testing.T) {
	if tenantTransport.Proxy != nil {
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
		err := Server(server.URL+"/proxy").GetJSON(t.Context(), "/kernels?ours", &query)
		if followed && (err != nil || query != "ours") || !followed && !errors.Is(err, StatusError(http.StatusFound)) || strayed.Load() {
			t.Errorf("a redirect to %s gives %q, %v; strayed: %t", to, query, err, strayed.Load())
		}
	}
}
