package notebook

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

var somePorts = portList{4040, 4041, 4042, 4043, 8501, 8888}

func everyBackEnd() routing.Settings {
	settings := routing.DefaultSettings()
	settings.UseGatewayAPI = true
	return settings
}

func askFor(notebook *v1beta1.Notebook, ports string, allowed portList, settings routing.Settings) (service expose.Service, route routing.Route, warned warnings) {
	metav1.SetMetaDataAnnotation(&notebook.ObjectMeta, extraPortsAnnotation, ports)
	live := desiredServer(notebook, true, warned.add).Template
	service, route = withExtraPorts(notebook, desiredService(notebook, &live), desiredRoute(notebook, settings, warned.add), allowed, settings, warned.add)
	for i := range route.Rules {
		route.Rules[i].Service = "lab"
	}
	return service, expose.ClosePathsOpenToAnyone(route, settings), warned
}

func numbers(service expose.Service) (ports portList) {
	for _, port := range service.Ports {
		ports = append(ports, port.Port)
	}
	return ports
}

func TestAnExtraPortIsStrippedExceptWhereAnyoneIsAdmitted(t *testing.T) {
	_, route, _ := askFor(lab(), "4040", somePorts, everyBackEnd())
	const prefix = "/notebook/team/lab/ports/4040/"
	want := []routing.Rule{
		{Prefix: "/notebook/team/lab/", Service: "lab", Port: 80},
		{Prefix: prefix, Service: "lab", Port: 4040, Rewrite: "/"},
		{Prefix: prefix + "healthz", Exact: true, Service: "lab", Port: 4040},
		{Prefix: prefix + "metrics", Exact: true, Service: "lab", Port: 4040},
		{Prefix: prefix + "wait-for-drain", Exact: true, Service: "lab", Port: 4040},
	}
	if diff := cmp.Diff(want, route.Rules); diff != "" {
		t.Error(diff)
	}
}

func TestAnExtraPortMayKeepItsPrefix(t *testing.T) {
	want := []routing.Rule{
		{Prefix: "/notebook/team/lab/", Service: "lab", Port: 80},
		{Prefix: "/notebook/team/lab/ports/8501/", Service: "lab", Port: 8501},
	}
	for _, asked := range []string{"8501:keep-prefix", " 8501 : Keep-Prefix\r\n", "8501:keep-prefix,8501"} {
		_, route, _ := askFor(lab(), asked, somePorts, everyBackEnd())
		if diff := cmp.Diff(want, route.Rules); diff != "" {
			t.Errorf("%q: %s", asked, diff)
		}
	}
}

func TestWhatIsWrongInExtraPortsIsLeftOutAndNamed(t *testing.T) {
	noRewrite := everyBackEnd()
	noRewrite.GatewayFeatures = map[string]bool{"HTTPRoutePathRewrite": false}
	for _, test := range []struct {
		asked    string
		allowed  portList
		settings routing.Settings
		want     string
		warning  string
	}{
		{"", nil, everyBackEnd(), "80", ""},
		{" 8501, 4040,\r\n4040 04041,", somePorts, everyBackEnd(), "80,4040,4041,8501", ""},
		{"4040", nil, everyBackEnd(), "80", "port 4040 is not allowed, as the operator has listed none"},
		{"15000,80,4040", portList{4040}, everyBackEnd(), "80,4040", "port 15000 is not among ALLOWED_EXTRA_PORTS (4040); port 80 is not"},
		{"8888,4040", somePorts, everyBackEnd(), "80,4040", "port 8888 is the server's own"},
		{"spark,4040,-1,0,69576", somePorts, everyBackEnd(), "80,4040", `"69576" is not a port number`},
		{"4040;8501", somePorts, everyBackEnd(), "80", "with commas between them"},
		{"8501,4043,4042,4041,4040", somePorts, everyBackEnd(), "80,4041,4042,4043,8501", "port 4040 is beyond the limit of 4"},
		{"8501:keep-prefix", somePorts, noRewrite, "80,8501", ""},
		{"8501:keep,4040", somePorts, everyBackEnd(), "80,4040", `port 8501 has the option "keep", and the only one is keep-prefix`},
		{"8501,8501:keep-prefix", somePorts, everyBackEnd(), "80,8501", "port 8501 is listed both with and without :keep-prefix"},
		{"9000:keep-prefix", somePorts, everyBackEnd(), "80", "port 9000 is not among ALLOWED_EXTRA_PORTS"},
		{"4040", somePorts, noRewrite, "80", "port 4040 cannot be routed: rewrite: Forbidden: it needs HTTPRoutePathRewrite"},
	} {
		service, _, warned := askFor(lab(), test.asked, test.allowed, test.settings)
		if got := numbers(service).String(); got != test.want {
			t.Errorf("%q gives the ports %s, not %s", test.asked, got, test.want)
		}
		if len(warned) != min(len(test.warning), 1) || !strings.Contains(strings.Join(warned, ""), test.warning) {
			t.Errorf("%q gives the warnings %q, not %q", test.asked, warned, test.warning)
		}
	}
}

