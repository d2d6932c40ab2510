package takeover

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/podenv"
	"github.com/kubeflowrouting/kubeflow-routing/internal/upstream"
)

// checkController compares one controller's live Deployment with the site's.
func (c *checker) checkController(ctx context.Context, p pair) error {
	planned, err := c.plannedSettings(ctx, p)
	if err != nil {
		return fmt.Errorf("read the site's settings for %s: %w", p.object(), err)
	}
	if headers := c.unprotectedHeaders(ctx, planned.Variables); len(headers) > 0 {
		add(&c.Problems, Finding{p.object(), "IdentityHeaderOpen", "Kubeflow trusts " + strings.Join(headers, ", ") + ", which a tenant's route could set",
			"Add that to " + identityHeadersVariable + " in the site, as --overwrite does."})
	}
	if p.live == nil {
		add(&c.Notes, Finding{Object: p.object(), Reason: "NotInstalled", Message: "it does not exist, so the apply installs ours"})
		return nil
	}
	if !equality.Semantic.DeepEqual(p.live.Spec.Selector, p.ours.Spec.Selector) {
		add(&c.Problems, Finding{p.object(), "SelectorDiffers",
			fmt.Sprintf("it selects %s, ours selects %s, and a selector cannot change", metav1.FormatLabelSelector(p.live.Spec.Selector), metav1.FormatLabelSelector(p.ours.Spec.Selector)),
			fmt.Sprintf("Just before the apply, which users' servers outlast: kubectl delete deployment %s --namespace %s --cascade=foreground", p.deployment, p.ours.Namespace)})
	}
	for _, old := range p.liveEnv() {
		c.checkEntry(p, old)
	}
	c.checkSettings(p, planned)
	c.checkFlags(p, planned)
	c.checkMemory(ctx, p)
	c.checkQuotas(ctx, p)
	c.checkReferences(p)
	for _, name := range p.Secrets {
		add(&c.Unread, Finding{Object: p.object(), Reason: "InSecret", Message: "the variables from Secret " + name + " were not read"})
	}
	return nil
}

func (c *checker) plannedSettings(ctx context.Context, p pair) (settings, error) {
	return settingsOf(managerOf(p.ours), c.site.configMaps(c.cluster.ConfigMaps(ctx, p.ours.Namespace)))
}

func (c *checker) checkFlags(p pair, planned settings) {
	kept := slices.Concat(planned.flags, planned.unknownFlags, planned.replacedFlags)
	for _, flag := range slices.Concat(p.flags, p.unknownFlags, p.replacedFlags) {
		switch message := "the site does not carry over the flag " + flag; {
		case slices.Contains(kept, flag):
		case slices.Contains(p.replacedFlags, flag):
			add(&c.Notes, Finding{Object: p.object(), Reason: "Replaced", Message: message})
		default:
			c.lose(p.object(), message, "Add it to the site if docs/reference/settings.md lists it.")
		}
	}
}

// checkEntry predicts how kubectl apply merges one of the live container's variables with ours.
func (c *checker) checkEntry(p pair, old corev1.EnvVar) {
	const rewrite = "Run this command with --overwrite, which moves the variable into the site's ConfigMap."
	ours, from := entryOf(managerOf(p.ours), old.Name), old.ValueFrom
	switch {
	case from == nil && c.site.clearsValue(p.deployment, old.Name):
		if ours.ValueFrom != nil && upstream.Refuse(old.Name, old.Value) == nil {
			add(&c.Notes, Finding{Object: p.object(), Reason: "VariableMoved",
				Message: old.Name + " is set on the Deployment itself, as by kubectl set env; a patch in the site moves it into the ConfigMap"})
		}
	case ours == nil && (from == nil || from.ConfigMapKeyRef != nil):
		add(&c.Problems, Finding{p.object(), "VariableOverrides", old.Name + " is set on the Deployment itself, so it can outlast the apply and override our ConfigMap", rewrite})
	case ours == nil:
	case from == nil && old.Value != "":
		add(&c.Problems, Finding{p.object(), "VariableConflicts", old.Name + " has a value and ours has valueFrom, and the API server refuses the two together", rewrite})
	case from != nil && sourceOf(from) != sourceOf(ours.ValueFrom):
		add(&c.Problems, Finding{p.object(), "VariableConflicts", fmt.Sprintf("%s comes from %s and ours from %s, and the API server refuses the two together", old.Name, sourceOf(from), sourceOf(ours.ValueFrom)),
			fmt.Sprintf("Set it as text, and run this command with --overwrite: kubectl set env deployment/%s --namespace %s --containers %s %s=VALUE", p.deployment, p.ours.Namespace, managerName, old.Name)})
	}
}

func sourceOf(from *corev1.EnvVarSource) string {
	switch {
	case from == nil:
		return "a value"
	case from.ConfigMapKeyRef != nil:
		return "a ConfigMap"
	case from.SecretKeyRef != nil:
		return "a Secret"
	}
	return "a field"
}

func (c *checker) checkSettings(p pair, planned settings) {
	for _, name := range slices.Sorted(maps.Keys(planned.Variables)) {
		value := planned.Variables[name]
		if err := upstream.Refuse(name, value); err != nil {
			add(&c.Problems, Finding{p.object(), "SettingRefused", "ours would not start: " + err.Error(), "Remove " + name + " from the site."})
		}
		if !podenv.IsSetting(name) && !podenv.IsForRuntime(name) && upstream.Refuse(name, value) == nil {
			c.lose(p.object(), name+" is set, and our controllers do not read it", "Look for its counterpart in docs/reference/settings.md, and remove it from the site.")
		}
		if podenv.IsMounted(managerOf(p.live), value) && !podenv.IsMounted(managerOf(p.ours), value) {
			add(&c.Problems, Finding{p.object(), "FileNotMounted", fmt.Sprintf("%s is %s, which is on a volume that our pod lacks", name, value),
				"Add a patch with that volume and its mount to the site."})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Variables)) {
		was := p.Variables[name]
		switch now, err := planned.Variables[name], upstream.Refuse(name, was); {
		case err != nil && c.Written:
			// Once the operator has been told, the site is theirs, and a second run passes.
			add(&c.Problems, Finding{p.object(), "SettingRefused", "the site leaves out a setting that ours refuses: " + err.Error(),
				"Check that routes can do without it, or add our setting to " + c.Kustomization + "."})
		case err != nil && now == "":
			add(&c.Notes, Finding{Object: p.object(), Reason: "SettingRefused", Message: "the site leaves out a setting that ours refuses: " + err.Error()})
		case !sameSetting(was, now) && now == "" && (podenv.IsSetting(name) || podenv.IsForRuntime(name)):
			c.lose(p.object(), fmt.Sprintf("%s is %q, and the site does not set it", name, was), "Add it to the site, as --overwrite does.")
		case !sameSetting(was, now):
			add(&c.Notes, Finding{Object: p.object(), Reason: "SettingChanges", Message: fmt.Sprintf("the site changes %s from %q to %q", name, was, now)})
		}
	}
}
