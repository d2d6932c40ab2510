package workspaces_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func clientWith(t *testing.T, change func(*rest.Config)) client.Client {
	t.Helper()
	config := rest.CopyConfig(harness.Cluster.Config)
	change(config)
	made, err := client.New(config, client.Options{Scheme: harness.Cluster.Client.Scheme(), Mapper: harness.Cluster.Client.RESTMapper()})
	harness.Must(t, err)
	return made
}

func checkRefused(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), "admission webhook") || !strings.Contains(err.Error(), text) {
			t.Errorf("want a 422 from the webhook with %q, got %v", text, err)
		}
	}
}

// checkAdmission tries to create the object. An empty refusal or warning means that there must be none.
func checkAdmission(t *testing.T, object client.Object, refusal, warning string) {
	t.Helper()
	var warnings strings.Builder
	listening := clientWith(t, func(config *rest.Config) {
		config.WarningHandlerWithContext, config.WarningHandler = nil, rest.NewWarningWriter(&warnings, rest.WarningWriterOptions{})
	})
	if err := listening.Create(t.Context(), object, client.DryRunAll); refusal != "" {
		checkRefused(t, err, refusal)
	} else if err != nil {
		t.Errorf("refused: %v", err)
	}
	if got := warnings.String(); !strings.Contains(got, warning) || strings.Count(got, "\n") != min(len(warning), 1) {
		t.Errorf("want the warning %q, got %q", warning, got)
	}
}

func withLabel(key, value string) func(*workspace) {
	return func(w *workspace) { w.Spec.PodTemplate.PodMetadata.Labels = map[string]string{key: value} }
}

func withAnnotation(key, value string) func(*workspace) {
	return func(w *workspace) { w.Spec.PodTemplate.PodMetadata.Annotations = map[string]string{key: value} }
}

func mounting(home v1beta1.ObjectName, dataPath, secretPath v1beta1.MountPath) func(*workspace) {
	return func(w *workspace) {
		w.Spec.PodTemplate.Volumes = v1beta1.Volumes{
			Home: home, Data: []v1beta1.DataVolume{{PVCName: "data", MountPath: dataPath}}, Secrets: []v1beta1.SecretVolume{{SecretName: "token", MountPath: secretPath}},
		}
	}
}

// strict has keys and a mount of its own, denies "large", and denies "manual" outside namespaces that an earlier rule takes.
func strict(k *kind) {
	k.Spec.PodTemplate.PodMetadata.Labels = map[string]string{"tier": "ide"}
	k.Spec.PodTemplate.ExtraVolumes = []corev1.Volume{{Name: "policy"}}
	k.Spec.PodTemplate.ExtraVolumeMounts = []corev1.VolumeMount{{Name: "policy", MountPath: "/etc/policy"}}
	images(k)[2].Spawner.Hidden, images(k)[2].Redirect = true, &v1beta1.Redirect{To: "echo"}
	withFilter(v1beta1.ScopePodConfig, v1beta1.FilterMatch{MatchPodConfig: selecting("id", "large")}, deny)(k)
	withFilter(v1beta1.ScopeImageConfig, v1beta1.FilterMatch{MatchNamespace: selecting(corev1.LabelMetadataName, "kube-public")}, hide)(k)
	withFilter(v1beta1.ScopeImageConfig, v1beta1.FilterMatch{MatchImageConfig: selecting("id", "manual")}, deny)(k)
	withFilter(v1beta1.ScopeKind, v1beta1.FilterMatch{MatchNamespace: selecting(corev1.LabelMetadataName, "kube-system")}, deny)(k)
}

func terminatingKind(t *testing.T) *kind {
	t.Helper()
	k := createKind(t, func(k *kind) { k.Finalizers = []string{"example.test/hold"} })
	harness.Delete(t, k)
	return k
}

