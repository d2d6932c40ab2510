# The platform's side of ambient mode, for a stock Kubeflow installation. See docs/ambient.md.
#
# The controllers then take K8S_GATEWAY_NAMESPACE=istio-system and AMBIENT_WAYPOINT=istio-system/waypoint.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - gateway.yaml
  - waypoint.yaml
  - default-deny.yaml
  - network-policy.yaml
