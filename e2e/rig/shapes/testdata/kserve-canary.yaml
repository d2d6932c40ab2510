HTTPRoutes:
- metadata:
    name: iris
    namespace: research
  spec:
    hostnames:
    - iris-predictor-research.serving.example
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
        name: iris-predictor
        port: 80
        weight: 70
      - group: ""
        kind: Service
        name: iris-canary-a
        port: 80
        weight: 20
      - group: ""
        kind: Service
        name: iris-canary-b
        port: 80
        weight: 10
      filters:
      - requestHeaderModifier:
          set:
          - name: kserve-isvc-name
            value: iris
          - name: kserve-isvc-namespace
            value: research
        type: RequestHeaderModifier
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
    - iris-predictor-research.serving.example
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
      route:
      - destination:
          host: iris-predictor.research.svc.cluster.local
          port:
            number: 80
        weight: 70
      - destination:
          host: iris-canary-a.research.svc.cluster.local
          port:
            number: 80
        weight: 20
      - destination:
          host: iris-canary-b.research.svc.cluster.local
          port:
            number: 80
        weight: 10
      timeout: 60s
  status: {}
