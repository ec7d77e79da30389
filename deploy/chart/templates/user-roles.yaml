{{- if .Values.installDefinitions }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nginx-installer-view
  labels:
    {{- include "nginx-installer.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers, nginxinstallers/status, nginxinstallers/scale]
    verbs: [get, list, watch]
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxbackups, nginxbackups/status, nginxrestores, nginxrestores/status, nginxpreviews, nginxpreviews/status]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nginx-installer-edit
  labels:
    {{- include "nginx-installer.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers, nginxbackups, nginxrestores, nginxpreviews]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers/scale]
    verbs: [update, patch]
{{- end }}
