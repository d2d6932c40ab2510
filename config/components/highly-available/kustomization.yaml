# Two replicas of each controller, with a disruption budget. It goes with any overlay in config/overlays, and before
# the component without-workspaces. Add it only after a takeover: two of Kubeflow's controllers take no lease, and
# would run beside ours.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - budgets.yaml
patches:
  - path: deployment.yaml
    target:
      kind: Deployment
      name: (notebook-controller-deployment|tensorboard-controller-deployment|pvcviewer-controller-manager|workspaces-controller)
# The overlay standalone gives these two namespaces of their own.
replacements:
  - source: {kind: Deployment, name: notebook-controller-deployment, fieldPath: metadata.namespace}
    targets:
      - select: {kind: PodDisruptionBudget, name: notebook-controller}
        fieldPaths: [metadata.namespace]
  - source: {kind: Deployment, name: tensorboard-controller-deployment, fieldPath: metadata.namespace}
    targets:
      - select: {kind: PodDisruptionBudget, name: tensorboard-controller}
        fieldPaths: [metadata.namespace]
