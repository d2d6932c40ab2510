package oauth2proxy_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/oauth2proxy"
)

func TestCookieDomains(t *testing.T) {
	files := map[string]string{
		"list.cfg": "# cookie_domains = [\"old.example\"]\r\ncookie_domains = [\r\n  \".A.example\", # the site\r\n  'b.example',\r\n]\r\nwhitelist_domains = [\"c.example\"]",
		"one.cfg":  "cookie_name = \"login\"\ncookie_domains=\"a.example\"\n",
		"none.cfg": "cookie_name = \"login\"",
	}
	const fromVariable = "env: [{name: OAUTH2_PROXY_COOKIE_DOMAINS, value: 'v.example,w.example'}]"
	for container, want := range map[string]string{
		"args: [--config=/etc/all/list.cfg]":                 "[.a.example b.example]",
		"args: [--config, /etc/all/one.cfg]":                 "[a.example]",
		"args: [--config=/etc/all/none.cfg]":                 "[]",
		"args: [--config=/etc/single.cfg]":                   "[a.example]",
		"args: [--config=/etc/renamed/main.cfg]":             "[a.example]",
		"args: [--config=/etc/all/one.cfg], " + fromVariable: "[v.example w.example]",
		"args: [--provider, oidc, --cookie-secure, --cookie-domain, f.example, --cookie-domain=g.example], " + fromVariable: "[f.example g.example]",
		"args: [--cookie-domain=f.example], envFrom: [{secretRef: {name: s}}]":                                              "[f.example]",
		"envFrom: [{secretRef: {name: s}}]":                                                        "unknown",
		"args: [--config=/etc/secret/main.cfg]":                                                    "unknown",
		"args: [--config=/etc/all/absent.cfg]":                                                     "unknown",
		"command: [sh, /start.sh]":                                                                 "unknown",
		"command: [sh, -c, 'oauth2-proxy --cookie-domain=a.example']":                              "unknown",
		"env: [{name: OAUTH2_PROXY_COOKIE_DOMAINS, valueFrom: {secretKeyRef: {name: s, key: k}}}]": "unknown",
	} {
		pod := &corev1.Pod{}
		if err := yaml.UnmarshalStrict([]byte(`spec: {containers: [{name: istio-proxy}, {name: oauth2-proxy, `+container+`,
  volumeMounts: [{name: all, mountPath: /etc/all/}, {name: all, mountPath: /etc/single.cfg, subPath: one.cfg}, {name: renamed, mountPath: /etc/renamed}, {name: secret, mountPath: /etc/secret}]}],
  volumes: [{name: all, configMap: {name: c}}, {name: renamed, configMap: {name: c, items: [{key: one.cfg, path: main.cfg}]}}, {name: secret, secret: {secretName: s}}]}`), pod); err != nil {
			t.Fatal(err)
		}
		domains, err := oauth2proxy.CookieDomains(pod, func(string, bool) (map[string]string, error) { return files, nil })
		got := fmt.Sprint(domains)
		if err != nil {
			got = "unknown"
		}
		if got != want {
			t.Errorf("%s: got %s, %v", container, got, err)
		}
	}
}

func TestWhichHostsADomainCovers(t *testing.T) {
	for host, want := range map[string]bool{"a.example": true, "b.a.example": true, "*.a.example": true, "ba.example": false, "example": false} {
		if oauth2proxy.Covers("a.example", host) != want || oauth2proxy.Covers(".a.example", host) != want || oauth2proxy.Covers("", host) {
			t.Errorf("%s: want %t", host, want)
		}
	}
}
