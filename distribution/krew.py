"""Builds the krew archive and its manifest. The same sources give the same bytes, wherever and whenever built."""

import argparse
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

CHECKOUT = Path(__file__).resolve().parent.parent

# A wheel records the release of the tool that built it.
_BUILD_SYSTEM = '[build-system]\nrequires = ["setuptools==84.2.1"]\nbuild-backend = "setuptools.build_meta"\n'
_WHEEL_SOURCES = ("setup.cfg", "README.md", "LICENSE", "kubectl_kruise", "plugin")
_SHIPPED = ("kubectl-kruise", "kubectl_complete-kruise", "first_run.py", "requirements.txt")
_UNPUBLISHED = "# This archive has no download address. Install it with --manifest and --archive.\n"


def build_wheel(checkout: Path) -> tuple[str, bytes]:
    """From a copy, since setuptools would add whatever an earlier build left in the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in _WHEEL_SOURCES:
            if (checkout / name).is_dir():
                shutil.copytree(checkout / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(checkout / name, copy / name)
        (copy / "pyproject.toml").write_text(_BUILD_SYSTEM)
        command = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, folder]
        if subprocess.run(command).returncode:
            sys.exit("error: pip could not build the wheel; see its output above")
        (wheel,) = copy.glob("*.whl")
        return wheel.name, _normalized(wheel)


def _normalized(wheel: Path) -> bytes:
    """Without the builder's clock and umask. It is left uncompressed, for the archive around it to compress."""
    output = io.BytesIO()
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(output, "w") as target:
        for name in source.namelist():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if ".data/scripts/" in name else 0o100644) << 16
            target.writestr(entry, source.read(name))
    return output.getvalue()


def pack(files: dict[str, bytes]) -> bytes:
    output = io.BytesIO()
    with gzip.GzipFile(fileobj=output, mode="wb", mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            entry.mode = 0o755 if content.startswith(b"#!") else 0o644
            archive.addfile(entry, io.BytesIO(content))
    return output.getvalue()


def semantic_version(version: str) -> str:
    """krew refuses Python's spelling of a pre-release."""
    parts = re.fullmatch(r"(\d+\.\d+\.\d+)(?:(a|b|rc)(\d+))?", version)
    if not parts:
        sys.exit(f"error: krew has no spelling for version {version}; use the form 1.2.3 or 1.2.3rc1")
    return f"v{parts[1]}" + (f"-{parts[2]}.{parts[3]}" if parts[2] else "")


def fill_manifest(template: str, *, version: str, digest: str, url: str) -> str:
    values = {"version": version, "sha256": digest, "uri": url or "unpublished"}
    body = re.sub(r"(?m)^#.*\n", "", template)
    filled = re.sub(r"(?m)(\w+): .* # PLACEHOLDER$", lambda line: f"{line[1]}: {json.dumps(values[line[1]])}", body)
    return filled if url else _UNPUBLISHED + filled


def build(checkout: Path, output: Path, url: str) -> tuple[Path, Path]:
    wheel_name, wheel = build_wheel(checkout)
    version = semantic_version(wheel_name.split("-")[1])
    files = {name: (checkout / "plugin" / name).read_bytes() for name in _SHIPPED}
    files |= {"LICENSE": (checkout / "LICENSE").read_bytes(), wheel_name: wheel}
    # The launcher names its environment after this, so that even a rebuild of one version is installed again.
    files["build-id"] = f"{version}-{hashlib.sha256(wheel + files['requirements.txt']).hexdigest()[:12]}\n".encode()
    content = pack(files)

    output.mkdir(parents=True, exist_ok=True)
    archive, manifest = output / "kubectl-kruise.tar.gz", output / "kruise.yaml"
    template = (checkout / "krew-manifest.yaml").read_text()
    archive.write_bytes(content)
    (output / wheel_name).write_bytes(wheel)
    manifest.write_text(fill_manifest(template, version=version, digest=hashlib.sha256(content).hexdigest(), url=url))
    return manifest, archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default="", help="where the archive will be published")
    parser.add_argument("--output", type=Path, default=CHECKOUT / "dist")
    options = parser.parse_args()
    address = urlsplit(options.url)
    if options.url and not (address.scheme in ("http", "https") and address.netloc):
        sys.exit("error: the archive's address must be an http or https URL; correct ARCHIVE_URL or leave it out")
    manifest, archive = map(os.path.relpath, build(CHECKOUT, options.output, options.url))
    print(f"Built. Install it with:\n  kubectl krew install --manifest={manifest} --archive={archive}")


if __name__ == "__main__":
    main()