func TestWorkspaceAdmission(t *testing.T) {
	start(t, harness.Neither)
	k := createKind(t, strict)
	for name, test := range map[string]struct {
		change  func(*workspace)
		refusal string
	}{
		"a sound Workspace":              {mounting("home", "/data", "/token"), ""},
		"a missing kind":                 {func(w *workspace) { w.Spec.Kind = "missing" }, "spec.kind"},
		"a kind that is being deleted":   {func(w *workspace) { w.Spec.Kind = v1beta1.ObjectName(terminatingKind(t).Name) }, "being deleted"},
		"a bad label":                    {withLabel("a", "b c"), "podMetadata.labels"},
		"a bad annotation":               {withAnnotation("a b", ""), "podMetadata.annotations"},
		"an unknown image":               {withImage("x"), "options.imageConfig"},
		"an unknown size":                {func(w *workspace) { w.Spec.PodTemplate.Options.PodConfig = "x" }, "options.podConfig"},
		"a hidden and redirected image":  {withImage("missing"), ""},
		"a name with a dot":              {func(w *workspace) { w.Name = "a.b" }, "metadata.name"},
		"a name of 63 characters":        {func(w *workspace) { w.Name = strings.Repeat("a", 63) }, ""},
		"a name of 64 characters":        {func(w *workspace) { w.Name = strings.Repeat("a", 64) }, "metadata.name"},
		"leaving the mesh":               {withLabel("sidecar.istio.io/inject", "false"), "controls the mesh"},
		"leaving ambient mode":           {withLabel("istio.io/dataplane-mode", "none"), "controls the mesh"},
		"choosing the proxy":             {withAnnotation("Sidecar.Istio.IO/proxyImage", "x"), "controls the mesh"},
		"a domain that only looks alike": {withLabel("notistio.io/x", "y"), ""},
		"overriding the kind's label":    {withLabel("tier", "batch"), "labels[tier]"},
		"repeating the kind's label":     {withLabel("tier", "ide"), ""},
		"a mount on the kind's":          {mounting("", "/etc//policy/", "/token"), "the WorkspaceKind's volume policy"},
		"a mount on the home volume":     {mounting("home", "/home/user", "/token"), "the home volume"},
		"a mount on the unused home":     {mounting("", "/home/user", "/token"), ""},
		"a Secret on a claim":            {mounting("", "/data", "/data"), "secrets[/data]"},
		"a denied size":                  {large, "ask the platform team"},
		"a denied image":                 {withImage("manual"), "options.imageConfig"},
		"an earlier rule that only hides": {func(w *workspace) {
			w.Namespace, w.Spec.PodTemplate.Options.ImageConfig = "kube-public", "manual"
		}, ""},
		"a denied kind": {func(w *workspace) { w.Namespace = "kube-system" }, "spec.kind"},
	} {
		t.Run(name, func(t *testing.T) {
			checkAdmission(t, newWorkspace("default", "mine", k, test.change), test.refusal, "")
		})
	}

	// Without a spec in between, the schema would no longer keep the kind from changing.
	t.Run("no spec", func(t *testing.T) {
		checkAdmission(t, withoutSpec("default"), "spec: Required", "")
		dropSpec := client.RawPatch(types.MergePatchType, []byte(`{"spec": null}`))
		checkRefused(t, harness.Cluster.Client.Patch(t.Context(), create(t, k, paused), dropSpec), "spec: Required")
	})
}

func withoutSpec(namespace string) client.Object {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": v1beta1.GroupVersion.String(), "kind": "Workspace", "metadata": map[string]any{"namespace": namespace, "name": "mine"},
	}}
}

