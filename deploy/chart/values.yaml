image:
  repository: localhost:5000/nginx-installer
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 512Mi}

podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
affinity: {}
# So that the operator also runs on a cluster with no free worker.
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
