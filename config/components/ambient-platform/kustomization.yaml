# The platform's side of the overlays both and ambient: the shared waypoint, and a Gateway for HTTPRoutes.
#
# The controllers then take K8S_GATEWAY_NAMESPACE=istio-system and AMBIENT_WAYPOINT=istio-system/waypoint.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - gateway.yaml
components:
  - ../shared-waypoint
