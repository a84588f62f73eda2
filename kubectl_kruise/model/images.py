"""Image references, as a spec writes them and as containerd, CRI-O and Docker report them."""

from functools import lru_cache
from typing import NamedTuple

from kubectl_kruise.model.resources import Json

_DOCKER_HUB = "docker.io"


class ImageReference(NamedTuple):
    """Each part is empty where the text leaves it out, except that no tag and no digest mean `latest`."""

    registry: str
    path: str
    tag: str
    digest: str

    @classmethod
    def parse(cls, text: str) -> "ImageReference":
        # Docker puts `docker-pullable://` or `docker://` ahead of an image ID.
        name, _, digest = text.rpartition("://")[2].partition("@")
        if name.startswith("sha256:"):
            return cls("", "", "", name)
        host, has_slash, rest = name.partition("/")
        is_host = has_slash and (host == "localhost" or "." in host or ":" in host)
        registry, (path, _, tag) = (host, rest.partition(":")) if is_host else ("", name.partition(":"))
        registry = _DOCKER_HUB if registry == f"index.{_DOCKER_HUB}" else registry
        return cls(registry, path, tag or ("" if digest else "latest"), digest)

    @property
    def repository(self) -> str:
        registry = self.registry or _DOCKER_HUB
        is_official = registry == _DOCKER_HUB and "/" not in self.path
        return f"{registry}/library/{self.path}" if is_official else f"{registry}/{self.path}"


def qualified(image: str) -> str:
    """The full name: `docker.io/library/nginx:latest` for `nginx`. A tag beside a digest means nothing."""
    reference = ImageReference.parse(image)
    return reference.repository + (f"@{reference.digest}" if reference.digest else f":{reference.tag}")


def reports_image(status: Json, image: str) -> bool:
    """Whether a container's status names this image. False proves nothing: a runtime may report any tag of a digest."""
    return _names_image(status.get("image") or "", status.get("imageID") or "", image)


# A workload's pods share their images, and every pass asks about each of them.
@lru_cache(maxsize=256)
def _names_image(name: str, image_id: str, image: str) -> bool:
    wanted, reported, content = map(ImageReference.parse, (image, name, image_id))
    if wanted.digest:
        return wanted.digest in (reported.digest, content.digest)
    # CRI-O looks a short name up in registries of the node's choice.
    is_short_for = not wanted.registry and wanted.path == reported.path
    return wanted.tag == reported.tag and (is_short_for or wanted.repository == reported.repository)
