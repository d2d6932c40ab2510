apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata:
  name: rstudio
spec:
  spawner:
    displayName: RStudio
    description: An IDE for R.
    icon:
      url: https://example.com/rstudio-icon.svg
    logo:
      url: https://example.com/rstudio-logo.svg
  podTemplate:
    ports:
      - id: rstudio
        protocol: HTTP
        defaultDisplayName: RStudio
        httpProxy:
          # RStudio has no base URL, and builds its links from this header.
          removePathPrefix: true
          requestHeaders:
            set:
              X-RStudio-Root-Path: '{{ httpPathPrefix "rstudio" }}'
    volumeMounts:
      home: /home/jovyan
    extraVolumes:
      - name: shared-memory
        emptyDir:
          medium: Memory
    extraVolumeMounts:
      - name: shared-memory
        mountPath: /dev/shm
    securityContext:
      fsGroup: 100
      seccompProfile:
        type: RuntimeDefault
    containerSecurityContext:
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
    probes:
      readinessProbe:
        tcpSocket:
          port: 8888
    options:
      imageConfig:
        spawner:
          default: standard
        values:
          - id: standard
            spawner:
              displayName: RStudio
            spec:
              # Name your own build of Kubeflow's image, which listens on 8888 and asks for no login.
              image: example.com/notebook-servers/rstudio:1
              ports:
                - id: rstudio
                  port: 8888
      podConfig:
        spawner:
          default: small
        values:
          - id: small
            spawner:
              displayName: 1 CPU, 2 GiB
            spec:
              resources:
                requests:
                  cpu: "1"
                  memory: 2Gi
---
apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata:
  name: rstudio
spec:
  kind: rstudio
  podTemplate:
    # Without a home claim, files last only as long as the pod.
    volumes: {}
    options:
      imageConfig: standard
      podConfig: small
