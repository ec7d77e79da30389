# Needs a Secret, from cert-manager or from: kubectl create secret tls shop-tls --cert=FILE --key=FILE
apiVersion: nginxinstaller.dev/v1
kind: NginxInstaller
metadata:
  name: secure
spec:
  service: {type: NodePort}
  tls:
    certificates:
      - {secretName: shop-tls, hosts: [shop.example.com]}
    redirect: true
  config:
    server: add_header Strict-Transport-Security max-age=31536000 always;
