"""AdvancedCronJob: makes a Job or a BroadcastJob on a schedule."""
