{{- define "nginx-installer.selector" -}}
app.kubernetes.io/name: nginx-installer
{{- end }}

{{- define "nginx-installer.labels" -}}
{{ include "nginx-installer.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}
