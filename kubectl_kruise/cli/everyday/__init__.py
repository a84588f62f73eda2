"""The commands of the official plugin. Kruise kinds are handled here, and all else by the real kubectl."""
