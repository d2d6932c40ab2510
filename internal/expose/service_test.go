package expose

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
)

func TestAPortsNameIsAlwaysValidAndSaysHTTP(t *testing.T) {
	longest := strings.Repeat("a", 58)
	for suffix, want := range map[string]string{"lab": "http-lab", "": "http", "with.dot": "http", longest: "http-" + longest, longest + "a": "http"} {
		port := HTTPPort(suffix, 80, intstr.FromInt32(8888))
		if port.Name != want {
			t.Errorf("%q gives the name %q", suffix, port.Name)
		}
		if !IsHTTPPort(suffix, 80)(port) || IsHTTPPort(suffix, 81)(port) || IsHTTPPort("other", 80)(port) {
			t.Errorf("IsHTTPPort does not match exactly the port of %q", suffix)
		}
	}
}

func TestOnlyOurFieldsOfAServiceAreRepaired(t *testing.T) {
	service := Service{
		Name: "lab", Labels: map[string]string{"ours": "a"}, Selector: map[string]string{"app": "lab"},
		Ports: []corev1.ServicePort{HTTPPort("lab", 80, intstr.FromInt32(8888))},
	}
	for name, test := range map[string]struct {
		edit     func(*corev1.Service)
		repaired bool
	}{
		"the server's defaults":  {func(s *corev1.Service) { s.Spec.SessionAffinity = corev1.ServiceAffinityNone }, false},
		"another writer's label": {func(s *corev1.Service) { s.Labels["theirs"] = "b" }, false},
		"our label":              {func(s *corev1.Service) { delete(s.Labels, "ours") }, true},
		"a narrower selector":    {func(s *corev1.Service) { s.Spec.Selector["more"] = "b" }, true},
		"another target port":    {func(s *corev1.Service) { s.Spec.Ports[0].TargetPort = intstr.FromInt32(22) }, true},
		"an added port":          {func(s *corev1.Service) { s.Spec.Ports = append(s.Spec.Ports, corev1.ServicePort{Port: 22}) }, true},
		"a node port":            {func(s *corev1.Service) { s.Spec.Type, s.Spec.Ports[0].NodePort = corev1.ServiceTypeNodePort, 30000 }, true},
		"an external name": {func(s *corev1.Service) {
			s.Spec.Type, s.Spec.ExternalName = corev1.ServiceTypeExternalName, "a.example"
		}, true},
	} {
		want := service.build().DeepCopy()
		want.Spec.ClusterIP = "10.0.0.1"
		live := want.DeepCopy()
		if test.edit(live); !test.repaired {
			want = live.DeepCopy()
		}
		if changed := copyService(service.build(), live); changed != test.repaired || !equality.Semantic.DeepEqual(live, want) {
			t.Errorf("%s: changed is %t, and the Service is %v", name, changed, live)
		}
	}
}

func TestProbesGetTheServicesRealNameInACopy(t *testing.T) {
	given := []ambient.Probe{{Service: "lab"}}
	got := probesFor(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "lab-1a2b3c4d"}}, given)
	if got[0].Service != "lab-1a2b3c4d" || given[0].Service != "lab" {
		t.Errorf("got %v from %v", got, given)
	}
}

func TestTheDefaultProbeCutsNoOtherPort(t *testing.T) {
	onePort := Service{Name: "lab", Ports: []corev1.ServicePort{{Port: 80}}, DefaultProbe: true}
	twoPorts := onePort
	twoPorts.Ports = []corev1.ServicePort{{Port: 80}, {Port: 4040}}
	ownProbe := twoPorts
	ownProbe.DefaultProbe = false

	live := onePort.build()
	for i, next := range []Service{twoPorts, ownProbe, twoPorts, onePort} {
		if changed := copyService(next.build(), live); !changed || live.Spec.PublishNotReadyAddresses != (i%2 == 0) {
			t.Errorf("step %d: changed is %t, and the Service is %v", i, changed, live)
		}
	}
	live.Spec.PublishNotReadyAddresses = true
	if copyService(onePort.build(), live) {
		t.Error("another writer's publishNotReadyAddresses was cleared")
	}
}
