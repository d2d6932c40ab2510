// Package overview counts the routes that our library has published, and says how far they are in a
// move to ambient mode.
package overview

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// noBackend is the back end of an owner that has no route.
const noBackend = "none"

type survey struct {
	*Report
	cluster *read.Cluster
	rows    map[[2]string]*Row
}

// Run looks at one namespace's owners, or with "" at everyone's.
func Run(ctx context.Context, cluster *read.Cluster, namespace string) *Report {
	s := &survey{Report: &Report{Routes: []Row{}, NotReady: []Problem{}, Ambient: []Progress{}, Unread: []string{}}, cluster: cluster, rows: map[[2]string]*Row{}}
	// Central routes are outside their owner's namespace.
	all, err := routes.List(ctx, cluster, "")
	if err != nil && namespace != "" {
		all, err = routes.List(ctx, cluster, namespace)
	}
	s.unread(err)
	all = slices.DeleteFunc(all, func(route routes.Route) bool {
		isOurs := route.GetLabels()[owned.OwnerKindLabel] != "" || slices.ContainsFunc(routes.Kinds, func(kind routes.Kind) bool { return routes.Label(kind.GroupKind) == route.OwnerKind })
		return !isOurs || route.OwnerKind == "" || namespace != "" && route.Owner.Namespace != namespace
	})
	routed := map[string]bool{}
	for _, route := range all {
		routed[route.OwnerKind+route.Owner.String()] = true
		s.count(route.OwnerKind, route.Kind, route.Owner, s.stateOf(ctx, route))
	}
	if err == nil {
		s.countUnrouted(ctx, namespace, routed)
	}
	for _, key := range slices.SortedFunc(maps.Keys(s.rows), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		s.Routes = append(s.Routes, *s.rows[key])
	}
	s.measureMove(ctx, all)
	return s.Report
}

// unread keeps an error for the report, and reports whether there is one.
func (s *survey) unread(err error) bool {
	if err != nil && !slices.Contains(s.Unread, err.Error()) {
		s.Unread = append(s.Unread, err.Error())
	}
	return err != nil
}

// stateOf follows the publisher: a VirtualService needs one of its gateways, and an HTTPRoute all.
func (s *survey) stateOf(ctx context.Context, route routes.Route) routes.Complaint {
	state := routes.Complaint{State: publish.Ready}
	for _, attachment := range publish.Inspect(ctx, s.cluster, route.Object) {
		s.unread(attachment.Unread)
		switch outcome := attachment.Outcome; {
		case outcome.State == publish.Ready && route.Kind == routes.VirtualService:
			return routes.Complaint{State: publish.Ready}
		case outcome.State != publish.Ready && state.State != publish.Refused:
			state = routes.Complaint{State: outcome.State, Reason: outcome.Reason, Message: outcome.Message}
		}
	}
	return state
}

// countUnrouted finds the owners without a route, since a controller that fails closed removes it.
func (s *survey) countUnrouted(ctx context.Context, namespace string, routed map[string]bool) {
	for _, kind := range routes.Kinds {
		mapping, err := s.cluster.Mapper.RESTMapping(kind.GroupKind)
		if read.Absent(err) || s.unread(err) {
			continue
		}
		owners := &unstructured.UnstructuredList{}
		owners.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List"))
		s.unread(s.cluster.List(ctx, owners, client.InNamespace(namespace)))
		for i := range owners.Items {
			owner, label := routes.Owner{Unstructured: &owners.Items[i]}, routes.Label(kind.GroupKind)
			if key := client.ObjectKeyFromObject(owner); !routed[label+key.String()] {
				complaint, _ := owner.RouteComplaint(func() []corev1.Event {
					warnings, err := owner.Warnings(ctx, s.cluster)
					s.unread(err)
					return warnings
				})
				s.count(label, noBackend, key, complaint)
			}
		}
	}
}

func (s *survey) count(kind, backend string, owner client.ObjectKey, state routes.Complaint) {
	key := [2]string{kind, backend}
	row := cmp.Or(s.rows[key], &Row{Kind: kind, Backend: backend})
	switch s.rows[key] = row; state.State {
	case publish.Ready:
		row.Ready++
		return
	case publish.Pending:
		row.Pending++
	case publish.Refused:
		row.Refused++
	default:
		row.Unrouted++
		return
	}
	s.NotReady = append(s.NotReady, Problem{kind, owner.Namespace, owner.Name, backend, state.State, state.Reason, state.Message})
}
