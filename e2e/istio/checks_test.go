//go:build istio

package istio_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
	workspacev1 "github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

const siteURL = "http://kubeflow.example"

type check func(*xds.Mesh) error

// visit is a request on its way, named for messages.
type visit struct {
	name   string
	follow func(*xds.Mesh) (xds.Answer, error)
}

func requestFor(address, user string) xds.Request {
	parsed, err := url.Parse(address)
	if err != nil {
		panic(err)
	}
	request := xds.Request{Host: parsed.Hostname(), Port: 80, TLS: parsed.Scheme == "https", URI: parsed.RequestURI(), Header: http.Header{}}
	if port, err := strconv.Atoi(parsed.Port()); err == nil {
		request.Port = port
	} else if request.TLS {
		request.Port = 443
	}
	if user != "" {
		request.Header.Set("kubeflow-userid", user)
	}
	return request
}

// browser is a user who has logged in.
func browser(user, address string) visit {
	return visit{user + " at " + address, func(mesh *xds.Mesh) (xds.Answer, error) {
		ingress, err := mesh.Pod("istio-system", "istio", stockIngress)
		if err != nil {
			return xds.Answer{}, err
		}
		return mesh.Ingress(ingress, requestFor(address, user))
	}}
}

// caller is a pod, which can claim to be any user.
func caller(pod *corev1.Pod, user, address string) visit {
	return visit{"pod " + pod.Namespace + "/" + pod.Name + " at " + address, func(mesh *xds.Mesh) (xds.Answer, error) {
		return mesh.From(pod, requestFor(address, user))
	}}
}

func (v visit) gets(what string, is func(xds.Answer) bool) check {
	return func(mesh *xds.Mesh) error {
		answer, err := v.follow(mesh)
		if err != nil {
			return fmt.Errorf("%s: %w", v.name, err)
		}
		return harness.Expect(is(answer), "%s should %s, and gets %+v", v.name, what, answer)
	}
}

func (v visit) reaches(pod *corev1.Pod) check {
	return v.gets("reach "+pod.Name, func(answer xds.Answer) bool { return answer.Pod == pod.Namespace+"/"+pod.Name })
}

func (v visit) isRefused() check {
	return v.gets("be refused", func(answer xds.Answer) bool { return answer.Status == http.StatusForbidden })
}

// hasNoRoute holds if the request falls through to the dashboard.
func (v visit) hasNoRoute() check {
	return v.gets("reach the dashboard", func(answer xds.Answer) bool { return answer.Pod == "kubeflow/dashboard" })
}

// checkAccess shows who gets into each of a profile's servers. The outsiders are other profiles' pods.
func checkAccess(t *testing.T, p profile, outsiders ...*corev1.Pod) {
	t.Helper()
	p.addContributor(t, "colleague")
	remove := p.addContributor(t, "leaver")
	var before, after []check
	for _, s := range allKinds {
		pod, address := p.pod(t, s), siteURL+p.pathOf(s)
		guards := []string{"ingress", "waypoint", "ztunnel"}
		if hasSidecar(pod) {
			guards = []string{"ingress", "sidecar"}
		}
		before = append(before, browser("leaver@example.com", address).reaches(pod))
		after = append(after,
			browser(p.owner(), address).reaches(pod),
			browser(p.owner(), address).gets(fmt.Sprint("pass ", guards), func(answer xds.Answer) bool { return slices.Equal(answer.Hops, guards) }),
			browser("colleague@example.com", address).reaches(pod),
			browser("leaver@example.com", address).isRefused(),
			browser("stranger@example.com", address).isRefused(),
			browser("", address).isRefused())
		byName := fmt.Sprintf("http://%s:%d%s", p.host(t, s), s.port, p.pathOf(s))
		byAddress := fmt.Sprintf("http://%s:%d%s", pod.Status.PodIP, serverPort(pod), p.pathOf(s))
		for _, outsider := range outsiders {
			after = append(after, caller(outsider, p.owner(), byName).isRefused(), caller(outsider, p.owner(), byAddress).isRefused())
		}
		if s != notebook {
			after = append(after, caller(p.pod(t, notebook), "", byName).reaches(pod))
		}
	}
	eventually(t, before...)
	remove()
	eventually(t, after...)
}

func serverPort(pod *corev1.Pod) int32 {
	for _, container := range pod.Spec.Containers {
		if container.Name != "istio-proxy" {
			return container.Ports[0].ContainerPort
		}
	}
	return 0
}

func controllerPod(t *testing.T, name string) *corev1.Pod {
	return harness.ReadyPod(t, deployments[name].Namespace, "app", name)
}

// The cullers ask for kernels and terminals with this query, which a policy's paths must not stumble over.
const untracked = "?no_track_activity=1"

func notebookCuller(t *testing.T, p profile) visit {
	return notebookCullerAt(t, p, p.pathOf(notebook)+"api/kernels"+untracked)
}

func notebookCullerAt(t *testing.T, p profile, path string) visit {
	return caller(controllerPod(t, "notebook-controller"), "", "http://"+p.host(t, notebook)+path)
}

var probedURL = regexp.MustCompile(`http://\S+/api/`)

// workspaceCuller asks for a resource of the very API that the controller last tried. Nothing listens
// there, so the Workspace's status quotes its address.
func workspaceCuller(t *testing.T, p profile, resource string) visit {
	pod := controllerPod(t, "workspaces-controller")
	return visit{"the probe for " + resource + " of the Workspace in " + string(p), func(mesh *xds.Mesh) (xds.Answer, error) {
		space := &workspacev1.Workspace{}
		harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: string(p), Name: "space"}, space))
		last := space.Status.Activity.LastProbe
		if last == nil || last.StartTime < pod.CreationTimestamp.UnixMilli() || !strings.Contains(last.Message, "/api/") {
			return xds.Answer{}, fmt.Errorf("its last probe is %+v", last)
		}
		return mesh.From(pod, requestFor(probedURL.FindString(last.Message)+resource, ""))
	}}
}

func checkCullers(t *testing.T, p profile) {
	t.Helper()
	space := p.pod(t, workspace)
	eventually(t, notebookCuller(t, p).reaches(p.pod(t, notebook)),
		workspaceCuller(t, p, "status").reaches(space), workspaceCuller(t, p, "kernels"+untracked).reaches(space),
		workspaceCuller(t, p, "contents").isRefused())
}
