apiVersion: v1
kind: Service
metadata: {{- include "nginx.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ toJson .Values.service.type }}
  selector: {{- include "nginx.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ toJson .Values.service.port }}
      protocol: TCP
      targetPort: http
      {{- with .Values.service.nodePort }}
      nodePort: {{ toJson . }}
      {{- end }}