func TestStoredObjectsStayEditable(t *testing.T) {
	namespace := harness.Namespace(t)
	k := createKind(t, strict, withEnv("{{"))
	noDefault := createKind(t, func(k *kind) { k.Spec.PodTemplate.Options.PodConfig.Spawner.Default = "x" })
	w := newWorkspace(namespace, "a.b", k, paused, large, withLabel("sidecar.istio.io/inject", "false"), mounting("", "/etc/policy", "/token"))
	orphan, user := newWorkspace(namespace, "orphan", newKind()), newWorkspace(namespace, "user", noDefault, paused)
	harness.Create(t, w, orphan, user)
	start(t, harness.Neither)

	edit(t, w, withAnnotation("note", "new"))
	checkRefused(t, patch(t, w, withLabel("sidecar.istio.io/inject", "no")), "controls the mesh")
	checkRefused(t, patch(t, w, withImage("manual")), "denied")
	checkRefused(t, patch(t, w, withImage("x")), "no such option")

	edit(t, orphan, paused)
	edit(t, orphan, mounting("", "/data", "/token"))
	checkRefused(t, patch(t, orphan, large), "spec.kind")

	edit(t, k, func(k *kind) { k.Spec.Spawner.Deprecated = true })
	checkRefused(t, patch(t, k, withEnv("{{ still")), "extraEnv")
	checkRefused(t, patch(t, noDefault, func(k *kind) { k.Spec.Spawner.Deprecated = true }), "spawner.default")
	harness.Await(t, "", noDefault.Name, usedBy(1))
}

func TestAdmissionSwitches(t *testing.T) {
	controller := start(t, harness.Sidecar, "WARN_ONLY_CHECKS= Pod-Metadata, mount-paths,filter-rules,terminating-kind,cluster-roles,routes", "REQUIRE_CAN_MOUNT=True")
	controller.MayBeForbidden = true
	namespace, k := harness.Namespace(t), createKind(t, strict)
	mounter := newWorkspace(namespace, "mine", k, paused, mounting("", "/etc/policy", "/token"))
	if err := harness.Cluster.Client.Create(t.Context(), mounter); err == nil || !strings.Contains(err.Error(), "forbidden") {
		t.Errorf("without the right to look, a mount gives %v", err)
	}
	grant(t, controller.User, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets", "persistentvolumeclaims"}, Verbs: []string{"get"}})
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "token"}}
	harness.Create(t, secret)
	var err error
	harness.Eventually(t, func() error {
		err = harness.Cluster.Client.Create(t.Context(), mounter)
		return harness.Expect(!apierrors.IsInternalError(err), "%v", err)
	})
	checkRefused(t, err, "no such PersistentVolumeClaim", "no such Secret")

	mounter.Spec.PodTemplate.Volumes = v1beta1.Volumes{Secrets: []v1beta1.SecretVolume{{SecretName: "token", MountPath: "/etc/policy"}}}
	edit(t, secret, func(s *corev1.Secret) { s.Labels = map[string]string{v1beta1.CanMountLabel: "true"} })
	checkAdmission(t, mounter.DeepCopy(), "", "is mounted at this path")
	harness.Create(t, mounter)
	harness.Delete(t, secret)
	edit(t, mounter, withAnnotation("note", "a mount that it has is not checked again"))

	checkAdmission(t, newWorkspace(namespace, "w", k, withLabel("tier", "batch")), "", "sets this key")
	checkAdmission(t, newWorkspace(namespace, "w", k, large), "", "ask the platform team")
	checkAdmission(t, newWorkspace(namespace, "w", terminatingKind(t)), "", "being deleted")
	checkAdmission(t, newKind(withHeaders(v1beta1.RequestHeaders{Remove: []string{"Host"}})), "", "cannot change the header")
	checkAdmission(t, newWorkspace(namespace, "w", k, withImage("x")), "no such option", "")

	grant(t, "author", rbacv1.PolicyRule{APIGroups: []string{"kubeflow.org"}, Resources: []string{"workspacekinds"}, Verbs: []string{"create"}})
	author := clientWith(t, func(config *rest.Config) { config.Impersonate.UserName = "author" })
	harness.Eventually(t, func() error { return author.Create(t.Context(), newKind(withRoles("admin")), client.DryRunAll) })
}
