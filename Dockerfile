FROM python:3.11.13-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE app.py ./
COPY analytics analytics
COPY components components
COPY assets assets
RUN python -m venv /opt/cutline \
    && /opt/cutline/bin/pip install --no-cache-dir --constraint constraints.txt ".[deploy,examples]"

FROM python:3.11.13-slim-bookworm
RUN useradd --uid 10001 --create-home cutline \
    && install -d -o cutline -g cutline -m 700 /data
COPY --from=build /opt/cutline /opt/cutline
ENV PATH="/opt/cutline/bin:$PATH" \
    CUTLINE_HOME=/data \
    NUMBA_CACHE_DIR=/data/kernels \
    WEB_CONCURRENCY=2 \
    PORT=8050
USER 10001
WORKDIR /home/cutline
VOLUME /data
EXPOSE 8050
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h, os, sys; c = h.HTTPConnection('127.0.0.1', int(os.environ['PORT']), timeout=8); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]
# With PORT set, gunicorn listens on every address. No access log: the secret link would be in it.
CMD ["gunicorn", "--threads", "8", "--timeout", "120", "--no-control-socket", "app:create_server()"]
