apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../../../config/components/modes/both
  - ../../../../config/components/ambient-culler
  - ../../../../config/components/ambient-webhook
