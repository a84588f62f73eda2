"""PodProbeMarker: marks pods with the results of custom probes."""
