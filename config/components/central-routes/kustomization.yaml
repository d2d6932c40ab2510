# Keeps every HTTPRoute in the namespace kubeflow-routes, which you create and the Gateway must admit.
# It goes with the overlays both and ambient, with or without workspaces.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ConfigMap, name: (notebook-controller|tensorboard-controller|pvcviewer|workspaces)-config}
    patch: |
      - {op: add, path: /data/HTTPROUTE_NAMESPACE, value: kubeflow-routes}
