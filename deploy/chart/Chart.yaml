apiVersion: v2
name: nginx-installer
description: A Kubernetes operator that installs, heals and removes nginx
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
