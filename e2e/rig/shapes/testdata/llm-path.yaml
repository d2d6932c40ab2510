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
  status:
    parents: null
VirtualServices:
  refused:
  - '[rules[1].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[2].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[3].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[4].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[6].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[7].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[8].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[9].backends[0].kind: Forbidden: a VirtualService leads only to Services]'
