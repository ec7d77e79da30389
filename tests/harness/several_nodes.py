"""How a cluster with several nodes is set up differently from one with a single node, on kind or locally."""

COUNT = 3

# A lost node is noticed after 15 to 19 s instead of about 50. Eviction still takes five more minutes.
CONTROLLER_FLAGS = {"node-monitor-grace-period": "18s", "node-monitor-period": "1s"}
# A kubelet renews its lease four times per duration, so a node is lost only after five missed renewals.
# How Secrets and ConfigMaps reach a pod is left at the defaults, so that tests meet the real delays.
KUBELET = {"nodeLeaseDurationSeconds": 12, "nodeStatusUpdateFrequency": "5s"}

# With this plug-in, the annotation keeps a namespace's pods on a node, and their Deployment is unchanged.
ADMISSION_PLUGIN = "PodNodeSelector"
NODE_SELECTOR_ANNOTATION = "scheduler.alpha.kubernetes.io/node-selector"
