---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: workspaces-validating-webhook-configuration
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: workspaces-webhook-service
      namespace: kubeflow-workspaces
      path: /validate-kubeflow-org-v1beta1-workspace
  failurePolicy: Fail
  name: vworkspace.kb.io
  rules:
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    resources:
    - workspaces
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: workspaces-webhook-service
      namespace: kubeflow-workspaces
      path: /validate-kubeflow-org-v1beta1-workspacekind
  failurePolicy: Fail
  name: vworkspacekind.kb.io
  rules:
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - workspacekinds
  sideEffects: None
