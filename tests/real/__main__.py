"""Real kubelets and containers, in Linux namespaces of their own. Needs root.

python -m tests.real test [PYTEST ARGUMENTS]   run the tests of this folder, or those named
python -m tests.real up                        start a cluster, and keep it until this process ends
python -m tests.real enter [COMMAND]           run a command, or a shell, in the cluster that `up` keeps
"""

import os
import sys

from kubectl_kruise.common.errors import UserError
from tests.real.harness import isolation, manual, packages


def main(verb="", *arguments):
    if verb == "enter":
        return manual.enter(arguments or [os.environ.get("SHELL", "sh")])
    if verb == "test":
        command = [
            "pytest",
            "-p",
            "no:cacheprovider",
            "-p",
            "no:hypothesispytest",
            "-o",
            "testpaths=tests/real",
            *arguments,
        ]
    elif verb == "up":
        command = [manual.__name__]
    else:
        return __doc__
    isolation.check_machine()
    packages.fetch_all()
    return isolation.run([sys.executable, "-m", *command])


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except UserError as error:
        sys.exit(f"cannot run real nodes: {error}")
