package notebook_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

const (
	lastActivityAnnotation = "notebooks.kubeflow.org/last-activity"
	idleTimeAnnotation     = "notebooks.kubeflow.org/cull-idle-time"
)

// serviceProxy stands in for kubectl proxy, as the API server will not forward to loopback. It
// passes a request to the Pod, unless the test answers for that Notebook.
type serviceProxy struct {
	answers map[string]http.HandlerFunc
	asked   sync.Map
}

func (p *serviceProxy) start(t *testing.T) (settings []string) {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/api/v1/namespaces/{namespace}/services/{service}/proxy/{rest...}", func(w http.ResponseWriter, r *http.Request) {
		name, _, _ := strings.Cut(r.PathValue("service"), ":http")
		if path.Base(r.URL.Path) == "kernels" {
			p.count(name).Add(1)
		}
		if answer := p.answers[name]; answer != nil {
			answer(w, r)
			return
		}
		pod := &corev1.Pod{}
		if err := harness.Cluster.Client.Get(r.Context(), client.ObjectKey{Namespace: r.PathValue("namespace"), Name: name + "-0"}, pod); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		(&httputil.ReverseProxy{Rewrite: func(forward *httputil.ProxyRequest) {
			forward.Out.URL = &url.URL{Scheme: "http", Host: net.JoinHostPort(pod.Status.PodIP, "8888"), Path: "/" + r.PathValue("rest"), RawQuery: r.URL.RawQuery}
		}}).ServeHTTP(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return []string{"ENABLE_CULLING=true", "IDLENESS_CHECK_PERIOD=300ms", "DEV=true", "DEV_PROXY_ADDRESS=" + server.Listener.Addr().String()}
}

func (p *serviceProxy) count(name string) *atomic.Int64 {
	counter, _ := p.asked.LoadOrStore(name, new(atomic.Int64))
	return counter.(*atomic.Int64) //nolint:forcetypeassert // stored just above
}

// awaitChecks returns once each server has been asked that many more times.
func (p *serviceProxy) awaitChecks(t *testing.T, more int64, names ...string) {
	t.Helper()
	before := map[string]int64{}
	for _, name := range names {
		before[name] = p.count(name).Load()
	}
	for _, name := range names {
		harness.Eventually(t, func() error {
			return harness.Expect(p.count(name).Load() >= before[name]+more, "%s is not being checked", name)
		})
	}
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

func kernelAt(at time.Time) http.HandlerFunc {
	return reply(http.StatusOK, `[{"execution_state":"idle","last_activity":"`+at.Format(time.RFC3339Nano)+`"}]`)
}

func culled(notebook *v1.Notebook) error {
	return harness.Expect(metav1.HasAnnotation(notebook.ObjectMeta, stopAnnotation), "it is not stopped")
}

func checkSpared(t *testing.T, namespace string, names ...string) {
	t.Helper()
	for _, name := range names {
		if culled(harness.Await[v1.Notebook](t, namespace, name)) == nil {
			t.Errorf("%s was culled", name)
		}
	}
}

func awaitServers(t *testing.T, controller *harness.Controller, activity string, want int) {
	t.Helper()
	harness.Eventually(t, func() error {
		got := controller.Metrics(t)[`kubeflow_routing_servers{activity="`+activity+`",kind="Notebook"}`]
		return harness.Expect(got == float64(want), "%v servers are counted as %s", got, activity)
	})
}

func TestCullingAgainstJupyterLab(t *testing.T) {
	namespace := harness.Namespace(t)
	proxy := &serviceProxy{}
	controller := harness.Start(t, binary, harness.Ambient, proxy.start(t)...)
	names := []string{"idle", "busy", "typing"}
	labs := map[string]harness.Jupyter{}
	for _, name := range names {
		harness.Create(t, newNotebook(namespace, name, harness.JupyterLabImage))
		labs[name] = harness.Jupyter{URL: harness.Cluster.GatewayURL + "/notebook/" + namespace + "/" + name + "/"}
	}
	labs["idle"].StartKernel(t).Run(t, "1")
	labs["busy"].StartKernel(t).Begin(t, "import time; time.sleep(600)")
	terminal := labs["typing"].Open(t, "terminals")
	go func() {
		for err := error(nil); err == nil; {
			_, _, err = terminal.Read(t.Context())
		}
	}()
	go wait.UntilWithContext(t.Context(), func(ctx context.Context) {
		_ = terminal.Write(ctx, websocket.MessageText, []byte(`["stdin", "true\r"]`))
	}, 200*time.Millisecond)

	// The two in use get the shorter idle time first, so they would have been stopped first.
	annotate(t, namespace, "busy", idleTimeAnnotation, "4s")
	annotate(t, namespace, "typing", idleTimeAnnotation, "4s")
	labs["idle"].StartKernel(t).Run(t, "2")
	annotate(t, namespace, "idle", idleTimeAnnotation, "6s")

	idle := harness.Await(t, namespace, "idle", culled)
	harness.AwaitGone[corev1.Pod](t, namespace, "idle-0")
	proxy.awaitChecks(t, 2, "busy", "typing")
	checkSpared(t, namespace, "busy", "typing")
	harness.Await(t, namespace, "typing", lacksCondition("ActivityKnown"))
	awaitRepeated(t, namespace, "idle", "Stopped after an idle time of 6s")
	if metav1.HasAnnotation(idle.ObjectMeta, lastActivityAnnotation) {
		t.Error("a stopped Notebook keeps its last activity")
	}
	series := `{name="idle",namespace="` + namespace + `"}`
	if metrics := controller.Metrics(t); metrics["notebook_culling_total"+series] != 1 || metrics["last_notebook_culling_timestamp_seconds"+series] == 0 {
		t.Error("the cull is not in the metrics")
	}
}

func TestAServerThatCannotBeAskedIsSparedAndDelaysNoOther(t *testing.T) {
	namespace := harness.Namespace(t)
	var followed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { followed.Store(true) }))
	t.Cleanup(elsewhere.Close)
	var hanging atomic.Int64
	proxy := &serviceProxy{answers: map[string]http.HandlerFunc{
		"forbidden":  reply(http.StatusForbidden, "RBAC: access denied"),
		"not-found":  reply(http.StatusNotFound, ""),
		"redirected": http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP,
		"endless": func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write([]byte(strings.Repeat(" ", 1<<16)))
			}
		},
		"idle":   reply(http.StatusOK, "[]"),
		"future": kernelAt(time.Now().AddDate(1, 0, 0)),
		"imitation": func(w http.ResponseWriter, r *http.Request) {
			reply(http.StatusOK, map[bool]string{true: "[]", false: "<html>"}[path.Base(r.URL.Path) == "kernels"])(w, r)
		},
		"only-kernels": func(w http.ResponseWriter, r *http.Request) {
			map[bool]http.HandlerFunc{true: reply(http.StatusOK, "[]"), false: reply(http.StatusForbidden, "")}[path.Base(r.URL.Path) == "kernels"](w, r)
		},
	}}
	unknown := map[string]string{"forbidden": "403", "not-found": "404", "redirected": "302", "endless": "more than 1 MiB", "only-kernels": "terminals failed: answered 403"}
	const hung = 12 // more than there are reconcile workers
	for i := range hung {
		unknown["hung"+strconv.Itoa(i)] = "no answer in time"
		proxy.answers["hung"+strconv.Itoa(i)] = func(_ http.ResponseWriter, r *http.Request) {
			hanging.Add(1)
			<-r.Context().Done()
			hanging.Add(-1)
		}
	}
	settings := append(proxy.start(t), "CULL_IDLE_TIME=1s")
	controller := harness.Start(t, binary, harness.Sidecar, settings...)
	for name := range proxy.answers {
		notebook := newNotebook(namespace, name, harness.EchoImage)
		notebook.Annotations[idleTimeAnnotation] = "1s"
		harness.Create(t, notebook)
	}
	for _, name := range []string{"idle", "future", "imitation"} {
		harness.Await(t, namespace, name, culled)
	}
	harness.Eventually(t, func() error {
		before := proxy.count("forbidden").Load()
		wereHanging := hanging.Load() == hung
		proxy.awaitChecks(t, 2, "forbidden")
		return harness.Expect(wereHanging && hanging.Load() == hung && proxy.count("forbidden").Load() > before, "no other check ran while all %d hung", hung)
	})
	for name, cause := range unknown {
		harness.AwaitWarning(t, harness.Await(t, namespace, name, hasCondition("ActivityKnown", "False", "ActivityUnknown")), "ActivityUnknown", cause)
		checkSpared(t, namespace, name)
	}
	if followed.Load() {
		t.Error("a redirect was followed")
	}
	awaitServers(t, controller, "unknown", len(unknown))

	harness.Must(t, controller.Stop())
	harness.Start(t, binary, harness.Sidecar, append(settings, "CULL_UNKNOWN=true")...)
	harness.Await(t, namespace, "not-found", culled, lacksCondition("ActivityKnown"))
}

