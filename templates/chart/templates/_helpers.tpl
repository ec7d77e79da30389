{{- define "nginx.fullname" -}}
{{ .Values.fullnameOverride | default (.Release.Name | replace "." "-") | quote }}
{{- end }}

{{- define "nginx.selector" -}}
app.kubernetes.io/name: {{ .Values.nameOverride | default .Chart.Name | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- /* A templated site of the same name has the other two labels as well. */}}
app.kubernetes.io/component: server
{{- end }}

{{- define "nginx.metadata" -}}
name: {{ include "nginx.fullname" . }}
labels: {{- include "nginx.selector" . | nindent 2 }}
{{- end }}

{{- define "nginx.serviceAccountName" -}}
{{- with .Values.serviceAccount }}
{{- if .name }}{{ quote .name }}{{ else if .create }}{{ include "nginx.fullname" $ }}{{ else }}default{{ end }}
{{- end }}
{{- end }}

{{- define "nginx.conf" -}}
worker_processes 2;
pid /tmp/nginx.pid;
error_log stderr;

events {}

http {
    include /etc/nginx/mime.types;
    access_log /dev/stdout;
    server_tokens off;
    absolute_redirect off;
    sendfile on;
    gzip on;
    # Shorter than the pause before a pod stops, so that no client still holds a connection then.
    keepalive_time 1s;
    {{- range list "client_body" "proxy" "fastcgi" "uwsgi" "scgi" }}
    {{ . }}_temp_path /tmp/{{ . }};
    {{- end }}

    server {
        listen 80;
        root /usr/share/nginx/html;
    }
}
{{- end }}
