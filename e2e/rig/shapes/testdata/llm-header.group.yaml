HTTPRoutes:
- metadata:
    name: chat
    namespace: research
  spec:
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 3
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-next-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/chat/completions
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /publishers/research/models/small/v1/chat/completions
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 3
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-next-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/completions
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /publishers/research/models/small/v1/completions
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 3
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-next-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/responses
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /publishers/research/models/small/v1/responses
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 3
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-next-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/messages
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /publishers/research/models/small/v1/messages
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/chat/completions
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /research/chat/v1/chat/completions
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/completions
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /research/chat/v1/completions
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/responses
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /research/chat/v1/responses
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/messages
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /research/chat/v1/messages
      timeouts:
        request: 0s
    - backendRefs:
      - group: ""
        kind: Service
        name: chat
        port: 8000
        weight: 3
      - group: ""
        kind: Service
        name: chat-next
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /publishers/research/models/small
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 3
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-next-pool
        port: 8000
        weight: 1
      matches:
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/chat/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/chat/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/responses
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/responses/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/messages
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/messages/
      timeouts:
        request: 0s
    - backendRefs:
      - group: ""
        kind: Service
        name: chat
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /research/chat
      timeouts:
        request: 0s
    - backendRefs:
      - group: ""
        kind: Service
        name: chat
        port: 8000
        weight: 3
      - group: ""
        kind: Service
        name: chat-next
        port: 8000
        weight: 1
      matches:
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: PathPrefix
          value: /
      timeouts:
        request: 0s
  status:
    parents: null
VirtualServices:
  refused:
  - '[rules[1].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[2].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[3].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[4].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[6].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[6].backends[1].kind: Forbidden: a VirtualService leads only to Services,
    rules[7].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[7].backends[1].kind: Forbidden: a VirtualService leads only to Services,
    rules[8].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[8].backends[1].kind: Forbidden: a VirtualService leads only to Services,
    rules[9].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[9].backends[1].kind: Forbidden: a VirtualService leads only to Services,
    rules[10].prefix: Forbidden: Istio puts a VirtualService''s "/" behind the other
    routes of a shared host only if it has no regex and matches no header, rules[11].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[11].backends[1].kind:
    Forbidden: a VirtualService leads only to Services, rules[12].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[12].backends[1].kind:
    Forbidden: a VirtualService leads only to Services, rules[13].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[13].backends[1].kind:
    Forbidden: a VirtualService leads only to Services, rules[14].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[14].backends[1].kind:
    Forbidden: a VirtualService leads only to Services, rules[15].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[15].backends[1].kind:
    Forbidden: a VirtualService leads only to Services, rules[16].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[16].backends[1].kind:
    Forbidden: a VirtualService leads only to Services, rules[17].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[17].backends[1].kind:
    Forbidden: a VirtualService leads only to Services, rules[18].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[18].backends[1].kind:
    Forbidden: a VirtualService leads only to Services]'
