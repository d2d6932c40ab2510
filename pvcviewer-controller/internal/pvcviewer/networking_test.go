package pvcviewer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
)

func viewerWith(networking v1alpha1.Networking) *v1alpha1.PVCViewer {
	return &v1alpha1.PVCViewer{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "data"}, Spec: v1alpha1.PVCViewerSpec{Networking: networking}}
}

func TestNetworkingKeepsWhatIsRightAndNamesTheRest(t *testing.T) {
	type asked = v1alpha1.Networking
	port := intstr.FromInt32(8080)
	for _, test := range []struct {
		asked asked
		// want is the path, port, rewrite and timeout, and then the fields at fault.
		want string
	}{
		{asked{}, " 0  0s"},
		{asked{TargetPort: intstr.FromString(""), BasePrefix: " "}, " 0  0s"},
		{asked{TargetPort: port, BasePrefix: "/pvcviewers", Rewrite: "/", Timeout: "30s"}, "/pvcviewers/team/data/ 8080 / 30s"},
		{asked{TargetPort: intstr.FromString(" 8080"), BasePrefix: " /PVCViewers/\n", Rewrite: " / ", Timeout: "0.5M "}, "/pvcviewers/team/data/ 8080 / 30s"},
		{asked{TargetPort: intstr.FromString("HTTP"), BasePrefix: "/pvcviewer"}, "/pvcviewer/team/data/ http  0s"},
		{asked{BasePrefix: "/pvcviewers"}, "/pvcviewers/team/data/ 80  0s"},
		{asked{TargetPort: port}, " 8080  0s basePrefix"},
		{asked{TargetPort: port, BasePrefix: "/pvcviewers/../notebook"}, " 8080  0s basePrefix"},
		{asked{TargetPort: intstr.FromInt32(-1), BasePrefix: "/pvcviewers", Rewrite: "/a b", Timeout: "-1s"}, "/pvcviewers/team/data/ 80  0s targetPort rewrite timeout"},
		{asked{TargetPort: port, BasePrefix: "/pvcviewers", Timeout: "1us"}, "/pvcviewers/team/data/ 8080  0s timeout"},
		{asked{TargetPort: port, BasePrefix: "/pvcviewers", Timeout: "100000h"}, "/pvcviewers/team/data/ 8080  0s timeout"},
	} {
		parsed := parseNetworking(viewerWith(test.asked), DefaultOptions().basePrefixes)
		parts := []string{fmt.Sprintf("%s %s %s %s", parsed.path, &parsed.target, parsed.rewrite, parsed.timeout)}
		for _, fault := range append(parsed.ignored, parsed.refused) {
			if fault != nil {
				parts = append(parts, strings.TrimPrefix(fault.Field, "spec.networking."))
			}
		}
		if got := strings.Join(parts, " "); got != test.want {
			t.Errorf("%+v gives %q, not %q", test.asked, got, test.want)
		}
	}
}

func TestTheAllowListTakesOnlyPaths(t *testing.T) {
	if got, err := parseBasePrefixes(" /files/ ,/,"); err != nil || !slices.Equal(got, []string{"/files", "/"}) {
		t.Errorf("the list is %q (%v)", got, err)
	}
	for text, cause := range map[string]string{",": "at least one", "/a,files": `"files" must start with "/"`, "/a/../b": `".." segment`} {
		if _, err := parseBasePrefixes(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v, which should say %q", text, err, cause)
		}
	}
}
