package workspaces_test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func TestRoutes(t *testing.T) {
	start(t, harness.Both)

	parallel(t, "one port keeps its prefix, and another loses it and has its headers changed", func(t *testing.T) {
		w := create(t, createKind(t, func(k *kind) {
			api := port("my_api")
			api.HTTPProxy = v1beta1.HTTPProxy{RemovePathPrefix: true, RequestHeaders: v1beta1.RequestHeaders{
				Set: map[string]string{"X-Root": `{{ httpPathPrefix "my_api" }}`}, Add: map[string]string{"X-Via": `{{ httpPathPrefix "web" }}`}, Remove: []string{"X-Private"},
			}}
			k.Spec.PodTemplate.Ports = append(k.Spec.PodTemplate.Ports, api, port("unused"))
			images(k)[0].Spec.Ports = append(images(k)[0].Spec.Ports, v1beta1.ImagePort{ID: "my_api", Port: 9000})
		}))
		sent := http.Header{"X-Root": {"forged"}, "X-Via": {"browser"}, "X-Private": {"secret"}}

		kept := harness.FetchEcho(t, pathOf(w, "web")+"a/b?c=d", sent)
		if kept.Port != 8888 || kept.URI != pathOf(w, "web")+"a/b?c=d" || kept.Header.Get("X-Root") != "forged" || kept.Header.Get("X-Private") != "secret" {
			t.Errorf("the first port got %+v", kept)
		}
		stripped := harness.FetchEcho(t, pathOf(w, "my_api")+"a/b?c=d", sent)
		if got := stripped.Header; stripped.Port != 9000 || stripped.URI != "/a/b?c=d" || !slices.Equal(got["X-Root"], []string{pathOf(w, "my_api")}) ||
			strings.Join(got["X-Via"], ",") != "browser,"+pathOf(w, "web") || got["X-Private"] != nil {
			t.Errorf("the second port got %+v", stripped)
		}
		bare := harness.Fetch(t, strings.TrimSuffix(pathOf(w, "my_api"), "/"), nil, http.StatusFound)
		if !strings.HasSuffix(bare.Header.Get("Location"), pathOf(w, "my_api")) {
			t.Errorf("the bare path leads to %q", bare.Header.Get("Location"))
		}
		harness.Fetch(t, pathOf(w, "unused"), nil, http.StatusNotFound)

		var forwarded []string
		for _, rule := range list(t, w.Namespace, &istiov1.VirtualServiceList{}).Items[0].Spec.Http {
			if rule.Route != nil && rule.Match[0].Uri.GetPrefix() != "" {
				forwarded = append(forwarded, rule.Match[0].Uri.GetPrefix()+" "+rule.Rewrite.GetUri()+" "+rule.Headers.GetRequest().GetSet()["x-root"])
			}
		}
		if want := []string{pathOf(w, "web") + "  ", pathOf(w, "my_api") + " / " + pathOf(w, "my_api")}; !slices.Equal(forwarded, want) {
			t.Errorf("the VirtualService has %q, not %q", forwarded, want)
		}
	})

	parallel(t, "the code-server sample", func(t *testing.T) {
		if echo := harness.FetchEcho(t, pathOf(applySample(t, "code-server"), "code-server")+"x", nil); echo.URI != "/x" {
			t.Errorf("the server got %+v", echo)
		}
	})

	parallel(t, "the RStudio sample", func(t *testing.T) {
		path := pathOf(applySample(t, "rstudio"), "rstudio")
		if echo := harness.FetchEcho(t, path+"x", nil); echo.URI != "/x" || echo.Header.Get("X-RStudio-Root-Path") != path {
			t.Errorf("the server got %+v", echo)
		}
	})

	parallel(t, "the JupyterLab sample, whose probe reads a real server", func(t *testing.T) {
		w := applySample(t, "jupyterlab")
		harness.Fetch(t, pathOf(w, "jupyterlab")+"api/status", nil, http.StatusOK)
		if got := await(t, w, probeEnded(v1beta1.ProbeSuccess, "", 0)); got.Status.Activity.LastActivity < w.CreationTimestamp.UnixMilli() || got.Spec.Paused {
			t.Errorf("its activity is %+v", got.Status.Activity)
		}
	})

	parallel(t, "a name of 63 characters that starts with a digit", func(t *testing.T) {
		w := create(t, createKind(t, withRoles("view")), func(w *workspace) { w.Name = "1" + strings.Repeat("a", 62) })
		if pod, echo := runningPod(t, w), harness.FetchEcho(t, pathOf(w, "web"), nil); echo.Pod != pod.Name {
			t.Errorf("%s answered", echo.Pod)
		}
	})
}

func applySample(t *testing.T, name string) *workspace {
	t.Helper()
	text, err := os.ReadFile(process.Root(binary, "config", "samples", name+".yaml"))
	harness.Must(t, err)
	objects, err := cluster.Decode(strings.NewReader(string(text)))
	harness.Must(t, err)
	namespace := harness.Namespace(t)
	objects[1].SetNamespace(namespace)
	// Kinds outlast a test, and the takeover recording has one of the same name.
	objects[0].SetName("sample-" + name)
	harness.Must(t, unstructured.SetNestedField(objects[1].Object, "sample-"+name, "spec", "kind"))
	checkAdmission(t, objects[0].DeepCopy(), "", "")
	for _, object := range objects {
		harness.Must(t, harness.Cluster.Client.Create(t.Context(), object, client.FieldValidation("Strict")))
	}
	return harness.Await(t, namespace, name, isRunning)
}

func TestHostsAreReadUnderEitherNameAndSplit(t *testing.T) {
	w := create(t, createKind(t), paused)
	for variable, hosts := range map[string][]string{"ISTIO_HOST": {"a.example.test", "b.example.test"}, "ISTIO_HOSTS": {"c.example.test", "d.example.test"}} {
		controller := harness.Start(t, binary, harness.Sidecar, noWebhooks, variable+"="+strings.Join(hosts, ", "))
		harness.Await(t, w.Namespace, serverOf(t, w).Name, func(route *istiov1.VirtualService) error {
			return harness.Expect(slices.Equal(route.Spec.Hosts, hosts), "with %s its hosts are %q", variable, route.Spec.Hosts)
		})
		harness.Must(t, controller.Stop())
	}
}

func TestNoRouteIsMadeByDefault(t *testing.T) {
	harness.Start(t, binary, nil, noWebhooks)
	w := await(t, create(t, createKind(t)), isRunning)
	if services, routes := list(t, w.Namespace, &corev1.ServiceList{}), list(t, w.Namespace, &istiov1.VirtualServiceList{}); len(services.Items) != 1 || len(routes.Items) != 0 {
		t.Errorf("there are %d Services and %d VirtualServices", len(services.Items), len(routes.Items))
	}
}

func TestBadSettingsStopTheProcess(t *testing.T) {
	for setting, message := range map[string]string{"ISTIO_GATEWAY=,": "ISTIO_GATEWAY", "WARN_ONLY_CHECKS=all": "pod-metadata,mount-paths", "PROBE_VIA_SERVICE=maybe": "true or false"} {
		controller, err := harness.Cluster.StartController(t.Context(), binary, noWebhooks, "USE_ISTIO=true", setting)
		if err == nil {
			harness.Must(t, controller.Stop())
		}
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s gives %v", setting, err)
		}
	}
}
