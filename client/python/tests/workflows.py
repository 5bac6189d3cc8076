"""One small agent in each framework, on its fake model. Each keeps its state in files, so any process can wake it."""

import ast
import asyncio
import gc
import json
import os
import re
import time
from contextlib import AsyncExitStack, ExitStack

import agents
import pydantic_ai
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from harness import ROOT, action
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from pydantic_ai.models.function import FunctionModel

import writ
from writ.frameworks import Allowed, Guard
from writ.frameworks import langgraph as writ_langgraph
from writ.frameworks import openai_agents as writ_openai
from writ.frameworks import pydantic_ai as writ_pydantic

agents.set_tracing_disabled(True)
pydantic_ai.models.ALLOW_MODEL_REQUESTS = False


def guard_for(home, client, user_token):
    """Files in `home` steer the tool, and it logs each execution there."""

    def plan(verb: str, target: str, usd: int = 0) -> writ.Plan:
        asked = action(verb, target, on_behalf_of="ana" if user_token else None)
        if usd:
            asked = json.dumps(action(verb, target, amount=writ.Amount(str(usd), "USD")).document())
            asked = asked.replace("administrative", "transaction")
        return writ.Plan(asked, writ.Effects(f"{verb} {target}", state=str((home / "changed").exists())))

    def execute(allowed: Allowed, verb: str, target: str, usd: int = 0) -> str:
        with (home / "executions").open("a") as log:
            print(verb, type(allowed).__name__, file=log)
        if (home / "hang").exists():
            time.sleep(60)
        if (home / "time-out").exists():
            raise TimeoutError
        if (home / "fail").exists():
            raise writ.Refusal("DENIED", "a secret")
        return f"did {verb}"

    async def execute_async(allowed: Allowed, verb: str, target: str, usd: int = 0) -> str:
        return execute(allowed, verb, target, usd)

    chosen = execute if isinstance(client, writ.Client) else execute_async
    return Guard(client, "support", plan, chosen, user_token=lambda: user_token)


def langgraph_model(name, calls):
    asking = AIMessage("", tool_calls=[{"name": name, "args": c, "id": f"c{i}"} for i, c in enumerate(calls)])

    def model(state):
        last = state["messages"][-1]
        reply = AIMessage(last.content) if isinstance(last, ToolMessage) else asking
        return {"messages": [GenericFakeChatModel(messages=iter([reply])).invoke(state["messages"])]}

    return model


def graph_of(model, tool):
    builder = StateGraph(MessagesState).add_node("model", model).add_node("tools", ToolNode([tool]))
    return builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")


async def in_langgraph(guard, home, calls, force):
    builder = graph_of(langgraph_model("act", calls), writ_langgraph.as_tool(guard, "act", "Acts."))
    config, path = {"configurable": {"thread_id": home.name}}, str(home / "checkpoints")
    given = {"messages": ["Go."]} if calls else Command(resume=True) if force else None
    with ExitStack() as stack:
        async with AsyncExitStack() as async_stack:
            if guard._blocking:
                graph = builder.compile(stack.enter_context(SqliteSaver.from_conn_string(path)))
                graph.invoke(given, config, durability="sync")
                state = graph.get_state(config)
                assert {past.config["configurable"]["checkpoint_ns"] for past in graph.get_state_history(config)} == {
                    ""
                }
            else:
                graph = builder.compile(await async_stack.enter_async_context(AsyncSqliteSaver.from_conn_string(path)))
                await graph.ainvoke(given, config, durability="sync")
                state = await graph.aget_state(config)
    answers = [message.content for message in state.values["messages"] if isinstance(message, ToolMessage)]
    return writ_langgraph.pauses(state.interrupts), answers


def pydantic_returns(messages):
    return [part.content for message in messages for part in message.parts if part.part_kind == "tool-return"]


def pydantic_model(name, calls):
    def reply(messages, _):
        if returns := pydantic_returns(messages):
            return pydantic_ai.ModelResponse([pydantic_ai.TextPart(returns[-1])])
        return pydantic_ai.ModelResponse([pydantic_ai.ToolCallPart(name, c, f"c{i}") for i, c in enumerate(calls)])

    return FunctionModel(reply)


async def in_pydantic_ai(guard, home, calls, force):
    """`restore` always gives the framework's approval, so `force` has nothing to add."""
    tool = writ_pydantic.as_tool(guard, "act", "Acts.")
    output = [str, pydantic_ai.DeferredToolRequests]
    agent = pydantic_ai.Agent(pydantic_model("act", calls), tools=[tool], output_type=output)
    if calls:
        result = await agent.run("Go.", conversation_id=home.name)
    else:
        result = await agent.run(**writ_pydantic.restore((home / "saved").read_text()))
    if saved := writ_pydantic.save(result):
        (home / "saved").write_text(saved)
    return writ_pydantic.pauses(saved) if saved else [], pydantic_returns(result.all_messages())


