"""`rollout.inPlace`: pods that take a new revision while they run.

A revision is rendered as for any other site. `stable_pod_template.py` then splits it into a template that
only new pods can change, and files. `bundle.py` packs the files into a Secret that belongs to that template.
The operator rewrites that Secret, and annotates each pod, on which its kubelet fetches it at once.

In the pod, watch.sh notices the new version. in-place-switch.sh lays the files out, swaps a link or reloads
nginx, and confirms the version in the log of a second container.
"""
