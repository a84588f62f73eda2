"""The hashes in names, labels and annotations."""

_FNV_OFFSET = 2166136261
_FNV_PRIME = 16777619
_32_BITS = 0xFFFFFFFF
_NAME_ALPHABET = str.maketrans("0123456789", "456789bcdf")


def revision_hash(data: bytes, collision_count: int) -> str:
    """The end of a ControllerRevision's name: FNV-1 of its data and the count."""
    state = _FNV_OFFSET
    for byte in data + str(collision_count).encode():
        state = (state * _FNV_PRIME & _32_BITS) ^ byte
    return str(state).translate(_NAME_ALPHABET)


def byte_list_hash(text: bytes) -> int:
    """FNV-1a, not of the text but of Go's debug listing of its bytes."""
    return _fnv_1a(f"([]uint8)[{' '.join(map(str, text))}]".encode())


def daemonset_hash(data: bytes, collision_count: int | None) -> str:
    """Shaped like the manager's, which hashes its own memory and so cannot be matched. It accepts any other."""
    count = b"" if collision_count is None else (collision_count & _32_BITS).to_bytes(8, "little")
    return str(_fnv_1a(data + count)).translate(_NAME_ALPHABET)


def _fnv_1a(text: bytes) -> int:
    state = _FNV_OFFSET
    for byte in text:
        state = (state ^ byte) * _FNV_PRIME & _32_BITS
    return state
