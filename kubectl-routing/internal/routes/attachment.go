package routes

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// Attachment is the state of a route on one of the gateways that it names, as [publish.Inspect] reports it.
type Attachment struct {
	Gateway client.ObjectKey
	Outcome publish.Outcome
	Hosts   []string
	Ports   []int
	Unread  error
}

// Attachments returns one for each gateway of the route.
func (r Route) Attachments(ctx context.Context, reader client.Reader) (all []Attachment) {
	publish.Inspect(ctx, reader, r.Object, func(gateway client.ObjectKey, outcome publish.Outcome, hosts []string, ports []int, unread error) {
		all = append(all, Attachment{gateway, outcome, hosts, ports, unread})
	})
	return all
}
