HTTPRoutes:
  refused:
  - 'gateways[0]: Forbidden: an HTTPRoute cannot serve the mesh by host name'
VirtualServices:
- metadata:
    name: iris-local
    namespace: research
  spec:
    gateways:
    - istio-system/inner
    - mesh
    hosts:
    - iris.research.svc.cluster.local
    http:
    - headers:
        request:
          set:
            kserve-isvc-name: iris
            kserve-isvc-namespace: research
      match:
      - uri:
          prefix: /
      rewrite:
        authority: iris-predictor.research.svc.cluster.local
      route:
      - destination:
          host: revision-gateway.platform.svc.cluster.local
          port:
            number: 80
  status: {}
- metadata:
    name: iris
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - iris-research.serving.example
    http:
    - headers:
        request:
          set:
            kserve-isvc-name: iris
            kserve-isvc-namespace: research
      match:
      - uri:
          prefix: /
      rewrite:
        authority: iris-predictor.research.svc.cluster.local
      route:
      - destination:
          host: revision-gateway.platform.svc.cluster.local
          port:
            number: 80
  status: {}
