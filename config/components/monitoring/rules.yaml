apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: kubeflow-routing
  namespace: kubeflow
spec:
  groups:
    # A controller without a pod has no series at all, so the alerts need to be told which ones to expect.
    - name: kubeflow-routing.installed
      rules:
        - {record: "job:kubeflow_routing_controller:installed", expr: vector(1), labels: {job: notebook-controller}}
        - {record: "job:kubeflow_routing_controller:installed", expr: vector(1), labels: {job: tensorboard-controller}}
        - {record: "job:kubeflow_routing_controller:installed", expr: vector(1), labels: {job: pvcviewer-controller}}
        # Not every site has this one, so it is expected for a day after Prometheus last knew of a pod.
        - record: job:kubeflow_routing_controller:installed
          expr: group by (job) (last_over_time(up{job="workspaces-controller"}[1d]))

    - name: kubeflow-routing.alerts
      rules:
        - alert: KubeflowRoutingNoLeader
          expr: job:kubeflow_routing_controller:installed unless on (job) leader_election_master_status == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.job }} has no leader, or cannot be scraped."
            runbook_url: https://github.com/kubeflowrouting/kubeflow-routing/blob/main/docs/guides/runbooks.md#kubeflowroutingnoleader

        # Items wait and none finishes, reconciles keep running into their timeout of a minute, or one has
        # outlived it. A long queue that moves, as after a takeover, is not stuck.
        - alert: KubeflowRoutingQueueStuck
          expr: |
            (
              (
                sum by (job, controller) (workqueue_depth) > 0
                unless sum by (job, controller) (increase(workqueue_work_duration_seconds_count[5m])) > 0
              )
              or sum by (job, controller) (increase(controller_runtime_reconcile_timeouts_total[10m])) > 0
              or max by (job, controller) (workqueue_longest_running_processor_seconds) > 120
            )
            and on (job) job:kubeflow_routing_controller:installed
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "The queue {{ $labels.controller }} of {{ $labels.job }} is stuck."
            runbook_url: https://github.com/kubeflowrouting/kubeflow-routing/blob/main/docs/guides/runbooks.md#kubeflowroutingqueuestuck

        - alert: KubeflowRoutingRoutesRefused
          expr: sum by (job, owner_kind, backend) (kubeflow_routing_routes{outcome="refused"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.backend }}s of {{ $labels.owner_kind }}s are refused: {{ $value }}."
            runbook_url: https://github.com/kubeflowrouting/kubeflow-routing/blob/main/docs/guides/runbooks.md#kubeflowroutingroutesrefused

        # Some servers never answer a probe, as RStudio does, and one or two may be all that run at night.
        - alert: KubeflowRoutingCullerBlind
          expr: |
            sum by (job, kind) (kubeflow_routing_servers{activity="unknown"}) / sum by (job, kind) (kubeflow_routing_servers) > 0.5
            and sum by (job, kind) (kubeflow_routing_servers{activity="unknown"}) >= 3
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "The activity probe fails for {{ $value | humanizePercentage }} of the running {{ $labels.kind }}s."
            runbook_url: https://github.com/kubeflowrouting/kubeflow-routing/blob/main/docs/guides/runbooks.md#kubeflowroutingcullerblind

        - alert: KubeflowRoutingWriteFight
          expr: sum by (job, kind) (increase(kubeflow_routing_writes_held_back_total[5m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "Another writer keeps undoing the changes of {{ $labels.job }} to a {{ $labels.kind }}."
            runbook_url: https://github.com/kubeflowrouting/kubeflow-routing/blob/main/docs/guides/runbooks.md#kubeflowroutingwritefight
