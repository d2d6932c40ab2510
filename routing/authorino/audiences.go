package authorino

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
)

// inClusterAudience is the API server's on OpenShift, and on some clouds whose issuer is another.
const inClusterAudience = "https://kubernetes.default.svc"

// serverAudiences finds the audiences that stand for the API server itself.
type serverAudiences struct {
	server        rest.Interface
	clusterDomain string
	found         atomic.Pointer[[]string]
}

// get asks once for the issuer of ServiceAccount tokens, which is the API server's audience unless
// --api-audiences is set. Every ServiceAccount may read it. For a user who may not, it assumes kubeadm's.
func (a *serverAudiences) get(ctx context.Context) ([]string, error) {
	if found := a.found.Load(); found != nil {
		return *found, nil
	}
	discovered := struct{ Issuer string }{inClusterAudience + "." + a.clusterDomain}
	body, err := a.server.Get().AbsPath("/.well-known/openid-configuration").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &discovered)
	}
	if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("read the API server's token issuer: %w", err)
	}
	found := sets.List(sets.New(inClusterAudience, discovered.Issuer))
	a.found.Store(&found)
	return found, nil
}
