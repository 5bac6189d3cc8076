"""Follows docs/tutorial.md as it is printed, but for its first block: the build under test is installed already."""

import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from harness import ROOT


def test_tutorial(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        addr = f"127.0.0.1:{free.getsockname()[1]}"
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/writ").symlink_to(os.environ["WRIT_BIN"])
    path = os.pathsep.join([str(tmp_path / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {**os.environ, "PATH": path, "WRIT_ADDR": addr, "WRIT_GRPC_ADDR": addr, "WRIT_HTTP_ADDR": "127.0.0.1:0"}
    here = {"cwd": tmp_path, "env": env, "text": True}
    install, *blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    assert "pip install" in install[1]

    printed, request_id, compared = "", "", 0
    with ExitStack() as stack:
        for language, block in blocks:
            text = block.replace("req_…", request_id)
            if language == "python":
                (tmp_path / "agent.py").write_text(text)
            elif language == "text":
                assert printed == text
                compared += 1
            elif text.startswith("writ serve"):
                server = stack.enter_context(
                    subprocess.Popen(["sh", "-c", "exec " + text], stderr=subprocess.PIPE, **here)
                )
                stack.callback(server.kill)
                assert any('"msg":"listening"' in line for line in server.stderr)
            else:
                printed = subprocess.check_output(["sh", "-ec", text], input="y\n", timeout=60, **here)
                request_id = request_id or "".join(re.findall(r"req_\w+", printed))
    assert (compared, printed.splitlines()[-1]) == (2, "Users left: 0")
