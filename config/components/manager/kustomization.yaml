# What every controller runs as. Its config/manager adds the prefix, labels and the ConfigMap of settings.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - deployment.yaml
  - lease.yaml
  - metrics.yaml
