"""The cluster in memory, its kubelet, and the forecasts that are played on it."""
