"""WorkloadSpread."""
