//go:build browser

package browser_test

import (
	"fmt"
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
	loginAddress = process.Loopback + ":4180"

	// As on Kubeflow, oauth2-proxy only answers the gateway's checks, and its redirect URL is on the visited host.
	loginConfig = `
provider = "oidc"
oidc_issuer_url = %q
client_id = %q
client_secret = %q
scope = "openid email"
email_domains = ["*"]
http_address = %q
upstreams = ["static://200"]
reverse_proxy = true
skip_provider_button = true
skip_auth_routes = ["^/oauth2/"]
api_routes = ["/api/"]
cookie_name = "oauth2_proxy_kubeflow"
cookie_secret = "only-for-this-test-0123456789abc"
`
)

// login is oauth2-proxy with a mock OIDC provider, which logs in whoever comes, without a form.
type login struct {
	provider *mockoidc.MockOIDC
	proxy    *process.Process
}

func startLogin(t *testing.T, moreConfig string) *login {
	t.Helper()
	provider, err := mockoidc.Run()
	harness.Must(t, err)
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
	config := fmt.Sprintf(loginConfig, l.provider.Issuer(), l.provider.ClientID, l.provider.ClientSecret, loginAddress)
	harness.Must(t, os.WriteFile(path, []byte(config+moreConfig), 0o600))
	l.proxy = startProgram(t, exec.Command(os.Getenv("OAUTH2_PROXY"), "--config="+path), loginAddress)
}

// logins counts those since oauth2-proxy's last start.
func (l *login) logins() int { return strings.Count(l.proxy.Log(), "[AuthSuccess]") }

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
