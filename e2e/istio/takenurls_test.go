//go:build istio

package istio_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
)

const (
	ingressPolicy   = "-shared-ingress"
	istioAnnotation = "annotations: {kubernetes.io/ingress.class: istio}"
)

// siteIngress sends the site's whole host to the Service lab.
func siteIngress(name, metadata, spec string) string {
	return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, %s}, spec: {
		rules: [{host: kubeflow.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: lab, port: {number: 80}}}}]}}], %s}}`, name, metadata, spec)
}

// herVisit is the other tenant's request for her own notebook.
func (x tenant) herVisit() visit {
	her := profile(x.victim.Namespace)
	return browser(her.owner(), siteURL+her.pathOf(notebook))
}

func TestATenantWritesNoIngressThatIstioServes(t *testing.T) {
	s := install(t, "sidecar", "")
	x := newTenant(t, withSidecars, func(profile) {})
	t.Cleanup(func() {
		s.shell("kubectl delete ingressclasses --all; kubectl delete ingresses --all --namespace " + string(x.profile))
	})

	t.Log("The class istio is refused, whether or not an IngressClass exists.")
	x.awaitDenial(siteIngress("lab", istioAnnotation, ""), ingressPolicy)
	x.awaitDenial(siteIngress("lab", "", "ingressClassName: istio"), ingressPolicy)
	harness.Must(t, x.write(siteIngress("classless", "", "")))

	t.Log("So is Istio's class under another name, also as the default.")
	create(t, `{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: k8s.io/ingress-nginx}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: public, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}},
  spec: {controller: istio.io/ingress-controller}}`)
	x.awaitDenial(siteIngress("lab", "", "ingressClassName: public"), ingressPolicy)
	x.awaitDenial(siteIngress("lab", "", ""), ingressPolicy)

	t.Log("He may write any other, but cannot turn it into Istio's.")
	harness.Must(t, x.write(siteIngress("other", "", "ingressClassName: nginx")))
	harness.Must(t, x.write(siteIngress("capitals", "annotations: {kubernetes.io/ingress.class: Istio}", "")))
	patch := func(name, text string) error {
		return x.client.Patch(t.Context(), harness.Await[networkingv1.Ingress](t, string(x.profile), name), client.RawPatch(types.MergePatchType, []byte(text)))
	}
	for _, text := range []string{`{"metadata": {"annotations": {"kubernetes.io/ingress.class": "istio"}}}`, `{"spec": {"ingressClassName": "public"}}`} {
		if err := patch("other", text); !apierrors.IsForbidden(err) {
			t.Errorf("the patch %s gives %v", text, err)
		}
	}

	t.Log("A controller with the permission in the whole cluster may write one, as KServe does. istiod serves only that.")
	s.shell(`kubectl create clusterrole serving --verb=create --resource=ingresses.networking.k8s.io
		kubectl create clusterrolebinding serving --clusterrole=serving --user=serving`)
	t.Cleanup(func() { s.shell("kubectl delete clusterrole,clusterrolebinding serving") })
	serving := x
	serving.client = clientOf(t, "serving")
	harness.Eventually(t, func() error { return serving.write(aliasIngress) })
	eventually(t, browser(x.owner(), "http://alias.example/").gets("follow that Ingress", func(answer xds.Answer) bool { return strings.Contains(answer.Cluster, "alias.") }),
		x.herVisit().reaches(x.victim))

	t.Log("Such an Ingress for the site's host does take her URL. He cannot change it, only give it up.")
	harness.Must(t, serving.write(siteIngress("lab", istioAnnotation, "")))
	eventually(t, x.herVisit().gets("be sent to his Service", func(answer xds.Answer) bool {
		return answer.Cluster == "outbound|80||"+x.host(t, notebook)
	}))
	if err := patch("lab", `{"spec": {"tls": [{"secretName": "own"}]}}`); !apierrors.IsForbidden(err) {
		t.Errorf("changing it gives %v", err)
	}
	harness.Must(t, patch("lab", `{"metadata": {"labels": {"a": "b"}}}`))
	harness.Must(t, patch("lab", `{"metadata": {"annotations": {"kubernetes.io/ingress.class": "nginx"}}}`))
	eventually(t, x.herVisit().reaches(x.victim))

	t.Log("Outside profiles, nothing is refused.")
	harness.Edit(t, "", string(x.profile), func(n *corev1.Namespace) { delete(n.Labels, profileLabel) })
	harness.Eventually(t, func() error { return x.write(siteIngress("trial", istioAnnotation, ""), client.DryRunAll) })
}

func TestNoOtherRightOfATenantTakesAURL(t *testing.T) {
	for _, mode := range []struct {
		overlay, platform string
		labels            map[string]string
	}{{"sidecar", "", withSidecars}, {"waypoint", "shared-waypoint", inAmbient}, {"profile-waypoint", "", inAmbient}} {
		t.Run(mode.overlay, func(t *testing.T) {
			s := install(t, mode.overlay, mode.platform)
			x := newTenant(t, mode.labels, func(p profile) {
				if mode.overlay == "profile-waypoint" {
					s.shell("kubectl apply -k kubeflow-routing/config/components/profile-waypoint --namespace " + string(p))
				}
			})
			own, herHost := x.pod(t, notebook), profile(x.victim.Namespace).host(t, notebook)
			ingress := harness.Await[corev1.Service](t, "istio-system", "istio-ingressgateway")
			x.awaitDenial(siteIngress("lab", istioAnnotation, ""), ingressPolicy)
			x.awaitDenial(service("", "selector: {statefulset: lab}, externalIPs: ["+ingress.Spec.ClusterIP+"]"), ingressPolicy)
			err := x.write("{apiVersion: v1, kind: Service, metadata: {name: twin}, spec: {clusterIP: " + ingress.Spec.ClusterIP + ", " + labPorts + "}}")
			if !apierrors.IsInvalid(err) {
				t.Errorf("asking for the ingress's cluster IP gives %v", err)
			}

			// He has the names and labels of the ingress and of her server, and an alias for hers.
			for _, manifest := range []string{
				`{apiVersion: v1, kind: Pod, metadata: {name: istio-ingressgateway, labels: {istio: ingressgateway, statefulset: lab, notebook-name: other}},
					spec: {hostname: lab, subdomain: ` + x.victim.Namespace + `, containers: [{name: a, image: a}]}}`,
				`{apiVersion: v1, kind: Service, metadata: {name: istio-ingressgateway, annotations: {networking.istio.io/exportTo: "*"}},
					spec: {selector: {istio: ingressgateway}, ports: [{name: tcp, port: 80, targetPort: 9999}]}}`,
				"{apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: " + herHost + ", " + labPorts + "}}",
				"{apiVersion: v1, kind: Service, metadata: {name: site}, spec: {type: ExternalName, externalName: kubeflow.example, " + labPorts + "}}",
			} {
				harness.Must(t, x.write(manifest))
			}
			harness.ReadyPod(t, own.Namespace, "istio", stockIngress)
			// istiod has seen all that once it shows this last change.
			last := x.visit().gets("be refused at her pod", func(answer xds.Answer) bool { return answer.Status == http.StatusForbidden })
			if mode.overlay == "waypoint" {
				harness.Must(t, x.client.Delete(t.Context(), harness.Await[corev1.Service](t, own.Namespace, "lab")))
				last = x.visit().gets("find no Service", func(answer xds.Answer) bool { return answer.Status == http.StatusServiceUnavailable })
			} else {
				x.steer()
			}
			eventually(t, last, x.herVisit().reaches(x.victim), browser("", siteURL+"/").hasNoRoute())
		})
	}
}
