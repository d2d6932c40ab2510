package grant

import (
	"regexp"
	"strings"
	"testing"
)

func TestTheProbesAccount(t *testing.T) {
	if account, err := parseAccount("Kubeflow / Prober"); err != nil || account.Principal("example.org") != "example.org/ns/kubeflow/sa/prober" {
		t.Errorf("got %v, %v", account, err)
	}
	for _, bad := range []string{"prober", "kubeflow/*", "/prober", "a/b/c"} {
		if _, err := parseAccount(bad); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func FuzzAnAccountIsOnePrincipal(f *testing.F) {
	onePrincipal := regexp.MustCompile(`^mesh/ns/[-a-z0-9]+/sa/[-.a-z0-9]+$`)
	for _, text := range []string{"", "/", "a", "kubeflow/controller", " Kubeflow / A.b", "a.b/c", "a/b/sa/c", "a/*", "*/b", "\u212A/a"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		account, err := parseAccount(text)
		if spaced, _ := parseAccount(" " + strings.ReplaceAll(text, "/", "\t/ ") + "\r\n"); spaced != account {
			t.Errorf("%q gives %s, and with spaces %s", text, account, spaced)
		}
		if err != nil {
			return
		}
		if again, err := parseAccount(strings.ToUpper(account.String())); err != nil || again != account {
			t.Errorf("%s reads back in capitals as %s, %v", account, again, err)
		}
		// Istio takes a star in a principal for a wildcard.
		if principal := account.Principal("mesh"); !onePrincipal.MatchString(principal) {
			t.Errorf("%q gives the principal %q", text, principal)
		}
	})
}
