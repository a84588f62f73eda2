"""SidecarSet: injects containers into pods, and updates them there."""
