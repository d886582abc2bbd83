"""Prints a streamparse topology as JSON in polybolt's keys. Arguments: its file, its project, and the environment."""

from __future__ import annotations

import ast
import importlib
import json
import os
import sys
import traceback
from pathlib import Path
from typing import Any

Keys = dict[str, Any]


class Refusal(Exception):
    """A problem in the streamparse project, with the file and line that it is in."""

    def __init__(self, message: str, file: Path, line: int = 1, column: int = 1) -> None:
        self.problem = {"message": message, "file": str(file), "line": line, "column": column}


def read_settings(project: Path, wanted: str | None) -> tuple[str | None, Keys]:
    """Returns the name of the environment to use, and the project's settings overridden by that environment's."""
    file = project / "config.json"
    try:
        settings = json.loads(file.read_bytes()) if file.exists() else {}
    except json.JSONDecodeError as error:
        raise Refusal(f"invalid JSON: {error.msg}", file, error.lineno, error.colno) from error
    environments = settings.get("envs", {})
    if wanted is None and len(environments) < 2:
        wanted = next(iter(environments), None)
    elif wanted not in environments:
        raise Refusal(f"choose an environment with --environment, from: {', '.join(environments)}", file)
    return wanted, {**settings, **environments.get(wanted, {})}


def load_topology(file: Path, project: Path) -> Any:
    try:
        base = importlib.import_module("streamparse").Topology
    except ImportError as error:
        advice = (
            "if this is a streamparse topology, install streamparse in the project's .venv; "
            "if it is a spout or bolt, name it in a topology file and run that"
        )
        raise Refusal(f"{sys.executable} cannot import streamparse ({error}); {advice}", file) from error
    sys.path[:1] = [str(project / "src"), str(file.parent)]
    names: Keys = {"__name__": "topology", "__file__": str(file)}
    exec(compile(file.read_bytes(), str(file), "exec", dont_inherit=True), names)
    found = [value for value in names.values() if isinstance(value, type(base)) and value is not base]
    if not found:
        raise Refusal("this file has no subclass of streamparse's Topology", file)
    return found[0]


def describe_input(stream: Any, grouping: Any) -> Keys:
    kind, value = next((kind, value) for kind, value in vars(grouping).items() if value is not None)
    source = {"from": stream.componentId, "stream": stream.streamId}
    if kind == "fields":
        return {**source, "grouping": "fields", "fields": value} if value else {**source, "grouping": "global"}
    if kind.startswith("custom"):
        return {**source, "java": getattr(value, "full_class_name", "in serialized form")}
    return {**source, "grouping": kind.replace("_", "-")}


def describe_component(spec: Any, environment: str | None, serializer: str) -> Keys:
    shell = spec.component_object.shell
    if shell is None:
        return {"java": getattr(spec.component_object.java_object, "full_class_name", "in serialized form")}
    if shell.execution_command == "streamparse_run":
        run = ["python3", "-m", "streamparse.run", "--serializer", serializer, shell.script]
    else:
        run = [shell.execution_command, *([shell.script] if shell.script else [])]
    return {
        "run": run,
        "serializer": serializer,
        "parallelism": spec.par.get(environment, 1) if isinstance(spec.par, dict) else spec.par,
        "outputs": {name: stream.output_fields for name, stream in spec.outputs.items()},
        "config": json.loads(spec.config),
    }


def describe(file: Path, project: Path, wanted: str | None) -> Keys:
    environment, settings = read_settings(project, wanted)
    topology = load_topology(file, project)
    assigned = {
        id(vars(topology).get(node.id)): {"line": node.lineno, "column": node.col_offset + 1}
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    # `log.path` is left out. It is a folder on the cluster, and without it pystorm sends its log to the host.
    level = settings.get("log", {}).get("level")
    config = {**settings.get("options", {}), **({"pystorm.log.level": level.lower()} if level else {})}
    components = [
        {
            "name": spec.name,
            "role": "spout" if spec.name in topology.thrift_spouts else "bolt",
            "place": assigned.get(id(spec), {"line": 1, "column": 1}),
            "keys": describe_component(spec, environment, settings.get("serializer") or "json"),
            "inputs": [describe_input(stream, grouping) for stream, grouping in spec.inputs.items()],
        }
        for spec in topology.specs
    ]
    return {"config": {**config, **topology.config}, "components": components}


def blame(error: BaseException, file: Path, project: Path) -> Refusal:
    """Returns a Refusal for an exception, placed at the last line of the project's own code in its traceback."""
    if isinstance(error, SyntaxError) and error.filename:
        return Refusal(f"SyntaxError: {error.msg}", Path(error.filename), error.lineno or 1, error.offset or 1)
    message = f"{type(error).__name__}: {error}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path == file or path.is_relative_to(project / "src"):
            return Refusal(message, path, frame.lineno or 1)
    return Refusal(message, file)


def main() -> None:
    file, project = Path(sys.argv[1]), Path(sys.argv[2])
    with os.fdopen(os.dup(1), "w") as output:
        # Send stdout to stderr, so that what the project prints as it loads does not mix with the JSON result.
        os.dup2(2, 1)
        try:
            answer = json.dumps(describe(file, project, next(iter(sys.argv[3:]), None)), allow_nan=False)
        except (Exception, SystemExit) as error:
            refusal = error if isinstance(error, Refusal) else blame(error, file, project)
            answer = json.dumps({"problem": refusal.problem})
        output.write(answer)
    # Exit at once, so that a thread that the project started cannot keep the host waiting.
    os._exit(0)


main()
