{{- define "nginx-installer.name" -}}
nginx-installer{{ with .Values.instance }}-{{ . }}{{ end }}
{{- end }}

{{- define "nginx-installer.selector" -}}
app.kubernetes.io/name: nginx-installer
app.kubernetes.io/instance: {{ include "nginx-installer.name" . }}
{{- end }}

{{- define "nginx-installer.labels" -}}
{{ include "nginx-installer.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}
