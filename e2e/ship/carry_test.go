package ship_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

type finding struct{ Object, Reason, Message string }

type takeoverReport struct{ Problems, Notes, Unread []finding }

func takeOver(t *testing.T, site string, flags ...string) (report takeoverReport, code int) {
	t.Helper()
	code = harness.PluginJSON(t, &report, append([]string{"takeover", site, "--source", process.Root(), "--image-registry=example.test", "--image-tag=" + version}, flags...)...)
	return report, code
}

// siteChange is a strategic merge patch. Its mark is in the object's JSON for as long as the change is.
type siteChange struct {
	kind, patch, mark string
	// of ends the name of the object to change, if not any of the kind will do.
	of   string
	fate fate
}

type fate string

const carried, noted, blocks fate = "", "noted", "blocks"

func ofPod(text string) string     { return "spec: {template: {spec: {" + text + "}}}" }
func ofManager(text string) string { return ofPod("containers: [{name: manager, " + text + "}]") }

var siteChanges = []siteChange{
	{kind: "Deployment", patch: ofPod("imagePullSecrets: [{name: site-pull}]"), mark: "site-pull"},
	{kind: "Deployment", patch: ofPod("tolerations: [{key: site-taint, operator: Exists}]"), mark: "site-taint"},
	{kind: "Deployment", patch: ofPod("nodeSelector: {pool: site-pool}"), mark: "site-pool"},
	{kind: "Deployment", patch: ofPod("priorityClassName: system-cluster-critical"), mark: "system-cluster-critical"},
	{kind: "Deployment", patch: ofPod("hostAliases: [{ip: 192.0.2.1, hostnames: [site-alias]}]"), mark: "site-alias"},
	{kind: "Deployment", patch: ofPod("securityContext: {runAsUser: 4242}"), mark: `"runAsUser":4242`},
	{kind: "Deployment", patch: ofPod("terminationGracePeriodSeconds: 7"), mark: `"terminationGracePeriodSeconds":7`},
	{kind: "Deployment", patch: ofPod("containers: [{name: site-agent, image: example.test/agent:1}]"), mark: "site-agent"},
	{kind: "Deployment", patch: ofPod("volumes: [{name: site-ca, emptyDir: {}}], containers: [{name: manager, volumeMounts: [{name: site-ca, mountPath: /site-mount}]}]"), mark: "site-mount"},
	{kind: "Deployment", patch: `spec: {template: {metadata: {annotations: {example.com/scrape: "0755"}}}}`, mark: `"0755"`},
	{kind: "Deployment", patch: "spec: {template: {metadata: {labels: {team: site-team}}}}", mark: "site-team"},
	{kind: "Deployment", patch: "spec: {replicas: 2}", mark: `"replicas":2,"revision`},
	{kind: "Deployment", patch: ofManager("resources: {limits: {memory: 4Gi}}"), mark: `"4Gi"`},
	{kind: "Deployment", patch: ofManager("resources: {requests: {cpu: 250m}}"), mark: `"250m"`},
	{kind: "Deployment", patch: ofManager("env: [{name: HTTPS_PROXY, valueFrom: {secretKeyRef: {name: site-proxy, key: url}}}]"), mark: "site-proxy"},
	{kind: "Deployment", patch: ofManager("envFrom: [{secretRef: {name: site-secret}}]"), mark: "site-secret"},
	{kind: "Deployment", patch: ofManager("args: [--site-flag=1]"), mark: "site-flag", fate: blocks},
	{kind: "Deployment", patch: ofManager("livenessProbe: {httpGet: {path: /site-probe, port: 8081}}"), mark: "site-probe", fate: noted},
	{kind: "Deployment", patch: ofPod("serviceAccountName: site-account"), mark: "site-account", fate: blocks},
	{kind: "Deployment", patch: ofManager("image: example.test/site-fork:1"), mark: "site-fork", fate: noted},
	{kind: "Deployment", of: "pvcviewer-controller-manager", patch: ofPod("containers: [{name: kube-rbac-proxy, args: [--allow-paths=/site-path]}]"), mark: "site-path", fate: blocks},
	{kind: "Deployment", patch: "metadata: {labels: {app.kubernetes.io/instance: site-instance}}", mark: "site-instance"},
	{kind: "Namespace", patch: "metadata: {labels: {app: site-app}}", mark: "site-app"},
	{kind: "Namespace", patch: "metadata: {labels: {control-plane: site-plane}}", mark: "site-plane"},
	{kind: "Namespace", patch: "metadata: {labels: {app.kubernetes.io/managed-by: site-tool}}", mark: "site-tool"},
	{kind: crdKind, mark: "site-rule", fate: blocks, patch: `spec: {versions: [{name: v1alpha1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-validations: [{rule: "self.metadata.name != 'site-rule'"}]}}}]}`},
	{kind: "ClusterRole", of: "to-kubeflow-workspaces-edit", patch: "rules: [{apiGroups: [kubeflow.org], resources: [workspaces], verbs: [patch]}]",
		mark: `"rules":[{"apiGroups":["kubeflow.org"],"resources":["workspaces"],"verbs":["patch"]}]`},
	{kind: "Namespace", patch: "metadata: {labels: {cost: site-cost}}", mark: "site-cost"},
	{kind: "ServiceAccount", patch: "imagePullSecrets: [{name: site-pull}]", mark: "site-pull"},
	{kind: "Service", patch: "metadata: {annotations: {example.com/note: site-note}}", mark: "site-note"},
	{kind: "ClusterRole", of: "-role", patch: "rules: [{apiGroups: [example.com], resources: [site-things], verbs: [use]}]", mark: "site-things"},
	{kind: "ClusterRoleBinding", patch: "subjects: [{kind: Group, name: site-group}]", mark: "site-group"},
	{kind: "NetworkPolicy", patch: "spec: {ingress: [{from: [{ipBlock: {cidr: 192.0.2.0/24}}]}]}", mark: "192.0.2.0/24"},
	{kind: "ValidatingWebhookConfiguration", patch: "webhooks: [{name: vworkspace.kb.io, timeoutSeconds: 27}]", mark: `"timeoutSeconds":27`},
}

