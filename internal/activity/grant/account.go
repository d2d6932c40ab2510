package grant

import (
	"errors"
	"flag"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

// Account is the ServiceAccount that probes come from.
type Account struct{ Namespace, Name string }

// BindFlags reads the environment and defines the flag.
func (a *Account) BindFlags(flags *flag.FlagSet) error {
	return envflag.Var(flags, a, parseAccount, "probe-service-account",
		"The controller's own ServiceAccount as namespace/name, to which it grants the paths of its activity probe.", "PROBE_SERVICE_ACCOUNT")
}

func parseAccount(text string) (Account, error) {
	namespace, name, _ := strings.Cut(strings.ToLower(text), "/")
	account := Account{strings.TrimSpace(namespace), strings.TrimSpace(name)}
	if len(validation.IsDNS1123Label(account.Namespace))+len(validation.IsDNS1123Subdomain(account.Name)) > 0 {
		return Account{}, errors.New("it takes a ServiceAccount as namespace/name")
	}
	return account, nil
}

func (a Account) String() string { return a.Namespace + "/" + a.Name }

// Principal is the account's identity in the mesh.
func (a Account) Principal(trustDomain string) string {
	return trustDomain + "/ns/" + a.Namespace + "/sa/" + a.Name
}
