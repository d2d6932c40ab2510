package testbed

import (
	"context"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Process records what a manager does, and can make its requests fail.
type Process struct {
	// Stop ends the manager, as the end of the test does.
	Stop func()

	mutex         sync.Mutex
	requests, log []string
	failing       *regexp.Regexp
	status        int
}

// NewManager returns a manager for [Process.Run], as the given user or else as the administrator.
// Its owners are the ConfigMaps of one name, so that tests can run side by side.
func (p *Process) NewManager(t testing.TB, user *rest.Config, ownerName string) ctrl.Manager {
	t.Helper()
	mgr, err := ctrl.NewManager(p.Config(user), ctrl.Options{
		Logger:     funcr.New(func(_, line string) { p.record(&p.log, line) }, funcr.Options{}),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: ptr.To(true)},
		Cache:      cache.Options{ByObject: map[client.Object]cache.ByObject{&corev1.ConfigMap{}: {Field: fields.OneTermEqualSelector("metadata.name", ownerName)}}},
	})
	Must(t, err)
	return mgr
}

// Config returns a copy of a user's configuration, or the administrator's, that sends requests through p.
func (p *Process) Config(user *rest.Config) *rest.Config {
	if user == nil {
		user = Environment.Config
	}
	user = rest.CopyConfig(user)
	user.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{p, next} })
	return user
}

// Run starts the manager.
func (p *Process) Run(t testing.TB, mgr ctrl.Manager) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()
	p.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			t.Errorf("the manager failed: %v", err)
		}
	})
	t.Cleanup(func() {
		if p.Stop(); t.Failed() {
			t.Log(strings.Join(p.Log(""), "\n"))
		}
	})
}

// Fail answers with the status each request whose "METHOD /path" matches. Status 0 ends that.
func (p *Process) Fail(pattern string, status int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.failing, p.status = regexp.MustCompile(pattern), status
}

// Requests returns each "METHOD /path?query" so far that matches.
func (p *Process) Requests(pattern string) []string { return p.matching(&p.requests, pattern) }

var resourceAndName = regexp.MustCompile(`/.*namespaces/[^/]+/([^?]+).*`)

// Writes returns each write so far, as in "PATCH services/a".
func (p *Process) Writes() []string {
	writes := p.Requests("^(POST|PUT|PATCH|DELETE) ")
	for i, write := range writes {
		writes[i] = resourceAndName.ReplaceAllString(write, "$1")
	}
	return writes
}

// Log returns the lines so far that match.
func (p *Process) Log(pattern string) []string { return p.matching(&p.log, pattern) }

func (p *Process) record(lines *[]string, line string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	*lines = append(*lines, line)
}

func (p *Process) matching(lines *[]string, pattern string) []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	wanted := regexp.MustCompile(pattern)
	return slices.DeleteFunc(slices.Clone(*lines), func(line string) bool { return !wanted.MatchString(line) })
}

type transport struct {
	*Process
	next http.RoundTripper
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.record(&t.requests, request.Method+" "+request.URL.RequestURI())
	t.mutex.Lock()
	failing, status := t.failing, t.status
	t.mutex.Unlock()
	if status == 0 || !failing.MatchString(request.Method+" "+request.URL.Path) {
		return t.next.RoundTrip(request)
	}
	answer := httptest.NewRecorder()
	http.Error(answer, "injected failure", status)
	return answer.Result(), nil
}
