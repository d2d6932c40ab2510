# Kubeflow installs these with its workspaces controller. Without them here, a prune would delete them.
apiVersion: v1
kind: Namespace
metadata:
  name: kubeflow-workspaces
  labels:
    app.kubernetes.io/part-of: kubeflow-workspaces
    istio-injection: enabled
    pod-security.kubernetes.io/enforce: restricted
  # The web app of workspaces runs here too.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny-ingress
  namespace: kubeflow-workspaces
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: workspaces-controller
  namespace: kubeflow-workspaces
spec:
  podSelector:
    matchLabels:
      app: workspaces-controller
      app.kubernetes.io/component: controller-manager
      app.kubernetes.io/name: workspaces-controller
      app.kubernetes.io/part-of: kubeflow-workspaces
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: https-webhook, protocol: TCP}
