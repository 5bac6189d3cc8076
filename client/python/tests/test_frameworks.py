"""The adapters against a real server. Every step of a run is a process of its own."""

import base64
import json
import multiprocessing.forkserver
import queue
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import grpc
import pytest
from harness import Relay, Server

import writ
from writ.frameworks import Guard
from writ.v1 import approval_service_pb2 as approvals
from writ.v1.request_pb2 import STATE_FAILED, STATE_GRANTED, STATE_SUCCEEDED, STATE_WITHDRAWN

# The frameworks take seconds to import, so the processes are forked from one that has done so.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["workflows", __name__])
EVENTS = queue.Queue()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        EVENTS.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("writ")
    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        destination = {
            "name": "agents",
            "url": f"http://127.0.0.1:{receiver.server_port}",
            "secret": "whsec_" + base64.b64encode(bytes(range(32))).decode(),
            "events": ["approval.approved"],
        }
        (home / "webhooks.json").write_text(json.dumps({"destinations": [destination]}))
        with Server(home, "--webhooks", "webhooks.json") as running:
            yield running
        receiver.shutdown()


@pytest.fixture(scope="module", autouse=True)
def forkserver():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parent))  # It would not find `workflows` otherwise.
        multiprocessing.forkserver.ensure_running()


def in_child(function, *args, **options):
    import workflows

    getattr(workflows, function)(*args, **options)


class Workflow:
    def __init__(self, framework, home, server):
        self.framework, self.home, self.server, self.started = framework, home, server, []
        self.delete = {"verb": "delete_user", "target": f"users/{home.name}"}

    def refund(self, usd):
        return {"verb": "refund", "target": f"orders/{self.home.name}", "usd": usd}

    def spawn(self, *calls, via=None, function="main", **options):
        self.pipe, theirs = PROCESSES.Pipe(duplex=False)
        args = (function, theirs, self.framework, self.home, (via or self.server).addr, self.server.key, calls)
        self.started.append(PROCESSES.Process(target=in_child, args=args, kwargs=options))
        self.started[-1].start()
        theirs.close()

    def read(self):
        assert self.pipe.poll(120)
        if isinstance(sent := self.pipe.recv(), Exception):
            raise sent
        self.pauses, self.answers = sent
        return [answer["status"] for answer in self.answers] + ["paused"] * len(self.pauses)

    def __call__(self, *calls, **options):
        self.spawn(*calls, **options)
        return self.read()

    def ask(self, **options):
        assert self(self.delete, **options) == ["paused"]
        return self.pauses[0]["request_id"]

    def kill(self):
        self.started[-1].kill()
        self.started[-1].join()
        assert self.started[-1].exitcode == -signal.SIGKILL

    def kill_in_execution(self, *calls, **options):
        (self.home / "hang").touch()
        self.spawn(*calls, **options)
        end = time.monotonic() + 60
        while not self.executions():
            assert time.monotonic() < end
            time.sleep(0.01)
        self.kill()
        (self.home / "hang").unlink()

    def executions(self):
        log = self.home / "executions"
        return sorted(log.read_text().splitlines()) if log.exists() else []


@pytest.fixture(params=["langgraph", "pydantic_ai", "openai_agents"])
def flow(request, server, tmp_path_factory):
    workflow = Workflow(request.param, tmp_path_factory.mktemp("run"), server)
    yield workflow
    for process in workflow.started:
        process.kill()
        process.join()


only_langgraph = pytest.mark.parametrize("flow", ["langgraph"], indirect=True)
# For what the shared core decides alone. This framework's saved run can be woken any number of times.
only_one = pytest.mark.parametrize("flow", ["pydantic_ai"], indirect=True)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_killed_while_waiting_and_again_while_executing(flow, server, asynchronous):
    request_id = flow.ask(wait=True, asynchronous=asynchronous)
    flow.kill()
    with Relay(server) as relay:
        assert flow(via=relay, asynchronous=asynchronous) == ["paused"]
        server.approve_id(request_id)
        flow.kill_in_execution(via=relay, asynchronous=asynchronous)
        assert flow(via=relay, asynchronous=asynchronous) == ["unknown"]
        assert {name for name, _ in relay.seen} == {"GetStatus", "Confirm", "GetKeys"}
    assert flow.answers[0]["request_id"] == request_id
    assert flow.executions() == ["delete_user Approved"]
    assert server.request(request_id).state == STATE_GRANTED


def test_an_event_names_the_run_to_wake_and_its_other_calls_run_once(flow, server):
    assert flow(flow.refund(20), flow.delete)[-1] == "paused"
    request_id = flow.pauses[0]["request_id"]
    server.approve_id(request_id)
    while (event := EVENTS.get(timeout=30))["data"]["request_id"] != request_id:
        pass
    assert event["data"]["session"] == flow.pauses[0]["session"] == flow.home.name
    assert flow() == ["done", "done"]
    assert flow.executions() == ["delete_user Approved", "refund Permitted"]
    assert server.request(request_id).state == STATE_SUCCEEDED


