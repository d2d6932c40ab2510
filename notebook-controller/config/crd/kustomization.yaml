apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/kubeflow.org_notebooks.yaml
# Pruning a CRD would delete every object of it.
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
  kustomize.toolkit.fluxcd.io/prune: disabled
