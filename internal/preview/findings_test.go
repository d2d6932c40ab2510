package preview

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

func TestOnlyAVirtualServiceThatStaysNeedsKubeflowsName(t *testing.T) {
	for route, obstacles := range map[corev1.ObjectReference]int{
		{Kind: virtualService, Name: "lab"}:     0,
		{Kind: virtualService, Name: "hashed"}:  1,
		{Kind: virtualService, Name: "leaving"}: 0,
		{Kind: httpRoute, Name: "hashed"}:       0,
	} {
		check := &Findings{Route: publish.Outcome{Objects: []corev1.ObjectReference{route}, Superseded: []corev1.ObjectReference{{Kind: virtualService, Name: "leaving"}}}}
		if check.RouteName("lab"); len(check.obstacles) != obstacles {
			t.Errorf("%+v gives %q", route, check.obstacles)
		}
	}
}

func TestATakeBackNamesTheFieldsThatWouldRestartThePod(t *testing.T) {
	for _, test := range []struct {
		live corev1.PodSpec
		want []string
	}{
		{corev1.PodSpec{DNSPolicy: corev1.DNSClusterFirst}, nil},
		{corev1.PodSpec{DNSPolicy: corev1.DNSNone, Hostname: "a"}, []string{"spec.dnsPolicy, spec.hostname"}},
	} {
		check := &Findings{}
		check.Template(&corev1.PodTemplateSpec{Spec: test.live}, &corev1.PodTemplateSpec{})
		if !slices.EqualFunc(check.obstacles, test.want, strings.HasSuffix) || len(check.errs) > 0 {
			t.Errorf("got %q and %v, want %q", check.obstacles, check.errs, test.want)
		}
	}
}
