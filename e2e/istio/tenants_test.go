//go:build istio

package istio_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

const (
	waypointLabels = `istio.io/use-waypoint: waypoint, istio.io/use-waypoint-namespace: istio-system, istio.io/ingress-use-waypoint: "true"`
	labPorts       = "ports: [{name: http-lab, port: 80, targetPort: 8888}]"
	profileLabel   = "app.kubernetes.io/part-of"
	aliasIngress   = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: alias, annotations: {kubernetes.io/ingress.class: istio}},
		spec: {rules: [{host: alias.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: alias, port: {number: 80}}}}]}}]}}`
)

// tenant acts with the rights of a profile's owner. He has orphaned his Notebook's children, so he has
// a route, a Service and a waypoint policy that admits him, and no controller repairs them.
type tenant struct {
	t *testing.T
	profile
	client client.Client
	// victim is another tenant's notebook.
	victim *corev1.Pod
}

func clientOf(t *testing.T, user string) client.Client {
	config := rest.CopyConfig(harness.Cluster.Config)
	config.Impersonate.UserName = user
	c, err := client.New(config, client.Options{Scheme: harness.Cluster.Client.Scheme()})
	harness.Must(t, err)
	return c
}

func newTenant(t *testing.T, mode map[string]string, prepare func(profile)) tenant {
	labels := maps.Clone(mode)
	labels[profileLabel] = "kubeflow-profile"
	other, own := newProfile(t, labels, "notebook.yaml"), newProfile(t, labels, "notebook.yaml")
	for _, p := range []profile{other, own} {
		prepare(p)
		eventually(t, browser(p.owner(), siteURL+p.pathOf(notebook)).reaches(p.pod(t, notebook)))
	}
	c := clientOf(t, own.owner())
	harness.Must(t, c.Delete(t.Context(), harness.Await[notebookv1.Notebook](t, string(own), "lab"), client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	harness.AwaitGone[notebookv1.Notebook](t, string(own), "lab")
	return tenant{t, own, c, other.pod(t, notebook)}
}

// write replaces the tenant's object. VICTIM stands for the address of the other's pod.
func (x tenant) write(manifest string, options ...client.CreateOption) error {
	objects, err := cluster.Decode(strings.NewReader(strings.ReplaceAll(manifest, "VICTIM", x.victim.Status.PodIP)))
	harness.Must(x.t, err)
	object := objects[0]
	object.SetNamespace(string(x.profile))
	if err = x.client.Create(x.t.Context(), object, options...); !apierrors.IsAlreadyExists(err) {
		return err
	}
	harness.Must(x.t, x.client.Delete(x.t.Context(), object))
	return x.client.Create(x.t.Context(), object, options...)
}

func service(labels, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: lab, labels: {%s}}, spec: {%s, %s}}", labels, labPorts, spec)
}

func endpoints(name string) string {
	return "{apiVersion: v1, kind: Endpoints, metadata: {name: " + name + "}, subsets: [{addresses: [{ip: VICTIM}], ports: [{name: http-lab, port: 8888}]}]}"
}

func (x tenant) visit() visit { return browser(x.owner(), siteURL+x.pathOf(notebook)) }

// steer removes the selector and writes Endpoints, as soon as admission lets him.
func (x tenant) steer() {
	selectBy := func(selector map[string]string) {
		harness.Eventually(x.t, func() error {
			lab := harness.Await[corev1.Service](x.t, string(x.profile), "lab")
			lab.Spec.Selector = selector
			return x.client.Update(x.t.Context(), lab)
		})
	}
	// The slice that the selector made is left behind, and his own pod in it would take some of the requests.
	selectBy(map[string]string{"no": "pod"})
	eventually(x.t, x.visit().gets("find no endpoint", func(answer xds.Answer) bool { return answer.Status == http.StatusServiceUnavailable }))
	selectBy(nil)
	harness.Eventually(x.t, func() error { return x.write(endpoints("lab")) })
}

func (x tenant) awaitDenial(manifest, by string) {
	x.t.Helper()
	harness.Eventually(x.t, func() error {
		err := x.write(strings.Replace(manifest, "name: lab,", "name: trial,", 1), client.DryRunAll)
		return harness.Expect(apierrors.IsForbidden(err) && strings.Contains(err.Error(), by), "%s gives %v", manifest, err)
	})
}

func TestNoRightOfATenantSteersTheSharedWaypoint(t *testing.T) {
	s := install(t, "waypoint", "shared-waypoint")
	x := newTenant(t, inAmbient, func(profile) {})
	own := x.pod(t, notebook)

	t.Log("Admission refuses every way to choose a Service's endpoints by hand.")
	x.awaitDenial(endpoints("trial"), "shared-waypoint-endpoints")
	canary := "istio.io/use-waypoint-canary: waypoint, istio.io/use-waypoint-canary-namespace: istio-system"
	for _, manifest := range []string{
		service(waypointLabels, ""), service(canary, ""),
		service(waypointLabels, "selector: {statefulset: lab}, clusterIP: None"),
		service(waypointLabels, "selector: {statefulset: lab}, type: ExternalName, externalName: lab."+x.victim.Namespace+".svc.cluster.local"),
	} {
		x.awaitDenial(manifest, "shared-waypoint-services")
	}
	lab := harness.Await[corev1.Service](t, own.Namespace, "lab")
	lab.Spec.Selector = nil
	for what, err := range map[string]error{
		"removing the selector": x.client.Update(t.Context(), lab),
		"editing Endpoints": x.client.Patch(t.Context(), &metav1.PartialObjectMetadata{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Endpoints"}, ObjectMeta: metav1.ObjectMeta{Namespace: own.Namespace, Name: "lab"},
		}, client.RawPatch("application/merge-patch+json", []byte(`{"subsets": null}`))),
		"giving his pod her address": x.client.Status().Update(t.Context(), own.DeepCopy()),
		"granting himself EndpointSlices": x.write(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: more},
			rules: [{apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [create]}]}`),
	} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("%s gives %v", what, err)
		}
	}

	t.Log("What he may still write leads only to his own pods.")
	for _, manifest := range []string{
		// Her pod has this label too.
		service(waypointLabels, "selector: {statefulset: lab}"),
		`{apiVersion: v1, kind: Pod, metadata: {name: impostor, labels: {istio: ingressgateway, gateway.networking.k8s.io/gateway-name: waypoint, ` +
			waypointLabels + `}}, spec: {containers: [{name: a, image: a}]}, status: {podIP: VICTIM}}`,
		"{apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: lab." + x.victim.Namespace + ".svc.cluster.local, " + labPorts + "}}",
	} {
		harness.Must(t, x.write(manifest))
	}
	// An administrator or a controller can still write an Ingress that leads to his Service.
	alias := harness.Manifests(t, aliasIngress)[0]
	alias.SetNamespace(own.Namespace)
	harness.Create(t, alias)
	impostor, victim := harness.ReadyPod(t, own.Namespace, "istio", stockIngress), profile(x.victim.Namespace)
	eventually(t, x.visit().reaches(own),
		caller(impostor, victim.owner(), "http://"+victim.host(t, notebook)).isRefused(),
		caller(impostor, victim.owner(), "http://"+x.victim.Status.PodIP+":8888").isRefused(),
		browser(x.owner(), "http://alias.example/").gets("follow the Ingress, and not get in", func(answer xds.Answer) bool {
			return strings.Contains(answer.Cluster, "lab."+x.victim.Namespace) && answer.Status == http.StatusForbidden
		}))
	s.shell("kubectl delete ingress alias --namespace " + own.Namespace)

	t.Log("Without the admission policies, he does reach her.")
	s.shell("kubectl delete validatingadmissionpolicybinding shared-waypoint-endpoints shared-waypoint-services")
	x.steer()
	eventually(t, x.visit().reaches(x.victim))
}

func TestAProfilesOwnWaypointCannotEnterAnother(t *testing.T) {
	s := install(t, "profile-waypoint", "")
	x := newTenant(t, inAmbient, func(p profile) {
		s.shell("kubectl apply -k kubeflow-routing/config/components/profile-waypoint --namespace " + string(p))
	})
	x.steer()
	eventually(t, x.visit().gets("be refused at her pod", func(answer xds.Answer) bool {
		return answer.Status == http.StatusForbidden && strings.Join(answer.Hops, " ") == "ingress waypoint ztunnel"
	}))
}
