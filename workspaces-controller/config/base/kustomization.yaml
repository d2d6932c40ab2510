apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crd
  - ../manager
  - role.yaml
  - user-roles.yaml
  - manifests.yaml
components:
  - ../../../config/components/webhook-names
