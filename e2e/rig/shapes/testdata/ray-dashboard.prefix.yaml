HTTPRoutes:
- metadata:
    name: ray
    namespace: research
  spec:
    hostnames:
    - ray.example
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
          value: /ray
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
    - ray.example
    http:
    - match:
      - uri:
          prefix: /ray/
      route:
      - destination:
          host: ray-head.research.svc.cluster.local
          port:
            number: 8265
    - match:
      - uri:
          exact: /ray
      route:
      - destination:
          host: ray-head.research.svc.cluster.local
          port:
            number: 8265
  status: {}
