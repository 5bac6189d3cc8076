import socket
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Thread
from types import SimpleNamespace

import grpc
from harness import Cable, action

from writ.v1.decision_service_pb2 import GetKeysRequest, RequestApprovalResponse
from writ.v1.decision_service_pb2_grpc import DecisionServiceStub


def test_a_check_outlives_a_connection_that_went_silent_while_idle(run, server):
    async def ask(stub):
        return await client._transport.result(stub.GetKeys(GetKeysRequest(), timeout=30))

    async def make_stub():
        return DecisionServiceStub(client.channel)

    with Cable(server.addr, server.key) as cable:
        client = run.connect(cable, timeout=6)
        stub = run(make_stub())
        assert run(client.check("support", action())).permitted
        cable.silence()
        assert run(client.check("support", action())).permitted
        assert run(ask(stub)).keys


def test_calls_that_give_up_early_still_lead_to_a_new_connection(run, server):
    with Cable(server.addr, server.key) as cable:
        client = run.connect(cable, timeout=0.3)
        for _ in range(2):
            end = time.monotonic() + 20
            while not run(client.check("support", action())).permitted:
                assert time.monotonic() < end
            cable.silence()


def test_a_wait_keeps_a_live_connection_and_leaves_a_silent_one(run):
    """The server has gRPC's default policy on pings, as the first release has, and would drop the fourth."""
    seen, over = [], Event()

    def wait(*_):
        seen.append("wait")
        if seen.count("wait") == 1:
            over.wait(60)
        return RequestApprovalResponse(request={"id": "answered"}).SerializeToString()

    def probe(_, context):
        seen.append("probe")
        if seen.count("probe") == 5:
            cable.silence()
        context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "even a refusal is a sign of life")

    def service(name, method, handle):
        return grpc.method_handlers_generic_handler(name, {method: grpc.unary_unary_rpc_method_handler(handle)})

    server = grpc.server(
        ThreadPoolExecutor(4),
        [service("writ.v1.DecisionService", "RequestApproval", wait), service("grpc.health.v1.Health", "Check", probe)],
    )
    with Cable(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}") as cable:
        server.start()
        try:
            request = run(run.connect(cable, timeout=3).request_approval(SimpleNamespace(message=None), wait=30))
        finally:
            over.set()
            server.stop(0).wait()
    assert request.id == "answered"
    assert seen[:7] == ["wait", *["probe"] * 5, "wait"]


def test_dns_is_asked_for_no_service_config(run, server):
    types = []

    def answer(resolver):
        while (received := resolver.recvfrom(512))[0]:
            query, sender = received
            question = query[12 : query.index(0, 12) + 5]
            types.append(kind := question[-3])
            record = bytes.fromhex("c00c 0001 0001 0000003c 0004 7f000001") if kind == 1 else b""
            if kind != 16:
                header = query[:2] + bytes([0x81, 0x80, 0, 1, 0, bool(record), 0, 0, 0, 0])
                resolver.sendto(header + question + record, sender)

    with socket.socket(type=socket.SOCK_DGRAM) as resolver:
        resolver.bind(("127.0.0.1", 0))
        thread = Thread(target=answer, args=(resolver,), daemon=True)
        thread.start()
        client = run.connect(server)
        port = server.addr.split(":")[1]
        client._transport._target = f"dns://127.0.0.1:{resolver.getsockname()[1]}/writ.test.:{port}"
        assert run(client.check("support", action())).permitted
        resolver.sendto(b"", resolver.getsockname())
        thread.join()
    assert 1 in types
    assert 16 not in types
