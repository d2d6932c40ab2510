package options_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/fixture"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

func TestRedirectsAreFollowedForTheStatusOnly(t *testing.T) {
	for _, c := range []struct{ images, pods, want string }{
		{"{id: image}", "{id: pod}", "{{image []} {pod []}} <nil>"},
		{"{id: c}, {id: image, redirect: {to: b}}, {id: b, redirect: {to: c}}", "{id: pod}", "{{c [{image b} {b c}]} {pod []}} <nil>"},
		{"{id: image}, {id: unused, redirect: {to: unused}}", "{id: pod}", "<nil>"},
		{"{id: other}", "{id: other}", `in WorkspaceKind ide, there is no imageConfig "image"`},
		{"{id: image}", "{id: pod, redirect: {to: gone}}", `podConfig "pod" redirects to "gone", which does not exist`},
		{"{id: image, redirect: {to: b}}, {id: b, redirect: {to: b}}", "{id: pod}", `run in a circle through "b"`},
	} {
		choice := fixture.Choice(t, "podTemplate: {options: {imageConfig: {values: ["+c.images+"]}, podConfig: {values: ["+c.pods+"]}}}")
		if got := fmt.Sprint(choice.Status()); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s and %s give %s, not %s", c.images, c.pods, got, c.want)
		}
		if choice.Image != nil && choice.Image.ID != "image" {
			t.Errorf("%s moves the Workspace to %s", c.images, choice.Image.ID)
		}
	}
}

func TestCirclesAndEndsAreThoseOfAPlainWalk(t *testing.T) {
	const size = 8
	id := func(n int) v1beta1.OptionID { return v1beta1.OptionID(fmt.Sprint(n)) }
	var circles, ends int
	for seed := range uint64(500) {
		random, kind := rand.New(rand.NewPCG(seed, 0)), &v1beta1.WorkspaceKind{}
		next := map[int]int{}
		for n := range size {
			option := v1beta1.PodOption{Option: v1beta1.Option{ID: id(n)}}
			if random.IntN(4) > 0 {
				next[n] = random.IntN(size + 1) // the last does not exist
				option.Redirect = &v1beta1.Redirect{To: id(next[n])}
			}
			kind.Spec.PodTemplate.Options.PodConfig.Values = append(kind.Spec.PodTemplate.Options.PodConfig.Values, option)
		}
		list := options.Pods(kind)
		for start := range size {
			at, steps, returns := start, 0, false
			for to, goesOn := next[at]; goesOn && steps <= size; to, goesOn = next[at] {
				at, steps, returns = to, steps+1, returns || to == start
			}
			sound := steps <= size && at < size
			status, err := list.Follow(id(start))
			if list.OnCircles().Has(id(start)) != returns || sound != (err == nil) || sound && (status.Desired != id(at) || len(status.RedirectChain) != steps) {
				t.Fatalf("seed %d: from %d in %v: %v, %v, with circles %v", seed, start, next, status, err, list.OnCircles())
			}
			if returns {
				circles++
			} else if sound {
				ends++
			}
		}
	}
	if circles < 100 || ends < 100 {
		t.Errorf("only %d circles and %d ends were tried", circles, ends)
	}
}

func TestOnlyAPortOfTheChosenImageHasAPath(t *testing.T) {
	choice := fixture.Choice(t, "podTemplate: {ports: [{id: web}, {id: api}], options: {imageConfig: {values: [{id: image, spec: {ports: [{id: web, port: 1}]}}]}}}")
	if web, api := choice.Path("web"), choice.Path("api"); web != "/workspace/connect/team/lab/web/" || api != "" {
		t.Errorf("the paths are %q and %q", web, api)
	}
	if path := fixture.Choice(t, "{}").Path("web"); path != "" {
		t.Errorf("without an image the path is %q", path)
	}
}

func TestAllHold(t *testing.T) {
	known := func() (labels.Set, error) { return labels.Set{"tier": "free"}, nil }
	unknown := func() (labels.Set, error) { return nil, errors.New("unreadable") }
	test := func(selector string, of options.Labels) options.Test {
		return options.Test{Match: fixture.Parse[v1beta1.LabelMatch](t, "selector: {"+selector+"}"), Labels: of}
	}
	const free, paid = "matchLabels: {tier: free}", "matchLabels: {tier: paid}"
	for name, c := range map[string]struct {
		tests        []options.Test
		holds, fails bool
	}{
		"an absent test reads nothing": {[]options.Test{{Labels: unknown}}, true, false},
		"an empty selector":            {[]options.Test{test("", known)}, true, false},
		"one of two":                   {[]options.Test{test(free, known), test(paid, known)}, false, false},
		"an expression":                {[]options.Test{test("matchExpressions: [{key: tier, operator: NotIn, values: [paid]}]", known)}, true, false},
		"labels that are unknown":      {[]options.Test{test("", unknown)}, false, true},
		"a miss before those":          {[]options.Test{test(paid, known), test("", unknown)}, false, false},
		"an invalid selector":          {[]options.Test{test("matchExpressions: [{key: tier, operator: Like}]", known)}, false, true},
	} {
		if holds, err := options.AllHold(c.tests...); holds != c.holds || (err != nil) != c.fails {
			t.Errorf("%s gives %v, %v", name, holds, err)
		}
	}
}
