"""The official client's transport, imported without the rest of its package.

`kubernetes/__init__.py` imports requests, oauthlib, pydantic and a websocket client, which would be a third of a short
command's time. So the package stands empty while these two are imported. Whoever imports it later gets all of it.
"""

import sys
from importlib.util import find_spec, module_from_spec

_package = None if "kubernetes" in sys.modules else find_spec("kubernetes")
if _package:
    sys.modules["kubernetes"] = module_from_spec(_package)
try:
    from kubernetes.client.configuration import Configuration
    from kubernetes.client.rest import RESTClientObject
finally:
    if _package:
        del sys.modules["kubernetes"]

__all__ = ["Configuration", "RESTClientObject"]
