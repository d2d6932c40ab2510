package workspaces_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func withHeaders(headers v1beta1.RequestHeaders) func(*kind) {
	return func(k *kind) { k.Spec.PodTemplate.Ports[0].HTTPProxy.RequestHeaders = headers }
}

func withFilter(scope v1beta1.FilterScope, match v1beta1.FilterMatch, effect v1beta1.FilterEffect) func(*kind) {
	return func(k *kind) {
		k.Spec.FilterRules = append(k.Spec.FilterRules, v1beta1.FilterRule{Scope: scope, Match: []v1beta1.FilterMatch{match}, Effect: effect})
	}
}

func withRules(rules ...v1beta1.ActivityRule) func(*kind) {
	return func(k *kind) { probed(k); k.Spec.ActivityRules = rules }
}

var (
	hide = v1beta1.FilterEffect{UI: &v1beta1.UIEffect{Hide: true}}
	deny = v1beta1.FilterEffect{API: &v1beta1.APIEffect{Deny: true, DenyMessage: &v1beta1.DenyMessage{Text: "ask the platform team"}}}
)

func TestKindAdmission(t *testing.T) {
	start(t, harness.Both)
	badSelector, someNamespaces := selecting("not a key", "x"), pauseAfter(60, true)
	someNamespaces.Match.MatchNamespace = selecting("tier", "free")
	badRule := pauseAfter(60, true)
	badRule.Match.MatchPodConfig = badSelector

	for name, test := range map[string]struct {
		change           func(*kind)
		refusal, warning string
	}{
		"a sound kind":     {change: withRules(someNamespaces, pauseAfter(60, false))},
		"a bad label":      {change: func(k *kind) { k.Spec.PodTemplate.PodMetadata.Labels = map[string]string{"a": "b c"} }, refusal: "podMetadata.labels"},
		"a bad annotation": {change: func(k *kind) { k.Spec.PodTemplate.PodMetadata.Annotations = map[string]string{"a b": ""} }, refusal: "podMetadata.annotations"},

		"a template that does not parse":   {change: withEnv("{{ oops"), refusal: "extraEnv[SETTING].value"},
		"a template that does not execute": {change: withEnv("{{ httpPathPrefix 1 }}"), refusal: "does not execute"},
		"a template that does not end":     {change: withEnv("{{ range 999999999999 }}{{ end }}"), refusal: "1 MiB of work"},
		"a bad template in a set header":   {change: withHeaders(v1beta1.RequestHeaders{Set: map[string]string{"X": "{{"}}), refusal: "requestHeaders.set[X]"},
		"a bad template in an added one":   {change: withHeaders(v1beta1.RequestHeaders{Add: map[string]string{"X": "{{"}}), refusal: "requestHeaders.add[X]"},
		"the prefix of an unknown port":    {change: withEnv(`{{ httpPathPrefix "wbe" }}`), warning: `nothing for "wbe"`},
		"the identity header":              {change: withHeaders(v1beta1.RequestHeaders{Set: map[string]string{"Kubeflow-UserID": "root"}}), refusal: "cannot change the header"},

		"a port number twice": {refusal: "ports[api].port: Duplicate", change: func(k *kind) {
			k.Spec.PodTemplate.Ports = append(k.Spec.PodTemplate.Ports, port("api"))
			images(k)[0].Spec.Ports = append(images(k)[0].Spec.Ports, v1beta1.ImagePort{ID: "api", Port: 8888})
		}},
		"more ports than an HTTPRoute holds": {refusal: "an HTTPRoute holds 16 rules", change: func(k *kind) {
			for i := range int32(8) {
				id := v1beta1.PortID(fmt.Sprint("p", i))
				k.Spec.PodTemplate.Ports = append(k.Spec.PodTemplate.Ports, port(id))
				images(k)[0].Spec.Ports = append(images(k)[0].Spec.Ports, v1beta1.ImagePort{ID: id, Port: 9000 + i})
			}
		}},
		"an unknown port id":       {change: func(k *kind) { images(k)[0].Spec.Ports[0].ID = "api" }, refusal: "values[echo].spec.ports[api].id"},
		"an unknown default image": {change: func(k *kind) { k.Spec.PodTemplate.Options.ImageConfig.Spawner.Default = "x" }, refusal: "imageConfig.spawner.default"},
		"an unknown default size":  {change: func(k *kind) { k.Spec.PodTemplate.Options.PodConfig.Spawner.Default = "x" }, refusal: "podConfig.spawner.default"},
		"a dangling redirect":      {change: func(k *kind) { images(k)[0].Redirect = &v1beta1.Redirect{To: "x"} }, refusal: "values[echo].redirect.to"},
		"a redirect to itself":     {change: func(k *kind) { images(k)[0].Redirect = &v1beta1.Redirect{To: "echo"} }, refusal: "circle"},
		"redirects in a circle": {refusal: "circle", change: func(k *kind) {
			sizes(k)[0].Redirect, sizes(k)[1].Redirect = &v1beta1.Redirect{To: "large"}, &v1beta1.Redirect{To: "small"}
		}},
		"a mount of a missing volume": {warning: `no volume "cache"`, change: func(k *kind) {
			k.Spec.PodTemplate.ExtraVolumeMounts = []corev1.VolumeMount{{Name: "cache", MountPath: "/cache"}, {Name: "home-volume", MountPath: "/again"}}
		}},
		"a volume named like a tenant's": {change: func(k *kind) { k.Spec.PodTemplate.ExtraVolumes = []corev1.Volume{{Name: "data-volume-0"}} }, warning: "replaces it"},

		"a script with arguments":     {change: withScript("#! \t/usr/bin/env bash -e\ntrue")},
		"a script without #!":         {change: withScript("true"), refusal: "podExec.script"},
		"a script without a program":  {change: withScript("#!  \ntrue"), refusal: "podExec.script"},
		"a first line of 255 bytes":   {change: withScript("#!/" + strings.Repeat("x", 252) + "\n")},
		"a first line of 256 bytes":   {change: withScript("#!/" + strings.Repeat("x", 253) + "\n"), refusal: "255 bytes"},
		"a script with CRLF":          {change: withScript("#!/bin/sh\r\ntrue\r\n"), warning: "CRLF"},
		"a probe of an unknown port":  {change: func(k *kind) { probed(k); k.Spec.PodTemplate.ActivityProbe.Jupyter.PortID = "x" }, refusal: "jupyter.portId"},
		"a bad activity selector":     {change: withRules(badRule), refusal: "activityRules[0].match.matchPodConfig.selector"},
		"two catch-all rules":         {change: withRules(pauseAfter(60, false), pauseAfter(60, true)), refusal: "activityRules[1]"},
		"a catch-all before another":  {change: withRules(pauseAfter(60, true), someNamespaces), refusal: "must come last"},
		"a pause without a probe":     {change: func(k *kind) { probed(k); k.Spec.PodTemplate.ActivityProbe = nil }, refusal: "needs spec.podTemplate.activityProbe"},
		"an exemption without one":    {change: func(k *kind) { k.Spec.ActivityRules = []v1beta1.ActivityRule{pauseAfter(60, false)} }},
		"a pause after a lone probe":  {change: func(k *kind) { probed(k); k.Spec.PodTemplate.ActivityProbe.ProbeIntervalSeconds = 1801 }, warning: "under twice"},
		"a bad filter selector":       {change: withFilter(v1beta1.ScopeImageConfig, v1beta1.FilterMatch{MatchImageConfig: badSelector}, hide), refusal: "match[0].matchImageConfig.selector"},
		"a kind filtered by its size": {change: withFilter(v1beta1.ScopeKind, v1beta1.FilterMatch{MatchPodConfig: selecting("a", "b")}, hide), refusal: "only matchNamespace"},
		"a filter without effect": {refusal: "filterRules[0].effect",
			change: withFilter(v1beta1.ScopeKind, v1beta1.FilterMatch{MatchNamespace: selecting("a", "b")}, v1beta1.FilterEffect{UI: &v1beta1.UIEffect{}})},
	} {
		t.Run(name, func(t *testing.T) { checkAdmission(t, newKind(test.change), test.refusal, test.warning) })
	}

	t.Run("violations come back together", func(t *testing.T) {
		err := harness.Cluster.Client.Create(t.Context(), newKind(withEnv("{{"), withScript("true")))
		checkRefused(t, err, "extraEnv[SETTING].value", "podExec.script")
	})

	t.Run("a value that the schema admits and a pod cannot hold", func(t *testing.T) {
		checkRefused(t, harness.Cluster.Client.Patch(t.Context(), createKind(t), unreadablePatch), "int32")
	})

	t.Run("an option in use keeps its spec, and its kind stays", func(t *testing.T) {
		k := createKind(t)
		w := create(t, k, paused, large)
		checkRefused(t, patch(t, k, func(k *kind) { images(k)[0].Spec.Image = "other" }), "values[echo].spec", w.Namespace+"/mine")
		checkRefused(t, patch(t, k, func(k *kind) { k.Spec.PodTemplate.Options.PodConfig.Values = sizes(k)[:1] }), "values[large]", "cannot be removed")
		edit(t, k, func(k *kind) {
			images(k)[0].Spawner.Hidden, images(k)[0].Redirect, images(k)[1].Spec.Image = true, &v1beta1.Redirect{To: "manual"}, "unused"
		})
		harness.Await(t, "", k.Name, usedBy(1))
		if err := harness.Cluster.Client.Delete(t.Context(), k); !apierrors.IsConflict(err) {
			t.Errorf("deleting a kind in use gives %v", err)
		}
		harness.Delete(t, w)
		harness.Await(t, "", k.Name, usedBy(0))
		harness.Eventually(t, func() error { return harness.Cluster.Client.Delete(t.Context(), k) })
	})

	t.Run("an editor can add only the roles that they may bind", func(t *testing.T) {
		grant(t, "editor",
			rbacv1.PolicyRule{APIGroups: []string{"kubeflow.org"}, Resources: []string{"workspacekinds"}, Verbs: []string{"*"}},
			rbacv1.PolicyRule{APIGroups: []string{rbacv1.GroupName}, Resources: []string{"clusterroles"}, Verbs: []string{"bind"}, ResourceNames: []string{"view"}})
		editor := clientWith(t, func(config *rest.Config) { config.Impersonate.UserName = "editor" })
		k := createKind(t, withRoles("admin"))
		setRoles := func(names ...string) error {
			changed := k.DeepCopy()
			withRoles(names...)(changed)
			return editor.Patch(t.Context(), changed, client.MergeFrom(k))
		}
		harness.Eventually(t, func() error { return setRoles("admin", "view") })
		checkRefused(t, setRoles("admin", "cluster-admin"), "clusterRoles[cluster-admin]", "editor may not bind")
	})
}

var unreadablePatch = client.RawPatch(types.MergePatchType, []byte(`{"spec":{"podTemplate":{"probes":{"readinessProbe":{"tcpSocket":{"port":99999999999}}}}}}`))

func grant(t *testing.T, user string, rules ...rbacv1.PolicyRule) {
	t.Helper()
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}, Rules: rules}
	harness.Create(t, role)
	harness.Create(t, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	})
}
