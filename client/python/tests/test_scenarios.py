"""Plays the scenarios that the Go and TypeScript clients play too."""

import asyncio
import json
import secrets
import threading

import pytest
from harness import ROOT

import writ
from writ.v1.approval_service_pb2 import ApproveRequest, RejectRequest
from writ.v1.request_pb2 import State

SUITE = json.loads((ROOT / "internal/test/conformance/scenarios.json").read_text())
FAULTS = {
    "fail": OSError,
    "time_out": TimeoutError,
    "cancel": asyncio.CancelledError,
    "cannot_tell": writ.OutcomeUnknown,
}


class Player:
    """Holds what an agent would between the steps of a scenario."""

    def __init__(self, run, server, relay, scenario):
        self.run, self.server, self.relay, self.other = run, server, relay, run.connect(server)
        self.executions, self.token, self.request_id, self.handle, self.timers = 0, None, None, None, []
        operation = {**SUITE["operation"], **scenario.get("operation", {})}
        operation["target"] += secrets.token_hex(4)
        action = {
            "schema_version": "0.1-draft",
            "requested_by": {"agent": "test"},
            "operation": operation,
            "justification": "A test.",
        }
        plan = writ.Plan(action, writ.Effects("Do it."))
        tool = run.Tool(run.connect(relay), "support", lambda fault: plan, self.execute)
        self.function = tool.function("tool", "A tool.", notify_approvers=not scenario.get("quiet"))

    def execute(self, _, fault):
        self.executions += 1
        if fault:
            raise FAULTS[fault]
        return "deleted"

    def dry_run(self):
        reply = self.run(self.function(None))
        if reply["status"] == "preview":
            self.token, self.request_id = reply["confirm_token"], reply.get("request_id")
        return json.loads(json.dumps(reply))

    def call(self, execute=None, lose_report=False):
        self.relay.before["Report"] = lambda request: lose_report and setattr(request, "attempt_id", "another")
        try:
            reply = self.run(self.function(execute, dry_run=False, confirm_token=self.token))
        except (OSError, asyncio.CancelledError) as error:
            unknown = writ.OutcomeUnknown.of(error)
            self.handle = unknown and unknown.handle
            return {"thrown": True}
        self.handle = getattr(reply, "handle", self.handle)
        return json.loads(json.dumps(reply))

    def approve(self, comment="", after_ms=0):
        call = ("Approve", ApproveRequest(request_id=self.request_id, comment=comment))
        if after_ms:
            self.timers.append(threading.Timer(after_ms / 1000, self.server.as_approver, call))
            self.timers[-1].start()
        else:
            self.server.as_approver(*call)

    def reject(self, comment):
        self.server.as_approver("Reject", RejectRequest(request_id=self.request_id, comment=comment))

    def status(self, wait_ms=0):
        return {"state": State.Name(self.run(self.other.status(self.request_id, wait_ms / 1000)).state)}

    def withdraw(self):
        try:
            return {"state": State.Name(self.run(self.other.withdraw(self.request_id)).state)}
        except writ.Refusal as refusal:
            return {"reason": refusal.reason}

    def report(self, succeeded):
        try:
            self.run(self.other.report(self.handle, succeeded=succeeded))
        except writ.CallFailed:
            return {"accepted": False}
        return {"accepted": True}


class Holding:
    def __init__(self, pattern):
        self.part = pattern[1:]

    def __eq__(self, text):
        return isinstance(text, str) and text != "" and self.part in text


def opened(members):
    return {name: Holding(value) if str(value).startswith("*") else value for name, value in members.items()}


@pytest.mark.parametrize("scenario", SUITE["scenarios"], ids=lambda scenario: scenario["name"])
def test_scenario(run, server, relay, scenario):
    player = Player(run, server, relay, scenario)
    for step in json.loads(json.dumps(scenario["steps"]), object_hook=opened):
        do, want = step.pop("do"), step.pop("want", None)
        got = getattr(player, do)(**step)
        assert want is None or got == want, do
    for timer in player.timers:
        timer.join()
    assert player.executions == scenario["executions"]
