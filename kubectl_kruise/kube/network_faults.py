"""Turns the HTTP library's errors into a cause and a next step, and tells which of them may pass."""

import re
import ssl

import urllib3

NETWORK_ERRORS = (urllib3.exceptions.HTTPError, OSError)


class NetworkFault(Exception):
    """An attempt that got no complete reply."""

    def __init__(self, error: BaseException, *, sent: bool) -> None:
        causes = _causes(error)
        root = causes[-1]
        tls = next((cause for cause in causes if isinstance(cause, ssl.SSLError)), None)
        is_socks = any(map(_is_socks, causes))
        self.sent = sent
        self.is_transient = tls is None or isinstance(tls, ssl.SSLEOFError | ssl.SSLZeroReturnError)
        self.remedy = "check your network and that the cluster is up, or choose another with --context"
        if isinstance(tls, ssl.SSLCertVerificationError):
            self.cause = f"its certificate is not trusted ({getattr(tls, 'verify_message', 'wrong host name')})"
            self.remedy = "check certificate-authority and tls-server-name in the kubeconfig"
        elif not self.is_transient:
            self.cause = f"TLS failed ({str(getattr(tls, 'reason', 'unknown')).lower().replace('_', ' ')})"
            self.remedy = "check the server address and the client certificate in the kubeconfig"
        elif any(isinstance(cause, TimeoutError) for cause in causes):
            self.cause = "timed out"
        elif isinstance(root, OSError) and root.strerror:
            self.cause = root.strerror.lower()
        elif tunnel := re.match(r"Tunnel connection failed: (\d+)", str(root)):
            self.cause = f"the proxy answered HTTP {tunnel[1]}"
        elif is_socks:
            self.cause = f"the proxy refused ({root})"
        else:
            self.cause = "the connection broke"
        if not sent and (is_socks or isinstance(error, urllib3.exceptions.ProxyError)):
            self.cause = self.cause.replace("its certificate", "the proxy's certificate")
            self.remedy = "check the proxy (proxy-url in the kubeconfig, or HTTPS_PROXY)"
        super().__init__(self.cause)


def _is_socks(error: BaseException | None) -> bool:
    return type(error).__module__ == "socks"


def _causes(error: BaseException) -> list[BaseException]:
    """urllib3 carries the error that it wraps among its arguments, or as the cause. PySocks has a field."""
    chain = [error]
    while len(chain) < 8:
        last = chain[-1]
        wrapped = (
            *last.args,
            last.__cause__,
            getattr(last, "socket_err", None),
            *filter(_is_socks, [last.__context__]),
        )
        inner = next((each for each in wrapped if isinstance(each, BaseException)), None)
        if inner is None:
            break
        chain.append(inner)
    return chain
