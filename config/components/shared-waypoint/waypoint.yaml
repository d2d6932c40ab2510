# Istio deploys the waypoint's pods, under a ServiceAccount with this Gateway's name.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: waypoint
  namespace: istio-system
  labels:
    istio.io/waypoint-for: service
spec:
  gatewayClassName: istio-waypoint
  listeners:
    - name: mesh
      protocol: HBONE
      port: 15008
      allowedRoutes:
        namespaces:
          from: Selector
          selector:
            matchLabels:
              istio.io/dataplane-mode: ambient
