FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home --home-dir /var/lib/kith kith

COPY pyproject.toml constraints.txt README.md LICENSE NOTICE /src/
COPY app /src/app
COPY migrations /src/migrations
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[cluster]' && rm -r /src

USER 10001
ENV KITH_DATA_DIR=/var/lib/kith
# Writable and in the volume, so that `kith backup FILE` and `kith export` work with a bare file name.
WORKDIR /var/lib/kith
VOLUME /var/lib/kith
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/ready')"]
CMD ["kith", "serve", "--host", "0.0.0.0"]
