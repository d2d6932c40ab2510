# Admits the Jupyter probe of workspaces-controller to pods with a sidecar, which no profile does.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - policy.yaml
