// Package upstream knows the variables of Kubeflow's proposals for routing, which some distributions
// already set. Our controllers either give one the meaning that it has there, or refuse to start.
package upstream

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var replacements = map[string]string{
	"ROUTING_PROVIDER": "USE_ISTIO and USE_GATEWAY_API",
	"GATEWAY_NAME":     "K8S_GATEWAY_NAME and K8S_GATEWAY_NAMESPACE",
	"GATEWAY_HOSTS":    "ROUTE_HOSTS",
}

// The kubelet gives a pod such variables for each Service in its namespace, and one may be called external-auth.
var (
	serviceLink    = regexp.MustCompile(`_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)$`)
	serviceAddress = regexp.MustCompile(`^(tcp|udp|sctp)://`)
)

// Refuse returns an error for a variable that our controllers do not implement and must not ignore:
// they would delete the routes that it asks for, or publish them without its authorization.
func Refuse(name, value string) error {
	if strings.TrimSpace(value) == "" {
		return nil
	}
	if ours, found := replacements[name]; found {
		return fmt.Errorf("%s is not supported: remove it, and set %s instead", name, ours)
	}
	if name == "ISTIO_USE_NOTEBOOK_SUBDOMAINS" && !isFalse(value) {
		return fmt.Errorf("%s is not supported: each Notebook would move from its own host to the shared one. Remove the variable to accept that", name)
	}
	fromService := serviceLink.MatchString(name) || strings.HasSuffix(name, "_PORT") && serviceAddress.MatchString(value)
	if strings.HasPrefix(name, "EXTERNAL_AUTH_") && !fromService {
		return fmt.Errorf("%s is not supported, and no setting adds external authorization to a route: enforce it at the gateway, then remove the variable", name)
	}
	return nil
}

func isFalse(value string) bool {
	on, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(value)))
	return err == nil && !on
}

// HTTPRoutesOnly reports whether the variables ask for HTTPRoutes in place of VirtualServices, as
// EXPERIMENTAL_USE_GATEWAY_API=true does when USE_ISTIO is unset.
func HTTPRoutesOnly(getenv func(string) string) bool {
	experimental, _ := strconv.ParseBool(strings.ToLower(strings.TrimSpace(getenv("EXPERIMENTAL_USE_GATEWAY_API"))))
	return experimental && strings.TrimSpace(getenv("USE_ISTIO")) == ""
}
