"""The official MCP client, against the example and against Writ's own endpoint."""

import asyncio
import json
import sqlite3
import sys
from contextlib import closing
from urllib.request import urlopen

import httpx2
import pytest
from harness import ROOT, VECTORS, action
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import writ
from writ.v1.request_pb2 import STATE_SUCCEEDED


def test_the_example_in_seven_steps(server, tmp_path):
    database = tmp_path / "users.db"
    example = StdioServerParameters(
        command=sys.executable,
        args=[str(ROOT / "client/python/examples/users_mcp.py"), str(database)],
        env={"WRIT_ADDR": server.addr, "WRIT_KEY": server.key},
    )

    def sql(statement):
        with closing(sqlite3.connect(database)) as db, db:
            return db.execute(statement).fetchall()

    async def main():
        async with Client(example) as client:

            async def delete_user(**arguments):
                return (await client.call_tool("delete_user", {"user_id": 42, **arguments})).structured_content

            (tool,) = (await client.list_tools()).tools
            assert list(tool.input_schema["properties"]) == ["user_id", "dry_run", "confirm_token"]
            assert (await client.call_tool("delete_user", {"user_id": 10**30})).is_error

            preview = await delete_user(dry_run=True)
            assert "user42@example.com" in preview["preview"]
            confirm = {"dry_run": False, "confirm_token": preview["confirm_token"]}
            assert (await delete_user(**confirm))["reason"] == "APPROVAL_PENDING"
            server.approve_id(server.inbox(preview["confirm_token"])[0].id)
            assert (await delete_user(**confirm, user_id=43))["reason"] == "ACTION_CHANGED"
            sql("UPDATE users SET email = 'new@example.com' WHERE id = 42")
            assert (await delete_user(**confirm))["reason"] == "EFFECTS_CHANGED"

            token = (await delete_user(dry_run=True))["confirm_token"]
            (request,) = server.inbox(token)
            server.approve_id(request.id)
            assert sql("SELECT id FROM users") == [(42,), (43,)]
            done = await delete_user(dry_run=False, confirm_token=token)
            assert done == {"status": "done", "result": "Deleted user 42.", "reported": True}
            assert sql("SELECT id FROM users") == [(43,)]
            assert server.request(request.id).state == STATE_SUCCEEDED

    asyncio.run(main())


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_writs_own_endpoint(server, mode, version):
    base, vector = f"http://{server.listening['http']}", VECTORS["receipt"]
    with urlopen(f"{base}/.well-known/jwks.json") as reply:
        verifier = writ.Verifier(writ.parse_keys(reply.read()), mandate_id="support")

    async def call(client, tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def main():
        async with Client(f"{base}/mcp", mode=mode) as client:
            assert client.protocol_version == version
            tools = (await client.list_tools()).tools
            assert {t.name: t.annotations.read_only_hint for t in tools} == {
                "check_action": False,  # It can charge a budget.
                "validate_mandate": True,
            }
            valid = await call(client, "validate_mandate", mandate=vector["mandate"])
            assert (valid["valid"], valid["mandate_digest"]) == (True, vector["receipt"]["mandate_digest"])
            assert (await call(client, "validate_mandate", mandate={}))["valid"] is False
            for case in VECTORS["actions"]:
                decision = await call(client, "check_action", mandate=vector["mandate"], action=case["action"])
                assert decision["action_digest"] == case["action_digest"]
            starters = (await client.list_resources()).resources
            assert len(starters) >= 5
            for starter in starters:
                assert (await client.read_resource(starter.uri)).contents[0].text

        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {server.key}"}) as http,
            Client(streamable_http_client(f"{base}/mcp", http_client=http), mode=mode) as client,
        ):
            decision = await call(client, "check_action", mandate_id="support", action=action().document())
            verifier.verify(writ.parse_signed(decision), action())

    asyncio.run(main())
