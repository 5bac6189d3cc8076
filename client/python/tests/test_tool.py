import asyncio
import itertools
import pickle
import threading
from dataclasses import replace

import grpc
import pytest
from google.protobuf.json_format import MessageToJson
from harness import action

import writ
from writ.v1.approval_service_pb2 import RejectRequest
from writ.v1.request_pb2 import STATE_APPROVED, STATE_FAILED, STATE_GRANTED, STATE_SUCCEEDED

IDS = itertools.count(2**53 + 1, 2)


class Users:
    """One user to delete. No float can hold the id."""

    def __init__(self, run, target):
        self.id, self.version, self.executions, self.failure = next(IDS), "1", [], None
        self.client = run.connect(target)
        self.tool = run.Tool(self.client, "support", self.plan, self.execute)
        self.function = self.tool.function("delete_user", "Delete a user.")

    def plan(self, user_id: int, folder: str = "users"):
        wanted = action("delete_user", f"{folder}/{self.id}", parameters={"id": user_id})
        return writ.Plan(wanted, writ.Effects("Delete a user", ["One row"], self.version))

    def execute(self, approved, user_id, folder="users"):
        self.executions.append(approved)
        if self.failure:
            raise self.failure
        return user_id


@pytest.fixture
def users(run, relay):
    return Users(run, relay)


@pytest.fixture
def approved(run, users, server):
    preview = run(users.tool.preview(users.id))
    return preview.token, server.approve(preview)


def test_executes_once_and_only_what_was_approved(run, users, server):
    def refused(reason, token, user_id=users.id):
        with pytest.raises(writ.Refusal) as caught:
            run(users.tool.confirm(token, user_id))
        assert caught.value.reason == reason

    preview = run(users.tool.preview(users.id))
    assert f'"id":{users.id}' in preview.message.action_json
    refused("APPROVAL_PENDING", preview.token)
    request_id = server.approve(preview)
    refused("TOKEN_INVALID", "made-up")
    refused("ACTION_CHANGED", preview.token, users.id - 1)
    users.version = "2"
    refused("EFFECTS_CHANGED", preview.token)
    users.version = "1"
    assert users.executions == []
    assert run(users.tool.confirm(preview.token, users.id)) == users.id
    refused("ALREADY_USED", preview.token)
    assert len(users.executions) == 1
    assert server.request(request_id).state == STATE_SUCCEEDED


def test_a_grant_verifies_offline(run, users, approved):
    run(users.tool.confirm(approved[0], users.id))
    grant, plan = writ.parse_signed(MessageToJson(users.executions[0].grant)), users.plan(users.id)
    verifier = writ.Verifier(run(users.client.keys()), mandate_id="support", grant_only=True)
    verifier.verify(grant, plan.action, plan.effects)
    with pytest.raises(writ.Unverified, match="other effects"):
        verifier.verify(grant, plan.action, replace(plan.effects, state="2"))
    inline = [replace(key, scope="inline") for key in verifier.keys]
    with pytest.raises(writ.Unverified, match="inline"):
        writ.Verifier(inline, mandate_digest=grant.mandate_digest, allow_inline=True).verify(grant, plan.action)


@pytest.mark.parametrize("forge", [lambda grant: grant.Clear(), lambda grant: grant.approvers.append("nobody")])
def test_a_forged_grant_executes_nothing(run, users, relay, approved, forge):
    relay.after["Confirm"] = lambda reply, _: forge(reply.grant)
    with pytest.raises(writ.Unverified):
        run(users.tool.confirm(approved[0], users.id))
    assert users.executions == []
    assert [report.succeeded for report in relay.calls("Report")] == [False]


def test_lost_replies_are_retried_with_one_attempt_id(run, users, relay, approved):
    relay.lose("Confirm", 2)
    relay.lose("Report", 1, grpc.StatusCode.DEADLINE_EXCEEDED)
    run(users.tool.confirm(approved[0], users.id))
    attempts = [call.attempt_id for call in relay.calls("Confirm") + relay.calls("Report")]
    assert (len(attempts), len(set(attempts)), len(users.executions)) == (5, 1, 1)


def test_a_lost_grant_executes_nothing(run, users, relay, approved, server):
    relay.lose("Confirm", 1, grpc.StatusCode.INTERNAL)
    assert run(users.function(users.id, dry_run=False, confirm_token=approved[0]))["status"] == "error"
    assert (users.executions, server.request(approved[1]).state) == ([], STATE_GRANTED)


