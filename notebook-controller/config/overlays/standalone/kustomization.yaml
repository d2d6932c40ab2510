apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: notebook-controller-system
resources:
  - namespace.yaml
  - ../../base
components:
  - ../../../../config/components/modes/standalone
configMapGenerator:
  # There is no web app.
  - name: config
    behavior: merge
    literals:
      - STOPPED_PAGE=
