HTTPRoutes:
- metadata:
    name: job
    namespace: research
  spec:
    hostnames:
    - job.spark.example
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - backendRefs:
      - group: ""
        kind: Service
        name: job-ui
        port: 4040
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
    name: job
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - job.spark.example
    http:
    - match:
      - uri:
          prefix: /
      route:
      - destination:
          host: job-ui.research.svc.cluster.local
          port:
            number: 4040
  status: {}
