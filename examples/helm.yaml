apiVersion: nginxinstaller.dev/v1
kind: NginxInstaller
metadata:
  name: blog
spec:
  replicas: 2
  helm:
    values:
      service: {type: NodePort, nodePort: 30081}
