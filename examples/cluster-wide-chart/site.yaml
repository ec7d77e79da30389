apiVersion: nginxinstaller.dev/v1
kind: NginxInstaller
metadata: {name: edge, namespace: ingress}
spec:
  helm:
    repository: https://example.com/charts
    chart: controller
    serviceAccountName: deployer
