package takeover

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/kubeflowrouting/kubeflow-routing/internal/upstream"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
)

type fields = map[string]any

// kustomization has its fields in the order in which people read them, unlike kustomize's own type.
type kustomization struct {
	APIVersion         string                `yaml:"apiVersion"`
	Kind               string                `yaml:"kind"`
	Resources          []string              `yaml:"resources"`
	Components         []string              `yaml:"components,omitempty"`
	Images             []types.Image         `yaml:"images"`
	ConfigMapGenerator []types.ConfigMapArgs `yaml:"configMapGenerator,omitempty"`
	Patches            []types.Patch         `yaml:"patches,omitempty"`
}

// writeSite writes a mode's overlay, the takeover's components, the images, and all that the live objects would lose.
func (c *checker) writeSite(ctx context.Context, options Options) error {
	site, err := baseSite(ctx, c.cluster, options)
	if err != nil {
		return err
	}
	// What has to be carried is the difference from this base, which is built where the site will be.
	base, err := renderAs(c.Kustomization, site)
	if err != nil {
		return err
	}
	if err := c.load(ctx, base); err != nil {
		return err
	}
	for _, p := range c.pairs {
		if err := c.addSettings(ctx, &site, p, options); err != nil {
			return err
		}
	}
	for _, object := range c.site {
		patches, err := c.carry(ctx, object)
		if err != nil {
			return err
		}
		site.Patches = append(site.Patches, patches...)
	}
	text, err := marshal(site)
	if err != nil {
		return err
	}
	return os.WriteFile(c.Kustomization, []byte("# Written by kubectl routing takeover, from the live objects. Edit it, and keep it.\n"+text), 0o644)
}

func baseSite(ctx context.Context, cluster *read.Cluster, options Options) (site kustomization, _ error) {
	from := source(options.Source)
	if err := from.validate(); err != nil {
		return site, err
	}
	mode, err := modeOf(ctx, cluster, options)
	if err != nil {
		return site, err
	}
	folder, err := from.config("", "overlays", mode)
	if err != nil {
		return site, err
	}
	overlay, err := render(folder)
	if err != nil {
		return site, err
	}
	pairs, err := readLiveControllers(ctx, cluster, overlay)
	if err != nil {
		return site, err
	}
	if err := os.MkdirAll(options.Dir, 0o755); err != nil {
		return site, err
	}
	folder, err = from.config(options.Dir, "overlays", mode)
	if err != nil {
		return site, err
	}
	site = kustomization{APIVersion: types.KustomizationVersion, Kind: types.KustomizationKind, Resources: []string{folder}}
	for _, component := range componentsFor(pairs) {
		if err := site.addComponent(options, component); err != nil {
			return site, err
		}
	}
	return site, nil
}

func (k *kustomization) addComponent(options Options, name string) error {
	folder, err := source(options.Source).config(options.Dir, "components", name)
	k.Components = append(k.Components, folder)
	return err
}

// addSettings adds a controller's image, variables and flags.
func (c *checker) addSettings(ctx context.Context, site *kustomization, p pair, options Options) error {
	site.Images = append(site.Images, types.Image{Name: p.name, NewName: path.Join(options.Registry, p.name), NewTag: options.Tag})
	defaults, err := c.plannedSettings(ctx, p)
	if err != nil {
		return err
	}
	if headers := c.unprotectedHeaders(ctx, p.Variables); len(headers) > 0 {
		listed := strings.Trim(p.Variables[identityHeadersVariable]+","+strings.Join(headers, ","), ",")
		variables := map[string]string{}
		maps.Copy(variables, p.Variables)
		variables[identityHeadersVariable] = listed
		p.Variables = variables
	}
	if literals := p.literals(defaults.Variables, options.Mode != ""); len(literals) > 0 {
		site.ConfigMapGenerator = append(site.ConfigMapGenerator, types.ConfigMapArgs{GeneratorArgs: types.GeneratorArgs{
			Namespace: p.ours.Namespace, Name: p.configMap, Behavior: "merge", KvPairSources: types.KvPairSources{LiteralSources: literals},
		}})
	}
	if patch := p.patch(); patch != nil {
		text, err := marshal(patch)
		if err != nil {
			return err
		}
		site.Patches = append(site.Patches, types.Patch{Patch: text})
	}
	if p.setsViewerPrefixes() {
		return site.addComponent(options, "viewer-prefixes")
	}
	return nil
}

