package admission

import (
	"fmt"
	"regexp"
	"strings"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/probe"
)

// Linux reads no more of a script's first line.
const maxShebangLength = 255

var shebang = regexp.MustCompile(`^#![ \t]*\S`)

func (f *findings) checkProbe(kind *v1beta1.WorkspaceKind) {
	spec, at := kind.Spec.PodTemplate.ActivityProbe, templatePath.Child("activityProbe")
	if spec == nil {
		return
	}
	if spec.Jupyter != nil && options.KindPort(kind, spec.Jupyter.PortID) == nil {
		f.add(refuse, field.Invalid(at.Child("jupyter", "portId"), string(spec.Jupyter.PortID), "must be in spec.podTemplate.ports"))
	}
	if spec.PodExec == nil {
		return
	}
	script, at := probe.UnixScript(spec.PodExec.Script), at.Child("podExec", "script")
	if first, _, _ := strings.Cut(script, "\n"); !shebang.MatchString(first) || len(first) > maxShebangLength {
		f.add(refuse, field.Invalid(at, first, fmt.Sprintf(`the first line must be "#!" and an interpreter, within %d bytes`, maxShebangLength)))
	}
	if script != spec.PodExec.Script {
		f.add(warn, field.Invalid(at, spec.PodExec.Script, "has CRLF line ends, which are run as LF"))
	}
}

func (f *findings) checkActivityRules(kind *v1beta1.WorkspaceKind) {
	spec := kind.Spec.PodTemplate.ActivityProbe
	var catchAll *field.Path
	for i, rule := range kind.Spec.ActivityRules {
		at := specPath.Child("activityRules").Index(i)
		f.checkSelector(at.Child("match", "matchNamespace"), rule.Match.MatchNamespace)
		f.checkSelector(at.Child("match", "matchPodConfig"), rule.Match.MatchPodConfig)
		if rule.Effect.PauseWorkspace == nil {
			continue
		}
		if catchAll != nil {
			f.add(refuse, field.Forbidden(at, fmt.Sprintf("is never reached: %s matches every Workspace, so it must come last", catchAll)))
		} else if rule.Match == (v1beta1.ActivityMatch{}) {
			catchAll = at
		}
		switch idle := rule.Config.SecondsSinceActive; {
		case !*rule.Effect.PauseWorkspace:
		case spec == nil:
			f.add(refuse, field.Forbidden(at.Child("effect", "pauseWorkspace"), "needs spec.podTemplate.activityProbe"))
		case idle < 2*spec.ProbeIntervalSeconds:
			f.add(warn, field.Invalid(at.Child("config", "secondsSinceActive"), idle,
				fmt.Sprintf("is under twice probeIntervalSeconds (%d), so a single probe may pause a Workspace", spec.ProbeIntervalSeconds)))
		}
	}
}

func (f *findings) checkFilterRules(rules []v1beta1.FilterRule) {
	for i, rule := range rules {
		at := specPath.Child("filterRules").Index(i)
		ui, api := rule.Effect.UI, rule.Effect.API
		if acts := ui != nil && ui.Hide || api != nil && (api.Hide || api.Deny); !acts {
			f.add(refuse, field.Required(at.Child("effect"), "one of ui.hide, api.hide and api.deny must be true"))
		}
		for j, match := range rule.Match {
			at := at.Child("match").Index(j)
			f.checkSelector(at.Child("matchNamespace"), match.MatchNamespace)
			f.checkSelector(at.Child("matchImageConfig"), match.MatchImageConfig)
			f.checkSelector(at.Child("matchPodConfig"), match.MatchPodConfig)
			if rule.Scope == v1beta1.ScopeKind && match.MatchNamespace == nil {
				f.add(refuse, field.Forbidden(at, "the scope WORKSPACE_KIND allows only matchNamespace"))
			}
		}
	}
}

func (f *findings) checkSelector(at *field.Path, match *v1beta1.LabelMatch) {
	if match != nil {
		f.add(refuse, metavalidation.ValidateLabelSelector(&match.Selector, metavalidation.LabelSelectorValidationOptions{}, at.Child("selector"))...)
	}
}
