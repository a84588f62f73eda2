"""The report engine, and the checks that hold for any pod or workload."""
