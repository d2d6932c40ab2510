package notebook_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

const extraPortsAnnotation = "notebooks.kubeflow.org/extra-ports"

// withApps has an echo server on more ports. The stand-in node listens only on those that are declared.
func withApps(namespace string) *v1.Notebook {
	notebook := newNotebook(namespace, "lab", harness.EchoImage)
	server := &notebook.Spec.Template.Spec.Containers[0]
	for _, port := range []int32{8888, 4040, 4041, 4042, 4043, 8501, 9000} {
		server.Ports = append(server.Ports, corev1.ContainerPort{ContainerPort: port})
	}
	return notebook
}

// awaitArrival waits, since the server's own rule answers a port's paths until the port's are in force.
func awaitArrival(t *testing.T, path string, port int32, uri string) {
	t.Helper()
	harness.Eventually(t, func() error {
		echo := harness.FetchEcho(t, path, nil)
		return harness.Expect(echo.Port == port && echo.URI == uri, "%s arrives at port %d as %s", path, echo.Port, echo.URI)
	})
}

func TestExtraPorts(t *testing.T) {
	controller := harness.Start(t, binary, harness.Both, "ALLOWED_EXTRA_PORTS=4040,4041,4042,4043,8501,8888")
	namespace := harness.Namespace(t)
	base := "/notebook/" + namespace + "/lab/"
	spark := base + "ports/4040/"
	notebook := withApps(namespace)
	harness.Create(t, notebook)
	pod := readyPod(t, namespace, "lab")
	before := harness.Await[appsv1.StatefulSet](t, namespace, "lab")
	ask := func(t *testing.T, ports string) { annotate(t, namespace, "lab", extraPortsAnnotation, ports) }

	t.Run("each gets its requests without the prefix", func(t *testing.T) {
		awaitArrival(t, spark, 8888, spark)
		ask(t, "8501, 4040")
		awaitArrival(t, spark+"jobs/a%20b?id=1", 4040, "/jobs/a%20b?id=1")
		awaitArrival(t, base+"ports/8501/", 8501, "/")
		for _, path := range []string{base, base + "ports/", base + "ports/40400/", base + "ports/4041/"} {
			awaitArrival(t, path, 8888, path)
		}
		if to := harness.Fetch(t, base+"ports/4040?a=1", nil, http.StatusFound).Header.Get("Location"); !strings.HasSuffix(to, spark+"?a=1") {
			t.Errorf("the bare path leads to %s", to)
		}
		harness.Await(t, namespace, "lab", routeReady, lacksCondition("Reconciled"), lacksCondition("PendingRestart"))
	})

	t.Run("or with it", func(t *testing.T) {
		ask(t, "4040,8501:keep-prefix")
		for _, path := range []string{base + "ports/8501/", base + "ports/8501/a%20b?id=1", base + "ports/8501/metrics"} {
			awaitArrival(t, path, 8501, path)
		}
		awaitArrival(t, spark, 4040, "/")
	})

	t.Run("no spelling arrives as a path that profiles open to anyone", func(t *testing.T) {
		for _, name := range []string{"metrics", "healthz", "wait-for-drain"} {
			awaitArrival(t, spark+name+"?a=1", 4040, spark+name+"?a=1")
			awaitArrival(t, spark+name+"/json", 4040, "/"+name+"/json")
			escaped := "%" + strconv.FormatInt(int64(name[0]), 16) + name[1:]
			for _, rest := range []string{
				"/" + name + "?", "//" + name, "/./" + name, "/a/../" + name, "/a/%2e%2e/" + name, "/%2e/" + name, "/" + escaped,
				"/" + name + "/", "/" + name + "/.", "/" + name + "/a/..", "/" + name + ";a", "%2f" + name, "/%2f" + name, name, "/../4040/" + name,
				"/a%2F..%2F" + name, "/%252f" + name, "/%25" + escaped[1:], "/" + name + "%3Fa", "/" + name + "%23a", "/%5c" + name,
			} {
				answer, err := harness.Do(t.Context(), http.MethodGet, harness.Cluster.GatewayURL+base+"ports/4040"+rest, nil, "")
				if harness.Must(t, err); answer.Status != http.StatusOK {
					if answer.Status != http.StatusBadRequest {
						t.Errorf("%s gives %d", rest, answer.Status)
					}
					continue
				}
				var echo harness.Echo
				harness.Must(t, json.Unmarshal([]byte(answer.Body), &echo))
				arrived, err := url.ParseRequestURI(echo.URI)
				harness.Must(t, err)
				// A sidecar decodes letters and resolves dots, and by default does not merge slashes.
				if arrived.ResolveReference(&url.URL{}).Path == "/"+name {
					t.Errorf("%s arrives as %s", rest, echo.URI)
				}
			}
		}
	})

	t.Run("a bad port costs only itself", func(t *testing.T) {
		ask(t, "9000,spark,8888,4040,4041,4042,4043,8501")
		for _, cause := range []string{"port 9000 is not among ALLOWED_EXTRA_PORTS", `"spark" is not a port`, "port 8888 is the server's own", "port 8501 is beyond the limit of 4"} {
			harness.AwaitWarning(t, notebook, "InvalidAnnotation", cause)
		}
		harness.Await(t, namespace, "lab", hasCondition("Reconciled", "False", "InvalidAnnotation"), routeReady, hasReady(1))
		awaitArrival(t, base+"ports/4043/", 4043, "/")
		for _, path := range []string{base, base + "ports/9000/", base + "ports/8501/"} {
			awaitArrival(t, path, 8888, path)
		}
	})

	t.Run("a restored Notebook adopts its Service and routes", func(t *testing.T) {
		ask(t, "4040,8501:keep-prefix")
		awaitArrival(t, base+"ports/4043/", 8888, base+"ports/4043/")
		service := harness.Await[corev1.Service](t, namespace, "lab")
		harness.Delete(t, notebook, client.PropagationPolicy(metav1.DeletePropagationOrphan))
		harness.AwaitGone[v1.Notebook](t, namespace, "lab")
		notebook = withApps(namespace)
		notebook.Annotations[extraPortsAnnotation] = "4040,8501:keep-prefix"
		harness.Create(t, notebook)
		harness.Await(t, namespace, "lab", routeReady, hasReady(1), lacksCondition("Reconciled"))
		harness.Await(t, namespace, "lab", func(now *corev1.Service) error {
			return harness.Expect(now.UID == service.UID && metav1.IsControlledBy(now, notebook), "it was not adopted")
		})
		if slices.ContainsFunc(harness.Events(t, notebook), func(event corev1.Event) bool { return event.Reason == "NameTaken" }) {
			t.Error("a child was made again under another name")
		}
	})

	t.Run("a port goes with the annotation", func(t *testing.T) {
		harness.Edit(t, namespace, "lab", func(n *v1.Notebook) { delete(n.Annotations, extraPortsAnnotation) })
		awaitArrival(t, spark, 8888, spark)
		if ports := harness.Await[corev1.Service](t, namespace, "lab").Spec.Ports; len(ports) != 1 {
			t.Errorf("the Service has the ports %+v", ports)
		}
	})

	t.Log("A new process writes nothing, and one without the setting removes the port.")
	ask(t, "4040")
	awaitArrival(t, spark, 4040, "/")
	harness.Await(t, namespace, "lab", routeReady)
	controller.Settle(t)
	harness.Must(t, controller.Stop())
	controller = harness.Start(t, binary, harness.Both, "--allowed-extra-ports=4040")
	if writes := controller.Writes(t, namespace); len(writes) > 0 {
		t.Errorf("a restart wrote %v", writes)
	}
	harness.Must(t, controller.Stop())
	harness.Start(t, binary, harness.Both)
	harness.AwaitWarning(t, notebook, "InvalidAnnotation", "the operator has listed none in ALLOWED_EXTRA_PORTS")
	awaitArrival(t, spark, 8888, spark)

	checkSamePod(t, pod)
	if now := harness.Await[appsv1.StatefulSet](t, namespace, "lab"); now.Generation != before.Generation {
		t.Errorf("the StatefulSet's spec became %+v", now.Spec)
	}
}

func TestIstiosPortsAreRefusedAtStart(t *testing.T) {
	_, err := harness.Cluster.StartController(t.Context(), binary, "ALLOWED_EXTRA_PORTS=4040,15000")
	if err == nil || !strings.Contains(err.Error(), `ALLOWED_EXTRA_PORTS is "4040,15000": port 15000 is in Istio's range`) {
		t.Errorf("got %v", err)
	}
}
