# One waypoint for all profiles. The controllers take AMBIENT_WAYPOINT=istio-system/waypoint. See docs/guides/ambient.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - admission.yaml
  - default-deny.yaml
  - waypoint.yaml
  - network-policy.yaml