@pytest.mark.parametrize("failure", [OSError("hunter2"), writ.Refusal("DENIED", "hunter2")])
def test_a_failure_is_raised_and_reported_without_its_text(run, users, approved, server, failure):
    users.failure = failure
    with pytest.raises(type(failure)):
        run(users.function(users.id, dry_run=False, confirm_token=approved[0]))
    request = server.request(approved[1])
    assert (request.state, request.report_detail) == (STATE_FAILED, f"the tool raised {type(failure).__name__}")


class ReadTimeout(Exception):
    """As HTTP libraries have, with no base in common."""


def wrapped(cause):
    error = RuntimeError("the payment failed")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize("failure", [TimeoutError(), wrapped(ReadTimeout()), writ.OutcomeUnknown()])
def test_a_timeout_keeps_its_class_and_leaves_a_handle(run, users, approved, server, failure):
    users.failure = failure
    with pytest.raises(type(failure)) as caught:
        run(users.tool.confirm(approved[0], users.id))
    assert server.request(approved[1]).state == STATE_GRANTED
    unknown = writ.OutcomeUnknown.of(pickle.loads(pickle.dumps(caught.value)))
    assert unknown.request_id == approved[1]
    run(users.client.report(unknown.handle, succeeded=True))
    assert server.request(approved[1]).state == STATE_SUCCEEDED


def test_an_unreported_result_is_kept(run, users, relay, approved):
    relay.lose("Report", 1, grpc.StatusCode.INTERNAL)
    with pytest.raises(writ.Unreported) as caught:
        run(users.tool.confirm(approved[0], users.id))
    assert (caught.value.result, caught.value.handle) == (users.id, users.executions[0].handle)


def test_function(run, users, server):
    assert run(users.function(users.id, "staff"))["reason"] == "DENIED"
    assert run(users.function(users.id, dry_run=False))["reason"] == "TOKEN_INVALID"
    with pytest.raises(TypeError, match="dry_run"):
        run(users.function(users.id, dry_run=None))
    token = run(users.function(users.id))["confirm_token"]
    (request,) = server.inbox(token)
    server.approve_id(request.id)
    assert run(users.function(users.id, confirm_token=token))["status"] == "preview"
    server.as_approver("Reject", RejectRequest(request_id=request.id, comment="Wrong user."))
    for answer in (run(users.function(users.id)), run(users.function(users.id, dry_run=False, confirm_token=token))):
        assert (answer["status"], answer["reason"]) == ("refused", "REJECTED")
        assert "Wrong user." in answer["message"]
    assert users.executions == []


def test_waiting_for_a_person(run, users, server):
    preview = run(users.tool.preview(users.id))
    person = threading.Timer(0.2, server.approve, [preview])
    person.start()
    assert run(users.client.request_approval(preview, wait=60)).state == STATE_APPROVED
    person.join()


def test_a_cancelled_execution_is_unknown_until_it_is_reported(server):
    async def main():
        async def plan():
            return writ.Plan(action("delete_user", "users/cancelled"), writ.Effects("Delete a user"))

        async def execute(_):
            started.set()
            await asyncio.Event().wait()

        started = asyncio.Event()
        async with writ.AsyncClient(server.addr, key=server.key) as client:
            tool = writ.AsyncTool(client, "support", plan, execute)
            preview = await tool.preview()
            request_id = server.approve(preview)
            task = asyncio.create_task(tool.confirm(preview.token))
            await asyncio.wait_for(started.wait(), 60)
            # As anyio does, and so the MCP SDK: every await is cancelled until the task ends.
            while task.cancel():  # noqa: ASYNC110
                await asyncio.sleep(0)
            with pytest.raises(asyncio.CancelledError) as caught:
                await task
            assert (await client.status(request_id)).state == STATE_GRANTED
            await client.report(writ.OutcomeUnknown.of(caught.value).handle, succeeded=False)
        return request_id

    assert server.request(asyncio.run(main())).state == STATE_FAILED


def test_refuses_functions_that_would_not_run(server):
    async def later(approved):
        pass

    class Awaitable:
        def __await__(self):
            yield

    with writ.Client(server.addr, key=server.key) as client:
        for execute in (later, lambda approved: (yield)):
            with pytest.raises(TypeError):
                writ.Tool(client, "support", lambda: None, execute)
        with pytest.raises(TypeError, match="awaitable"):
            writ.Tool(client, "support", Awaitable, lambda approved: None).preview()
        with pytest.raises(TypeError, match="argument"):
            writ.Tool(client, "support", lambda user_id: None, lambda approved: None).preview(1)
        for plan in (lambda dry_run: None, lambda **arguments: None):
            with pytest.raises(TypeError, match="cannot take"):
                writ.Tool(client, "support", plan, print).function("name", "Text.")
