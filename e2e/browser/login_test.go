//go:build browser

package browser_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const (
	loginAddress    = process.Loopback + ":4180"
	providerAddress = process.Loopback + ":5556"

	// oauth2-proxy only answers the gateway's checks, and reaches the provider past the gateway.
	loginConfig = `
provider = "oidc"
skip_oidc_discovery = true
oidc_issuer_url = %q
redeem_url = %q
oidc_jwks_url = %q
client_id = %q
client_secret = %q
redirect_url = "/oauth2/callback"
relative_redirect_url = true
scope = "openid email"
email_domains = ["*"]
http_address = %q
upstreams = ["static://200"]
reverse_proxy = true
skip_provider_button = true
skip_auth_routes = ["^/oauth2/", "^/dex/"]
api_routes = ["/api/"]
cookie_name = "oauth2_proxy_kubeflow"
cookie_secret = "only-for-this-test-0123456789abc"
`
	loginOnOneHost = `login_url = "/dex/auth"`
)

// login is oauth2-proxy with a mock OIDC provider, which logs in whoever comes, without a form.
type login struct {
	provider *mockoidc.MockOIDC
	proxy    *process.Process
}

func startLogin(t *testing.T, moreConfig string) *login {
	t.Helper()
	provider, err := mockoidc.NewServer(nil)
	harness.Must(t, err)
	listener, err := net.Listen("tcp", providerAddress)
	harness.Must(t, err)
	harness.Must(t, provider.Start(listener, nil))
	t.Cleanup(func() { harness.Must(t, provider.Server.Close()) })
	l := &login{provider: provider}
	l.configure(t, moreConfig)
	return l
}

// configure restarts oauth2-proxy. The cookies that it has issued stay valid.
func (l *login) configure(t *testing.T, moreConfig string) {
	t.Helper()
	if l.proxy != nil {
		l.proxy.Stop()
	}
	path := filepath.Join(t.TempDir(), "oauth2-proxy.cfg")
	provider := l.provider
	config := fmt.Sprintf(loginConfig, provider.Issuer(), provider.TokenEndpoint(), provider.JWKSEndpoint(), provider.ClientID, provider.ClientSecret, loginAddress)
	harness.Must(t, os.WriteFile(path, []byte(config+moreConfig), 0o600))
	l.proxy = startProgram(t, exec.Command(os.Getenv("OAUTH2_PROXY"), "--config="+path), loginAddress)
}

// checkCount counts the logins since oauth2-proxy's last start.
func (l *login) checkCount(t *testing.T, want int) {
	t.Helper()
	if got := strings.Count(l.proxy.Log(), "[AuthSuccess]"); got != want {
		t.Errorf("there were %d logins, not %d", got, want)
	}
}

// startProgram returns once the program listens. It runs until the test ends.
func startProgram(t *testing.T, command *exec.Cmd, address string) *process.Process {
	t.Helper()
	running, err := process.Start(command, filepath.Join(t.TempDir(), "log"))
	harness.Must(t, err)
	t.Cleanup(func() {
		running.Kill()
		if log := running.Log(); t.Failed() {
			t.Logf("the log of %s ends with:\n%s", filepath.Base(command.Path), log[max(0, len(log)-2000):])
		}
	})
	harness.Must(t, running.Await(t.Context(), func() bool { return process.Listening(address) }))
	return running
}
