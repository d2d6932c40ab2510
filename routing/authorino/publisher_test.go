//go:build !unit

package authorino_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/routing/authorino"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
)

const (
	changeLimit = 10 * time.Second
	managed     = "kserve: {managementState: Managed, serving: {managementState: Managed}}"
	notServing  = "spec: {components: {kserve: {serving: {managementState: Removed}}}}"
)

func TestOneProcessFollowsTheRequirementAndAuthorinoAsTheyComeAndGo(t *testing.T) {
	m := newModel(t)
	m.start(t, nil)
	follows := func(what, outcome, text string) {
		t.Helper()
		testbed.Within(t, changeLimit, "following "+what, func() { m.await(t, outcome, text) })
	}
	m.await(t, published, "")
	m.Reconcile(t)
	testbed.Must(t, testbed.Equal("lines", len(m.Log(`Authorino|Kind is|"error"=`)), 1))

	testbed.Install(t, platformCRD("v1"))
	cluster := testbed.Create(t, platform, managed)
	follows("a new DataScienceCluster", "Refused/KindNotServed", "requires Authorino, but the cluster does not serve AuthConfig")
	testbed.Patch(t, cluster, notServing)
	follows("serving's removal", published, "")
	testbed.Patch(t, cluster, "spec: {components: {"+managed+"}}")
	follows("serving's return", "Refused/KindNotServed", "")

	older := authConfigCRD("v1beta2")
	testbed.Install(t, older)
	follows("Authorino's arrival", awaiting, "")
	m.link(t, "v1beta2", firstHost)
	m.await(t, published, "")
	testbed.Uninstall(t, older)
	follows("Authorino's removal", "Refused/KindNotServed", "")

	testbed.Must(t, testbed.Client.Delete(t.Context(), cluster))
	follows("the last object's removal", "Refused/KindNotServed", "has had an AuthConfig")
	testbed.Create(t, platform, "kserve: {managementState: Removed}")
	follows("kserve's removal", published, "")
}

func TestARouteWhoseAuthConfigWentWhileNothingRanIsNotLeftOpen(t *testing.T) {
	m, crd := newModel(t), authConfigCRD("v1beta3")
	testbed.Install(t, crd)
	m.require = authorino.Always
	m.start(t, nil)
	m.await(t, awaiting, "")
	m.link(t, "v1beta3", firstHost)
	m.await(t, published, "")
	m.Stop()

	testbed.Uninstall(t, crd)
	m.require = authorino.Detect
	m.start(t, nil)
	m.await(t, "Refused/KindNotServed", "has had an AuthConfig")
}

func TestTheSettingCanRequireAuthorinoWithoutOpenDataHub(t *testing.T) {
	m := newModel(t)
	m.require = authorino.Always
	m.start(t, nil)
	m.await(t, "Refused/KindNotServed", "AUTHORINO_REQUIRED requires Authorino")
	testbed.Install(t, authConfigCRD("v1beta3"))
	m.await(t, awaiting, "")
	m.link(t, "v1beta3", firstHost)
	m.await(t, published, "")
	testbed.Must(t, testbed.Equal("requests", m.Requests("datasciencecluster"), []string{}))
}

