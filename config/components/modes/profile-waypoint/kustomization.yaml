# VirtualServices, and policies at each profile's own waypoint. Each profile needs profile-waypoint.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../ingress-guards
configMapGenerator:
  - name: config
    behavior: merge
    literals:
      - USE_ISTIO=true
      - USE_GATEWAY_API=false
      - AMBIENT_WAYPOINT=./waypoint
