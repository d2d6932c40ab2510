package children_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/internal/children"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	controlled = "metadata: {ownerReferences: [{uid: owner, controller: true}]}"
	unlabelled = "metadata: {labels: null}"
)

var owner = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "lab", UID: "owner"}}

func kind(isGenerated func(string) bool) children.Kind {
	return children.Kind{Of: func(owner client.ObjectKey) children.Description {
		return children.Description{
			Name: owner.Name, RouteName: owner.Namespace + "-" + owner.Name, Path: "/app/" + owner.Namespace + "/" + owner.Name + "/",
			Labels: map[string]string{"owner": owner.Name}, Selector: map[string]string{"app": owner.Name}, IsGenerated: isGenerated,
			IsPort:      func(port corev1.ServicePort) bool { return port.Port == 80 },
			IsExtraPort: func(port corev1.ServicePort) bool { return port.Port == 6006 },
			IsPod:       func(pod *corev1.PodTemplateSpec) bool { return pod.Spec.Hostname == "" },
		}
	}}
}

func recognize(by children.Recognizer[client.Object], found client.Object) (name string, hasShape bool) {
	return by(owner, found, metav1.IsControlledBy(found, owner))
}

// decode applies each text over the labelled object and the texts before it.
func decode[T client.Object](t *testing.T, object T, texts ...string) T {
	t.Helper()
	object.SetLabels(map[string]string{"owner": "lab"})
	for _, text := range texts {
		if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), object); err != nil {
			t.Fatal(err)
		}
	}
	return object
}

func TestAWorkloadIsKnownByItsSelectorLabelsAndPod(t *testing.T) {
	const usual, otherPod = "spec: {selector: {matchLabels: {app: lab}}}", "spec: {template: {spec: {hostname: other}}}"
	for name, test := range map[string]struct {
		edits []string
		want  bool
	}{
		"restored":                    {nil, true},
		"a narrower selector":         {[]string{"spec: {selector: {matchLabels: {more: a}}}"}, true},
		"another selector":            {[]string{controlled, "spec: {selector: {matchLabels: {app: other}}}"}, false},
		"a selector with expressions": {[]string{controlled, "spec: {selector: {matchExpressions: [{key: a}]}}"}, false},
		"no labels and no owner":      {[]string{unlabelled}, false},
		"no labels, but controlled":   {[]string{unlabelled, controlled}, true},
		"another pod and no owner":    {[]string{otherPod}, false},
		"another pod, but controlled": {[]string{otherPod, controlled}, true},
		"another pod, but our label":  {[]string{otherPod, "metadata: {labels: {routing.kubeflow.org/owner-kind: app}}"}, true},
	} {
		for _, empty := range []client.Object{&appsv1.StatefulSet{}, &appsv1.Deployment{}} {
			if usualName, got := recognize(kind(nil).Workload, decode(t, empty, append([]string{usual}, test.edits...)...)); got != test.want || usualName != "lab" {
				t.Errorf("%s, %T: got %q, %t", name, empty, usualName, got)
			}
		}
	}
}

func TestAServiceWithoutAnOwnerMustBeExactlyOurs(t *testing.T) {
	for edit, want := range map[string]struct{ ownerless, controlled bool }{
		"":                                  {true, true},
		"ports: [{port: 80}, {port: 6006}]": {true, true},
		"ports: [{port: 80}, {port: 22}]":   {false, true},
		"type: LoadBalancer":                {false, true},
		"ports: [{port: 6006}]":             {},
		"selector: {app: other}":            {},
	} {
		service := decode(t, &corev1.Service{}, "spec: {type: ClusterIP, selector: {app: lab}, ports: [{port: 80}]}", "spec: {"+edit+"}")
		_, withoutOwner := recognize(kind(nil).Service, service)
		_, withOwner := recognize(kind(nil).Service, decode(t, service, controlled))
		if withoutOwner != want.ownerless || withOwner != want.controlled {
			t.Errorf("{%s} is ours without an owner: %t, and with one: %t", edit, withoutOwner, withOwner)
		}
	}
}

func TestLabelsStandInForANameOnlyWhereNamesAreGenerated(t *testing.T) {
	generating := kind(func(name string) bool { return strings.HasPrefix(name, "lab-") })
	for _, test := range []struct {
		kind              children.Kind
		name, edit, usual string
	}{
		{generating, "lab-x7k2p", "", "lab-x7k2p"},
		{generating, "other", controlled, "other"},
		{generating, "other", "", "lab"},
		{kind(nil), "lab-x7k2p", controlled, "lab"},
	} {
		found := decode(t, &appsv1.StatefulSet{}, "metadata: {name: "+test.name+"}, spec: {selector: {matchLabels: {app: lab}}}", test.edit)
		if usual, _ := recognize(test.kind.Workload, found); usual != test.usual {
			t.Errorf("%s {%s} should be named %s, not %s", test.name, test.edit, test.usual, usual)
		}
	}
}

type fallback struct{}

func (fallback) FallbackName(client.Object, string) string { return "fallback" }

func TestARouteIsKnownByARuleFromTheOwnersPathToItsService(t *testing.T) {
	for _, test := range []struct {
		prefix, service, name string
		want                  bool
	}{
		{"/app/team/lab/", "lab", "team-lab", true},
		{"/base/app/team/lab/", "lab", "team-lab", true},
		{"/app/team/lab/", "fallback", "team-lab", true},
		{"/app/before-restore/lab/", "lab", "before-restore-lab", true},
		{"/app/team/lab/", "other", "team-lab", false},
		{"/app/team/lab-2/", "lab", "team-lab", false},
	} {
		route := routing.Route{Rules: []routing.Rule{{Prefix: "/elsewhere/", Service: "other"}, {Prefix: test.prefix, Service: test.service}}}
		if name, got := kind(nil).RouteTo(fallback{}, func(_ client.Object, service string) bool { return service == "" })(owner, route, true); name != test.name || got != test.want {
			t.Errorf("%+v gives %q, %t", test, name, got)
		}
	}
}
