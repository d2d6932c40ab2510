# Not needed in profiles, where workspaces-controller admits its own probe. Remove it with kubectl delete -k.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - policy.yaml
