# Needs cert-manager, an Ingress controller, and a name in DNS that leads to that controller.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: letsencrypt
spec:
  acme:
    server: https://acme-v02.api.letsencrypt.org/directory
    privateKeySecretRef: {name: letsencrypt-account}
    solvers:
      - http01: {ingress: {ingressClassName: traefik}}
---
apiVersion: nginxinstaller.dev/v1
kind: NginxInstaller
metadata:
  name: secure
spec:
  content:
    files: {index.html: <h1>Secure</h1>}
  ingress:
    ingressClassName: traefik
    hosts: [secure.example.com]
    annotations: {cert-manager.io/issuer: letsencrypt}
    tls:
      - {hosts: [secure.example.com], secretName: secure-tls}
