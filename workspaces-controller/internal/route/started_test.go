package route_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/fixture"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/route"
)

func TestARunningPodKeepsTheProxyThatFitsIt(t *testing.T) {
	const strips, rooted = `removePathPrefix: true`, `removePathPrefix: true, requestHeaders: {set: {X-Root: a}}`
	for name, test := range map[string]struct {
		started, now string
		podWaits     bool
		want         string
	}{
		"the prefix is now removed":      {``, strips, false, ``},
		"the prefix is now kept":         {rooted, ``, false, rooted},
		"only a header changes":          {rooted, strips, false, strips},
		"a header changes with the pod":  {rooted, strips, true, rooted},
		"a new header stays unset":       {``, rooted, false, `requestHeaders: {remove: [X-Root]}`},
		"a header has another spelling":  {rooted, `requestHeaders: {set: {x-root: b}}`, false, rooted},
		"a removal applies at once":      {rooted, `requestHeaders: {remove: [x-root]}`, true, strips + `, requestHeaders: {set: {}, remove: [x-root]}`},
		"nothing changes beside the pod": {rooted, rooted, true, rooted},
	} {
		kindWith := func(proxy string) *v1beta1.WorkspaceKind {
			return fixture.Parse[v1beta1.WorkspaceKind](t, `spec: {podTemplate: {ports: [{id: web, httpProxy: {`+proxy+`}}]}}`)
		}
		kind := kindWith(test.now)
		fitted, _ := route.ParseProxies(route.ProxiesOf(kindWith(test.started)).String()).Fit(kind, test.podWaits)
		if got := fitted.Spec.PodTemplate.Ports; !reflect.DeepEqual(got, kindWith(test.want).Spec.PodTemplate.Ports) {
			t.Errorf("%s: got %+v", name, got)
		}
		if !reflect.DeepEqual(kind, kindWith(test.now)) {
			t.Errorf("%s: the kind was changed", name)
		}
	}
}

func TestARecordOpensNoPortAndHasALimit(t *testing.T) {
	kind := fixture.Parse[v1beta1.WorkspaceKind](t, `spec: {podTemplate: {ports: [{id: web}]}}`)
	if fitted, expected := route.ParseProxies(`{"closed": {}}`).Fit(kind, true); !reflect.DeepEqual(fitted, kind) || expected.String() != `{"web":{}}` {
		t.Errorf("got %+v and %s", fitted, expected)
	}
	for _, text := range []string{"", "[]", `{"web": 1}`, `{"web": {}}` + strings.Repeat(" ", 128<<10)} {
		if proxies := route.ParseProxies(text); proxies != nil {
			t.Errorf("%.20q gives %v", text, proxies)
		}
	}
}

func TestARecordWithRefusedHeadersIsNotKept(t *testing.T) {
	record := route.ParseProxies(`{
		"good": {"removePathPrefix": true, "requestHeaders": {"set": {"X-Root": "{{ httpPathPrefix \"good\" }}"}}},
		"broken": {"requestHeaders": {"set": {"X-Root": "{{"}}},
		"identity": {"requestHeaders": {"set": {"kubeflow-userid": "someone"}}}}`)
	settings := routing.DefaultSettings()
	settings.UseIstio = true
	got := record.Routable(func(v1beta1.PortID) string { return "/path/" }, settings)
	if len(got) != 1 || !got["good"].RemovePathPrefix {
		t.Errorf("got %s", got)
	}
}
