# The image for kubernetes.yaml. From the project's root, with the driver's version of Python:
#     docker build -f cluster_configs/Dockerfile --build-arg PYTHON=3.11 -t REGISTRY/gq_dist .
ARG PYTHON=3.11
FROM python:${PYTHON}-slim

COPY pyproject.toml README.md /source/
COPY gq_dist /source/gq_dist
RUN pip install --no-cache-dir "/source[chem,s3]" \
    && rm -r /source \
    && useradd --create-home --uid 1000 gq

USER 1000
WORKDIR /home/gq
CMD ["gq", "--help"]