func (c siteChange) applyTo(t *testing.T, object *unstructured.Unstructured) {
	patch, err := yaml.YAMLToJSON([]byte(c.patch))
	harness.Must(t, err)
	before, err := object.MarshalJSON()
	harness.Must(t, err)
	empty, err := harness.Cluster.Client.Scheme().New(object.GroupVersionKind())
	harness.Must(t, err)
	after, err := strategicpatch.StrategicMergePatch(before, patch, empty)
	harness.Must(t, err)
	harness.Must(t, object.UnmarshalJSON(after))
}

func (c siteChange) isIn(t *testing.T, object *unstructured.Unstructured) bool {
	live := object.DeepCopy()
	harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(object), live))
	unstructured.RemoveNestedField(live.Object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	text, err := json.Marshal(live.Object)
	harness.Must(t, err)
	return strings.Contains(string(text), c.mark)
}

const stockWebhook = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: workspaces-validating-webhook-configuration}
webhooks:
  - {name: vworkspace.kb.io, admissionReviewVersions: [v1], sideEffects: None,
     clientConfig: {service: {name: workspaces-webhook-service, namespace: kubeflow-workspaces, path: /validate-kubeflow-org-v1beta1-workspace}}}`

// A seed deals the changes to two installations, and picks the object of each.
func TestEachRandomChangeSurvivesTheTakeoverOrIsNamed(t *testing.T) {
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // it has to repeat
		changes := slices.Clone(siteChanges)
		random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
		cut := 1 + random.IntN(len(changes)-1)
		t.Run(fmt.Sprint("seed ", seed, ", plain"), func(t *testing.T) { checkFates(t, random, changes[:cut], nil) })
		t.Run(fmt.Sprint("seed ", seed, ", server-side"), func(t *testing.T) { checkFates(t, random, changes[cut:], applyFlags["server-side"]) })
	}
}

func checkFates(t *testing.T, random *rand.Rand, changes []siteChange, flags []string) {
	stock := slices.Concat(kubeflow(t, "controllers", "workspaces"), decode(t, stockWebhook))
	install(t, stock, flags...)
	shipped := byName(overlay(t, "", "takeover"))
	changed := map[siteChange]*unstructured.Unstructured{}
	for _, change := range changes {
		candidates := slices.DeleteFunc(stock.only(change.kind), func(o *unstructured.Unstructured) bool {
			return shipped[nameOf(o)] == nil || !strings.HasSuffix(o.GetName(), change.of)
		})
		changed[change] = candidates[random.IntN(len(candidates))]
		change.applyTo(t, changed[change])
	}
	// The changes are in the site's manifests, so an apply without them removes them.
	harness.Must(t, stock.apply(flags...))

	site := filepath.Join(t.TempDir(), "site")
	report, code := takeOver(t, site)
	if (code == 1) != (len(report.Problems) > 0) || slices.ContainsFunc(report.Problems, func(f finding) bool { return !strings.Contains(f.Message, "site-") }) {
		t.Errorf("only the site's changes should be in the way, and the code is %d: %+v", code, report.Problems)
	}
	harness.Must(t, build(t, site).withFewCRDs().apply(flags...))
	for change, object := range changed {
		names := func(f finding) bool {
			return strings.HasSuffix(f.Object, object.GetName()) && strings.Contains(f.Message, change.mark)
		}
		got := fate("lost unnamed")
		switch {
		case slices.ContainsFunc(report.Problems, names):
			got = blocks
		case change.isIn(t, object):
			got = carried
		case slices.ContainsFunc(report.Notes, names):
			got = noted
		}
		if got != change.fate {
			t.Errorf("%s in %s: %q, not %q", change.patch, nameOf(object), got, change.fate)
		}
	}
}

func TestAControllerGetsTheMemoryThatItsObjectsNeed(t *testing.T) {
	install(t, kubeflow(t, "controllers"))
	board := decode(t, "{apiVersion: tensorboard.kubeflow.org/v1alpha1, kind: Tensorboard, metadata: {generateName: board-}, spec: {logspath: s3://logs}}")[0]
	board.SetNamespace(harness.Namespace(t))
	t.Cleanup(func() {
		harness.Must(t, harness.Cluster.Client.DeleteAllOf(context.Background(), board, client.InNamespace(board.GetNamespace())))
	})
	slices.Repeat(manifests{board}, 2500).create(t)

	site := filepath.Join(newOperator(t).dir, "site")
	if report, code := takeOver(t, site); code != 0 {
		t.Errorf("the code is %d: %+v", code, report)
	}
	boards := typed[appsv1.Deployment](t, build(t, site).find(t, "Deployment", "tensorboard-controller-deployment"))
	if request := managerOf(boards.Spec.Template.Spec).Resources.Requests["memory"]; request.String() != "135Mi" {
		t.Errorf("the controller asks for %s", &request)
	}
	file := filepath.Join(site, "kustomization.yaml")
	harness.Must(t, os.WriteFile(file, []byte(strings.Replace(read(t, file), "135Mi", "130Mi", 1)), 0o600))
	report, code := takeOver(t, site, "--accept-losses")
	if code != 1 || len(report.Problems) != 1 || !regexp.MustCompile(`tensorboard.* TooLittleMemory .*135Mi.*130Mi`).MatchString(fmt.Sprint(report.Problems)) {
		t.Errorf("the code is %d: %+v", code, report.Problems)
	}
}

func TestATakeoverNamesWhatTheSiteRemovedOrKeepsElsewhere(t *testing.T) {
	stock := kubeflow(t, "controllers")
	siteChange{patch: ofPod("volumes: [{name: spec, configMap: {name: site-pod-spec, optional: true}}]")}.applyTo(t, stock.find(t, "Deployment", "pvcviewer-controller-manager"))
	install(t, stock)
	manifests{stock.find(t, "ClusterRole", "notebook-controller-kubeflow-notebooks-edit")}.remove(t)
	others := decode(t, `
{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: kubeflow, name: site-quota}, spec: {hard: {limits.cpu: "100"}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: kubeflow, name: profiles}, spec: {replicas: 0, selector: {matchLabels: {app: profiles}},
  template: {metadata: {labels: {app: profiles}}, spec: {containers: [{name: manager, image: stock, envFrom: [{secretRef: {name: profiles}}]}]}}}}`)
	others.create(t)
	defer others.remove(t)

	report, code := takeOver(t, filepath.Join(t.TempDir(), "site"))
	for want, findings := range map[string][]finding{
		"notebooks-edit NotCarried it does not exist":                                                 report.Problems,
		"pvcviewer-controller-manager NotCarried its CPU limit is 500m, and ResourceQuota site-quota": report.Problems,
		"keep this from a prune: ConfigMap site-pod-spec}":                                            report.Notes,
		"kubeflow/profiles InSecret USERID_HEADER":                                                    report.Unread,
	} {
		if code != 1 || !strings.Contains(fmt.Sprint(findings), want) {
			t.Errorf("want %q, got code %d and %+v", want, code, report)
		}
	}
}

func TestATakeoverKeepsMemoryHeadersAndStoredFields(t *testing.T) {
	stock := kubeflow(t, "controllers")
	install(t, stock)
	others := decode(t, `
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kubeflow, name: profiles}, data: {HEADER: X-Site-User}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: kubeflow, name: profiles}, spec: {replicas: 0, selector: {matchLabels: {app: profiles}},
  template: {metadata: {labels: {app: profiles}}, spec: {containers: [{name: manager, image: stock, command: [/manager, -userid-header, $(HEADER)], envFrom: [{configMapRef: {name: profiles}}]}]}}}}`)
	others.create(t)
	defer others.remove(t)
	// As an earlier release's CRD has fields that ours lacks.
	o := newOperator(t, "PROFILE="+harness.Namespace(t))
	_, err := o.shell(`kubectl patch crd pvcviewers.kubeflow.org --type=json --patch '[{"op": "remove", "path": "/spec/conversion"},
		{"op": "add", "path": "/spec/versions/0/schema/openAPIV3Schema/x-kubernetes-preserve-unknown-fields", "value": true}]'
		kubectl -n kubeflow set env deployment/notebook-controller-deployment USE_KUBE_GATEWAY=true`)
	harness.Must(t, err)
	harness.Eventually(t, func() error {
		_, err := o.shell(`echo '{"apiVersion": "kubeflow.org/v1alpha1", "kind": "PVCViewer", "metadata": {"name": "old"}, "spec": {"pvc": "data", "culling": {"enabled": true}}}' |
			kubectl -n "$PROFILE" create --validate=strict -f -`)
		return err
	})

	site := filepath.Join(o.dir, "site")
	report, code := takeOver(t, site)
	if code != 1 || len(report.Problems) != 2 || !regexp.MustCompile(`FieldPruned .*"spec.culling".*/old.*NotCarried USE_KUBE_GATEWAY`).MatchString(fmt.Sprint(report.Problems)) {
		t.Errorf("the code is %d: %+v", code, report.Problems)
	}
	for _, configMap := range build(t, site).only("ConfigMap") {
		if !strings.Contains(fmt.Sprint(configMap.Object["data"]), "ROUTE_IDENTITY_HEADERS:x-site-user") {
			t.Errorf("%s has %v", configMap.GetName(), configMap.Object["data"])
		}
	}
	notebooks := typed[appsv1.Deployment](t, build(t, site).find(t, "Deployment", "notebook-controller-deployment"))
	if limits := managerOf(notebooks.Spec.Template.Spec).Resources.Limits; len(limits) > 0 {
		t.Errorf("a controller that had no limit gets %v", limits)
	}

	// A site that was not written from this cluster is held to the same rules.
	harness.Must(t, os.WriteFile(filepath.Join(site, "kustomization.yaml"), []byte("resources: [../kubeflow-routing/config/overlays/takeover-without-workspaces]"), 0o600))
	report, _ = takeOver(t, site, "--accept-losses")
	if problems := fmt.Sprint(report.Problems); !strings.Contains(problems, "IdentityHeaderOpen") || !strings.Contains(problems, "FieldPruned") ||
		strings.Contains(problems, "NotCarried") || !strings.Contains(fmt.Sprint(report.Notes), "limits.memory is not set") {
		t.Errorf("the report is %+v", report)
	}
}

func TestTheGitOpsRecipePrunesNothingOfTheOtherComponents(t *testing.T) {
	platform, stock := kubeflow(t, "platform"), kubeflow(t, "controllers")
	install(t, stock)
	o := newOperator(t, "REGISTRY=example.test", "VERSION="+version)
	writeKustomization(t, filepath.Join(o.dir, "platform"), platform)
	writeKustomization(t, filepath.Join(o.dir, "controllers"), stock)
	_, err := o.shell(`mkdir example repository
		printf 'resources:\n- ../platform\n- ../controllers\n' > example/kustomization.yaml
		(cd kubeflow-routing/ && tar c config *-controller/config) | tar x -C repository
		cd repository; git init -q; git add .; git -c user.name=test -c user.email=test@example.test commit -qm release; git tag "$VERSION"`)
	harness.Must(t, err)
	installed := build(t, filepath.Join(o.dir, "example"))

	o.variables = append(o.variables, "REPOSITORY=file://"+filepath.Join(o.dir, "repository"))
	_, err = o.shell(`export PATH="$PWD/kubeflow-routing/bin:$PATH"` + "\n" + harness.CodeBlock(t, guide, "# In your repository of manifests"))
	harness.Must(t, err)
	rendered, err := o.shell("sed -i s,../controllers,../site, example/kustomization.yaml; kubectl kustomize example")
	harness.Must(t, err)
	shipped := decode(t, rendered)
	harness.Must(t, shipped.withFewCRDs().apply(applyFlags["another manager"]...))
	for _, object := range installed {
		if byName(shipped)[nameOf(object)] == nil && object.GetKind() != "ConfigMap" {
			t.Errorf("a prune deletes %s", nameOf(object))
		}
	}
	prune(t, installed, shipped)
	awaitRollout(t, stock, "-controller:"+version)
}

func TestUninstallingLeavesNothingThatHangs(t *testing.T) {
	ours := overlay(t, "", "takeover")
	install(t, kubeflow(t, "controllers", "workspaces").withFewCRDs())
	o := newOperator(t)
	kind := decode(t, read(t, process.Root("workspaces-controller", "config", "samples", "jupyterlab.yaml"))).only("WorkspaceKind")[:1]
	kind[0].SetFinalizers([]string{"notebooks.kubeflow.org/workspacekind-protection"})
	kind.create(t)
	harness.Must(t, ours.without(crdKind).apply())
	_, err := o.shell(harness.CodeBlock(t, "guides/install.md", "# Uninstall"))
	harness.Must(t, err)
	for _, object := range ours.only("Deployment", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration") {
		if err := harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object.DeepCopy()); err == nil {
			t.Errorf("%s is left", nameOf(object))
		}
	}
	kind.remove(t)
}
