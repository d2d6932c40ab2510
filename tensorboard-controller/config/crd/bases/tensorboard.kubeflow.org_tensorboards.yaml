apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: tensorboards.tensorboard.kubeflow.org
spec:
  group: tensorboard.kubeflow.org
  names:
    kind: Tensorboard
    listKind: TensorboardList
    plural: tensorboards
    singular: tensorboard
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.readyReplicas
      name: Ready
      type: integer
    - jsonPath: .status.conditions[0].deploymentState
      name: State
      type: string
    - jsonPath: .spec.logspath
      name: Logs
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Tensorboard is a TensorBoard server that shows one folder of
          logs behind the gateway.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: TensorboardSpec is what the Tensorboard's owner asks for.
            properties:
              logspath:
                description: |-
                  LogsPath is where the logs are: pvc://CLAIM/FOLDER, a URL such as s3://BUCKET/FOLDER, or an
                  absolute path, at which the claim tb-volume is mounted.
                type: string
            required:
            - logspath
            type: object
          status:
            description: TensorboardStatus is what the controller last saw.
            properties:
              conditions:
                description: 'Conditions are the states that hold now: whatever is
                  amiss, and last the Deployment''s state.'
                items:
                  description: TensorboardCondition is one state of a Tensorboard.
                  properties:
                    deploymentState:
                      description: |-
                        DeploymentState is Available, Progressing or ReplicaFailure for the Deployment, RoutePending or
                        RouteRefused for the route, or the reason of a Warning event.
                      type: string
                    lastProbeTime:
                      description: LastProbeTime is when the state was first seen.
                      format: date-time
                      type: string
                    message:
                      description: Message explains the state.
                      type: string
                  required:
                  - deploymentState
                  type: object
                type: array
              readyReplicas:
                description: ReadyReplicas counts the ready pods.
                format: int32
                type: integer
            required:
            - conditions
            - readyReplicas
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
