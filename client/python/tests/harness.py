"""A real server, and a relay that damages its replies."""

import copy
import json
import os
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Thread

import grpc
from google.protobuf.message_factory import GetMessageClass

import writ
from writ.v1 import approval_service_pb2 as approvals
from writ.v1 import decision_service_pb2
from writ.v1.approval_service_pb2_grpc import ApprovalServiceStub

ROOT = Path(__file__).parents[3]
VECTORS = json.loads((ROOT / "internal/test/conformance/vectors.json").read_text())


def action(verb="get_user", target="users/1", **more):
    return writ.Action(agent="test", kind="administrative", verb=verb, target=target, justification="A test.", **more)


class Server:
    log = "log"

    def __init__(self, home, *flags):
        self.home, self.flags, self.binary = home, flags, os.environ["WRIT_BIN"]
        (home / "mandates").mkdir()
        for name in ("support", "sandbox"):
            shutil.copy(ROOT / f"internal/policy/starter/files/{name}.yaml", home / "mandates")
        shutil.copy(ROOT / "client/testdata/refunds.yaml", home / "mandates")
        self.key, self.approver_key = self.add("tool", "caller"), self.add("person", "approver")

    def add(self, name, role, *flags):
        command = [self.binary, "principal", "add", name, "--role", role, "--data", self.home / "data", *flags]
        mandates = [f"--mandate={name}" for name in ("support", "sandbox", "refunds")]
        return subprocess.check_output([*command, *mandates], text=True).strip()

    def replica(self):
        """Returns a second server on the same store."""
        other = copy.copy(self)
        other.log = "replica.log"
        return other

    def __enter__(self):
        log = self.home / self.log
        with log.open("w") as stderr:
            self.process = subprocess.Popen(
                [
                    self.binary,
                    "serve",
                    "--data",
                    "data",
                    "--mandates",
                    "mandates",
                    "--grpc-addr",
                    "127.0.0.1:0",
                    *self.flags,
                ],
                cwd=self.home,
                env={**os.environ, "WRIT_HTTP_ADDR": "127.0.0.1:0"},
                stderr=stderr,
            )
        end = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < end:
            for line in log.read_text().split("\n")[:-1]:
                if '"msg":"listening"' in line:
                    self.listening = json.loads(line)
                    self.addr = self.listening["grpc"]
                    return self
            time.sleep(0.02)
        self.__exit__()
        raise RuntimeError("the server did not start: " + log.read_text())

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def as_approver(self, method, request):
        with writ.Client(self.addr, key=self.approver_key) as client:
            return getattr(ApprovalServiceStub(client.channel), method)(request, metadata=client.metadata, timeout=30)

    def approve(self, preview):
        return self.as_approver("Approve", approvals.ApproveRequest(preview=preview.message)).request.id

    def approve_id(self, request_id):
        self.as_approver("Approve", approvals.ApproveRequest(request_id=request_id))

    def request(self, request_id):
        return self.as_approver("GetRequest", approvals.GetRequestRequest(request_id=request_id)).request

    def inbox(self, token):
        listed = self.as_approver("ListRequests", approvals.ListRequestsRequest()).requests
        return [request for request in listed if request.preview.confirm_token == token]


class Relay:
    """`before[method]` may edit a request, and `after[method]` may edit its reply or abort the call."""

    def __init__(self, upstream):
        self.upstream, self.key = upstream, upstream.key
        self.before, self.after, self.seen = {}, {}, []

    def __enter__(self):
        service = decision_service_pb2.DESCRIPTOR.services_by_name["DecisionService"]
        handlers = {method.name: self.handler(method) for method in service.methods}
        self.server = grpc.server(
            ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler(service.full_name, handlers)]
        )
        self.addr = f"127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop(0).wait()

    def handler(self, method):
        def relay(request, context):
            self.seen.append((method.name, request))
            self.before.get(method.name, lambda _: None)(request)
            with writ.Client(self.upstream.addr, key=self.upstream.key) as client:
                call = client.channel.unary_unary(f"/writ.v1.DecisionService/{method.name}")
                try:
                    raw = call(request.SerializeToString(), metadata=client.metadata, timeout=30)
                except grpc.RpcError as error:
                    context.abort(error.code(), error.details())
            reply = GetMessageClass(method.output_type).FromString(raw)
            self.after.get(method.name, lambda *_: None)(reply, context)
            return reply.SerializeToString()

        return grpc.unary_unary_rpc_method_handler(relay, GetMessageClass(method.input_type).FromString)

    def calls(self, method):
        return [request for name, request in self.seen if name == method]

    def lose(self, method, times, code=grpc.StatusCode.UNAVAILABLE):
        self.after[method] = lambda _, context: len(self.calls(method)) <= times and context.abort(code, "lost")


class Cable:
    """Passes bytes to a server. After `silence`, the connections that it has pass nothing, and stay open."""

    def __init__(self, addr, key=""):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.addr, self.key = f"127.0.0.1:{self.listener.getsockname()[1]}", key
        self.server, self.sockets, self.dials, self.silenced = addr.split(":"), [self.listener], 0, 0

    def __enter__(self):
        Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for end in self.sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def silence(self):
        self.silenced = self.dials

    def accept(self):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.create_connection(self.server)
                self.sockets += ends
                self.dials += 1
                for source, sink in (ends, ends[::-1]):
                    Thread(target=self.forward, args=(self.dials, source, sink), daemon=True).start()

    def forward(self, number, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if number > self.silenced:
                    sink.sendall(data)
            if number > self.silenced:
                sink.shutdown(socket.SHUT_WR)
