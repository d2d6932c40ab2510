# Replaces the three controllers of a stock Kubeflow, which has no workspaces, in sidecar mode.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../takeover
components:
  - ../../components/without-workspaces
