// Package overview is a site's health check. It also counts the routes that our library has published, and
// says how far they are in a move to ambient mode.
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
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/trace"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// noBackend is the back end of an owner that has no route.
const noBackend = "none"

type ownerKey struct {
	kind string
	client.ObjectKey
}

type survey struct {
	*Report
	cluster *read.Cluster
	checks  trace.Survey
	rows    map[[2]string]*Row
	// findings has the place of each in the report.
	findings map[trace.Link]int
}

// Run looks at one namespace's owners, or with "" at everyone's, and at what they all need.
func Run(ctx context.Context, cluster *read.Cluster, namespace string, options trace.Options) (*Report, error) {
	if err := cluster.RequireNamespace(ctx, namespace); err != nil {
		return nil, err
	}
	s := &survey{
		Report:  &Report{Findings: []Finding{}, Routes: []Row{}, NotReady: []Problem{}, Ambient: []Progress{}, Unread: []string{}},
		cluster: cluster, rows: map[[2]string]*Row{}, findings: map[trace.Link]int{},
	}
	cluster.ReadInBulk(namespace == "")
	// These save a Get for each route. If one fails, those Gets say why.
	_ = cluster.List(ctx, &corev1.ServiceList{}, client.InNamespace(namespace))
	if namespace == "" {
		_ = cluster.List(ctx, &corev1.NamespaceList{})
	}
	// Central routes are outside their owner's namespace.
	everyones, hidden := routes.List(ctx, cluster, "")
	err := hidden
	if hidden != nil && namespace != "" {
		everyones, err = routes.List(ctx, cluster, namespace)
	}
	s.unread(err)
	s.checks = trace.NewSurvey(cluster, everyones, hidden, options)
	all := slices.DeleteFunc(slices.Clone(everyones), func(route routes.Route) bool {
		return !route.IsPublished() || namespace != "" && route.Owner.Namespace != namespace
	})
	s.record(s.checks.Platform(ctx, all))
	s.countAll(ctx, all, s.routeProblems(ctx, namespace), err == nil)
	slices.SortStableFunc(s.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(len(b.Servers), len(a.Servers))) // "broken" sorts before "unknown"
	})
	for _, key := range slices.SortedFunc(maps.Keys(s.rows), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		s.Routes = append(s.Routes, *s.rows[key])
	}
	s.measureAmbientProgress(ctx, all)
	return s.Report, nil
}

// record keeps one finding for all the servers that share it.
func (s *survey) record(links []trace.Link, servers ...Server) {
	for _, link := range links {
		if _, known := s.findings[link]; !known {
			s.findings[link] = len(s.Findings)
			s.Findings = append(s.Findings, Finding{Link: link})
		}
		finding := &s.Findings[s.findings[link]]
		finding.Servers = append(finding.Servers, servers...)
	}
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
	for _, attachment := range route.Attachments(ctx, s.cluster) {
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

// countAll also counts the owners without a route, since a controller that fails closed removes it.
func (s *survey) countAll(ctx context.Context, all []routes.Route, routeProblems map[ownerKey]routes.Complaint, isComplete bool) {
	states, routed, explained := make([]routes.Complaint, len(all)), map[ownerKey][]routes.Route{}, map[ownerKey]bool{}
	for i, route := range all {
		key := ownerKey{route.OwnerKind, route.Owner}
		states[i], routed[key] = s.stateOf(ctx, route), append(routed[key], route)
		explained[key] = explained[key] || states[i].State != publish.Ready
	}
	for i, route := range all {
		key := ownerKey{route.OwnerKind, route.Owner}
		// The controller may know more than the route shows, as when the waypoint is down.
		if complaint := routeProblems[key]; complaint.State != "" && !explained[key] {
			states[i] = complaint
		}
		s.count(key, route.Kind, states[i])
		if states[i].State == publish.Ready {
			s.record(s.checks.Route(ctx, route, routed[key]), Server{key.kind, key.Namespace, key.Name})
		}
	}
	for key, complaint := range routeProblems {
		if routed[key] == nil && (isComplete || complaint.State != "") {
			s.count(key, noBackend, complaint)
		}
	}
	slices.SortFunc(s.NotReady, func(a, b Problem) int {
		return slices.Compare([]string{a.Namespace, a.Kind, a.Name, a.Backend}, []string{b.Namespace, b.Kind, b.Name, b.Backend})
	})
}

// routeProblems has an entry for each object of Kubeflow's kinds, which is empty if it reports no fault of its route.
func (s *survey) routeProblems(ctx context.Context, namespace string) map[ownerKey]routes.Complaint {
	found := map[ownerKey]routes.Complaint{}
	for _, kind := range routes.Kinds {
		mapping, err := s.cluster.Mapper.RESTMapping(kind.GroupKind)
		if read.Absent(err) || s.unread(err) {
			continue
		}
		owners := &unstructured.UnstructuredList{}
		owners.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List"))
		s.unread(s.cluster.List(ctx, owners, client.InNamespace(namespace)))
		for i := range owners.Items {
			owner := routes.Owner{Unstructured: &owners.Items[i]}
			key := ownerKey{routes.Label(kind.GroupKind), client.ObjectKeyFromObject(owner)}
			found[key], _ = owner.RouteComplaint()
		}
	}
	return found
}

func (s *survey) count(owner ownerKey, backend string, state routes.Complaint) {
	key := [2]string{owner.kind, backend}
	row := cmp.Or(s.rows[key], &Row{Kind: owner.kind, Backend: backend})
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
	s.NotReady = append(s.NotReady, Problem{Server{owner.kind, owner.Namespace, owner.Name}, backend, state.State, state.Reason, state.Message})
}
