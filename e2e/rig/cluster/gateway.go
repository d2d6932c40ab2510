package cluster

import (
	"context"
	"fmt"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// GatewayManifests is a format that takes Traefik's port. Its Gateway has the name that the controllers expect by default.
const GatewayManifests = `
apiVersion: v1
kind: Namespace
metadata: {name: kubeflow}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: traefik}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: kubeflow-gateway, namespace: kubeflow}
spec:
  gatewayClassName: traefik
  listeners:
    - {name: web, protocol: HTTP, port: %[1]d, allowedRoutes: {namespaces: {from: All}}}
`

// No Istio runs, but without this its VirtualServices would be reported as not served.
const istioGateway = `---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: kubeflow-gateway, namespace: kubeflow}
spec:
  servers: [{port: {name: http, protocol: HTTP, number: %[1]d}, hosts: ["*"]}]
`

func (c *Cluster) startGateway(ctx context.Context, options Options) error {
	address := process.FreeAddress()
	c.GatewayURL = "http://" + address
	if err := c.Create(ctx, strings.NewReader(fmt.Sprintf(GatewayManifests+istioGateway, netip.MustParseAddrPort(address).Port()))); err != nil {
		return err
	}
	flags := []string{
		"--providers.kubernetesgateway=true", "--entrypoints.web.address=" + address,
		fmt.Sprint("--entrypoints.web.http.encodedcharacters.allowencodedslash=", !options.RefuseEncodedSlashes),
		"--providers.providersthrottleduration=100ms", "--global.checknewversion=false", "--global.sendanonymoususage=false",
	}
	traefik, err := c.run("traefik", append(flags, options.TraefikFlags...)...)
	if err != nil {
		return err
	}
	return traefik.Await(ctx, func() bool {
		gateway := &gatewayv1.Gateway{}
		return c.Client.Get(ctx, client.ObjectKey{Namespace: "kubeflow", Name: "kubeflow-gateway"}, gateway) == nil &&
			meta.IsStatusConditionTrue(gateway.Status.Conditions, string(gatewayv1.GatewayConditionProgrammed)) && process.Listening(address)
	})
}