func TestAPodThatNeverBecomesReadyIsStoppedOnlyOnRequest(t *testing.T) {
	namespace := harness.Namespace(t)
	proxy := &serviceProxy{answers: map[string]http.HandlerFunc{"idle": reply(http.StatusOK, "[]")}}
	controller := harness.Start(t, binary, harness.Sidecar, append(proxy.start(t), "CULL_IDLE_TIME=1s")...)
	harness.Create(t, newNotebook(namespace, "stuck", harness.MissingImage), newNotebook(namespace, "idle", harness.EchoImage))
	harness.Await(t, namespace, "idle", culled)
	checkSpared(t, namespace, "stuck")

	serve(t, namespace, "ready")
	serve(t, namespace, "blip")
	harness.EditStatus(t, namespace, "blip-0", func(pod *corev1.Pod) {
		pod.Status.Conditions[0].Status, pod.Status.Conditions[0].LastTransitionTime = corev1.ConditionFalse, metav1.NewTime(time.Now().Add(time.Minute))
	})
	harness.Must(t, controller.Stop())
	controller = harness.Start(t, binary, harness.Sidecar, "CULL_NEVER_READY_TIME=1ms")
	harness.Await(t, namespace, "stuck", culled)
	controller.Settle(t)
	checkSpared(t, namespace, "ready", "blip")
}

