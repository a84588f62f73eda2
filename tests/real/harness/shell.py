import shlex
import subprocess

from kubectl_kruise.common.errors import UserError


def call(*command, **options):
    """What the command prints. Its failure is an error that quotes it."""
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, **options)
    if result.returncode:
        raise UserError(f"`{shlex.join(words)}` failed: {(result.stdout + result.stderr).strip()[-2000:]}")
    return result.stdout
