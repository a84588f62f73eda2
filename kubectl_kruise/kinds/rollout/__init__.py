"""The Rollout of Kruise Rollouts."""
