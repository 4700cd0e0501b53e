"""BenchExec's tool-info module for fpverify. Put the folder above this one on PYTHONPATH."""

import json
from typing import Any

from benchexec import result  # type: ignore[import-untyped]
from benchexec.tools import sv_benchmarks_util, template  # type: ignore[import-untyped]


class Tool(template.BaseTool2):  # type: ignore[misc]
    """A bit-precise verifier of floating-point C programs."""

    def name(self) -> str:
        return "fpverify"

    def executable(self, tool_locator: Any) -> str:
        return str(tool_locator.find_executable("fpverify"))

    def version(self, executable: str) -> str:
        return str(self._version_from_tool(executable, line_prefix="fpverify"))

    def cmdline(
        self, executable: str, options: list[str], task: Any, rlimits: Any
    ) -> list[str]:
        command = [executable, "--json", "--verdict-only", *options]
        models = {"ILP32": "ILP32", "LP64": "LP64"}
        derived = {
            "--property": task.property_file,
            "--data-model": sv_benchmarks_util.get_data_model_from_task(task, models),
            "--timeout": rlimits.walltime or rlimits.cputime,
            "--jobs": rlimits.cpu_cores,
        }
        given = {option.partition("=")[0] for option in options}
        for option, value in derived.items():
            if value and option not in given:
                command += [option, str(value)]
        return [*command, *task.input_files]

    def determine_result(self, run: Any) -> str:
        lines = [line for line in run.output if line.startswith('{"schema"')]
        answer = json.loads(lines[-1]) if lines and lines[-1].endswith("}") else {}
        match run.exit_code.value, answer.get("verdict"):
            case 0, "safe":
                return str(result.RESULT_TRUE_PROP)
            case 1, "unsafe" if answer["violation"]["property"] == "reach":
                return str(result.RESULT_FALSE_REACH)
            case 1, "unsafe":
                return str(result.RESULT_FALSE_PROP)
            case 3, "unknown":
                return str(result.RESULT_UNKNOWN)
        return str(result.RESULT_ERROR)
