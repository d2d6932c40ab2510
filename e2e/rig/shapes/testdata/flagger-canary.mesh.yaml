HTTPRoutes:
  refused:
  - 'gateways[0]: Forbidden: an HTTPRoute cannot serve the mesh by host name'
VirtualServices:
- metadata:
    name: shop
    namespace: research
  spec:
    gateways:
    - mesh
    hosts:
    - shop.research.svc.cluster.local
    http:
    - match:
      - uri:
          prefix: /
      route:
      - destination:
          host: shop-primary.research.svc.cluster.local
          port:
            number: 9898
        weight: 90
      - destination:
          host: shop-canary.research.svc.cluster.local
          port:
            number: 9898
        weight: 10
  status: {}
