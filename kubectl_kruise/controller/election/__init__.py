"""Whether we may write: the upstream controllers, our own Lease, and the periods in which we are the one writer."""
