# As much of an AuthConfig as the tests need: its defaults, and its status as a subresource.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: authconfigs.authorino.kuadrant.io
spec:
  group: authorino.kuadrant.io
  scope: Namespaced
  names: {kind: AuthConfig, plural: authconfigs}
  versions:
    - name: v1beta3
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                authentication: &entries
                  type: object
                  additionalProperties:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      metrics: {type: boolean, default: false}
                      priority: {type: integer, default: 0}
                authorization: *entries
