# Serves a controller's webhooks, with a certificate from cert-manager. It goes with webhook-names.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service.yaml
  - certificate.yaml
patches:
  - path: deployment.yaml
    target:
      kind: Deployment
configurations:
  - references.yaml
