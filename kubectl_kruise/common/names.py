"""The API's rules for names and labels."""

import re

_DNS_WORD = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_DNS_LABEL = re.compile(_DNS_WORD)
_DNS_SUBDOMAIN = re.compile(rf"{_DNS_WORD}(?:\.{_DNS_WORD})*")
_LABEL_WORD = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?")

LABEL_VALUE_RULE = "at most 63 letters, digits, '-', '_' or '.', beginning and ending with a letter or digit"
LABEL_KEY_RULE = f"an optional DNS prefix and '/', then {LABEL_VALUE_RULE}"
DNS_LABEL_RULE = "at most 63 lower-case letters, digits or '-', beginning and ending with a letter or digit"


def is_dns_label(text: str) -> bool:
    return len(text) <= 63 and _DNS_LABEL.fullmatch(text) is not None


def is_dns_subdomain(text: str) -> bool:
    return len(text) <= 253 and _DNS_SUBDOMAIN.fullmatch(text) is not None


def is_label_value(text: str) -> bool:
    return not text or (len(text) <= 63 and _LABEL_WORD.fullmatch(text) is not None)


def is_label_key(text: str) -> bool:
    prefix, slash, name = text.rpartition("/")
    return bool(name) and is_label_value(name) and (not slash or is_dns_subdomain(prefix))
