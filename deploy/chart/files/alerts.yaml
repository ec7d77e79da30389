groups:
  - name: nginx-installer
    rules:
      - alert: NginxInstallerDown
        expr: absent(nginx_installer_passes_total)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No operator reports metrics, so no site is being healed"}
      - alert: NginxInstallerSiteNotReady
        expr: max by (namespace, name) (nginx_installer_resource_ready) == 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.namespace }}/{{ $labels.name }} is not Ready"}
      - alert: NginxInstallerCertificateExpiring
        expr: min by (namespace, name, secret) (nginx_installer_certificate_expiry_timestamp_seconds > 0) - time() < 7 * 86400
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "The certificate in {{ $labels.namespace }}/{{ $labels.secret }} has less than 7 days left"}
      - alert: NginxInstallerCertificateMissing
        expr: min by (namespace, name, secret) (nginx_installer_certificate_expiry_timestamp_seconds) == 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The Ingress of {{ $labels.namespace }}/{{ $labels.name }} has no usable certificate in Secret {{ $labels.secret }}"}
      - alert: NginxInstallerRouteErrors
        # The second term keeps a few errors on a quiet route from calling anybody.
        expr: >-
          sum by (namespace, site, host, route) (rate(nginx_installer_site_requests_total{code=~"5.."}[5m]))
          / sum by (namespace, site, host, route) (rate(nginx_installer_site_requests_total[5m])) > 0.05
          and sum by (namespace, site, host, route) (increase(nginx_installer_site_requests_total{code=~"5..", maintenance=""}[5m])) >= 5
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.site }} answers {{ $value | humanizePercentage }} of {{ $labels.host }}{{ $labels.route }} with 5xx"
      - alert: NginxInstallerRouteSlow
        expr: >-
          histogram_quantile(0.95, sum by (namespace, site, host, route, le) (rate(nginx_installer_site_request_duration_seconds_bucket[5m]))) > 2.5
          and sum by (namespace, site, host, route) (increase(nginx_installer_site_request_duration_seconds_count[5m])) >= 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "In {{ $labels.namespace }}/{{ $labels.site }}, one request in 20 to {{ $labels.host }}{{ $labels.route }} takes over 2.5 seconds"
      - alert: NginxInstallerPassesFailing
        expr: sum(rate(nginx_installer_pass_errors_total[5m])) / sum(rate(nginx_installer_passes_total[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: More than a tenth of passes fail}
      - alert: NginxInstallerBacklog
        expr: max(nginx_installer_queue_depth) > 100
        for: 15m
        labels: {severity: warning}
        annotations: {summary: More than 100 resources wait for a pass}
      - alert: NginxInstallerBackupLate
        expr: time() - max by (namespace, name) (nginx_installer_backup_due_timestamp_seconds) > 2 * 3600
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Backup {{ $labels.namespace }}/{{ $labels.name }} was due over two hours ago"}
      - alert: NginxInstallerBackupFailing
        expr: max by (namespace, name) (nginx_installer_backup_failing) == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Backup {{ $labels.namespace }}/{{ $labels.name }} fails"}
      - alert: NginxInstallerBackupShrunk
        expr: max by (namespace, name) (nginx_installer_backup_shrunk) == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "A claim or dump of backup {{ $labels.namespace }}/{{ $labels.name }} has lost most of its data"}
      - alert: NginxInstallerBackupUnverified
        expr: >-
          max by (namespace, name) (nginx_installer_backup_last_success_timestamp_seconds)
          > max by (namespace, name) (nginx_installer_backup_last_verified_timestamp_seconds)
        for: 1h
        labels: {severity: info}
        annotations: {summary: "The newest snapshot of {{ $labels.namespace }}/{{ $labels.name }} has never been restored"}
