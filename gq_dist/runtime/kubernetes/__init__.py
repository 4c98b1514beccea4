"""A cluster of pods under the Dask operator, made through kubectl.

dask-kubernetes' own `KubeCluster` cannot speak TLS to its scheduler.
"""
