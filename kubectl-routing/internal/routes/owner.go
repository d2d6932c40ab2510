package routes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/internal/urlpath"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// Kubeflow's web app stops a Notebook with this, and its value is the time.
const stopAnnotation = "kubeflow-resource-stopped"

// Kind is one of Kubeflow's kinds.
type Kind struct {
	schema.GroupKind
	// Path starts each URL of an object.
	Path func(namespace, name string) string
	// Deployment and Lease are the names of its controller's, in Kubeflow and here.
	Deployment, Lease string
}

// Kinds are those of our controllers. Other importers' kinds are known by the marks on their routes.
var Kinds = []Kind{{
	schema.GroupKind{Group: "kubeflow.org", Kind: "Notebook"},
	routing.NotebookPath,
	"notebook-controller-deployment", "kubeflow-notebook-controller",
}, {
	schema.GroupKind{Group: "tensorboard.kubeflow.org", Kind: "Tensorboard"},
	urlpath.Tensorboard,
	"tensorboard-controller-deployment", "kubeflow-tensorboard-controller",
}, {
	schema.GroupKind{Group: "kubeflow.org", Kind: "PVCViewer"},
	func(namespace, name string) string { return urlpath.PVCViewer("/pvcviewers", namespace, name) },
	"pvcviewer-controller-manager", "57a72bdf.kubeflow.org",
}, {
	schema.GroupKind{Group: "kubeflow.org", Kind: "Workspace"},
	func(namespace, name string) string {
		return strings.TrimSuffix(urlpath.Workspace(namespace, name, ""), "/")
	},
	"workspaces-controller", "kubeflow-workspace-controller",
}}

// Label spells a kind as [Route.OwnerKind] does.
func Label(kind schema.GroupKind) string { return strings.ToLower(kind.String()) }

// IsKubeflows takes a kind as [Label] spells it.
func IsKubeflows(label string) bool {
	return slices.ContainsFunc(Kinds, func(kind Kind) bool { return Label(kind.GroupKind) == label })
}

// Kubeflows returns the owner's kind, if it is one of [Kinds].
func (o Owner) Kubeflows() (Kind, bool) {
	i := slices.IndexFunc(Kinds, func(kind Kind) bool {
		return o.Unstructured != nil && kind.GroupKind == o.GroupVersionKind().GroupKind()
	})
	if i < 0 {
		return Kind{}, false
	}
	return Kinds[i], true
}

// Owner is an object of any kind that may have routes. It is untyped, since the kind may be anyone's.
type Owner struct{ *unstructured.Unstructured }

func (o Owner) String() string {
	return o.GetKind() + " " + strings.TrimPrefix(client.ObjectKeyFromObject(o).String(), "/")
}

// Complaint is something that an owner's controller reports.
type Complaint struct {
	State           publish.State
	Reason, Message string
}

type status struct {
	Conditions []struct {
		Type            string `json:"type"`
		Status          string `json:"status"`
		Reason          string `json:"reason"`
		Message         string `json:"message"`
		DeploymentState string `json:"deploymentState"`
	} `json:"conditions"`
	StateMessage string `json:"stateMessage"`
}

func (o Owner) status() (s status) {
	stored, _ := o.Object["status"].(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &s) // a status of another shape says nothing to us
	return s
}

// NotReconciled is the reason for one of Kubeflow's objects that has no status yet.
const NotReconciled = "NotReconciled"

// RouteComplaint returns the route problem that the status reports.
func (o Owner) RouteComplaint() (Complaint, bool) {
	if o.Unstructured == nil {
		return Complaint{}, false
	}
	s, ready := o.status(), publish.Outcome{}.Condition(o).Type
	// A Notebook that is just starting has an empty list of conditions.
	if s.Conditions == nil && s.StateMessage == "" && IsKubeflows(Label(o.GroupVersionKind().GroupKind())) {
		return Complaint{publish.Pending, NotReconciled, "no controller has written the status of " + o.String()}, true
	}
	for _, c := range s.Conditions {
		switch {
		case c.Type == ready && c.Status == string(metav1.ConditionFalse) || c.DeploymentState == "RouteRefused":
			return Complaint{publish.Refused, cmp.Or(c.Reason, c.DeploymentState), c.Message}, true
		case c.Type == ready && c.Status == string(metav1.ConditionUnknown) || c.DeploymentState == "RoutePending":
			return Complaint{publish.Pending, cmp.Or(c.Reason, c.DeploymentState), c.Message}, true
		}
	}
	route, found := reason.FromSentence(s.StateMessage)
	return Complaint{route.State, route.Reason, route.Message}, found
}

// StateMessage is a Workspace's summary of itself, and is empty for other kinds.
func (o Owner) StateMessage() string { return o.status().StateMessage }

// Warnings returns the owner's Warning events, newest first.
func (o Owner) Warnings(ctx context.Context, reader client.Reader) ([]corev1.Event, error) {
	var all corev1.EventList
	err := reader.List(ctx, &all, client.InNamespace(o.GetNamespace()), client.MatchingFields{"involvedObject.uid": string(o.GetUID())})
	warnings := slices.DeleteFunc(slices.Clone(all.Items), func(event corev1.Event) bool { return event.Type != corev1.EventTypeWarning })
	slices.SortStableFunc(warnings, func(a, b corev1.Event) int { return events.LastSeen(&b).Compare(events.LastSeen(&a)) })
	return warnings, err
}

// Stop says why a server is stopped, and how to start it.
type Stop struct {
	Culled       bool
	Why, Command string
}

// Stopped reports whether the owner asks for no pod.
func (o Owner) Stopped() (Stop, bool) {
	object := fmt.Sprintf("%s %s --namespace %s", strings.ToLower(o.GetKind()), o.GetName(), o.GetNamespace())
	var stop Stop
	if at, stopped := o.GetAnnotations()[stopAnnotation]; stopped && o.GetKind() == "Notebook" {
		stop = Stop{Why: fmt.Sprintf("It has the annotation %s=%s%s", stopAnnotation, at, o.writerOf(stopAnnotation)), Command: "kubectl annotate " + object + " " + stopAnnotation + "-"}
	} else if paused, _, _ := unstructured.NestedBool(o.Object, "spec", "paused"); paused && o.GetKind() == "Workspace" {
		stop = Stop{Why: "It has spec.paused" + o.writerOf("paused"), Command: "kubectl patch " + object + ` --type=merge --patch '{"spec": {"paused": false}}'`}
	} else {
		return Stop{}, false
	}
	note := o.GetAnnotations()[activity.CulledAnnotation]
	stop.Culled, stop.Why = note != "", cmp.Or(note, stop.Why)
	return stop, true
}

// writerOf names the program that set a field. Only the audit log knows the person.
func (o Owner) writerOf(field string) string {
	for _, entry := range o.GetManagedFields() {
		if entry.FieldsV1 != nil && entry.Time != nil && strings.Contains(entry.FieldsV1.GetRawString(), `"f:`+field+`"`) {
			return fmt.Sprintf(", set by %s, whose last write was at %s", entry.Manager, entry.Time.UTC().Format(time.RFC3339))
		}
	}
	return ""
}
