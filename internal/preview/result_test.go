package preview

import (
	"errors"
	"strings"
	"testing"
)

func TestWhatAResultSaysOfAnOwner(t *testing.T) {
	for want, test := range map[string]struct {
		owner      owner
		hasChanges bool
	}{
		"No pod would restart.":                               {},
		"Objects read: 0.":                                    {owner{deleted: true}, false},
		"Statuses to update: 1.":                              {owner{status: []string{"conditions", "url"}}, false},
		"1 warning InvalidSpec":                               {owner{Findings: Findings{Warnings: []Warning{{Reason: "InvalidSpec"}}}}, false},
		"could not take back:\n  Notebook team/lab: its name": {owner{Findings: Findings{obstacles: []string{"its name"}}}, false},
		"lose their route:\n  Notebook team/lab":              {owner{changes: []change{{verb: verbDelete, kind: httpRoute}}}, true},
		"1 to delete (1 waiting for the gateway).":            {owner{changes: []change{{verb: verbDelete, waits: true}}}, true},
		"or stop:\n  Notebook team/lab: StatefulSet lab stops its pod": {
			owner{changes: []change{{verb: verbChange, kind: "StatefulSet", name: "lab", pods: "stops its pod"}}}, true,
		},
	} {
		test.owner.kind, test.owner.namespace, test.owner.name = "Notebook", "team", "lab"
		if result := (Result{test.owner}); result.HasChanges() != test.hasChanges || !strings.Contains(result.String(), want) {
			t.Errorf("want %q, and changes %t, in:\n%s", want, test.hasChanges, result)
		}
	}
}

func TestACauseThatManyOwnersShareIsGivenOnce(t *testing.T) {
	result := Result{
		{kind: "Notebook", name: "a", Findings: Findings{errs: []error{errors.New("forbidden")}}},
		{kind: "Notebook", name: "b", Findings: Findings{errs: []error{errors.New("forbidden"), errors.New("timeout")}}},
	}
	if err := result.Err(); err == nil || err.Error() != "Notebook a: forbidden\nNotebook b: timeout" {
		t.Errorf("got %v", err)
	}
}
