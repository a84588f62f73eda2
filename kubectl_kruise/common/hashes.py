"""The two hashes that kruise-manager and we must agree on."""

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
    state = _FNV_OFFSET
    for byte in f"([]uint8)[{' '.join(map(str, text))}]".encode():
        state = (state ^ byte) * _FNV_PRIME & _32_BITS
    return state
