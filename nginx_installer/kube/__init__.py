"""The only layer that talks to the Kubernetes API. Dicts in, dicts out."""
