HTTPRoutes:
- metadata:
    name: ray
    namespace: research
  spec:
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - backendRefs:
      - group: ""
        kind: Service
        name: ray-head
        port: 8265
        weight: 1
      matches:
      - path:
          type: PathPrefix
          value: /
      timeouts:
        request: 0s
  status:
    parents: null
VirtualServices:
- metadata:
    name: ray
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - '*'
    http:
    - match:
      - uri:
          prefix: /
      route:
      - destination:
          host: ray-head.research.svc.cluster.local
          port:
            number: 8265
  status: {}
