package trace

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

func (t *tracer) get(ctx context.Context, object reference) (routes.Owner, error) {
	owner := routes.Owner{Unstructured: &unstructured.Unstructured{}}
	owner.SetGroupVersionKind(object.kind)
	return owner, t.cluster.Get(ctx, object.key, owner.Unstructured)
}

// topOwner goes from a pod or a workload up to the object that has the routes.
func (t *tracer) topOwner(ctx context.Context, object reference) reference {
	const mostSteps = 3 // from a pod past its ReplicaSet and its Deployment
	at := object
	for range mostSteps + 1 {
		if len(t.routesOf(at)) > 0 || routes.IsKubeflows(routes.Label(at.kind.GroupKind())) {
			return at
		}
		found, err := t.get(ctx, at)
		ref := metav1.GetControllerOf(found)
		if err != nil || ref == nil {
			break
		}
		at.kind, at.key.Name = schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), ref.Name
	}
	return object
}

// checkObject reports whether the rest of the way is worth following.
func (w *walk) checkObject(ctx context.Context, object reference) bool {
	owner, err := w.get(ctx, object)
	if read.Absent(err) {
		w.broken(stepObject, "NotFound", http.StatusNotFound,
			"Check the name and the namespace: kubectl get "+routes.Label(object.kind.GroupKind())+" --all-namespaces",
			"%s %s does not exist", object.kind.Kind, strings.TrimPrefix(object.key.String(), "/"))
		return false
	}
	if w.unread(stepObject, err) {
		return true
	}
	w.owner = owner
	switch stop, stopped := owner.Stopped(); {
	case owner.GetDeletionTimestamp() != nil:
		w.broken(stepObject, "Deleted", http.StatusNotFound, "Create it again once it has gone. If it stays, see to its finalizers: "+shortList(owner.GetFinalizers()),
			"%s is being deleted", owner)
	case stopped && stop.Culled:
		w.broken(stepObject, "Culled", http.StatusServiceUnavailable, "Start it in the web app, or: "+stop.Command, "%s was stopped by the culler. %s", owner, stop.Why)
	case stopped:
		w.broken(stepObject, "Stopped", http.StatusServiceUnavailable, "Start it in the web app, or: "+stop.Command, "%s was stopped. %s", owner, stop.Why)
	default:
		w.ok(stepObject, "%s", owner)
		return true
	}
	return false
}

// reportMissingChild adds a broken link for a missing child, with what the owner's controller last said.
func (w *walk) reportMissingChild(ctx context.Context, step, reason string, status int, fix, missing string) {
	if kind, isKubeflows := w.owner.Kubeflows(); isKubeflows {
		if found, err := w.controllerOf(ctx, kind); err == nil && found.exists() && found.whyDown(time.Now()) != "" {
			w.broken(step, reasonControllerDown, status, remedy(reasonControllerDown), "%s, and its controller does not run: %s", missing, found.whyDown(time.Now()))
			return
		}
	}
	if w.owner.Unstructured != nil {
		said := w.owner.StateMessage()
		warnings, err := w.owner.Warnings(ctx, w.cluster)
		if err != nil {
			w.note("The Events of %s may say more: %v", w.owner, err)
		} else if len(warnings) > 0 {
			said = fmt.Sprintf("Its latest Warning is %s: %s", warnings[0].Reason, warnings[0].Message)
		}
		if said != "" {
			missing += ". " + said
			fix = "Correct what the message names; docs/reference/reasons.md explains each Warning. " + fix
		}
	}
	w.broken(step, reason, status, fix, "%s", missing)
}

// explainNoRoute is for a request that none of the object's routes matches.
func (w *walk) explainNoRoute(ctx context.Context, own []routes.Route) {
	switch complaint, complains := w.owner.RouteComplaint(); {
	case complains:
		w.broken(stepRoute, complaint.Reason, http.StatusNotFound, remedy(complaint.Reason), "There is no route: %s", complaint.Message)
	case len(own) > 0 && w.request.Path == "":
		w.unknown(stepRoute, "No request can be derived from %s; give a URL", own[0])
	case len(own) > 0:
		var paths []string
		for _, request := range w.examples(ctx, own) {
			paths = append(paths, request.Path)
		}
		w.broken(stepRoute, "NoMatchingRule", http.StatusNotFound, "Use one of its paths: "+shortList(paths), "No rule of %s matches the request on a gateway", own[0])
	case w.unread(stepRoute, w.hidden):
	case w.owner.Unstructured == nil:
		w.broken(stepRoute, "NoRoute", http.StatusNotFound, "Check the URL, or trace the object that should answer there.", "No VirtualService or HTTPRoute matches the request")
	default:
		w.reportMissingChild(ctx, stepRoute, "NoRoute", http.StatusNotFound, "If it should have one, check that its controller runs with USE_ISTIO or USE_GATEWAY_API on.", w.owner.String()+" has no route")
	}
	if instead, found := w.closestRoute(ctx, w.request); found && w.request.Path != "" && instead.serves() {
		w.note("%s answers in its place.", instead.route)
	}
}
