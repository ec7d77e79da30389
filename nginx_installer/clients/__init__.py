"""Runs Helm, and asks git servers. Requests to the API server are in `kube`."""
