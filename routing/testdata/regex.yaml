HTTPRoute:
  metadata:
    name: model
    namespace: team
  spec:
    hostnames:
    - model.example
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: kubeflow-gateway
      namespace: kubeflow
    rules:
    - backendRefs:
      - group: ""
        kind: Service
        name: explainer
        port: 80
        weight: 1
      matches:
      - path:
          type: RegularExpression
          value: ^(?:/v1/[^/]+:explain)$
      timeouts:
        request: 0s
    - backendRefs:
      - group: ""
        kind: Service
        name: predictor
        port: 80
        weight: 1
      matches:
      - path:
          type: RegularExpression
          value: ^/.*$
      timeouts:
        request: 0s
  status:
    parents: null
VirtualService:
  metadata:
    name: model
    namespace: team
  spec:
    gateways:
    - kubeflow/kubeflow-gateway
    hosts:
    - model.example
    http:
    - match:
      - uri:
          regex: ^(?:/v1/[^/]+:explain)$
      route:
      - destination:
          host: explainer.team.svc.cluster.local
          port:
            number: 80
    - match:
      - uri:
          prefix: /
      route:
      - destination:
          host: predictor.team.svc.cluster.local
          port:
            number: 80
  status: {}
