package childset

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
)

// The digest is that of `printf 'notebook.kubeflow.org/3.d/3.d' | sha256sum`.
func TestHashedNamesNeverChange(t *testing.T) {
	if got := hashedName("3.d", "notebook.kubeflow.org/3.d"); got != "x3-d-29fbad25" {
		t.Errorf("got %s", got)
	}
}

func FuzzHashedNamesSuitEveryKind(f *testing.F) {
	for _, seed := range []string{"", "7", "a.b", "-", "Ünï", strings.Repeat("a.", 126)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		hashed := hashedName(name, "salt")
		if problems := validation.IsDNS1035Label(hashed); len(problems) > 0 || len(hashed) > 52 || hashed == hashedName(name+".", "salt") {
			t.Errorf("%q gives %q: %v", name, hashed, problems)
		}
	})
}
