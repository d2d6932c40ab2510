# On Istio the most specific host takes all its requests. So this hides the platform's routes for "*" from a profile's
# host while that has no route of its own, as when its last server is deleted and one of its pages is still open.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: profile-hosts
  namespace: kubeflow
spec:
  gateways: [kubeflow/kubeflow-gateway]
  hosts: ["*"] # the domain of PROFILE_HOST is appended
  http:
    - directResponse: {status: 404}
