"""ResourceDistribution: copies a Secret or a ConfigMap into namespaces."""
