apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: workspaces.kubeflow.org
spec:
  group: kubeflow.org
  names:
    kind: Workspace
    listKind: WorkspaceList
    plural: workspaces
    shortNames:
    - ws
    singular: workspace
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .spec.kind
      name: Kind
      type: string
    - jsonPath: .status.pendingRestart
      name: Pending Restart
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.stateMessage
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Workspace is an interactive server that runs in one pod, made
          from a WorkspaceKind.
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
            description: WorkspaceSpec is what the Workspace's owner asks for.
            properties:
              displayName:
                description: DisplayName is shown in the web app.
                maxLength: 128
                minLength: 1
                type: string
              kind:
                description: Kind is the name of the WorkspaceKind. It cannot be changed.
                maxLength: 253
                minLength: 1
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
                x-kubernetes-validations:
                - message: Workspace 'kind' is immutable
                  rule: self == oldSelf
              paused:
                default: false
                description: Paused stops the pod and keeps everything else. An activity
                  rule may set it; nothing unsets it.
                type: boolean
              podTemplate:
                description: PodTemplate is the owner's part of the pod. Changing
                  it restarts the pod.
                properties:
                  options:
                    description: Options picks among the kind's options.
                    properties:
                      imageConfig:
                        description: ImageConfig is the id of the image option.
                        maxLength: 256
                        minLength: 1
                        type: string
                      podConfig:
                        description: PodConfig is the id of the pod option.
                        maxLength: 256
                        minLength: 1
                        type: string
                    required:
                    - imageConfig
                    - podConfig
                    type: object
                  podMetadata:
                    description: PodMetadata is laid over the kind's.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations go on the pod.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels go on the pod.
                        type: object
                    type: object
                  volumes:
                    description: Volumes are existing objects in the Workspace's namespace
                      to mount.
                    properties:
                      data:
                        description: Data lists more PersistentVolumeClaims.
                        items:
                          description: DataVolume mounts a PersistentVolumeClaim.
                          properties:
                            mountPath:
                              description: MountPath is where the volume appears.
                              maxLength: 4096
                              minLength: 2
                              pattern: ^/[^/].*$
                              type: string
                            pvcName:
                              description: PVCName is the claim's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            readOnly:
                              default: false
                              description: ReadOnly forbids writing to the volume.
                              type: boolean
                          required:
                          - mountPath
                          - pvcName
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - mountPath
                        x-kubernetes-list-type: map
                      home:
                        description: Home is a PersistentVolumeClaim to mount at the
                          kind's home path.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      secrets:
                        description: Secrets are mounted as directories.
                        items:
                          description: SecretVolume mounts a Secret, with a file for
                            each key.
                          properties:
                            defaultMode:
                              default: 420
                              description: DefaultMode is the files' permission bits.
                                420 is 0644.
                              format: int32
                              maximum: 511
                              minimum: 0
                              type: integer
                            mountPath:
                              description: MountPath is where the directory appears.
                              maxLength: 4096
                              minLength: 2
                              pattern: ^/[^/].*$
                              type: string
                            secretName:
                              description: SecretName is the Secret's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                          - mountPath
                          - secretName
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - mountPath
                        x-kubernetes-list-type: map
                    type: object
                required:
                - options
                - volumes
                type: object
            required:
            - kind
            - podTemplate
            type: object
          status:
            description: WorkspaceStatus is what the controller last saw. Times are
              Unix milliseconds, and 0 is none.
            properties:
              activity:
                description: Activity is what the activity probe found in the latest
                  pod.
                properties:
                  lastActivity:
                    default: 0
                    description: LastActivity is when the Workspace was last in use.
                    format: int64
                    type: integer
                  lastProbe:
                    description: LastProbe is the latest attempt.
                    properties:
                      endTime:
                        description: EndTime is when it ended.
                        format: int64
                        type: integer
                      message:
                        default: ""
                        description: Message explains the result to people.
                        type: string
                      result:
                        description: Result says how it ended.
                        enum:
                        - Success
                        - Failure
                        - Timeout
                        type: string
                      startTime:
                        description: StartTime is when it began.
                        format: int64
                        type: integer
                    required:
                    - endTime
                    - message
                    - result
                    - startTime
                    type: object
                  lastUpdate:
                    default: 0
                    description: LastUpdate is when a probe last succeeded.
                    format: int64
                    type: integer
                  rules:
                    description: Rules tells when the kind's activity rules take effect.
                    properties:
                      pauseWorkspace:
                        description: PauseWorkspace is present if a rule pauses the
                          Workspace when it is idle.
                        properties:
                          eligibleAfter:
                            default: 0
                            description: EligibleAfter is the time from which a successful
                              probe that finds no newer activity triggers it.
                            format: int64
                            type: integer
                        required:
                        - eligibleAfter
                        type: object
                    type: object
                required:
                - lastActivity
                - lastUpdate
                type: object
              lastRunningTime:
                default: 0
                description: LastRunningTime is when the latest pod was first seen
                  ready.
                format: int64
                type: integer
              pauseTime:
                default: 0
                description: PauseTime is when spec.paused was first seen true.
                format: int64
                type: integer
              pendingRestart:
                default: false
                description: |-
                  PendingRestart says that a chosen option has a redirect, or that a change to the kind waits
                  for the pod's next start.
                type: boolean
              podTemplateOptions:
                description: PodTemplateOptions tells where the chosen options' redirects
                  lead.
                properties:
                  imageConfig:
                    description: ImageConfig is about the image option.
                    properties:
                      desired:
                        description: Desired is the end of the redirects, or the chosen
                          option if it has none.
                        maxLength: 256
                        minLength: 1
                        type: string
                      redirectChain:
                        description: RedirectChain lists the redirects in order.
                        items:
                          description: RedirectStep is one redirect.
                          properties:
                            source:
                              description: Source is the option that has the redirect.
                              maxLength: 256
                              minLength: 1
                              type: string
                            target:
                              description: Target is its successor.
                              maxLength: 256
                              minLength: 1
                              type: string
                          required:
                          - source
                          - target
                          type: object
                        type: array
                    type: object
                  podConfig:
                    description: PodConfig is about the pod option.
                    properties:
                      desired:
                        description: Desired is the end of the redirects, or the chosen
                          option if it has none.
                        maxLength: 256
                        minLength: 1
                        type: string
                      redirectChain:
                        description: RedirectChain lists the redirects in order.
                        items:
                          description: RedirectStep is one redirect.
                          properties:
                            source:
                              description: Source is the option that has the redirect.
                              maxLength: 256
                              minLength: 1
                              type: string
                            target:
                              description: Target is its successor.
                              maxLength: 256
                              minLength: 1
                              type: string
                          required:
                          - source
                          - target
                          type: object
                        type: array
                    type: object
                required:
                - imageConfig
                - podConfig
                type: object
              podTemplatePod:
                description: PodTemplatePod describes the live pod.
                properties:
                  containers:
                    description: Containers includes injected ones.
                    items:
                      description: ContainerName names one of the pod's containers.
                      properties:
                        name:
                          description: Name is the container's name.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  initContainers:
                    description: InitContainers includes injected ones.
                    items:
                      description: ContainerName names one of the pod's containers.
                      properties:
                        name:
                          description: Name is the container's name.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  name:
                    description: Name is the pod's name.
                    type: string
                  nodeName:
                    description: NodeName is the node that it is scheduled on.
                    type: string
                  serviceAccountName:
                    description: ServiceAccountName is the Workspace's own ServiceAccount.
                    type: string
                required:
                - name
                - nodeName
                type: object
              state:
                default: Unknown
                description: State sums the Workspace up in a word.
                enum:
                - Running
                - Terminating
                - Paused
                - Pending
                - Error
                - Unknown
                type: string
              stateMessage:
                default: ""
                description: StateMessage explains the state to people, with any trouble
                  in the route or another child.
                type: string
            required:
            - activity
            - lastRunningTime
            - pauseTime
            - pendingRestart
            - podTemplateOptions
            - podTemplatePod
            - state
            - stateMessage
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
