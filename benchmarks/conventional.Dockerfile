# Follows our own stages for the kernels and for Python, so that only the packaging differs.
FROM debian:trixie-slim
COPY --from=python /opt /opt
ENV PATH=/opt/venv/bin:$PATH
RUN --mount=type=secret,id=network --mount=type=secret,id=ca-bundle --mount=source=templates/steps,target=/run/steps \
    python -m ensurepip --default-pip && sh /run/steps/online pip install --no-cache-dir torch==2.6.0 numpy
COPY --from=probe /out/cudamatrix-probe /usr/local/bin/
