apiVersion: nginxinstaller.dev/v1
kind: NginxInstaller
metadata:
  name: shop
spec:
  replicas: 2
  service:
    type: NodePort
    nodePort: 30080
