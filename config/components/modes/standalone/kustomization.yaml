# No routes, for a cluster without a mesh.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: config
    behavior: merge
    literals:
      - USE_ISTIO=false
      - USE_GATEWAY_API=false
      # With no login at a gateway, each server checks its own token.
      - ROUTE_REMOVE_AUTHORIZATION=false
