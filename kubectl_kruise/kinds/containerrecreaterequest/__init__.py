"""ContainerRecreateRequest: asks kruise-daemon to restart containers of one pod."""
