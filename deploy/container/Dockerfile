# From the project's root:
#   docker build -f deploy/container/Dockerfile -t hairline .
#   docker build -f deploy/container/Dockerfile -t hairline:cuda --build-arg TORCH=cu130 .
FROM python:3.11-slim AS build
ARG TORCH=cpu
RUN python -m venv /opt/hairline
ENV PATH=/opt/hairline/bin:$PATH PIP_NO_CACHE_DIR=1
RUN pip install --index-url "https://download.pytorch.org/whl/$TORCH" torch==2.13.0
WORKDIR /source
COPY pyproject.toml README.md ./
COPY models models
COPY pipelines pipelines
COPY node node
RUN pip install .

FROM python:3.11-slim
COPY --from=build /opt/hairline /opt/hairline
COPY deploy/container/config.toml /etc/hairline/config.toml
RUN useradd --system --uid 10104 hairline && install -d -o hairline -m 700 /var/lib/hairline
USER 10104
ENV PATH=/opt/hairline/bin:$PATH HAIRLINE_CONFIG=/etc/hairline/config.toml
ENV XDG_CACHE_HOME=/var/lib/hairline/cache
VOLUME /var/lib/hairline
EXPOSE 11112 8104
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8104/healthz', timeout=5)"]
ENTRYPOINT ["hairline"]
CMD ["serve"]
