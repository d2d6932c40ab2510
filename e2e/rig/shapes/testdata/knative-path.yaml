HTTPRoutes:
  refused:
  - 'gateways[0]: Forbidden: an HTTPRoute cannot serve the mesh by host name'
  - 'rules[1].regex: Forbidden: gateways rank an HTTPRoute''s expression differently,
    so it needs a host of the route''s own, on which every prefix is "/"; an exact
    path works anywhere'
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
          regex: ^(?:/v1/models/[\w-]+:explain)$
      rewrite:
        authority: iris-explainer.research.svc.cluster.local
      route:
      - destination:
          host: revision-gateway.platform.svc.cluster.local
          port:
            number: 80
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
          regex: ^(?:/v1/models/[\w-]+:explain)$
      rewrite:
        authority: iris-explainer.research.svc.cluster.local
      route:
      - destination:
          host: revision-gateway.platform.svc.cluster.local
          port:
            number: 80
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
    name: iris-path
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - serving.example
    http:
    - headers:
        request:
          set:
            kserve-isvc-name: iris
            kserve-isvc-namespace: research
      match:
      - uri:
          regex: ^/serving/research/iris(?:/v1/models/[\w-]+:explain)$
      rewrite:
        authority: iris-explainer.research.svc.cluster.local
        uriRegexRewrite:
          match: ^/serving/research/iris/
          rewrite: /
      route:
      - destination:
          host: revision-gateway.platform.svc.cluster.local
          port:
            number: 80
    - headers:
        request:
          set:
            kserve-isvc-name: iris
            kserve-isvc-namespace: research
      match:
      - uri:
          prefix: /serving/research/iris/
      rewrite:
        authority: iris-predictor.research.svc.cluster.local
        uri: /
      route:
      - destination:
          host: revision-gateway.platform.svc.cluster.local
          port:
            number: 80
    - headers:
        request:
          set:
            kserve-isvc-name: iris
            kserve-isvc-namespace: research
      match:
      - uri:
          exact: /serving/research/iris
      rewrite:
        authority: iris-predictor.research.svc.cluster.local
        uri: /
      route:
      - destination:
          host: revision-gateway.platform.svc.cluster.local
          port:
            number: 80
  status: {}
