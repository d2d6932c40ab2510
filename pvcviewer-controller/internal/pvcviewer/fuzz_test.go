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
	f.Add("/PVCVIEWERS//", "http", "/a/../b", "1.5ms")
	f.Add("/pvcviewers/other/data", "", "%2F", "1e9h")
	f.Add("/pvcviewerſ", "0", "/\x00", " ")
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
		if narrower := parseNetworking(viewer, []string{"/pvcviewers"}).path; narrower != "" && narrower != "/pvcviewers/team/files/" {
			t.Errorf("%q gives the path %q, where only /pvcviewers is allowed", prefix, narrower)
		}
		if target := network.target; portProblem(target) != "" ||
			target.Type == intstr.Int && (target.IntVal < 1 || target.IntVal > 65535) || target.Type == intstr.String && len(target.StrVal) > 15 {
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

func FuzzEachAllowedPrefixGivesARoute(f *testing.F) {
	for _, text := range []string{"", ",", "/", "//", " /Files/ ,/a/b,", "files", "/a/../b", "/a//b", "/a /", "/a%2f", "/a?b", "/é"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		prefixes, err := parseBasePrefixes(text)
		if spaced, _ := parseBasePrefixes(strings.ReplaceAll(text, ",", " ,\r\n")); !slices.Equal(prefixes, spaced) {
			t.Errorf("%q gives %q, and with spaces %q", text, prefixes, spaced)
		}
		if err != nil {
			return
		}
		if again, err := parseBasePrefixes(strings.Join(prefixes, ",")); err != nil || !slices.Equal(prefixes, again) {
			t.Errorf("%q read back as %q, %v", prefixes, again, err)
		}
		for _, prefix := range prefixes {
			viewer := viewerWith(v1alpha1.Networking{BasePrefix: prefix})
			network := parseNetworking(viewer, prefixes)
			if network.path == "" {
				t.Fatalf("%q is allowed, and then refused: %v", prefix, network.refused)
			}
			route := desiredRoute(viewer, network)
			route.Rules[0].Service = "data"
			if _, err := routing.BuildHTTPRoute("team", route, routing.DefaultSettings()); err != nil {
				t.Errorf("%q is allowed, and its route refused: %v", prefix, err)
			}
		}
	})
}
