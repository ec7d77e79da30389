"""`rollout.inPlace`: pods that take a new revision while they run.

`pod.py` has the pod's template, which only new pods can change. `delivered_files.py` lists the rest of a
revision, and `bundle.py` packs that into a Secret that belongs to the template.
The operator rewrites that Secret, and annotates each pod, on which its kubelet fetches it at once.

In the pod, watch.sh notices the new version. in-place-switch.sh lays the files out, swaps a link or reloads
nginx, and confirms the version in the log of a second container.
"""
