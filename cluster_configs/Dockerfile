# The image for kubernetes.yaml. From the project's root, in the driver's environment, whose
# versions the image must share:
#     docker build -f cluster_configs/Dockerfile -t REGISTRY/gq_dist --build-arg PYTHON=3.11 \
#         --build-arg PINS="$(pip list --format=freeze --exclude gq_dist)" .
ARG PYTHON=3.11
FROM python:${PYTHON}-slim
ARG PINS=""

COPY pyproject.toml README.md /source/
COPY gq_dist /source/gq_dist
RUN echo "$PINS" >/source/pins.txt \
    && pip install --no-cache-dir --constraint /source/pins.txt "/source[chem,s3]" \
    && rm -r /source \
    && useradd --create-home --uid 1000 gq

USER 1000
WORKDIR /home/gq
CMD ["gq", "--help"]
