"""Tools that pause an agent until a person has answered, and execute at most once for each approval.

Make a `Guard` from a plan and an execution, and give it to `as_tool` in this package's `langgraph`,
`pydantic_ai` or `openai_agents`. Each of those imports only its own framework.

A framework's own signal to go on only makes the guard look at the request again. Nothing executes
without a verified permit or grant.
"""

from writ.frameworks._guard import Allowed, Guard, Pause, Permitted

__all__ = ["Allowed", "Guard", "Pause", "Permitted"]