def openai_model(name, calls):
    def reply(asked):
        if outputs := [item["output"] for item in asked.input if item.get("type") == "function_call_output"]:
            return [assistant_message(outputs[-1])]
        return [function_call(name, c, call_id=f"c{i}") for i, c in enumerate(calls)]

    return ScriptedModel([ModelStep.respond(reply)] * 2)


async def in_openai_agents(guard, home, calls, force):
    tool = writ_openai.as_tool(guard, "act", "Acts.")
    agent = agents.Agent("support", model=openai_model("act", calls), tools=[tool])
    with writ_openai.Workflow(home.name) as workflow:
        given = "Go." if calls else await workflow.restore(agent, (home / "saved").read_text())
        for item in given.get_interruptions() if force else ():
            given.approve(item)
        result = await agents.Runner.run(agent, given)
    if saved := workflow.save(result):
        (home / "saved").write_text(saved)
    answers = [item["output"] for item in result.to_input_list() if item.get("type") == "function_call_output"]
    return writ_openai.pauses(saved) if saved else [], answers


def main(pipe, framework, home, addr, key, calls=(), asynchronous=False, force=False, wait=False, user_token=None):
    """Starts a run in which the model makes `calls`, or with none wakes the saved one. Sends on how it stands."""

    async def work():
        client = (writ.AsyncClient if asynchronous else writ.Client)(addr, key=key)
        guard, step = guard_for(home, client, user_token), globals()["in_" + framework]
        pauses, answers = await step(guard, home, calls, force)
        pipe.send((pauses, [json.loads(answer) for answer in answers]))
        if wait:
            waited = client.status(pauses[0]["request_id"], wait=60)
            if asynchronous:
                await waited
            pauses, answers = await step(guard, home, (), False)
            pipe.send((pauses, [json.loads(answer) for answer in answers]))

    try:
        asyncio.run(work())
    except writ.WritError as error:
        pipe.send(error)
    except agents.UserError as error:  # How that SDK passes a tool's exception on.
        pipe.send(error.__cause__ or error)


def manual(pipe, framework, home, addr, key, _):
    """Runs a framework's section of docs/frameworks.md as it is printed."""
    os.environ.update(WRIT_ADDR=addr, WRIT_KEY=key)
    sections = (ROOT / "docs/frameworks.md").read_text().split("\n## ")
    heading = {"langgraph": "LangGraph", "pydantic_ai": "Pydantic AI", "openai_agents": "OpenAI Agents SDK"}[framework]
    chosen = "".join(section for section in sections if section.startswith(("The guard\n", heading + "\n")))
    *starting, waking = re.findall(r"```python\n(.*?)```", chosen, re.DOTALL)
    model = {"langgraph": langgraph_model, "pydantic_ai": pydantic_model, "openai_agents": openai_model}[framework]
    names = {"model": model("delete_user", [{"user_id": 7}])}

    def run(block):
        if awaited := eval(compile(block, heading, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
            asyncio.run(awaited)

    for block in starting:
        if "graph." in block and "delete_user" in names:
            names["graph"] = graph_of(names["model"], names["delete_user"]).compile(InMemorySaver())
        run(block)
    waiting = names.get("waiting") or names["pauses"](names["saved"])
    pipe.send((waiting, []))
    names["client"].status(waiting[0]["request_id"], wait=60)
    run(waking)
    assert (names["users"], names.get("saved")) == ({}, None)
    result = names["result"]
    said = result["messages"][-1].content if framework == "langgraph" else getattr(result, "output", None)
    pipe.send(([], [json.loads(said or result.final_output)]))


def warm_up():
    """A framework's first run builds many schemas. The processes that are forked from this one are spared that."""

    async def run():
        def act() -> str:
            return "{}"

        await pydantic_ai.Agent(pydantic_model("act", [{}]), tools=[act]).run("Go.")
        tool = agents.function_tool(act, needs_approval=True)
        agent = agents.Agent("support", model=openai_model("act", [{}]), tools=[tool])
        await agents.RunState.from_json(agent, (await agents.Runner.run(agent, "Go.")).to_state().to_json())

    asyncio.run(run())


warm_up()
gc.freeze()  # Or each process's first collection would copy the whole heap.