func TestBehindAuthorino(t *testing.T) {
	testbed.Install(t, platformCRD("v1", "v2"))
	testbed.Install(t, authConfigCRD("v1beta3", "v1beta2"))
	testbed.Create(t, platform, managed)
	scenario := func(name string, run func(*testing.T, *model)) {
		t.Run(name, func(t *testing.T) {
			m := newModel(t)
			m.start(t, nil)
			m.await(t, awaiting, "")
			m.link(t, "v1beta3", firstHost)
			m.await(t, published, "")
			run(t, m)
		})
	}
	checkQuiet := func(t *testing.T, m *model) {
		t.Helper()
		m.Reconcile(t)
		testbed.Must(t, testbed.Equal("writes", m.Writes(), []string{}))
	}

	scenario("the newer version is written once, and asks about the owner", func(t *testing.T, m *model) {
		m.Reconcile(t)
		testbed.Must(t, testbed.Equal("writes", m.Writes(), []string{"POST authconfigs", "POST virtualservices", "POST httproutes"}))
		stored := fmt.Sprint(m.authConfigs(t, "v1beta3"))
		for _, part := range []string{"authorizationGroups", "resource:map[value:configmaps]", "name:map[value:" + m.Name} {
			if !strings.Contains(stored, part) {
				t.Errorf("no %s in %s", part, stored)
			}
		}
		m.start(t, nil)
		checkQuiet(t, m)
	})
	scenario("a new host has no route until Authorino serves it", func(t *testing.T, m *model) {
		testbed.Patch(t, m.ConfigMap, "data: {host: new.example.com}")
		m.await(t, awaiting, "")
		m.link(t, "v1beta3", "new.example.com")
		m.await(t, published, "")
	})
	scenario("several routes wait until Authorino serves all their hosts", func(t *testing.T, m *model) {
		testbed.Patch(t, m.ConfigMap, "data: {second: second.example.com}")
		m.await(t, awaiting, "")
		m.link(t, "v1beta3", firstHost+", second.example.com")
		m.Await(t, published, "")
		testbed.Must(t, testbed.Equal("routes", testbed.Routes(t, m.Namespace), "HTTPRoute HTTPRoute VirtualService VirtualService"))
		testbed.Must(t, testbed.Equal("AuthConfigs", len(m.authConfigs(t, "v1beta3")), 1))
	})
	notReady := func(t *testing.T, m *model, reason string) {
		testbed.Patch(t, &m.authConfigs(t, "v1beta3")[0], `status: {conditions: [{type: Ready, status: "False", reason: `+reason+`}], summary: {hostsReady: []}}`)
	}
	scenario("Invalid withdraws the route", func(t *testing.T, m *model) {
		notReady(t, m, "Invalid")
		m.await(t, "Refused/AuthConfigNotReady", "Invalid")
	})
	for _, reason := range []string{"Unknown", "Reconciling"} {
		scenario(reason+" keeps the route through our own restart, but not for a new host", func(t *testing.T, m *model) {
			notReady(t, m, reason)
			m.Await(t, awaiting, "")
			m.start(t, nil)
			m.Await(t, awaiting, "")
			checkQuiet(t, m)
			testbed.Must(t, testbed.Equal("routes", testbed.Routes(t, m.Namespace), bothRoutes))

			testbed.Patch(t, m.ConfigMap, "data: {host: new.example.com}")
			m.Reconcile(t)
			m.await(t, awaiting, "")
			m.link(t, "v1beta3", "new.example.com")
			m.await(t, published, "")
		})
	}
	scenario("a wildcard host is refused, and the AuthConfig stays", func(t *testing.T, m *model) {
		testbed.Patch(t, m.ConfigMap, `data: {host: "*.example.com"}`)
		m.await(t, "Refused/InvalidRoute", "hosts[0]")
		testbed.Must(t, testbed.Equal("writes", m.Writes()[3:], []string{"DELETE virtualservices/iris", "DELETE httproutes/iris"}))
	})
	scenario("a DataScienceCluster that may not be read changes nothing", func(t *testing.T, m *model) {
		user, _ := testbed.User(t, testbed.Rule("*", "*", "configmaps", "virtualservices", "httproutes", "authconfigs"))
		m.start(t, user)
		m.Await(t, "Refused/KindForbidden", "DataScienceCluster")
		checkQuiet(t, m)
	})
	for _, version := range []string{"datasciencecluster.opendatahub.io/v2", "authorino.kuadrant.io/v1beta3"} {
		scenario("failed discovery of "+version+" changes nothing", func(t *testing.T, m *model) {
			failing := &testbed.Process{}
			failing.Fail("GET /apis/"+version+"$", http.StatusServiceUnavailable)
			m.start(t, failing.Config(nil))
			m.Await(t, "Pending/Retrying", "unknown")
			checkQuiet(t, m)
		})
	}
}
