# The alerts and the dashboard know a controller by its job, which is the value of the Service's label.
# honorLabels keeps the namespace label of notebook_running and the like.
# Each controller makes its own certificate, so there is no authority to check it against.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: notebook-controller
  namespace: kubeflow
spec:
  namespaceSelector:
    matchNames: [kubeflow]
  selector:
    matchLabels: {routing.kubeflow.org/metrics: notebook-controller}
  jobLabel: routing.kubeflow.org/metrics
  endpoints:
    - port: https
      scheme: https
      honorLabels: true
      authorization:
        credentials: {name: kubeflow-routing-scraper, key: token}
      tlsConfig: {insecureSkipVerify: true}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: tensorboard-controller
  namespace: kubeflow
spec:
  namespaceSelector:
    matchNames: [kubeflow]
  selector:
    matchLabels: {routing.kubeflow.org/metrics: tensorboard-controller}
  jobLabel: routing.kubeflow.org/metrics
  endpoints:
    - port: https
      scheme: https
      honorLabels: true
      authorization:
        credentials: {name: kubeflow-routing-scraper, key: token}
      tlsConfig: {insecureSkipVerify: true}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: pvcviewer-controller
  namespace: kubeflow
spec:
  namespaceSelector:
    matchNames: [kubeflow]
  selector:
    matchLabels: {routing.kubeflow.org/metrics: pvcviewer-controller}
  jobLabel: routing.kubeflow.org/metrics
  endpoints:
    - port: https
      scheme: https
      honorLabels: true
      authorization:
        credentials: {name: kubeflow-routing-scraper, key: token}
      tlsConfig: {insecureSkipVerify: true}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: workspaces-controller
  namespace: kubeflow
spec:
  namespaceSelector:
    matchNames: [kubeflow-workspaces]
  selector:
    matchLabels: {routing.kubeflow.org/metrics: workspaces-controller}
  jobLabel: routing.kubeflow.org/metrics
  endpoints:
    - port: https
      scheme: https
      honorLabels: true
      authorization:
        credentials: {name: kubeflow-routing-scraper, key: token}
      tlsConfig: {insecureSkipVerify: true}
