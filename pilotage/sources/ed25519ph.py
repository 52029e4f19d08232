"""Verifying Ed25519ph (RFC 8032, section 5.1), with which cosign 3 signs and which `cryptography` lacks.

All that it handles is public, so it need not run in constant time.
"""

import hashlib

_P = 2**255 - 19
_ORDER = 2**252 + 27742317777372353535851937790883648493
_D = -121665 * pow(121666, -1, _P) % _P
_BASE = bytes.fromhex("58" + "66" * 31)
_DOMAIN = b"SigEd25519 no Ed25519 collisions\x01\x00"

_Point = tuple[int, int]


def is_valid(public_key: bytes, signature: bytes, message: bytes) -> bool:
    key, base, r = _point(public_key), _point(_BASE), _point(signature[:32])
    s = int.from_bytes(signature[32:], "little")
    if key is None or base is None or r is None or len(signature) != 64 or s >= _ORDER:
        return False
    hashed = hashlib.sha512(_DOMAIN + signature[:32] + public_key + hashlib.sha512(message).digest()).digest()
    return _times(s, base) == _sum(r, _times(int.from_bytes(hashed, "little") % _ORDER, key))


def _point(encoded: bytes) -> _Point | None:
    is_odd, y = divmod(int.from_bytes(encoded, "little"), 2**255)
    square = (y * y - 1) * pow(_D * y * y + 1, -1, _P) % _P
    x = pow(square, (_P + 3) // 8, _P)
    if x * x % _P != square:
        x = x * pow(2, (_P - 1) // 4, _P) % _P
    if y >= _P or x * x % _P != square or (is_odd and not x):
        return None
    return (x if x % 2 == is_odd else _P - x), y


def _sum(one: _Point, other: _Point) -> _Point:
    (x1, y1), (x2, y2) = one, other
    product = _D * x1 * x2 * y1 * y2 % _P
    return (x1 * y2 + x2 * y1) * pow(1 + product, -1, _P) % _P, (y1 * y2 + x1 * x2) * pow(1 - product, -1, _P) % _P


def _times(count: int, point: _Point) -> _Point:
    total = (0, 1)
    for bit in f"{count:b}":
        total = _sum(total, total)
        if bit == "1":
            total = _sum(total, point)
    return total
