"""What deleting the CRDs would do."""
