# Unit tests for promtool. The Go test writes rules.yaml beside a copy of this file, from the built component.
rule_files: [rules.yaml]
evaluation_interval: 1m

tests:
  - name: no leader
    interval: 1m
    input_series:
      # A handover takes a moment.
      - {series: 'leader_election_master_status{job="notebook-controller", pod="a"}', values: 1x9 stale}
      - {series: 'leader_election_master_status{job="notebook-controller", pod="b"}', values: 0x11 1x30}
      # This one runs, and loses its lease for good.
      - {series: 'leader_election_master_status{job="tensorboard-controller", pod="a"}', values: 1x9 0x30}
      # The last pod of this one goes.
      - {series: 'leader_election_master_status{job="pvcviewer-controller", pod="a"}', values: 1x19 stale}
      # Someone else's controller is not our concern, and neither is the workspaces controller if it was never there.
      - {series: 'leader_election_master_status{job="other", pod="a"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeflowRoutingNoLeader}
      - eval_time: 27m
        alertname: KubeflowRoutingNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, job: tensorboard-controller}
            exp_annotations:
              summary: tensorboard-controller has no leader, or cannot be scraped.
              runbook_url: &noLeader https://github.com/kubeflowrouting/kubeflow-routing/blob/main/docs/guides/runbooks.md#kubeflowroutingnoleader
          - exp_labels: {severity: critical, job: pvcviewer-controller}
            exp_annotations:
              summary: pvcviewer-controller has no leader, or cannot be scraped.
              runbook_url: *noLeader

  - name: the workspaces controller is expected for a day after its last pod
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{job="notebook-controller"}', values: 1x1500}
      - {series: 'leader_election_master_status{job="tensorboard-controller"}', values: 1x1500}
      - {series: 'leader_election_master_status{job="pvcviewer-controller"}', values: 1x1500}
      - {series: 'leader_election_master_status{job="workspaces-controller"}', values: 1x9 stale}
      - {series: 'up{job="workspaces-controller"}', values: 1x9 stale}
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeflowRoutingNoLeader}
      - eval_time: 23h
        alertname: KubeflowRoutingNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, job: workspaces-controller}
            exp_annotations:
              summary: workspaces-controller has no leader, or cannot be scraped.
              runbook_url: *noLeader
      - {eval_time: 24h30m, alertname: KubeflowRoutingNoLeader}

  - name: a stuck queue
    interval: 1m
    input_series:
      # Items wait, and none finishes.
      - {series: 'workqueue_depth{job="notebook-controller", controller="notebook", priority="0"}', values: 4x40}
      - {series: 'workqueue_work_duration_seconds_count{job="notebook-controller", controller="notebook"}', values: 70x40}
      # One object times out at every retry.
      - {series: 'controller_runtime_reconcile_timeouts_total{job="tensorboard-controller", controller="tensorboard"}', values: 0 1x5 2x5 3x5 4x5 5x5 6x5}
      # One reconcile never returns, while others do.
      - {series: 'workqueue_longest_running_processor_seconds{job="pvcviewer-controller", controller="pvcviewer"}', values: 0+60x40}
      - {series: 'workqueue_work_duration_seconds_count{job="pvcviewer-controller", controller="pvcviewer"}', values: 0+5x40}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeflowRoutingQueueStuck}
      - eval_time: 25m
        alertname: KubeflowRoutingQueueStuck
        exp_alerts:
          - exp_labels: {severity: warning, job: notebook-controller, controller: notebook}
            exp_annotations:
              summary: The queue notebook of notebook-controller is stuck.
              runbook_url: &stuck https://github.com/kubeflowrouting/kubeflow-routing/blob/main/docs/guides/runbooks.md#kubeflowroutingqueuestuck
          - exp_labels: {severity: warning, job: tensorboard-controller, controller: tensorboard}
            exp_annotations:
              summary: The queue tensorboard of tensorboard-controller is stuck.
              runbook_url: *stuck
          - exp_labels: {severity: warning, job: pvcviewer-controller, controller: pvcviewer}
            exp_annotations:
              summary: The queue pvcviewer of pvcviewer-controller is stuck.
              runbook_url: *stuck

  - name: queues that are not stuck, or not ours
    interval: 1m
    input_series:
      # A takeover of many objects.
      - {series: 'workqueue_depth{job="notebook-controller", controller="notebook", priority="-100"}', values: 10000-100x40}
      - {series: 'workqueue_work_duration_seconds_count{job="notebook-controller", controller="notebook"}', values: 0+100x40}
      # At rest, after a single timeout.
      - {series: 'workqueue_depth{job="tensorboard-controller", controller="tensorboard", priority="0"}', values: 0x40}
      - {series: 'workqueue_work_duration_seconds_count{job="tensorboard-controller", controller="tensorboard"}', values: 9x40}
      - {series: 'controller_runtime_reconcile_timeouts_total{job="tensorboard-controller", controller="tensorboard"}', values: 0 1x40}
      - {series: 'workqueue_depth{job="other", controller="other", priority="0"}', values: 4x40}
    alert_rule_test:
      - {eval_time: 17m, alertname: KubeflowRoutingQueueStuck}
      - {eval_time: 35m, alertname: KubeflowRoutingQueueStuck}

  - name: refused routes
    interval: 1m
    input_series:
      - {series: 'kubeflow_routing_routes{job="notebook-controller", owner_kind="Notebook", backend="HTTPRoute", outcome="refused"}', values: 2x24 0x15}
      - {series: 'kubeflow_routing_routes{job="notebook-controller", owner_kind="Notebook", backend="VirtualService", outcome="ready"}', values: 50x40}
      - {series: 'kubeflow_routing_routes{job="pvcviewer-controller", owner_kind="PVCViewer", backend="HTTPRoute", outcome="pending"}', values: 1x40}
      # Its owner corrects this one in time.
      - {series: 'kubeflow_routing_routes{job="pvcviewer-controller", owner_kind="PVCViewer", backend="HTTPRoute", outcome="refused"}', values: 1x9 0x30}
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeflowRoutingRoutesRefused}
      - eval_time: 20m
        alertname: KubeflowRoutingRoutesRefused
        exp_alerts:
          - exp_labels: {severity: warning, job: notebook-controller, owner_kind: Notebook, backend: HTTPRoute}
            exp_annotations:
              summary: "HTTPRoutes of Notebooks are refused: 2."
              runbook_url: https://github.com/kubeflowrouting/kubeflow-routing/blob/main/docs/guides/runbooks.md#kubeflowroutingroutesrefused
      - {eval_time: 26m, alertname: KubeflowRoutingRoutesRefused}

  - name: a blind culler
    interval: 1m
    input_series:
      - {series: 'kubeflow_routing_servers{job="notebook-controller", kind="Notebook", activity="unknown"}', values: 9x40}
      - {series: 'kubeflow_routing_servers{job="notebook-controller", kind="Notebook", activity="active"}', values: 1x40}
      # Half of the servers are RStudio.
      - {series: 'kubeflow_routing_servers{job="workspaces-controller", kind="Workspace", activity="unknown"}', values: 10x40}
      - {series: 'kubeflow_routing_servers{job="workspaces-controller", kind="Workspace", activity="idle"}', values: 10x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: KubeflowRoutingCullerBlind}
      - eval_time: 31m
        alertname: KubeflowRoutingCullerBlind
        exp_alerts:
          - exp_labels: {severity: warning, job: notebook-controller, kind: Notebook}
            exp_annotations:
              summary: The activity probe fails for 90% of the running Notebooks.
              runbook_url: https://github.com/kubeflowrouting/kubeflow-routing/blob/main/docs/guides/runbooks.md#kubeflowroutingcullerblind

  - name: a culler with two servers, or none
    interval: 1m
    input_series:
      - {series: 'kubeflow_routing_servers{job="notebook-controller", kind="Notebook", activity="unknown"}', values: 2x40}
      - {series: 'kubeflow_routing_servers{job="workspaces-controller", kind="Workspace", activity="unknown"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 35m, alertname: KubeflowRoutingCullerBlind}

  - name: a fight
    interval: 1m
    input_series:
      - {series: 'kubeflow_routing_writes_held_back_total{job="notebook-controller", kind="Service"}', values: 1+10x24 241x20}
      # This one is over within minutes, and users' edits are no fight.
      - {series: 'kubeflow_routing_writes_held_back_total{job="pvcviewer-controller", kind="HTTPRoute"}', values: 1+10x4 41x40}
      - {series: 'kubeflow_routing_writes_total{job="notebook-controller", kind="StatefulSet", verb="patch", result="ok"}', values: 0+50x45}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeflowRoutingWriteFight}
      - eval_time: 20m
        alertname: KubeflowRoutingWriteFight
        exp_alerts:
          - exp_labels: {severity: warning, job: notebook-controller, kind: Service}
            exp_annotations:
              summary: Another writer keeps undoing the changes of notebook-controller to a Service.
              runbook_url: https://github.com/kubeflowrouting/kubeflow-routing/blob/main/docs/guides/runbooks.md#kubeflowroutingwritefight
      - {eval_time: 31m, alertname: KubeflowRoutingWriteFight}
