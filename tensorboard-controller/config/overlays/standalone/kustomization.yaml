apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tensorboard-controller-system
resources:
  - namespace.yaml
  - ../../base
components:
  - ../../../../config/components/modes/standalone
