HTTPRoutes:
- metadata:
    name: iris
    namespace: research
  spec:
    hostnames:
    - iris-research.serving.example
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - backendRefs:
      - group: ""
        kind: Service
        name: iris-transformer
        port: 80
        weight: 1
      matches:
      - path:
          type: PathPrefix
          value: /
      timeouts:
        request: 1m
  status:
    parents: null
VirtualServices:
- metadata:
    name: iris
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - iris-research.serving.example
    http:
    - match:
      - uri:
          prefix: /
      route:
      - destination:
          host: iris-transformer.research.svc.cluster.local
          port:
            number: 80
      timeout: 60s
  status: {}
