# A template. `make dist` fills in the lines marked PLACEHOLDER and writes dist/kruise.yaml: install from that.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: kruise
spec:
  version: v0.0.0 # PLACEHOLDER
  shortDescription: Explain, forecast and reconcile OpenKruise workloads
  description: |
    Says why an OpenKruise rollout is stuck, forecasts what a change would do
    to pods and volumes, and can act as the controller from your own machine.
  caveats: |
    Needs Python 3.10 or later as python3, with its venv module.
    The first run installs pinned dependencies with pip, into
    ~/.cache/kubectl-kruise, so run it once while you have a network:
      kubectl kruise --version
    For tab completion, copy one more file onto your PATH:
      cp "${KREW_ROOT:-$HOME/.krew}"/store/kruise/*/kubectl_complete-kruise "${KREW_ROOT:-$HOME/.krew}/bin/"
  platforms:
    - selector:
        matchExpressions:
          - key: os
            operator: In
            values: [darwin, linux]
      uri: unpublished # PLACEHOLDER
      sha256: "0000000000000000000000000000000000000000000000000000000000000000" # PLACEHOLDER
      bin: kubectl-kruise
