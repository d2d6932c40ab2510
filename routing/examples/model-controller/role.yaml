apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: model-controller
rules:
  - {apiGroups: [""], resources: [services], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [services/status], verbs: [patch]}
  - {apiGroups: [""], resources: [services/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [networking.istio.io, gateway.networking.k8s.io], resources: [gateways, gatewayclasses], verbs: [list, watch]}
  - {apiGroups: [authorino.kuadrant.io], resources: [authconfigs], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [datasciencecluster.opendatahub.io], resources: [datascienceclusters], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  - {apiGroups: [security.istio.io], resources: [authorizationpolicies], verbs: [list, watch]}
  # The rest is for AMBIENT_WAYPOINT.
  - {apiGroups: [security.istio.io], resources: [authorizationpolicies], verbs: [get, create, patch, delete]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
