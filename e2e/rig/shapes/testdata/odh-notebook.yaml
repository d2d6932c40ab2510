HTTPRoutes:
- metadata:
    name: research.lab
    namespace: routes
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
        name: lab
        namespace: research
        port: 8888
        weight: 1
      matches:
      - path:
          type: PathPrefix
          value: /notebook/research/lab
      timeouts:
        request: 0s
  status:
    parents: null
VirtualServices:
- metadata:
    name: lab
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - '*'
    http:
    - match:
      - uri:
          prefix: /notebook/research/lab/
      route:
      - destination:
          host: lab.research.svc.cluster.local
          port:
            number: 8888
    - match:
      - uri:
          exact: /notebook/research/lab
      route:
      - destination:
          host: lab.research.svc.cluster.local
          port:
            number: 8888
  status: {}
