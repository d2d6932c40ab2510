package publish

import (
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/testing/protocmp"
)

// differingFields names the fields in which two specs differ. It leaves out their values, since a
// header may hold a secret.
func differingFields(before, after any) []string {
	var found fieldReporter
	cmp.Equal(before, after, protocmp.Transform(), cmpopts.EquateEmpty(), cmp.Reporter(&found))
	return slices.Compact(found.fields)
}

type fieldReporter struct {
	path   cmp.Path
	fields []string
}

func (r *fieldReporter) PushStep(step cmp.PathStep) { r.path = append(r.path, step) }

func (r *fieldReporter) PopStep() { r.path = r.path[:len(r.path)-1] }

func (r *fieldReporter) Report(result cmp.Result) {
	if result.Equal() {
		return
	}
	var field strings.Builder
	for i, step := range r.path {
		switch step := step.(type) {
		case cmp.StructField:
			// An embedded struct has no name in YAML.
			if name, _, _ := strings.Cut(r.path[i-1].Type().Field(step.Index()).Tag.Get("json"), ","); name != "" {
				field.WriteString("." + name)
			}
		case cmp.MapIndex: // protocmp gives a message as a map of its fields
			field.WriteString("." + step.Key().String())
		case cmp.SliceIndex:
			before, after := step.SplitKeys()
			field.WriteString("[" + strconv.Itoa(max(before, after)) + "]")
		}
	}
	r.fields = append(r.fields, "spec"+field.String())
}
