# The controllers' certificates are not checked, so a scrape carries a token that can only read metrics,
# and not Prometheus's own.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubeflow-routing-scraper
  namespace: kubeflow
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: kubeflow-routing-scraper
  namespace: kubeflow
  annotations:
    kubernetes.io/service-account.name: kubeflow-routing-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubeflow-routing-scraper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  # It allows the URL /metrics, which is what all four controllers check.
  name: notebook-controller-metrics-reader
subjects:
  - kind: ServiceAccount
    name: kubeflow-routing-scraper
    namespace: kubeflow
