package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// NewEnvironment returns an API server with Istio's and the Gateway API's CRDs, not yet started.
func NewEnvironment(crdPaths ...string) (*envtest.Environment, error) {
	istio, istioErr := moduleFolder("istio.io/api")
	gatewayAPI, gatewayErr := moduleFolder("sigs.k8s.io/gateway-api")
	if err := errors.Join(istioErr, gatewayErr); err != nil {
		return nil, fmt.Errorf("locate the CRDs: %w", err)
	}
	return &envtest.Environment{
		CRDDirectoryPaths:     append([]string{filepath.Join(istio, "kubernetes"), filepath.Join(gatewayAPI, "config", "crd", "standard")}, crdPaths...),
		ErrorIfCRDPathMissing: true,
		// A test must never reach the cluster in its runner's kubeconfig.
		UseExistingCluster: new(false),
		// envtest's own limits, of 20 s and 10 s, are too short for a busy machine.
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  2 * time.Minute,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: 2 * time.Minute},
	}, nil
}

// moduleFolder asks for a download, since a vendor folder holds only Go packages, and so no CRDs.
func moduleFolder(module string) (string, error) {
	out, err := exec.CommandContext(context.Background(), "go", "mod", "download", "-json", module).Output()
	var found struct{ Dir, Error string }
	if err = errors.Join(err, json.Unmarshal(out, &found)); err != nil {
		return "", fmt.Errorf("go mod download %s: %s: %w", module, found.Error, err)
	}
	return found.Dir, nil
}
