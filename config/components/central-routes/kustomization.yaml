# Keeps every HTTPRoute in the namespace kubeflow-routes, which you create and the Gateway must admit.
# It goes with the overlays both and ambient of all four controllers.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - {name: notebook-controller-config, namespace: kubeflow, behavior: merge, literals: [HTTPROUTE_NAMESPACE=kubeflow-routes]}
  - {name: tensorboard-controller-config, namespace: kubeflow, behavior: merge, literals: [HTTPROUTE_NAMESPACE=kubeflow-routes]}
  - {name: pvcviewer-config, namespace: kubeflow, behavior: merge, literals: [HTTPROUTE_NAMESPACE=kubeflow-routes]}
  - {name: workspaces-config, namespace: kubeflow-workspaces, behavior: merge, literals: [HTTPROUTE_NAMESPACE=kubeflow-routes]}
