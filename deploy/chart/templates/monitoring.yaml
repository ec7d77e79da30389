{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "nginx-installer.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "nginx-installer.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "nginx-installer.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "nginx-installer.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{ merge (include "nginx-installer.labels" . | fromYaml) .Values.serviceMonitor.labels | toJson }}
spec:
  selector:
    matchLabels: {{- include "nginx-installer.selector" . | nindent 6 }}
  endpoints:
    # Or a resource's namespace would be replaced by the operator's.
    - {port: metrics, honorLabels: true}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "nginx-installer.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{ merge (include "nginx-installer.labels" . | fromYaml) .Values.prometheusRule.labels | toJson }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.grafanaDashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "nginx-installer.name" . }}-dashboard
  namespace: {{ .Release.Namespace }}
  labels: {{ merge (include "nginx-installer.labels" . | fromYaml) .Values.grafanaDashboard.labels | toJson }}
data:
  nginx-installer.json: {{ .Files.Get "files/dashboard.yaml" | fromYaml | toJson | quote }}
  nginx-installer-sites.json: {{ .Files.Get "files/sites-dashboard.yaml" | fromYaml | toJson | quote }}
{{- end }}
