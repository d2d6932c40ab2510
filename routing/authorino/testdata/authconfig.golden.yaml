apiVersion: authorino.kuadrant.io/v1beta3
kind: AuthConfig
metadata:
  name: iris
  labels: {security.opendatahub.io/authorization-group: default}
  annotations: {routing.kubeflow.org/managed-keys: "label:security.opendatahub.io/authorization-group"}
spec:
  hosts: [iris.team.example.com]
  authentication:
    token:
      kubernetesTokenReview: {audiences: ["https://kubernetes.default.svc"]}
  authorization:
    rbac:
      kubernetesSubjectAccessReview:
        user: {selector: auth.identity.user.username}
        authorizationGroups: {selector: auth.identity.user.groups}
        resourceAttributes:
          verb: {value: get}
          group: {value: serving.kserve.io}
          resource: {value: inferenceservices}
          namespace: {value: team}
          name: {value: iris}
  response:
    success:
      headers:
        authorization: {plain: {selector: auth.identity.user.username}}
