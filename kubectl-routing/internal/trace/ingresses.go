package trace

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
)

// ingress is an Ingress, which a gateway may serve beside its routes.
type ingress struct {
	*networkingv1.Ingress
	// vendor is that of its class. It is the class's name if nothing serves that, and empty without a class.
	vendor string
	hosts  []string
}

func (i ingress) String() string { return "Ingress " + client.ObjectKeyFromObject(i).String() }

func ingressOf(stored *networkingv1.Ingress, classes []networkingv1.IngressClass) ingress {
	found := ingress{Ingress: stored, vendor: ptr.Deref(stored.Spec.IngressClassName, "")}
	if i := slices.IndexFunc(classes, func(class networkingv1.IngressClass) bool { return class.Name == found.vendor }); i >= 0 {
		found.vendor = vendorOf(classes[i].Spec.Controller)
	}
	// The older annotation wins, and needs no IngressClass.
	if class, annotated := stored.Annotations["kubernetes.io/ingress.class"]; annotated {
		found.vendor = cmp.Or(map[string]string{"istio": istioVendor, "traefik": traefikVendor}[class], class)
	}
	for _, rule := range stored.Spec.Rules {
		found.hosts = append(found.hosts, cmp.Or(rule.Host, "*"))
	}
	if stored.Spec.DefaultBackend != nil {
		found.hosts = append(found.hosts, "*")
	}
	return found
}

func (t *tracer) ingresses(ctx context.Context) (all []ingress, _ error) {
	var stored networkingv1.IngressList
	var classes networkingv1.IngressClassList
	err := errors.Join(t.cluster.List(ctx, &stored), t.cluster.List(ctx, &classes))
	for i := range stored.Items {
		all = append(all, ingressOf(&stored.Items[i], classes.Items))
	}
	return all, err
}

// ingressesOn follows istiod, which serves only its own class, and only on the pods with the usual label.
func (t *tracer) ingressesOn(ctx context.Context, gateway runningGateway) ([]ingress, error) {
	if gateway.isIstio && (gateway.pod() == nil || gateway.pod().Labels["istio"] != "ingressgateway") {
		return nil, nil
	}
	all, err := t.ingresses(ctx)
	return slices.DeleteFunc(all, func(i ingress) bool { return i.vendor != gateway.vendor && (gateway.isIstio || i.vendor != "") }), err
}

func (w *walk) checkIngresses(ctx context.Context, r *Report) {
	all, err := w.ingressesOn(ctx, w.gateway)
	r.unread(stepCompeting, err)
	var names []string
	for _, found := range all {
		host, covers := match.Host(found.hosts, w.request.Host)
		switch {
		case !covers:
		case w.gateway.isIstio && (candidate{host: host}).specificity() > w.chosen.specificity():
			r.broken(stepCompeting, reasonHostTaken, http.StatusNotFound, "Delete it, or give it another class or host.",
				"%s names the host %s, and Istio then ignores the routes for %s there", found, host, w.chosen.host)
		default:
			names = append(names, found.String())
		}
	}
	r.unevaluated(stepCompeting, "On the same host", names)
}
