"""Shared receipts, each of which is a leaf of a Merkle tree whose root alone is signed."""

from functools import lru_cache
from hashlib import sha256

from writ._errors import Unverified
from writ._keys import Key, decode, signed_by
from writ._signed import signed_bytes
from writ.v1.receipt_pb2 import Receipt

_HASH_BYTES = 32
_MAX_PATH = 16


def root_signed_by(key: Key, receipt: Receipt) -> bool:
    try:
        _verify_root(key, _root(receipt), receipt.signature)
    except Unverified:
        return False
    return True


def _root(receipt: Receipt) -> bytes:
    path = decode(receipt.path)
    if (receipt.HasField("path") and not path) or len(path) % _HASH_BYTES or len(path) > _MAX_PATH * _HASH_BYTES:
        raise Unverified("its path is malformed")
    node = sha256(b"\x00" + signed_bytes(receipt)).digest()
    for at in range(0, len(path), _HASH_BYTES):
        node = sha256(b"\x01" + b"".join(sorted((node, path[at : at + _HASH_BYTES])))).digest()
    return node


@lru_cache(maxsize=1024)
def _verify_root(key: Key, root: bytes, signature: str) -> None:
    """Raises for a bad signature, so only good ones are kept. Whether the key is trusted is asked for each receipt."""
    if not signed_by(key, f"writ-receipt-root-v1\n{root.hex()}".encode(), signature):
        raise Unverified("its root's signature does not match")
