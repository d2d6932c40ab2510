package guard

import (
	"strconv"
	"testing"
)

func TestAdmitsMore(t *testing.T) {
	const (
		ann, bob = "{from: [{source: {principals: [ann]}}]}", "{from: [{source: {principals: [bob]}}]}"
		both     = "{from: [{source: {principals: [ann, bob]}}]}"
	)
	annWith := func(more string) string { return "{from: [{source: {principals: [ann]}}], " + more + "}" }
	for name, test := range map[string]struct {
		stored, desired string
		more            bool
	}{
		"the same":                       {ann, ann, false},
		"nobody":                         {"", ann, false},
		"a rule is missing":              {ann, ann + "," + bob, false},
		"a principal is missing":         {ann, both, false},
		"a webhook narrowed it":          {annWith("to: [{operation: {notMethods: [TRACE]}}]"), ann, false},
		"it refuses more methods":        {annWith("to: [{operation: {notMethods: [PUT, TRACE]}}]"), annWith("to: [{operation: {notMethods: [PUT]}}]"), false},
		"it has one more condition":      {annWith("when: [{key: a, values: [x]}, {key: b, values: [x]}]"), annWith("when: [{key: a, values: [x, z]}]"), false},
		"a removed rule":                 {ann + "," + bob, ann, true},
		"a removed principal":            {both, ann, true},
		"the last rule was removed":      {ann, "", true},
		"an empty rule":                  {"{}", ann, true},
		"a source without fields":        {"{from: [{source: {}}]}", ann, true},
		"an operation is missing":        {ann, annWith("to: [{operation: {methods: [GET]}}]"), true},
		"it refuses fewer methods":       {annWith("to: [{operation: {notMethods: [PUT]}}]"), annWith("to: [{operation: {notMethods: [PUT, TRACE]}}]"), true},
		"a condition is missing":         {ann, annWith("when: [{key: a, values: [x]}]"), true},
		"another user":                   {annWith("when: [{key: a, values: [z]}]"), annWith("when: [{key: a, values: [x]}]"), true},
		"a condition on another key":     {annWith("when: [{key: b, values: [x]}]"), annWith("when: [{key: a, values: [x]}]"), true},
		"a field that we do not know of": {ann, annWith("unless: [a]"), true},
	} {
		policies := parse(t, Policy("team", "a", "", "rules: ["+test.stored+"]"), Policy("team", "a", "", "rules: ["+test.desired+"]"))
		if got := admitsMore(policies[0].Unstructured, policies[1].Unstructured); got != test.more {
			t.Errorf("%s: got %t", name, got)
		}
	}
	desired := Policy("team", "a", "", "rules: ["+ann+"]")
	for _, stored := range []string{
		Policy("team", "a", `annotations: {istio.io/dry-run: "true"}`, "rules: ["+ann+"]"),
		Policy("team", "a", "", "action: AUDIT, rules: ["+ann+"]"),
		Policy("team", "a", "", "selector: {matchLabels: {a: b}}, rules: ["+ann+"]"),
		Policy("team", "a", "", onWaypoint+", rules: ["+ann+"]"),
	} {
		if policies := parse(t, stored, desired); !admitsMore(policies[0].Unstructured, policies[1].Unstructured) {
			t.Errorf("%s passes", stored)
		}
	}
}

// Allocations stand for work, and do not depend on the machine's load.
func TestRemovingAContributorTakesLinearWork(t *testing.T) {
	work := func(contributors, removed int) float64 {
		var grants []policy
		for i := range contributors {
			grants = append(grants, parse(t, Contributor("team", strconv.Itoa(i)))...)
		}
		service := Service("team", "lab")
		stored, desired := waypointPolicy("lab", grantedRules(service, grants)), waypointPolicy("lab", grantedRules(service, grants[:contributors-removed]))
		return testing.AllocsPerRun(1, func() {
			if admitsMore(stored, desired) != (removed > 0) || admitsMore(desired, stored) {
				t.Error("the verdict is wrong")
			}
		})
	}
	if few, many := work(50, 1), work(500, 1); many > 12*few {
		t.Errorf("50 contributors take %.0f allocations, and 500 take %.0f", few, many)
	}
	if equal, changed := work(500, 0), work(500, 1); equal > changed/2 {
		t.Errorf("an equal policy takes %.0f allocations, and a changed one %.0f", equal, changed)
	}
}
