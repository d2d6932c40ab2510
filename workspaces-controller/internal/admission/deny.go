package admission

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

func (f *findings) checkNotDenied(workspace *v1beta1.Workspace, kind *v1beta1.WorkspaceKind, namespace options.Labels) {
	image, pod := options.Images(kind).LabelsFor(workspace), options.Pods(kind).LabelsFor(workspace)
	testsOf := func(match v1beta1.FilterMatch) []options.Test {
		return []options.Test{{Match: match.MatchNamespace, Labels: namespace}, {Match: match.MatchImageConfig, Labels: image}, {Match: match.MatchPodConfig, Labels: pod}}
	}
	check := func(scope v1beta1.FilterScope, at *field.Path, chosen string) {
		if cause := denial(kind.Spec.FilterRules, scope, testsOf); cause != "" {
			f.add(checkFilterRules, field.Invalid(at, chosen, cause))
		}
	}
	chosen := workspace.Spec.PodTemplate.Options
	check(v1beta1.ScopeKind, specPath.Child("kind"), kind.Name)
	check(v1beta1.ScopeImageConfig, templatePath.Child("options", "imageConfig"), string(chosen.ImageConfig))
	check(v1beta1.ScopePodConfig, templatePath.Child("options", "podConfig"), string(chosen.PodConfig))
}

// denial returns why the first matching rule of the scope denies, or "" if it does not.
func denial(rules []v1beta1.FilterRule, scope v1beta1.FilterScope, testsOf func(v1beta1.FilterMatch) []options.Test) string {
	for i, rule := range rules {
		if rule.Scope != scope {
			continue
		}
		var tests []options.Test
		for _, match := range rule.Match {
			tests = append(tests, testsOf(match)...)
		}
		switch matches, err := options.AllHold(tests...); {
		case err != nil:
			return fmt.Sprintf("the WorkspaceKind's spec.filterRules[%d] cannot be evaluated: %v", i, err)
		case !matches:
		case rule.Effect.API == nil || !rule.Effect.API.Deny:
			return ""
		case rule.Effect.API.DenyMessage != nil:
			return "denied by the WorkspaceKind: " + rule.Effect.API.DenyMessage.Text
		default:
			return "denied by the WorkspaceKind's filter rules"
		}
	}
	return ""
}
