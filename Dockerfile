FROM docker.io/library/python:3.13-slim AS helm
ARG HELM_MIRROR=https://get.helm.sh
ARG HELM_VERSION=4.2.0
# Of the archives for amd64 and arm64.
ARG HELM_SHA256="97dbeb971be4ac4b27e3839976d9564c0fb35c6f3b1da89dd1e292d236af4096 1f8de130dfbd04de64978e7b852a7a547be1404956a366608276d2520b678670"
COPY tools/fetch_helm.py /
RUN python /fetch_helm.py /helm "$HELM_MIRROR" "$HELM_VERSION" $HELM_SHA256

FROM docker.io/library/python:3.13-slim AS build
ARG PIP_NO_INDEX
ARG PIP_FIND_LINKS
WORKDIR /src
COPY requirements.txt .
RUN pip install --no-cache-dir --no-deps --prefix /install --ignore-installed -r requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY crd crd
COPY deploy/install.yaml deploy/
COPY templates templates
COPY nginx_installer nginx_installer
RUN pip install --no-cache-dir --no-deps --prefix /install .

FROM docker.io/library/python:3.13-slim
COPY --from=helm /helm /usr/local/bin/helm
COPY --from=build /install /usr/local
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["nginx-installer"]
CMD ["run"]
