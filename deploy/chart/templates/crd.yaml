{{- if .Values.installDefinitions }}
{{- /* A template, because Helm never upgrades what is in crds/. */}}
{{ .Files.Get "files/crd.yaml" }}
{{- end }}
