# A preview of examples/two-replicas.yaml. It runs that site's spec with this content.
apiVersion: nginxinstaller.dev/v1
kind: NginxPreview
metadata:
  name: shop-pr-42
spec:
  site: shop
  label: pr-42
  content:
    files:
      index.html: <h1>A new front page</h1>
