# In the root of a clone: docker build --file deploy/Dockerfile --tag REGISTRY/kubectl-kruise .
FROM python:3.13-slim
COPY setup.cfg pyproject.toml README.md LICENSE /src/
COPY plugin /src/plugin
COPY docs/symptoms /src/docs/symptoms
COPY kubectl_kruise /src/kubectl_kruise
RUN python -m pip install --no-cache-dir --constraint /src/plugin/requirements.txt /src && rm -r /src
USER 65532:65532
ENTRYPOINT ["kubectl-kruise"]
