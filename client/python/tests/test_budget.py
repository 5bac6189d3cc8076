import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Relay, Server

import writ

REFUND = writ.Action(
    agent="a", kind="transaction", verb="refund", target="o/1", justification="j", amount=writ.Amount("50", "USD")
)


@pytest.fixture
def fresh(tmp_path):
    with Server(tmp_path) as running:
        yield running


def test_twenty_refunds_over_two_replicas_permit_four(run, fresh):
    with fresh.replica() as second:
        clients = [run.connect(fresh), run.connect(second)] * 10

        async def gather():
            return await asyncio.gather(*(client.check("refunds", REFUND) for client in clients))

        if run.Client is writ.AsyncClient:
            decisions = run(gather())
        else:
            with ThreadPoolExecutor(20) as pool:
                decisions = list(pool.map(lambda client: client.check("refunds", REFUND), clients))
    assert sum(decision.permitted for decision in decisions) == 4
    assert sum(decision.code == "over_budget" for decision in decisions) == 16


def test_an_attempt_is_charged_once_until_it_is_released(run, fresh):
    with Relay(fresh) as relay:
        relay.lose("Check", 2)
        assert run(run.connect(relay).check("refunds", REFUND)).budgets[0].after == "50"
    client = run.connect(fresh)
    for _ in range(2):
        decision = run(client.check("refunds", REFUND, attempt_id="mine"))
        assert (decision.permitted, decision.budgets[0].after) == (True, "100")
    assert decision.charge_id not in repr(decision)
    for _ in range(2):
        run(client.release(decision.charge_id))
    assert run(client.check("refunds", REFUND)).budgets[0].after == "100"


def test_a_tool_gets_its_charge_and_the_model_does_not(fresh):
    charges = []
    with writ.Client(fresh.addr, key=fresh.key) as client:
        plan = writ.Plan(REFUND, writ.Effects("Refund 50 USD."))
        tool = writ.Tool(client, "refunds", lambda: plan, lambda approved: charges.append(approved.charge_id))
        preview = tool.preview()
        assert preview.decision.budgets[0].after == "50"
        fresh.approve(preview)
        reply = tool.function("refund", "Refunds.")(dry_run=False, confirm_token=preview.token)
    assert reply["status"] == "done"
    assert charges[0] not in repr(reply)
