# A host for each profile, on any overlay but standalone. The site generates the ConfigMap profile-hosts, with
# PROFILE_HOST, FORCE_HOST_CHANGE, and the dashboard's host in ROUTE_SHARED_HOSTS. No other key there is read.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - not-found.yaml
# A key that a replacement creates would be a boolean, which a ConfigMap cannot hold.
patches:
  - target: {kind: ConfigMap, name: config}
    patch: |-
      - {op: add, path: /data/FORCE_HOST_CHANGE, value: "false"}
replacements:
  - source: {kind: ConfigMap, name: profile-hosts, fieldPath: data.PROFILE_HOST, options: {delimiter: "}", index: 1}}
    targets:
      - select: {kind: VirtualService, name: profile-hosts}
        fieldPaths: [spec.hosts.0]
        options: {delimiter: "*", index: 1}
  # Each controller's ConfigMap is generated under the name config.
  - source: {kind: ConfigMap, name: profile-hosts, fieldPath: data.PROFILE_HOST}
    targets:
      - {select: {kind: ConfigMap, name: config}, fieldPaths: [data.PROFILE_HOST], options: {create: true}}
  - source: {kind: ConfigMap, name: profile-hosts, fieldPath: data.ROUTE_SHARED_HOSTS}
    targets:
      - {select: {kind: ConfigMap, name: config}, fieldPaths: [data.ROUTE_SHARED_HOSTS], options: {create: true}}
  - source: {kind: ConfigMap, name: profile-hosts, fieldPath: data.FORCE_HOST_CHANGE}
    targets:
      - {select: {kind: ConfigMap, name: config}, fieldPaths: [data.FORCE_HOST_CHANGE]}
