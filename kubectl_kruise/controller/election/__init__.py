"""Whether we may write: the official controllers, our own Lease, and the terms for which we are the one writer."""