var modes = []string{"ambient", "both", "profile-waypoint", "sidecar", "standalone", "waypoint"}

func modeOf(ctx context.Context, cluster *read.Cluster, options Options) (string, error) {
	switch standalone := (client.ObjectKey{Namespace: "notebook-controller-system", Name: controllers[0].deployment}); {
	case slices.Contains(modes, options.Mode):
		return options.Mode, nil
	case options.Mode != "":
		return "", fmt.Errorf("--mode is %q: it takes one of %s", options.Mode, strings.Join(modes, ", "))
	case cluster.Get(ctx, standalone, &appsv1.Deployment{}) == nil:
		return "standalone", nil
	}
	return "sidecar", nil
}

func componentsFor(pairs []pair) []string {
	components := []string{"takeover", "takeover-permissions"}
	for _, p := range pairs {
		switch {
		case p.name != workspacesName:
		case p.live == nil:
			components = append(components, "without-workspaces")
		case equality.Semantic.DeepEqual(p.live.Spec.Selector, p.ours.Spec.Selector):
			// A mode's own overlay installed it, so this is an upgrade, and the selector has to stay.
			return nil
		}
	}
	return components
}

func (p pair) setsViewerPrefixes() bool {
	return p.name == "pvcviewer-controller" && p.Variables["ALLOWED_BASE_PREFIXES"] != ""
}

// literals leaves the back ends to the mode where it can, or the site would override every later mode.
func (p pair) literals(defaults map[string]string, modeIsChosen bool) (literals []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Variables)) {
		value := p.Variables[name]
		if (name == useIstio || name == useGatewayAPI) && (modeIsChosen || sameSetting(value, defaults[name])) || upstream.Refuse(name, value) != nil {
			continue
		}
		if strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'") {
			value = `"` + value + `"` // kustomize strips one pair
		}
		literals = append(literals, name+"="+value)
	}
	return literals
}

// patch keeps the flags, and points the old Deployment's variables at our ConfigMap. An apply leaves
// an entry behind unless it names it, and that entry would win over the ConfigMap. It is nil if
// there is nothing to do.
func (p pair) patch() fields {
	ours, container := managerOf(p.ours), fields{"name": managerName}
	var env []fields
	for _, old := range p.liveEnv() {
		entry := fields{"name": old.Name, "valueFrom": fields{"configMapKeyRef": fields{"name": p.configMap, "key": old.Name, "optional": true}}}
		switch {
		case slices.Contains(p.Unknown, old.Name):
			continue
		case old.ValueFrom == nil:
			// This clears the old value, which the API server would refuse beside valueFrom.
			entry["value"] = ""
		case entryOf(ours, old.Name) != nil:
			continue
		}
		env = append(env, entry)
	}
	if len(env) > 0 {
		container["env"] = env
	}
	if len(p.flags) > 0 {
		container["args"] = slices.Concat(ours.Args, p.flags)
	}
	if len(container) == 1 {
		return nil
	}
	return fields{
		"apiVersion": "apps/v1", "kind": "Deployment", "metadata": fields{"name": p.deployment, "namespace": p.ours.Namespace},
		"spec": fields{"template": fields{"spec": fields{"containers": []fields{container}}}},
	}
}

func entryOf(container *corev1.Container, name string) *corev1.EnvVar {
	if i := slices.IndexFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == name }); i >= 0 {
		return &container.Env[i]
	}
	return nil
}

// marshal indents lists as the docs do, whose commands edit the file.
func marshal(value any) (string, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(value), encoder.Close())
	return text.String(), err
}
