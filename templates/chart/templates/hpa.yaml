{{- if .Values.autoscaling.enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "nginx.metadata" . | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "nginx.fullname" . }}}
  minReplicas: {{ toJson .Values.autoscaling.minReplicas }}
  maxReplicas: {{ toJson .Values.autoscaling.maxReplicas }}
  metrics:
    {{- range $name, $spelling := dict "cpu" "CPU" "memory" "Memory" }}
    {{- with get $.Values.autoscaling (printf "target%sUtilizationPercentage" $spelling) }}
    - type: Resource
      resource: {name: {{ $name }}, target: {type: Utilization, averageUtilization: {{ toJson . }}}}
    {{- end }}
    {{- end }}
{{- end }}
