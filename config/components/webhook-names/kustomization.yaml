# Fills in the names that kustomize does not follow by itself, once prefix and namespace are final.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      group: admissionregistration.k8s.io
    patch: |
      - op: add
        path: /metadata/annotations
        value: {cert-manager.io/inject-ca-from: NAMESPACE/CERTIFICATE}
replacements:
  - source: {kind: Certificate, fieldPath: metadata.namespace}
    targets:
      - select: {kind: Certificate}
        fieldPaths: [spec.dnsNames.0]
        options: {delimiter: ., index: 1}
      - select: {group: admissionregistration.k8s.io}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 0}
  - source: {kind: Certificate, fieldPath: metadata.name}
    targets:
      - select: {group: admissionregistration.k8s.io}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 1}
  - source: {kind: Service, name: webhook-service, fieldPath: metadata.name}
    targets:
      - select: {kind: Certificate}
        fieldPaths: [spec.dnsNames.0]
        options: {delimiter: ., index: 0}
  - source: {kind: Certificate, fieldPath: spec.secretName}
    targets:
      - select: {kind: Deployment}
        fieldPaths: ["spec.template.spec.volumes.[name=cert].secret.secretName"]
