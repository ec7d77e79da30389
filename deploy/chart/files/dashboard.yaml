# A Grafana dashboard. The chart turns it into JSON.
uid: nginx-installer
title: nginx-installer
schemaVersion: 39
time: {from: now-6h, to: now}
templating:
  list:
    - {name: datasource, type: datasource, query: prometheus}
panels:
  - title: Ready resources
    id: 1
    type: stat
    datasource: &source {type: prometheus, uid: "${datasource}"}
    gridPos: {x: 0, "y": 0, w: 12, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: sum(nginx_installer_resource_ready)
        legendFormat: "ready"
      - refId: B
        expr: sum(1 - nginx_installer_resource_ready)
        legendFormat: "not ready"
  - title: Not Ready
    id: 2
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 0, w: 12, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: 1 - max by (namespace, name) (nginx_installer_resource_ready) > 0
        legendFormat: "{{namespace}}/{{name}}"
  - title: Passes and errors
    id: 3
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 8, w: 12, h: 8}
    fieldConfig: {defaults: {unit: ops}}
    targets:
      - refId: A
        expr: sum(rate(nginx_installer_passes_total[$__rate_interval]))
        legendFormat: "passes"
      - refId: B
        expr: sum by (cause) (rate(nginx_installer_pass_errors_total[$__rate_interval]))
        legendFormat: "{{cause}} errors"
  - title: Duration of a pass
    id: 4
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 8, w: 12, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - refId: A
        expr: histogram_quantile(0.95, sum by (le) (rate(nginx_installer_pass_duration_seconds_bucket[$__rate_interval])))
        legendFormat: "95th percentile"
  - title: Queue depth
    id: 5
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 16, w: 12, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: sum(nginx_installer_queue_depth)
        legendFormat: "waiting"
  - title: Repairs
    id: 6
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 16, w: 12, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: sum by (kind) (increase(nginx_installer_repairs_total[$__rate_interval]))
        legendFormat: "{{kind}}"
  - title: Time left on certificates
    id: 7
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 24, w: 12, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - refId: A
        expr: bottomk(10, min by (namespace, secret) (nginx_installer_certificate_expiry_timestamp_seconds > 0) - time())
        legendFormat: "{{namespace}}/{{secret}}"
  - title: Memory
    id: 8
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 24, w: 12, h: 8}
    fieldConfig: {defaults: {unit: bytes}}
    targets:
      - refId: A
        expr: process_resident_memory_bytes and on (job, instance) nginx_installer_passes_total
        legendFormat: "{{instance}}"
