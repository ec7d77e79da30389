image:
  repository: localhost:5000/nginx-installer
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Addresses at or under which charts may be, such as oci://registry.example.com/charts. Empty allows any.
allowedChartSources: []
# More kinds to heal in Helm releases, such as certificates.cert-manager.io. Also grants the watch.
extraKinds: []

# Helm runs inside this limit too, and one run may take 768Mi.
resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 1Gi}

podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
affinity: {}
# So that the operator also runs on a cluster with no free worker.
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
