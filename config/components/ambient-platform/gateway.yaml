# The address binds this Gateway to the existing ingress, so Istio deploys no new one. The ingress
# keeps its identity, which profiles admit, and its authentication policies. Istio looks for that
# Service only in the Gateway's own namespace.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: kubeflow-gateway
  namespace: istio-system
spec:
  gatewayClassName: istio
  addresses:
    - type: Hostname
      value: istio-ingressgateway.istio-system.svc.cluster.local
  listeners:
    - name: http
      protocol: HTTP
      port: 80
      allowedRoutes:
        namespaces:
          from: All
