package faults_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

const (
	stampLabel = "example.test/stamp"
	// A new Workspace takes nine writes for its children. A webhook may double that, and no more.
	mostWritesPerAction = 18
)

func TestAWebhookKeepsChangingTheChildren(t *testing.T) {
	f := begin(t)
	const namespace = namespacePrefix + "mutated"
	createFrom(t, "testdata/profile.yaml", namespace)
	t.Cleanup(func() { deleteOwners(t, namespace) })
	var calls atomic.Int64
	startWebhook(t, namespace, "*", func(_ context.Context, child, _ object) error {
		stamp := strconv.FormatInt(calls.Add(1), 10)
		child.SetLabels(labels.Merge(child.GetLabels(), labels.Set{stampLabel: stamp}))
		addDefaults(child, stamp)
		return nil
	})
	slots, before := newPopulation(namespace, "kept", "a"), childWrites(t)
	slots.fill(t)
	users := startStream(t, slots, everyday)
	users.await(t, length(20, 200))
	users.stop()
	f.checkInvariants(t)

	actions, _ := users.progress()
	written := childWrites(t) - before
	t.Logf("%d writes of children for %d owners and %d actions", written, len(slots), actions)
	if most := mostWritesPerAction * (len(slots) + actions); written > most {
		t.Errorf("%d writes of children, where %d should do", written, most)
	}
	for _, child := range recorded.find(func(o object) bool { return o.GetNamespace() == namespace && isOurs(o) }) {
		if child.GetLabels()[stampLabel] == "" {
			t.Errorf("%s did not pass through the webhook", describe(child))
		}
	}
}

func childWrites(t *testing.T) (count int) {
	for _, request := range writes(t) {
		if request.ObjectRef.Subresource == "" && request.ObjectRef.Resource != "events" {
			count++
		}
	}
	return count
}

// addDefaults changes what the controllers compare exactly. A new stamp gives another result.
func addDefaults(child object, stamp string) {
	each := func(path string, change func(item map[string]any)) {
		items, _, _ := unstructured.NestedFieldNoCopy(child.Object, strings.Split(path, ".")...)
		list, _ := items.([]any)
		for _, item := range list {
			if fields, ok := item.(map[string]any); ok {
				change(fields)
			}
		}
	}
	switch child.GetKind() {
	case "Service":
		each("spec.ports", func(port map[string]any) { port["appProtocol"] = "http" })
	case "VirtualService":
		each("spec.http", func(rule map[string]any) { rule["name"] = "stamp-" + stamp })
	case "HTTPRoute":
		each("spec.rules", func(rule map[string]any) { rule["timeouts"] = map[string]any{"request": "1h"} })
	case policyKind:
		each("spec.rules", func(rule map[string]any) {
			// It only narrows a rule. One that it widened would cost the route.
			if rule["to"] == nil {
				rule["to"] = []any{map[string]any{"operation": map[string]any{"notMethods": []any{"TRACE"}}}}
			}
		})
	case "StatefulSet", "Deployment":
		each("spec.template.spec.containers", func(container map[string]any) {
			container["image"], container["terminationMessagePolicy"] = "mirror.example.test/echo:1", "FallbackToLogsOnError"
		})
	}
}

// startWebhook has the API server send each write of a child of that resource in the namespace to
// mutate, until the test ends or stop is called. For a new child, old is nil. An error is a 500.
func startWebhook(t *testing.T, namespace, resource string, mutate func(ctx context.Context, child, old object) error) (stop func()) {
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		if request.Name == "trial" {
			return admission.Denied("the webhook is called")
		}
		child, old := &unstructured.Unstructured{}, &unstructured.Unstructured{}
		if old.UnmarshalJSON(request.OldObject.Raw) != nil {
			old = nil
		}
		err := child.UnmarshalJSON(request.Object.Raw)
		if err == nil {
			err = mutate(ctx, child, old)
		}
		changed, marshalErr := json.Marshal(child)
		if err = errors.Join(err, marshalErr); err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		return admission.PatchResponseFromRaw(request.Object.Raw, changed)
	})})
	t.Cleanup(server.Close)
	t.Cleanup(server.CloseClientConnections)

	writesOf := func(resource string) admissionv1.RuleWithOperations {
		return admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource}},
		}
	}
	configuration := &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: namespace},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "defaults.example.test", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone), TimeoutSeconds: new(int32(30)),
			ClientConfig: admissionv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/metadata.name": namespace}},
			ObjectSelector:    &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: owned.OwnerKindLabel, Operator: metav1.LabelSelectorOpExists}}},
			Rules:             []admissionv1.RuleWithOperations{writesOf(resource), writesOf("configmaps")},
		}},
	}
	harness.Create(t, configuration)
	stop = sync.OnceFunc(func() { harness.Must(t, harness.Cluster.Client.Delete(context.Background(), configuration)) })
	t.Cleanup(stop)
	eventually(t, func() error {
		trial := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{
			"namespace": namespace, "name": "trial", "labels": map[string]any{owned.OwnerKindLabel: "trial"},
		}}}
		err := harness.Cluster.Client.Create(t.Context(), trial, client.DryRunAll)
		return harness.Expect(err != nil && strings.Contains(err.Error(), "the webhook is called"), "the webhook is not called yet: %v", err)
	})
	return stop
}
