"""Takes `plan` from its manifests, and the cluster or a dump, to a review of the whole change."""
