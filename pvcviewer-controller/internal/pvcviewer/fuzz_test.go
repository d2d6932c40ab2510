package pvcviewer

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func FuzzNetworkingGivesAValidRouteUnderAnAllowedPrefix(f *testing.F) {
	f.Add("", "", "", "")
	f.Add("/pvcviewers", "8080", "/", "30s")
	f.Add(" /PVCViewers//", "Web ", " /a/ ", "1H")
	f.Add("/notebook", "80", "/", "1s")
	f.Add("/pvcviewer", "65536", "/../a", "-1s")
	f.Add("/pvcviewer", "4294967376", "a", "1.0005s")
	f.Add("/pvcviewer/../notebook", "0", "//", "10001h")
	f.Fuzz(func(t *testing.T, prefix, port, rewrite, timeout string) {
		viewer := &v1alpha1.PVCViewer{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "files"}}
		parse := func(around string) networking {
			viewer.Spec.Networking = v1alpha1.Networking{
				BasePrefix: around + prefix + around, TargetPort: intstr.FromString(around + port + around), Rewrite: around + rewrite + around, Timeout: around + timeout + around,
			}
			return parseNetworking(viewer, DefaultOptions().basePrefixes)
		}
		network := parse("")
		if padded := parse(" \r\n"); !reflect.DeepEqual(network, padded) {
			t.Errorf("spaces change %+v to %+v", network, padded)
		}
		if network.path == "" {
			if network.refused == nil && strings.TrimSpace(prefix+rewrite+timeout) != "" {
				t.Error("there is no route, and no reason for that")
			}
			return
		}
		if !slices.Contains([]string{"/pvcviewers/team/files/", "/pvcviewer/team/files/"}, network.path) {
			t.Errorf("%q gives the path %q", prefix, network.path)
		}
		if target := network.target; target.Type == intstr.Int && (target.IntVal < 1 || target.IntVal > 65535) || target.Type == intstr.String && len(target.StrVal) > 15 {
			t.Errorf("%q gives the port %s", port, target.String())
		}
		if network.rewrite != strings.TrimSpace(rewrite) && len(network.ignored) == 0 {
			t.Errorf("the rewrite %q is dropped silently", rewrite)
		}
		if network.timeout < 0 || network.timeout > 10000*time.Hour {
			t.Errorf("%q gives the timeout %s", timeout, network.timeout)
		}
		route := desiredRoute(viewer, network)
		route.Rules[0].Service = "files"
		_, serviceErr := routing.BuildVirtualService("team", route, routing.DefaultSettings())
		if _, routeErr := routing.BuildHTTPRoute("team", route, routing.DefaultSettings()); serviceErr != nil || routeErr != nil {
			t.Errorf("%+v is refused: %v, %v", network, serviceErr, routeErr)
		}
	})
}
