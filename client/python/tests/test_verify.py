import json
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import pytest
from harness import VECTORS, action

import writ
from writ._shared import _verify_root
from writ._signed import signed_bytes

VECTOR = VECTORS["receipt"]
RECEIPT, ACTION = VECTOR["receipt"], VECTOR["action"]
SHARED = VECTORS["shared_receipts"]
KEY = writ.Key("test", VECTOR["public_key"])
INLINE = replace(KEY, scope="inline")
END = datetime(2026, 1, 1, 0, 15, tzinfo=timezone.utc)
VERIFIER = writ.Verifier([KEY], mandate_id="sandbox", now=lambda: END - timedelta(seconds=1))


def test_receipt_vector():
    receipt = writ.parse_signed(json.dumps(RECEIPT))
    assert signed_bytes(receipt).decode() == VECTOR["signed_bytes"]
    assert writ.parse_signed({"outcome": "permit", "receipt": RECEIPT}) == receipt
    VERIFIER.verify(receipt, ACTION)
    replace(VERIFIER, keys=[INLINE], allow_inline=True, mandate_digest=RECEIPT["mandate_digest"]).verify(
        receipt, ACTION
    )


@pytest.mark.parametrize("name", SHARED["invalid"])
def test_shared_receipt_vectors(name):
    for valid in SHARED["valid"].values():
        VERIFIER.verify(writ.parse_signed(valid), ACTION)
    for _ in range(2):  # A failure must not be remembered as a success.
        with pytest.raises((writ.Unverified, writ.Unreadable)):
            VERIFIER.verify(writ.parse_signed(SHARED["invalid"][name]), ACTION)


def test_a_root_is_remembered_for_its_key_alone():
    first, second = (writ.parse_signed(SHARED["valid"][name]) for name in ("the first of five", "its sibling"))
    assert signed_bytes(first).decode() == SHARED["leaf_bytes"]
    _verify_root.cache_clear()
    VERIFIER.verify(first, ACTION)
    VERIFIER.verify(second, ACTION)
    assert _verify_root.cache_info() == (1, 1, 1024, 1)
    for keys, cause in (([replace(KEY, x="Q" * 43)], "signature"), ([], "not among"), ([INLINE], "inline")):
        with pytest.raises(writ.Unverified, match=cause):
            replace(VERIFIER, keys=keys).verify(first, ACTION)


def test_a_client_asks_for_shared_signatures_only_if_told_to(server):
    for shared, kind in ((False, "hanria-receipt-v1"), (True, "writ-shared-receipt-v1")):
        with writ.Client(server.addr, key=server.key, shared_signature=shared) as client:
            for decision in (client.check("support", action()), client.check_inline(VECTOR["mandate"], ACTION)):
                assert (decision.permitted, decision.receipt.type) == (True, kind)


@pytest.mark.parametrize("field", RECEIPT)
def test_refuses_an_edited_receipt(field):
    for edited in ({**RECEIPT, field: RECEIPT[field] + "="}, {k: v for k, v in RECEIPT.items() if k != field}):
        with pytest.raises((writ.Unverified, writ.Unreadable)):
            VERIFIER.verify(writ.parse_signed(edited), ACTION)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"now": lambda: END}, "expired"),
        ({"mandate_id": "support"}, "under the mandate"),
        ({"mandate_digest": "0" * 64}, "another digest"),
        ({"keys": [INLINE]}, "inline"),
        ({"keys": [KEY, INLINE]}, "inline"),
        (
            {"keys": [replace(KEY, scope="new")], "allow_inline": True, "mandate_digest": RECEIPT["mandate_digest"]},
            "scope",
        ),
        ({"keys": []}, "not among"),
        ({"grant_only": True}, "only a grant"),
    ],
)
def test_refuses_a_true_receipt_that_is_not_what_was_wanted(change, cause):
    with pytest.raises(writ.Unverified, match=cause):
        replace(VERIFIER, **change).verify(writ.parse_signed(RECEIPT), ACTION)


def test_refuses_another_action_and_a_receipt_for_effects():
    with pytest.raises(writ.Unverified, match="another action"):
        VERIFIER.verify(writ.parse_signed(RECEIPT), {**ACTION, "justification": "Other."})
    with pytest.raises(writ.Unverified, match="only a grant"):
        VERIFIER.verify(writ.parse_signed(RECEIPT), ACTION, writ.Effects("Anything"))


def test_refuses_a_signed_denial(server):
    with writ.Client(server.addr, key=server.key) as client:
        denial, keys = client.check("support", action("drop")), client.keys()
    with pytest.raises(writ.Unverified, match="says 'deny'"):
        writ.Verifier(keys, mandate_id="support").verify(denial.receipt, action("drop"))


def test_a_verifier_must_name_its_mandate():
    with pytest.raises(ValueError, match="name the mandate"):
        writ.Verifier([KEY])
    with pytest.raises(ValueError, match="digest"):
        writ.Verifier([KEY], mandate_id="sandbox", allow_inline=True)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({**RECEIPT, "extra": "x"}, "no field"),
        ({**RECEIPT, "clause": None}, "must be text"),
        ({"outcome": "deny", "receipt": RECEIPT}, "disagree"),
        ({"outcome": "error"}, "neither"),
        ({"type": "writ-grant-v1", "approvers": "ana"}, "list"),
    ],
)
def test_parse_signed_refuses(document, cause):
    with pytest.raises(writ.Unreadable, match=cause):
        writ.parse_signed(document)


def test_parse_keys():
    jwk = {"kty": "OKP", "crv": "Ed25519", "kid": "test", "x": KEY.x, "use": "sig"}
    assert writ.parse_keys({"keys": [{"kty": "RSA"}, jwk, {**jwk, "scope": "inline"}]}) == [KEY, INLINE]
    for change in ({"Scope": "inline"}, {"scope": None}, {"scope": ""}, {"x": "short"}, {"kty": "RSA"}):
        with pytest.raises(writ.Unreadable):
            writ.parse_keys({"keys": [{**jwk, **change}]})
