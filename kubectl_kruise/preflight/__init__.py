"""What a drain, an upgrade or an uninstall would do, decided from a snapshot."""
