FROM docker.io/library/python:3.13-slim AS build
ARG PIP_NO_INDEX
ARG PIP_FIND_LINKS
WORKDIR /src
COPY requirements.txt .
RUN pip install --no-cache-dir --no-deps --prefix /install --ignore-installed -r requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY crd crd
COPY templates templates
COPY nginx_installer nginx_installer
RUN pip install --no-cache-dir --no-deps --prefix /install .

FROM docker.io/library/python:3.13-slim
COPY --from=build /install /usr/local
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["nginx-installer"]
CMD ["run"]
