# Pods under the Dask operator, made through kubectl with its current context. The driver stays
# where you start gq, so keep the corpus and the run in an object store that both can reach.
kind: kubernetes

# Build it from cluster_configs/Dockerfile, with the same gq_dist, Dask and Python as the driver.
image: registry.example.com/gq_dist:latest
namespace: null        # null means the context's

pods: 4                # --workers overrides this
cores: 8               # for each pod; each core runs one worker process
memory: 16GB           # for each pod

service_account: null  # one that may use the object store, or else:
secrets: []            # Secrets whose keys, such as AWS_ACCESS_KEY_ID, join the workers' environment
volumes: {}            # `claim: /path`, for volumes that the driver sees at the same path
wait_minutes: 20       # give up after this long without any worker
