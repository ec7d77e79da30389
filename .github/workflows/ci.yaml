name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    # Docker runs here, so the end-to-end tests use kind.
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          # The upgrade test runs the operator of an earlier commit.
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test

  oldest-kubernetes:
    # `make test` has this too, but only in its last stage.
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test-oldest

  publish:
    if: github.ref_type == 'tag'
    needs: [test, oldest-kubernetes]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      # The repository's variable REGISTRY names the host, which must accept the workflow's token.
      REGISTRY: ${{ vars.REGISTRY }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - name: Check the tag against the package
        run: |
          test -n "$REGISTRY"
          grep -qF "__version__ = \"${GITHUB_REF_NAME#v}\"" nginx_installer/__init__.py
          echo "VERSION=${GITHUB_REF_NAME#v}" >>"$GITHUB_ENV"
          echo "HOME_PATH=$REGISTRY/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_ENV"
      # Before anything is built, since the image and the wheel both carry the manifest.
      - name: Name the released image
        run: sed -i "s|localhost:5000|$HOME_PATH|" deploy/chart/values.yaml deploy/install.yaml
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - name: Publish the image
        run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx build --platform linux/amd64,linux/arm64 --tag "$HOME_PATH/nginx-installer:$VERSION" --push .
      - name: Build the wheel
        run: pipx run build
      - name: Publish the chart
        run: |
          helm package deploy/chart
          helm registry login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm push "nginx-installer-$VERSION.tgz" "oci://$HOME_PATH/charts"
      - name: Publish the wheel and the manifest
        run: gh release create "$GITHUB_REF_NAME" --generate-notes dist/* deploy/install.yaml
