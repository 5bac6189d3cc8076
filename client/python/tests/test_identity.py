"""A workload's token in a file, and users' tokens, against a server that trusts a local issuer."""

import asyncio
import base64
import inspect
import json
import time
from contextvars import ContextVar
from threading import Timer

import grpc
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from harness import Server, action

import writ
from writ.v1.request_pb2 import STATE_PENDING

SIGNER = rsa.generate_private_key(65537, 2048)
USERS, CLUSTER = "https://users.example", "https://cluster.example"
OWN_CLAUSE = """
  - {id: own, effect: escalate, match: {kind: [administrative], verb: [leave]}, approval: {only_requester: true}}
"""


def encode(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def mint(sub, iss=USERS, life=3600):
    claims = {"iss": iss, "aud": "writ", "sub": sub, "exp": int(time.time()) + life, "tenant": "of-" + sub}
    text = ".".join(encode(json.dumps(part).encode()) for part in ({"alg": "RS256", "kid": "k"}, claims))
    return text + "." + encode(SIGNER.sign(text.encode(), padding.PKCS1v15(), hashes.SHA256()))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("identity")
    modulus = SIGNER.public_key().public_numbers().n.to_bytes(256, "big")
    (home / "jwks").write_text(json.dumps({"keys": [{"kty": "RSA", "kid": "k", "n": encode(modulus), "e": "AQAB"}]}))
    shared = {"audience": "writ", "jwks_file": "jwks"}
    issuers = [{"name": "cluster", "url": CLUSTER}, {"name": "users", "url": USERS, "users": {"claims": ["tenant"]}}]
    (home / "issuers.json").write_text(json.dumps({"issuers": [shared | issuer for issuer in issuers]}))
    stage = Server(home, "--issuers", "issuers.json")
    with (home / "mandates/support.yaml").open("a") as mandate:
        mandate.write(OWN_CLAUSE)
    stage.add("pod", "caller", "--issuer", "cluster", "--subject", "pod")
    with stage as running:
        yield running


def deleter(client, make=writ.Tool):
    def plan(target: str, name: str) -> writ.Plan:
        return writ.Plan(action("delete_user", target, on_behalf_of=name), writ.Effects("Delete " + target))

    return make(client, "support", plan, lambda *_, **__: "deleted")


def test_a_preview_says_that_only_the_user_may_approve(run, server):
    plan = writ.Plan(action("leave", on_behalf_of="ann"), writ.Effects("Leave"))
    tool = run.Tool(run.connect(server), "support", lambda: plan, print).for_user(mint("ann"))
    assert [need.only_requester for need in run(tool.preview()).needs] == [True]
    assert [need["only_requester"] for need in run(tool.function("leave", "Leave.")())["needs"]] == [True]


def test_a_key_file_is_followed(run, server, tmp_path):
    link, good = tmp_path / "token", mint("pod", CLUSTER)
    (tmp_path / "old").write_text(mint("pod", CLUSTER, life=-3600))
    (tmp_path / "new").write_text(good + "\r\n", encoding="utf-16")
    link.symlink_to("old")
    client = run.connect(server, key_file=link)
    assert "UNAUTHENTICATED" in run(client.check("support", action())).reason

    (tmp_path / "old").write_text("")  # The last token that was read has expired, so only a wait can help.
    (tmp_path / "next").symlink_to("new")
    Timer(0.05, (tmp_path / "next").replace, [link]).start()
    assert run(client.check("support", action())).permitted

    link.unlink()
    assert run(client.check("support", action())).permitted
    link.write_text("other")
    assert client.metadata == (("authorization", "Bearer other"),)


def test_no_error_shows_a_token(server, tmp_path, monkeypatch):
    (tmp_path / "two").write_text("hunter22 hunter22")
    for path, cause in ((tmp_path / "two", "a space"), ("eyJhunter22", "looks like a key")):
        monkeypatch.setenv("WRIT_KEY_FILE", str(path))
        with pytest.raises(ValueError, match=cause) as caught:
            writ.Client(server.addr)
        assert "hunter22" not in str(caught.value)
    with writ.Client(server.addr, key=server.key) as client:
        for token in ("hunter22", "hunter22\nx"):
            reason = client.check("support", action(), user_token=token).reason
            assert "UNAUTHENTICATED" in reason
            assert "hunter22" not in reason


def test_a_token_is_for_one_call(run, server):
    client, for_ann = run.connect(server), action(on_behalf_of="ann")
    assert run(client.check("support", for_ann, user_token=mint("ann"))).permitted
    assert "PERMISSION_DENIED" in run(client.check("support", for_ann, user_token=mint("bob"))).reason
    assert run(client.check("support", for_ann)).permitted


def test_the_second_phase_needs_no_token_and_refuses_another_users(run, server):
    client, target = run.connect(server), f"users/{run.Tool.__name__}"
    tool, tokens = deleter(client, run.Tool), [mint("ann")]
    preview = run(tool.for_user(lambda: tokens[-1]).preview(target, "ann"))
    assert json.loads(preview.user_json)["tenant"] == "of-ann"
    tokens.append(mint("ann", life=-3600))
    request = run(client.request_approval(preview, wait=0.01))
    assert request.state == STATE_PENDING
    server.approve_id(request.id)
    with pytest.raises(writ.CallFailed) as caught:
        run(tool.for_user(tokens[-1]).confirm(preview.token, target, "ann"))
    assert caught.value.status == grpc.StatusCode.UNAUTHENTICATED
    with pytest.raises((writ.CallFailed, writ.Refusal)):
        run(tool.for_user(mint("bob")).confirm(preview.token, target, "ann"))
    assert run(tool.confirm(preview.token, target, "ann")) == "deleted"


def test_concurrent_users_share_one_function(server):
    signed_in = ContextVar("signed_in")

    async def everyone():
        async with writ.AsyncClient(server.addr, key=server.key) as client:
            function = deleter(client, writ.AsyncTool).for_user(signed_in.get).function("delete", "Delete.")
            assert list(inspect.signature(function).parameters) == ["target", "name", "dry_run", "confirm_token"]

            async def one(name):
                signed_in.set(mint(name))
                reply = await function(target="users/" + name, name=name)
                assert signed_in.get() not in json.dumps(reply)
                return name, reply["confirm_token"]

            return await asyncio.gather(*(one(f"u{i}") for i in range(8)))

    for name, token in asyncio.run(everyone()):
        assert json.loads(server.inbox(token)[0].preview.user_json)["sub"] == name
