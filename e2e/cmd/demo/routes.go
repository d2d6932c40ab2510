package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
)

const announcePeriod = 500 * time.Millisecond

// announceRoutes prints each route's URL once it answers through the gateway, until ctx ends.
func announceRoutes(ctx context.Context, local *cluster.Cluster, token string) {
	announced := sets.New[string]()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		var routes gatewayv1.HTTPRouteList
		if local.Client.List(ctx, &routes) != nil {
			return
		}
		for _, route := range routes.Items {
			for _, rule := range route.Spec.Rules {
				if len(rule.BackendRefs) == 0 || len(rule.Matches) == 0 || len(route.OwnerReferences) == 0 {
					continue
				}
				owner := route.OwnerReferences[0]
				url := local.GatewayURL + strings.TrimSuffix(*rule.Matches[0].Path.Value, "/") + "/"
				if owner.Kind == "Notebook" || owner.Kind == "Workspace" {
					url += "?token=" + token
				}
				if !announced.Has(url) && cluster.AnswersOK(ctx, url) {
					announced.Insert(url)
					fmt.Printf("%s %s/%s is at %s\n", owner.Kind, route.Namespace, owner.Name, url)
				}
			}
		}
	}, announcePeriod)
}
