"""The public keys that sign receipts and grants."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from writ._canonical import Document, read
from writ._errors import Unreadable


@dataclass(frozen=True)
class Key:
    """An Ed25519 key, with `x` in unpadded base64url. The scope "inline" signs under mandates that anyone may write."""

    kid: str
    x: str
    scope: str = "operator"

    def __post_init__(self) -> None:
        if not self.kid or len(decode(self.x)) != 32:
            raise Unreadable("a key needs a `kid`, and an `x` of 32 bytes in unpadded base64url")


def signed_by(key: Key, message: bytes, signature: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(decode(key.x)).verify(decode(signature), message)
    except InvalidSignature:
        return False
    return True


def parse_keys(document: Document) -> list[Key]:
    """Reads a JWKS, or a GetKeys reply as JSON. It passes over keys that are not Ed25519."""
    listed = read(document).get("keys")
    keys = [
        Key(jwk.get("kid", ""), jwk.get("x", ""), jwk.get("scope", "operator"))
        for jwk in map(_strict, listed if isinstance(listed, list) else [])
        if jwk.get("kty", "OKP") == "OKP" and jwk.get("crv", "Ed25519") == "Ed25519"
    ]
    if not keys:
        raise Unreadable('there is no Ed25519 key in it: expected {"keys": [...]}, as "writ keys export" writes')
    return keys


def _strict(jwk: object) -> Mapping[str, str]:
    """Refuses a near miss of a known member: a scope that went unread would make an inline key an operator's."""
    if not isinstance(jwk, Mapping):
        raise Unreadable("each key must be a JSON object")
    for written, value in jwk.items():
        name = str(written).strip().lower()
        if name in ("kty", "crv", "kid", "x", "scope") and not (written == name and isinstance(value, str) and value):
            raise Unreadable(f"`{name}` must be spelled just so, and hold text that is not empty")
    return jwk


def decode(text: str) -> bytes:
    """Returns no bytes unless text is their one spelling, since the decoder alone skips stray characters."""
    try:
        data = base64.urlsafe_b64decode(text + "==")
    except ValueError:
        return b""
    return data if base64.urlsafe_b64encode(data).decode().rstrip("=") == text else b""
