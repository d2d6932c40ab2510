package envflag_test

import (
	"flag"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/utils/ptr"

	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/lists"
)

func FuzzAVariableAndItsFlagAgree(f *testing.F) {
	for _, text := range []string{"", " ", "true", " FALSE\r\n", "1", "0", "-1", "+7", "2147483648", "a, b,,c ,", ",", "\xff"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "\x00", "") // which no variable can hold
		read(t, text, true, envflag.Bool)
		if number := read(t, text, int32(1), envflag.Positive[int32]); number < 1 {
			t.Errorf("%q gives %d", text, number)
		}
		if items := read(t, text, nil, lists.Split); slices.ContainsFunc(items, func(item string) bool {
			return item == "" || item != strings.TrimSpace(item) || strings.Contains(item, ",")
		}) {
			t.Errorf("%q gives the items %q", text, items)
		}
	})
}

// read returns the setting, after checking the rules that hold for every type.
func read[T any](t *testing.T, text string, initial T, parse func(string) (T, error)) T {
	define := func(variable string) (*T, flag.Value, error) {
		t.Setenv("FUZZED", variable)
		target, flags := ptr.To(initial), flag.NewFlagSet("", flag.ContinueOnError)
		err := envflag.Var(flags, target, parse, "fuzzed", "", "FUZZED")
		return target, flags.Lookup("fuzzed").Value, err
	}
	fromVariable, printed, err := define(text)
	if err != nil && !strings.HasPrefix(err.Error(), "FUZZED is ") {
		t.Errorf("the error for %q does not name the variable: %v", text, err)
	}
	if (err != nil || strings.TrimSpace(text) == "") && !reflect.DeepEqual(*fromVariable, initial) {
		t.Errorf("%q is bad or empty, and changed the value to %v", text, *fromVariable)
	}
	fromFlag, value, _ := define("")
	if flagErr := value.Set("\t" + text + " \r\n"); (flagErr == nil) != (err == nil) || !reflect.DeepEqual(*fromFlag, *fromVariable) {
		t.Errorf("%q gives %v, %v in a variable, and %v, %v in a flag with spaces", text, *fromVariable, err, *fromFlag, flagErr)
	}
	if again, _, err := define(printed.String()); err != nil || !reflect.DeepEqual(*again, *fromVariable) {
		t.Errorf("%v is printed as %q, which gives %v, %v", *fromVariable, printed, *again, err)
	}
	return *fromVariable
}
