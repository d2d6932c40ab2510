# Kubeflow lets a tenant write Ingresses and Services, and either can take other tenants' URLs. istiod serves an Ingress
# on Kubeflow's own ingress, for any host. kube-proxy sends the traffic for a Service's externalIPs to its pods.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: CONTROLLER-shared-ingress
  labels: {app.kubernetes.io/name: kubeflow-ingress-guards}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: networking.k8s.io/v1, kind: IngressClass}
  matchConstraints:
    namespaceSelector:
      matchLabels: {app.kubernetes.io/part-of: kubeflow-profile}
    resourceRules:
      - {apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [CREATE, UPDATE]}
      - {apiGroups: [""], apiVersions: [v1], resources: [services], operations: [CREATE, UPDATE]}
  matchConditions:
    # A tenant can still remove a finalizer from an older object.
    - name: new-or-changed
      expression: >-
        oldObject == null || object.spec != oldObject.spec ||
        object.metadata.?annotations[?'kubernetes.io/ingress.class'] != oldObject.metadata.?annotations[?'kubernetes.io/ingress.class']
  variables:
    - name: spec
      expression: dyn(object.spec)
    # The API server has already filled in the cluster's default class.
    - name: classes
      expression: >-
        request.resource.resource != 'ingresses' ? [] :
        [string(variables.spec.?ingressClassName.orValue('')), string(object.metadata.?annotations[?'kubernetes.io/ingress.class'].orValue(''))]
    - name: servedByIstio
      expression: >-
        'istio' in variables.classes ||
        params != null && params.spec.controller == 'istio.io/ingress-controller' && params.metadata.name in variables.classes
    # Without a namespace, this asks for the permission in the whole cluster, which controllers and administrators have.
    - name: trusted
      expression: >-
        (request.operation == 'CREATE' ? ['create'] : ['update', 'patch']).exists(verb,
          authorizer.group(request.resource.group).resource(request.resource.resource).check(verb).allowed())
  validations:
    - expression: "!variables.servedByIstio || variables.trusted"
      reason: Forbidden
      message: >-
        In a profile, spec.ingressClassName and the annotation kubernetes.io/ingress.class cannot name a class of Istio's,
        because that Ingress could take other users' URLs. Use another class, or ask an administrator to write it.
    - expression: "!has(variables.spec.externalIPs) || variables.trusted"
      reason: Forbidden
      message: >-
        In a profile, a Service cannot have spec.externalIPs, because it could take the traffic for any address.
        Remove the field, or ask an administrator to write it.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: CONTROLLER-shared-ingress
  labels: {app.kubernetes.io/name: kubeflow-ingress-guards}
spec:
  policyName: CONTROLLER-shared-ingress
  validationActions: [Deny]
---
# Checks an Ingress once more for each IngressClass, since one of any name can belong to Istio.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: CONTROLLER-shared-ingress-classes
  labels: {app.kubernetes.io/name: kubeflow-ingress-guards}
spec:
  policyName: CONTROLLER-shared-ingress
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  matchResources:
    resourceRules:
      - {apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [CREATE, UPDATE]}
