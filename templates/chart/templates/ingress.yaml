{{- if .Values.ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "nginx.metadata" . | nindent 2 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ toJson . }}
  {{- end }}
  {{- with .Values.ingress.tls }}
  tls: {{ toJson . }}
  {{- end }}
  rules:
    {{- range .Values.ingress.hosts | default (list dict) }}
    - host: {{ .host | default "" | toJson }}
      http:
        paths:
          {{- range .paths | default (list dict) }}
          - path: {{ .path | default "/" | toJson }}
            pathType: {{ .pathType | default "Prefix" | toJson }}
            backend:
              service: {name: {{ include "nginx.fullname" $ }}, port: {name: http}}
          {{- end }}
    {{- end }}
{{- end }}
