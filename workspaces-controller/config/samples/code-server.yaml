apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata:
  name: code-server
spec:
  spawner:
    displayName: code-server
    description: VS Code in the browser.
    icon:
      url: https://example.com/code-server-icon.svg
    logo:
      url: https://example.com/code-server-logo.svg
  podTemplate:
    ports:
      - id: code-server
        protocol: HTTP
        defaultDisplayName: code-server
        httpProxy:
          # code-server has no base URL, and its links are relative.
          removePathPrefix: true
    activityProbe:
      probeIntervalSeconds: 300
      podExec:
        # Any other URL, even this one with a query, would itself count as activity.
        script: |
          #!/bin/sh
          health=$(wget -qO- http://127.0.0.1:8888/healthz) || exit
          case $health in
          *'"status":"alive"'*) exit 0 ;;
          *'"lastHeartbeat":'*) beat=${health##*'"lastHeartbeat":'} ;;
          *) exit 1 ;;
          esac
          last=$(date -u -d "@$((${beat%%[!0-9]*} / 1000))" +%Y-%m-%dT%H:%M:%SZ) || exit
          echo "{\"last_activity\": \"$last\"}" >"$OUTPUT_JSON_PATH"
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
              displayName: code-server
            spec:
              # Name your own build of Kubeflow's image, which listens on 8888 and asks for no login.
              image: example.com/notebook-servers/code-server:1
              ports:
                - id: code-server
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
  activityRules:
    - config:
        secondsSinceActive: 86400
        minRunningSeconds: 3600
      effect:
        # A job that runs with no tab open looks idle. Set this to true only if pausing such a job is acceptable.
        pauseWorkspace: false
---
apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata:
  name: code-server
spec:
  kind: code-server
  podTemplate:
    # Without a home claim, files last only as long as the pod.
    volumes: {}
    options:
      imageConfig: standard
      podConfig: small