func TestTheMostExtraPortsFitBesideAServerThatStripsItsPrefix(t *testing.T) {
	notebook := lab()
	notebook.Annotations = map[string]string{"notebooks.kubeflow.org/http-rewrite-uri": "/"}
	service, route, _ := askFor(notebook, somePorts.String(), somePorts, everyBackEnd())
	if len(service.Ports) != 1+maxExtraPorts || route.Rules[0].Rewrite != "/" {
		t.Fatalf("the Service is %+v, and the route %+v", service, route)
	}
	if err := route.Check(everyBackEnd()); err != nil {
		t.Error(err)
	}
}

func TestExtraPortsNeverReachThePod(t *testing.T) {
	asking := lab()
	asking.Annotations = map[string]string{extraPortsAnnotation: "4040"}
	plain, got := desiredServer(lab(), true, nil), desiredServer(asking, true, nil)
	if len(got.Template.Annotations) > 0 || !cmp.Equal(plain.Template.Spec, got.Template.Spec) || !cmp.Equal(plain.Inputs, got.Inputs) {
		t.Errorf("the server is %+v", got)
	}
}

func TestARestoredServiceWithExtraPortsIsRecognized(t *testing.T) {
	notebook := lab()
	notebook.Name = "4040" // which also names the server's port
	service, _, _ := askFor(notebook, "4040,8501", somePorts, everyBackEnd())
	if service.Ports[0].Name == service.Ports[1].Name {
		t.Errorf("two ports have one name: %+v", service.Ports)
	}
	for _, test := range []struct {
		ports []corev1.ServicePort
		ours  bool
	}{
		{service.Ports, true},
		{service.Ports[1:], false},
		{[]corev1.ServicePort{service.Ports[0], {Name: "driver", Port: 7077}}, false},
	} {
		found := &corev1.Service{Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: service.Selector, Ports: test.ports}}
		if _, ours := childrenOfNotebooks.Service(notebook, found, false); ours != test.ours {
			t.Errorf("a Service with %+v is ours: %t", test.ports, ours)
		}
	}
}

func TestTheOperatorCannotAllowIstiosPorts(t *testing.T) {
	for text, want := range map[string]string{
		"4040, 8501\n4040,14999,15091,": "4040,8501,14999,15091 <nil>",
		"4040,15000":                    " port 15000 is in Istio's range",
		"15090":                         " port 15090 is in Istio's range",
		"80":                            " port 80 of each Notebook's Service",
		"4040-4045":                     ` "4040-4045" is not a port number`,
	} {
		if allowed, err := parseAllowedPorts(text); !strings.HasPrefix(fmt.Sprint(allowed, " ", err), want) {
			t.Errorf("%q gives %v and %v", text, allowed, err)
		}
	}
}

func FuzzExtraPortsNeverCostTheRouteOrOpenAnotherPort(f *testing.F) {
	for _, seed := range []string{"", "4040", "4040,4041,4042,4043,8501", "15000, 80 8888", "+4040,0x10,4_040", "[4040]", "4040 : keep-prefix,8501:", "\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, asked string) {
		service, route, warned := askFor(lab(), asked, somePorts, everyBackEnd())
		if err := route.Check(everyBackEnd()); err != nil || len(warned) > 1 {
			t.Fatalf("the route gives %v, with the warnings %q", err, warned)
		}
		for _, port := range numbers(service)[1:] {
			if checkExtraPort(port, defaultPort, somePorts, 0) != nil || !strings.Contains(asked, fmt.Sprint(port)) {
				t.Errorf("port %d is served", port)
			}
		}
	})
}
