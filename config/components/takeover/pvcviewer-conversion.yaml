# The CRD has one version, so this webhook is never called. A server-side apply cannot remove it,
# because cert-manager owns the caBundle in it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pvcviewers.kubeflow.org
  annotations:
    cert-manager.io/inject-ca-from: kubeflow/pvcviewer-serving-cert
spec:
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {namespace: kubeflow, name: pvcviewer-webhook-service, path: /convert}
