# Every server's pod trusts this waypoint, and the waypoint forwards to whatever endpoints a Service has.
# Kubeflow lets a tenant write Endpoints, and so list another tenant's pod under a Service that admits him.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: shared-waypoint-endpoints
spec:
  failurePolicy: Fail
  matchConstraints:
    # The namespaces that the waypoint's listener admits.
    namespaceSelector:
      matchLabels:
        istio.io/dataplane-mode: ambient
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [endpoints], operations: [CREATE, UPDATE]}
      - {apiGroups: [discovery.k8s.io], apiVersions: [v1], resources: [endpointslices], operations: [CREATE, UPDATE]}
  validations:
    # Without a namespace, this asks for the right in the whole cluster, which controllers and administrators have.
    - expression: authorizer.group(request.resource.group).resource(request.resource.resource).check('update').allowed()
      reason: Forbidden
      message: Endpoints in this namespace could lead the shared waypoint to another tenant's pod. Give the Service a selector instead.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: shared-waypoint-endpoints
spec:
  policyName: shared-waypoint-endpoints
  validationActions: [Deny]
---
# Endpoints that were written before the namespace was in ambient mode are still there. Kubernetes uses them only
# for a Service without a selector.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: shared-waypoint-services
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [services], operations: [CREATE, UPDATE]}
  matchConditions:
    # The prefix also covers istio.io/use-waypoint-canary-namespace.
    - name: uses-the-shared-waypoint
      expression: >-
        has(object.metadata.labels) && object.metadata.labels.exists(key,
          key.startsWith('istio.io/use-waypoint') && object.metadata.labels[key] == 'istio-system')
  validations:
    - expression: >-
        has(object.spec.selector) && size(object.spec.selector) > 0 && object.spec.type != 'ExternalName' &&
        !(has(object.spec.clusterIP) && object.spec.clusterIP == 'None')
      reason: Forbidden
      message: A Service behind the shared waypoint needs spec.selector and a cluster IP.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: shared-waypoint-services
spec:
  policyName: shared-waypoint-services
  validationActions: [Deny]