func TestAServerWithAnExtraPortIsStoppedOnlyByItsRunningTime(t *testing.T) {
	namespace := harness.Namespace(t)
	proxy := &serviceProxy{answers: map[string]http.HandlerFunc{"app": reply(http.StatusOK, "[]"), "idle": reply(http.StatusOK, "[]")}}
	settings := append(proxy.start(t), "CULL_IDLE_TIME=1s", "ALLOWED_EXTRA_PORTS=8501")
	controller := harness.Start(t, binary, harness.Sidecar, append(settings, "CULL_MAX_RUNNING_TIME=24h")...)
	app := newNotebook(namespace, "app", harness.EchoImage)
	app.Annotations["notebooks.kubeflow.org/extra-ports"] = "8501"
	harness.Create(t, app, newNotebook(namespace, "idle", harness.EchoImage))
	harness.Await(t, namespace, "idle", culled)
	proxy.awaitChecks(t, 5, "app")
	harness.AwaitWarning(t, harness.Await(t, namespace, "app", hasCondition("StopScheduled", "True", "")), "ActivityUnknown", "extra port")
	checkSpared(t, namespace, "app")

	harness.Must(t, controller.Stop())
	harness.Start(t, binary, harness.Sidecar, append(settings, "CULL_MAX_RUNNING_TIME=8s")...)
	stopped := harness.Await(t, namespace, "app", culled, hasCondition("Culled", "True", ""), lacksCondition("StopScheduled"))
	harness.AwaitWarning(t, stopped, "RunningTimeLimit", "will be stopped at")
}
