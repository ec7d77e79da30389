# A Grafana dashboard for one site's visitors. The chart turns it into JSON.
uid: nginx-installer-sites
title: nginx-installer sites
schemaVersion: 39
time: {from: now-1h, to: now}
templating:
  list:
    - {name: datasource, type: datasource, query: prometheus}
    - name: namespace
      type: query
      datasource: &source {type: prometheus, uid: "${datasource}"}
      query: label_values(nginx_installer_site_requests_total, namespace)
      refresh: 2
    - name: site
      type: query
      datasource: *source
      query: label_values(nginx_installer_site_requests_total{namespace="$namespace"}, site)
      refresh: 2
panels:
  - title: Requests by route
    id: 1
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 0, w: 12, h: 8}
    fieldConfig: {defaults: {unit: reqps}}
    targets:
      - refId: A
        expr: >-
          sum by (host, route) (rate(nginx_installer_site_requests_total{namespace="$namespace", site="$site"}[$__rate_interval]))
        legendFormat: "{{host}}{{route}}"
  - title: Requests by revision
    id: 2
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 0, w: 12, h: 8}
    fieldConfig: {defaults: {unit: reqps}}
    targets:
      - refId: A
        expr: >-
          sum by (revision) (rate(nginx_installer_site_requests_total{namespace="$namespace", site="$site"}[$__rate_interval]))
        legendFormat: "{{revision}}"
  - title: Share of 5xx
    id: 3
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 8, w: 12, h: 8}
    fieldConfig: {defaults: {unit: percentunit}}
    targets:
      - refId: A
        expr: >-
          sum by (host, route, revision) (rate(nginx_installer_site_requests_total{namespace="$namespace", site="$site", code=~"5.."}[$__rate_interval]))
          / sum by (host, route, revision) (rate(nginx_installer_site_requests_total{namespace="$namespace", site="$site"}[$__rate_interval]))
        legendFormat: "{{host}}{{route}} {{revision}}"
  - title: Share of 404
    id: 4
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 8, w: 12, h: 8}
    fieldConfig: {defaults: {unit: percentunit}}
    targets:
      - refId: A
        expr: >-
          sum by (host, route, revision) (rate(nginx_installer_site_requests_total{namespace="$namespace", site="$site", code="404"}[$__rate_interval]))
          / sum by (host, route, revision) (rate(nginx_installer_site_requests_total{namespace="$namespace", site="$site"}[$__rate_interval]))
        legendFormat: "{{host}}{{route}} {{revision}}"
  - title: Median duration
    id: 5
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 16, w: 12, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - refId: A
        expr: >-
          histogram_quantile(0.5, sum by (host, route, le) (rate(nginx_installer_site_request_duration_seconds_bucket{namespace="$namespace", site="$site"}[$__rate_interval])))
        legendFormat: "{{host}}{{route}}"
  - title: 95th percentile of duration
    id: 6
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 16, w: 12, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - refId: A
        expr: >-
          histogram_quantile(0.95, sum by (host, route, le) (rate(nginx_installer_site_request_duration_seconds_bucket{namespace="$namespace", site="$site"}[$__rate_interval])))
        legendFormat: "{{host}}{{route}}"
  - title: Requests by code
    id: 7
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 24, w: 12, h: 8}
    fieldConfig: {defaults: {unit: reqps}}
    targets:
      - refId: A
        expr: >-
          sum by (code) (rate(nginx_installer_site_requests_total{namespace="$namespace", site="$site"}[$__rate_interval]))
        legendFormat: "{{code}}"
  - title: Bytes sent
    id: 8
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 24, w: 12, h: 8}
    fieldConfig: {defaults: {unit: Bps}}
    targets:
      - refId: A
        expr: >-
          sum by (host, route) (rate(nginx_installer_site_response_bytes_total{namespace="$namespace", site="$site"}[$__rate_interval]))
        legendFormat: "{{host}}{{route}}"
