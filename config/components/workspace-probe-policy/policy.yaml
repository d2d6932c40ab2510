# Only for a mesh that denies by default, as Kubeflow's does: in any other, one ALLOW policy in the root namespace
# shuts out every other caller of every pod.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: workspace-probe
  namespace: istio-system
spec:
  action: ALLOW
  rules:
    - from:
        - source:
            principals: [cluster.local/ns/kubeflow-workspaces/sa/workspaces-controller]
      to:
        - operation:
            methods: [GET]
            paths: ["*/api/status", "*/api/kernels"]
