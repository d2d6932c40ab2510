# HTTPRoutes, and policies at the waypoint. It needs ambient-platform.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../ingress-guards
configMapGenerator:
  - name: config
    behavior: merge
    literals:
      - USE_ISTIO=false
      - USE_GATEWAY_API=true
      - K8S_GATEWAY_NAMESPACE=istio-system
      - AMBIENT_WAYPOINT=istio-system/waypoint
