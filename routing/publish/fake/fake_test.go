package fake_test

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish/fake"
)

func Example() {
	ctx, publisher := context.Background(), fake.NewPublisher(routing.DefaultSettings())
	owner := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "ui"}}
	route := routing.Route{Name: "ui", Rules: []routing.Rule{{Prefix: "/ui/", Service: "ui", Port: 80}}}

	outcome, err := publisher.Publish(ctx, owner, route)
	fmt.Println(outcome.State, err, publisher.Routes(owner)[0].Name)

	publisher.Return(publish.Outcome{State: publish.Pending, Reason: reason.Retrying}, errors.New("no answer"))
	outcome, err = publisher.Publish(ctx, owner, route)
	fmt.Println(outcome.State, err)
	fmt.Println(publisher.Withdraw(ctx, owner), len(publisher.Routes(owner)))

	outcome, err = publisher.Publish(ctx, owner, routing.Route{Name: "ui"})
	fmt.Println(outcome.State, err, outcome.Message)
	// Output:
	// Ready <nil> ui
	// Pending no answer
	// no answer 1
	// Refused <nil> rules: Required value: a route needs at least one rule
}
