# From the repository's root: docker build -f docker/Dockerfile -t latent-scout .
# The base needs python3 (3.11 or later, with venv), and glibc for NumPy's and SciPy's wheels.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /source
COPY . .
RUN python3 -m venv /opt/latent-scout \
    && /opt/latent-scout/bin/pip install --no-cache-dir '.[postgres]' \
    && /opt/latent-scout/bin/pip uninstall --yes pip setuptools \
    && find /opt/latent-scout/lib/*/site-packages/scipy -name tests -prune -exec rm -r {} +

FROM ${BASE_IMAGE}
COPY --from=build /opt/latent-scout /opt/latent-scout
RUN useradd --uid 10001 --no-create-home --home-dir /data scout && install -d -o scout -g scout /data
ENV PATH=/opt/latent-scout/bin:$PATH \
    LATENT_SCOUT_HOST=0.0.0.0 \
    LATENT_SCOUT_PORT=8000 \
    LATENT_SCOUT_STORE=/data/latent-scout.db
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=20s CMD ["python3", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['LATENT_SCOUT_PORT'])); c.request('GET', '/readyz'); sys.exit(c.getresponse().status != 200)"]
STOPSIGNAL SIGTERM
# It refuses to start without LATENT_SCOUT_API_KEY, since it listens beyond loopback.
ENTRYPOINT ["latent-scout"]
CMD ["serve"]
