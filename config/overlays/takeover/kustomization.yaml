# Replaces all four of Kubeflow's controllers, in sidecar mode. For another mode, put the same
# components on that mode's overlay. See docs/guides/replacing-kubeflow.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../sidecar
components:
  - ../../components/takeover
  - ../../components/takeover-permissions
