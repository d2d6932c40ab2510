package routing_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func TestNoRouteTakesTheRootOfAHostThatTheOperatorShares(t *testing.T) {
	t.Setenv("ROUTE_SHARED_HOSTS", " Kubeflow.Example.com , *.apps.example.org")
	settings := routing.DefaultSettings()
	if err := settings.BindFlags(flag.NewFlagSet("", flag.ContinueOnError)); err != nil || settings.Validate() != nil {
		t.Fatal(err, settings.Validate())
	}
	for host, shared := range map[string]bool{
		"kubeflow.example.com": true, "KUBEFLOW.example.com": true, "*.example.com": true, "a.apps.example.org": true, "*.example.org": true,
		"model.example.com": false, "a.kubeflow.example.com": false, "apps.example.org": false,
	} {
		for prefix, refused := range map[string]bool{"/": shared, "/lab/": false} {
			err := routing.Route{Name: "lab", Hosts: []string{host}, Rules: []routing.Rule{{Prefix: prefix, Service: "lab", Port: 80}}}.Validate(settings)
			if (err != nil) != refused {
				t.Errorf("%s%s gives %v", host, prefix, err)
			}
		}
	}
	for _, bad := range []string{"*", "example.com:443"} {
		if settings.SharedHosts = []string{bad}; settings.Validate() == nil || !strings.Contains(settings.Validate().Error(), "ROUTE_SHARED_HOSTS") {
			t.Errorf("%q gives %v", bad, settings.Validate())
		}
	}
}
