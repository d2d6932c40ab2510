package main

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish/fake"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

func iris(spec ModelSpec) *Model {
	return &Model{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "iris"}, Spec: spec}
}

func withFake() (*controller, *fake.Publisher) {
	settings := routing.DefaultSettings()
	settings.UseGatewayAPI, settings.RedirectScheme = true, "https"
	publisher := fake.NewPublisher(settings)
	return &controller{publisher: publisher, settings: settings, domain: "models.example.com"}, publisher
}

func TestACanaryGetsItsShareOnBothHosts(t *testing.T) {
	c, publisher := withFake()
	model := iris(ModelSpec{Predictor: "stable", Canary: "next", CanaryPercent: 10})
	if err := c.publish(t.Context(), model); err != nil || model.Status.URL != "https://iris.default.models.example.com/" {
		t.Fatalf("got %+v, %v", model.Status, err)
	}
	got := map[string][]routing.Backend{}
	for _, route := range publisher.Routes(model) {
		got[route.URL(c.settings)] = route.Rules[0].Backends
	}
	split := []routing.Backend{{Name: "stable", Port: 80, Weight: 90}, {Name: "next", Port: 80, Weight: 10}}
	if diff := cmp.Diff(map[string][]routing.Backend{model.Status.URL: split, "/serving/default/iris": split}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAModelWithoutARouteSaysWhyAndHasNoURL(t *testing.T) {
	c, publisher := withFake()
	model := iris(ModelSpec{Predictor: "stable.another-team"})
	model.Status.URL = "https://earlier.example.com/"
	if err := c.publish(t.Context(), model); err != nil || model.Status.URL != "" || model.Status.Conditions[0].Reason != reason.InvalidRoute {
		t.Errorf("with a bad Service: got %+v, %v", model.Status, err)
	}

	down := errors.New("the API server is down")
	publisher.Return(publish.Outcome{State: publish.Pending, Reason: reason.Retrying, Message: down.Error()}, down)
	model.Spec.Predictor = "stable"
	if err := c.publish(t.Context(), model); !errors.Is(err, down) || model.Status.Conditions[0].Status != metav1.ConditionUnknown {
		t.Errorf("after a failure: got %+v, %v", model.Status, err)
	}
}