def test_a_wait_ends_with_a_rejection_whose_comment_reaches_the_model(flow, server):
    request_id = flow.ask(wait=True)
    server.as_approver("Reject", approvals.RejectRequest(request_id=request_id, comment="Wrong user."))
    assert flow.read() == ["refused"]
    assert flow.answers[0]["message"] == "An approver said no. Wrong user."
    assert flow.executions() == []


def test_the_frameworks_own_approval_executes_nothing(flow, server):
    request_id = flow.ask()
    if flow.framework == "openai_agents":  # It cannot pause a call twice, so the run fails and stays as it was saved.
        with pytest.raises(writ.Refusal, match="APPROVAL_PENDING"):
            flow(force=True)
    else:
        assert flow(force=True) == ["paused"]
    assert flow.executions() == []
    server.approve_id(request_id)
    assert flow(force=True) == ["done"]


def test_permits_are_charged_and_a_denial_is_text(flow):
    staff = {"verb": "delete_user", "target": "staff/1"}
    assert flow(staff, *[flow.refund(50)] * 4) == ["refused"] + ["done"] * 4
    assert flow.answers[0]["reason"] == "DENIED"
    assert flow(flow.refund(1))[-1] == "paused"  # The order's budget is 200.
    assert flow.executions() == ["refund Permitted"] * 4


def test_a_run_that_was_never_saved_finds_its_approval_and_does_not_pause(flow, server):
    server.approve_id(flow.ask())
    for kept in flow.home.iterdir():
        kept.unlink()
    assert flow(flow.delete) == ["done"]


def test_a_run_outlasts_an_outage(flow, server, relay):
    server.approve_id(flow.ask())
    relay.lose("GetStatus", 1, grpc.StatusCode.INTERNAL)
    with pytest.raises(writ.CallFailed):
        flow(via=relay)
    assert flow() == ["done"]


@only_langgraph
def test_a_permitted_execution_that_was_killed_is_not_repeated(flow):
    flow.kill_in_execution(flow.refund(20))
    assert flow() == ["unknown"]
    assert flow.executions() == ["refund Permitted"]


@only_one
def test_an_unknown_outcome_is_not_asked_for_again_until_it_is_settled(flow, server):
    server.approve_id(request_id := flow.ask())
    (flow.home / "time-out").touch()
    assert flow() == ["unknown"]
    assert flow(flow.delete) == ["unknown"]
    waiting = server.as_approver("ListRequests", approvals.ListRequestsRequest()).requests
    assert [r.state for r in waiting if r.repeats == request_id] in ([], [STATE_WITHDRAWN])
    server.as_approver("Settle", approvals.SettleRequest(request_id=request_id, succeeded=True, note="It is gone."))
    assert flow() == ["done"]
    assert flow.ask() != request_id
    assert flow.executions() == ["delete_user Approved"]


@only_one
def test_two_wakes_that_both_see_the_approval_execute_once(flow, server, relay):
    server.approve_id(flow.ask())
    both = threading.Barrier(2, timeout=60)
    relay.before["Confirm"] = lambda _: both.wait()
    flow.spawn(via=relay)
    first = flow.pipe
    statuses = flow(via=relay)
    flow.pipe = first
    assert sorted(statuses + flow.read()) in (["done", "unknown"], ["done", "done"])
    assert len(relay.calls("Confirm")) == 2
    assert flow.executions() == ["delete_user Approved"]


@only_one
def test_changed_effects_end_the_request(flow, server):
    server.approve_id(request_id := flow.ask())
    (flow.home / "changed").touch()
    assert flow() == ["refused"]
    assert flow.answers[0]["reason"] == "EFFECTS_CHANGED"
    assert (server.request(request_id).state, flow.executions()) == (STATE_WITHDRAWN, [])


@only_one
def test_the_tools_own_refusal_is_a_failure_without_its_text(flow, server):
    server.approve_id(request_id := flow.ask())
    (flow.home / "fail").touch()
    assert flow() == ["failed"]
    assert "secret" not in flow.answers[0]["message"]
    assert server.request(request_id).state == STATE_FAILED


def test_a_users_token_is_sent(flow):
    assert flow({"verb": "get_user", "target": "users/1"}, user_token="not.a.token") in (["error"], ["refused"])
    assert "token" in flow.answers[0]["message"]
    assert flow.executions() == []


def test_the_manual(flow, server):
    assert flow(function="manual") == ["paused"]
    server.approve_id(flow.pauses[0]["request_id"])
    assert flow.read() == ["done"]


def test_functions_that_cannot_be_guarded_are_refused():
    async def asynchronous(allowed, user_id): ...

    def generator(allowed, user_id):
        yield

    with writ.Client("127.0.0.1:1") as client:  # It connects on first use, and is not used.
        for execute, cause in (asynchronous, "AsyncClient"), (generator, "generator"), (lambda _: None, "user_id"):
            with pytest.raises(TypeError, match=cause):
                Guard(client, "support", lambda user_id: None, execute)


def test_writ_needs_no_framework():
    absent = "import sys; sys.modules.update(langgraph=None, langchain_core=None, pydantic=None, agents=None)"
    subprocess.run([sys.executable, "-c", absent + "; import writ, writ.frameworks"], check=True)
