"""Resource quantities such as `500m` and `1.5Gi`: their value, and the text that the API writes back."""

import math
import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from kubectl_kruise.common.go_json import float_text

_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_DECIMAL_SUFFIX = {power: suffix for suffix, power in _DECIMAL.items()}
_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_QUANTITY = re.compile(r"([-+]?)([0-9]*)(?:\.([0-9]*))?(?:([KMGTPE]i|[numkMGTPE])|[eE]([-+]?[0-9]+))?")
_LARGEST_BINARY = 2**63 - 1
# Far beyond any real amount, and small enough that the arithmetic stays instant.
_MAX_LENGTH = 200
_MAX_EXPONENT = 1000
_PROBLEM = "must be a quantity, such as 2, 500m or 1.5Gi"


class _Quantity(NamedTuple):
    value: Fraction
    family: str  # binary, decimal or exponent
    verbatim: str  # the input, where the API takes it for canonical already


def parse_quantity(value: object) -> Fraction:
    """The amount that a string or a JSON number stands for. Raises ValueError."""
    return _parse(_text(value)).value


def canonical_quantity(value: object) -> str:
    """The text that the API writes after reading `value`. Raises ValueError."""
    quantity = _parse(_text(value))
    return quantity.verbatim or _format(quantity.value, quantity.family)


def rounded_up_to_milli(value: object) -> str:
    """Like `canonical_quantity`, after the rounding that defaulting gives to requests and limits."""
    quantity = _parse(_text(value))
    rounded = _away_from_zero(quantity.value, 1000)
    return canonical_quantity(value) if rounded == quantity.value else _format(rounded, quantity.family)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip(" ")
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(_PROBLEM)
    return str(value) if isinstance(value, int) or not math.isfinite(value) else float_text(value)


@lru_cache(maxsize=1024)
def _parse(text: str) -> _Quantity:
    match = _QUANTITY.fullmatch(text) if 0 < len(text) <= _MAX_LENGTH else None
    if not match:
        raise ValueError(_PROBLEM)
    sign, whole, fraction, suffix, exponent = match.groups("")
    # The API reads a bare suffix as zero, except at the extremes.
    if not whole + fraction and (suffix in ("Pi", "Ei") or int(exponent or 0) < -9):
        raise ValueError(_PROBLEM)
    digits = (whole.lstrip("0") or "0") + fraction
    number = Fraction(int(sign + digits), 10 ** len(fraction))
    if suffix.endswith("i"):
        step = _BINARY.index(suffix)
        amount = _away_from_zero(number * 1024**step, 10**9)
        kept = not fraction and int(digits) % 8 != 0 and len(digits) <= 14 - 3 * step
        capped = max(min(amount, Fraction(_LARGEST_BINARY)), Fraction(-_LARGEST_BINARY))
        return _Quantity(capped, "binary", text if kept else "")
    power = int(exponent) if exponent else _DECIMAL[suffix]
    if abs(power) > _MAX_EXPONENT:
        raise ValueError(f"must have an exponent between -{_MAX_EXPONENT} and {_MAX_EXPONENT}")
    scale = power - len(fraction)
    kept = len(digits) <= 18 and digits[0] != "0" and not digits.endswith("000") and scale >= -9 and scale % 3 == 0
    amount = _away_from_zero(number * Fraction(10) ** power, 10**9)
    return _Quantity(amount, "exponent" if exponent else "decimal", text if kept else "")


def _away_from_zero(amount: Fraction, parts: int) -> Fraction:
    return Fraction(math.ceil(amount * parts) if amount > 0 else math.floor(amount * parts), parts)


def _format(amount: Fraction, family: str) -> str:
    if not amount:
        return "0"
    if family == "binary" and amount.denominator == 1 and abs(amount) >= 1024:
        mantissa, steps = _factor_out(amount.numerator, 1024)
        return f"{mantissa}{_BINARY[steps]}"
    mantissa, steps = _factor_out(int(amount * 10**9), 1000)
    power = 3 * steps - 9
    if family == "exponent":
        return f"{mantissa}e{power}" if power else str(mantissa)
    # Past `E` the API has no suffix and writes none, though that changes the value.
    return f"{mantissa}{_DECIMAL_SUFFIX.get(power, '')}"


def _factor_out(number: int, base: int) -> tuple[int, int]:
    steps = 0
    while number % base == 0:
        number //= base
        steps += 1
    return number, steps
