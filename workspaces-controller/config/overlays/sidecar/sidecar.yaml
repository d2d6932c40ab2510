# Kubeflow's mesh-wide Sidecar hides the profiles' Services, so the Jupyter probe would reach them in plain text.
apiVersion: networking.istio.io/v1
kind: Sidecar
metadata:
  name: workspaces-controller
  namespace: kubeflow-workspaces
spec:
  workloadSelector:
    labels:
      app: workspaces-controller
  egress:
    - hosts: ["*/*"]
