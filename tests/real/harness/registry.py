"""The registry that the nodes pull from. It has every name and tag, and can make a pull wait."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.real.harness import images
from tests.real.harness.shell import call

PORT = 5000
# The nodes send their pulls for these hosts here.
HOSTS = ("docker.io", "registry.k8s.io", "example.invalid")

_MANIFEST = "application/vnd.oci.image.manifest.v1+json"


class Registry:
    """Images are named as in a pod's spec, but without a host: `shop:1`."""

    def __init__(self):
        self._architecture = call("dpkg", "--print-architecture").strip()
        self._blobs = {}
        self._pushed = {}
        self._held = {}
        self._server = ThreadingHTTPServer(("", PORT), _Handler)
        self._server.find = self._find
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def push(self, name, image):
        self._pushed[name] = image

    def digest(self, name):
        """For `shop@DIGEST`. None if there is no such image."""
        image = self._pushed.get(name) or images.made_up(name)
        if image is None:
            return None
        root = {"type": "layers", "diff_ids": [layer.digest for layer in image.layers]}
        config = {"os": "linux", "architecture": self._architecture, "rootfs": root, "config": image.config}
        manifest = {
            "schemaVersion": 2,
            "mediaType": _MANIFEST,
            "config": self._store(_as_blob(config), "application/vnd.oci.image.config.v1+json"),
            "layers": [self._store(layer, "application/vnd.oci.image.layer.v1.tar") for layer in image.layers],
        }
        return self._store(_as_blob(manifest), _MANIFEST)["digest"]

    @contextmanager
    def slow_pull(self, name):
        """Pulls of it wait until the block ends. Yields a list that gains an entry for each of them."""
        released, pulls = self._held[name] = threading.Event(), []
        try:
            yield pulls
        finally:
            del self._held[name]
            released.set()

    def _store(self, blob, media_type):
        self._blobs[blob.digest] = blob
        return {"mediaType": media_type, "digest": blob.digest, "size": len(blob.data)}

    def _find(self, repository, reference):
        if reference.startswith("sha256:"):
            return self._blobs.get(reference)
        name = f"{repository.removeprefix('library/')}:{reference}"
        if hold := self._held.get(name):
            released, pulls = hold
            pulls.append(name)
            released.wait()
        return self._blobs.get(self.digest(name))


def _as_blob(document):
    return images.Blob.of(json.dumps(document).encode())


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        asked = re.match(r"/v2/(.+)/(manifests|blobs)/([^?]+)", self.path)
        blob = asked and self.server.find(asked[1], asked[3])
        with suppress(ConnectionError):
            if not blob:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Type", _MANIFEST if asked[2] == "manifests" else "application/octet-stream")
            self.send_header("Content-Length", len(blob.data))
            self.send_header("Docker-Content-Digest", blob.digest)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(blob.data)
        return None

    def do_GET(self):
        self.do_HEAD()

    def log_message(self, *_):
        pass
