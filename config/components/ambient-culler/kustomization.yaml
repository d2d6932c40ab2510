# A culler must be in ambient mode itself: with a sidecar it bypasses the waypoint, and is refused. It then keeps its
# identity only towards sidecars that have ISTIO_META_ENABLE_HBONE. See docs/guides/ambient.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/metadata/labels/istio.io~1dataplane-mode
        value: ambient
      - op: add
        path: /spec/template/metadata/labels/sidecar.istio.io~1inject
        value: "false"
