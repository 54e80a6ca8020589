"""Fails if a test passes bare and not under the layer, or if the validation layer finds something new."""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

CONTAINER = Path(__file__).resolve().parent / "container"
MODES = {"all": ["--passes", "all"], "live": ["--live"]}
VARIABLES = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LOADER_DEBUG": "layer",
    "GGML_VK_VISIBLE_DEVICES": "0",
    "MESA_LOADER_DRIVER_OVERRIDE": "zink",
    "GALLIUM_DRIVER": "zink",
    "LIBGL_ALWAYS_SOFTWARE": "1",
    "PIGLIT_PLATFORM": "surfaceless_egl",
}


@dataclass
class Outcome:
    passed: set[str] = field(default_factory=set)
    errors: set[str] = field(default_factory=set)
    shaders: int = 0
    changed: int = 0


@dataclass
class Runner:
    root: Path
    vkmend: Path
    home: Path
    timeout: int

    def run(self, mode: str, command: list[str]) -> str:
        """All that the command prints."""
        layer = ["env", "DISABLE_VKMEND=1"]
        if mode != "bare":
            layer = [str(self.vkmend), "run", *MODES[mode], "--log", "info", "--"]
        return subprocess.run(
            ["timeout", "-k", "5", str(self.timeout), *layer, CONTAINER, self.root, "--die-with-parent", *command],
            env={"PATH": os.environ["PATH"], "HOME": str(self.home), **VARIABLES},
            cwd=self.home,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        ).stdout


class Suite(ABC):
    @abstractmethod
    def batches(self, runner: Runner) -> list[list[str]]:
        """The tests that share a process."""

    @abstractmethod
    def command(self, tests: list[str]) -> list[str]: ...

    @abstractmethod
    def results(self, tests: list[str], output: str) -> dict[str, bool]:
        """For each test that ended, whether it passed."""

    def outcome(self, runner: Runner, mode: str, tests: list[str]) -> Outcome:
        output = runner.run(mode, self.command(tests))
        results = self.results(tests, output)
        passed = {test for test in results if results[test]}
        if passed and not re.search("Inserted device layer.*KHRONOS_validation", output):
            sys.exit(f"{tests[0]} ran without the validation layer")
        if passed and mode != "bare" and not re.search("^vkmend: .*: passes", output, re.MULTILINE):
            sys.exit(f"{tests[0]} ran without the layer")
        errors = set(re.findall(r"Validation Error: \[ (\S+) \]", output))
        totals = re.findall(r"changed (\d+) of (\d+) shaders? in total", output)
        # The first without a result ended the process.
        unreached = [test for test in tests if test not in results][1:]
        rest = self.outcome(runner, mode, unreached) if unreached else Outcome()
        changed, shaders = (sum(int(it[column]) for it in totals) for column in (0, 1))
        return Outcome(passed | rest.passed, errors | rest.errors, shaders + rest.shaders, changed + rest.changed)

    def source_of(self, error: str, runner: Runner, mode: str, tests: list[str]) -> str:
        while len(tests) > 1:
            first, second = tests[: len(tests) // 2], tests[len(tests) // 2 :]
            tests = first if error in self.outcome(runner, mode, first).errors else second
        return tests[0]


@dataclass
class Piglit(Suite):
    """Its written tests. The generated ones are 34,000 variations on built-in functions."""

    every: int
    FOLDER = Path("usr/lib/x86_64-linux-gnu/piglit")
    BATCH = 30

    def batches(self, runner: Runner) -> list[list[str]]:
        files = sorted((runner.root / self.FOLDER / "tests").rglob("*.shader_test"))
        tests = [f"/{it.relative_to(runner.root)}" for it in files][:: self.every]
        return [tests[at : at + self.BATCH] for at in range(0, len(tests), self.BATCH)]

    def command(self, tests: list[str]) -> list[str]:
        return [f"/{self.FOLDER}/bin/shader_runner", *tests, "-auto", "-fbo", "-report-subtests"]

    def results(self, tests: list[str], output: str) -> dict[str, bool]:
        lines = re.findall(r'^PIGLIT: (\{"subtest".*)$', output, re.MULTILINE)
        results = [next(iter(json.loads(line)["subtest"].values())) for line in lines]
        return {test: result == "pass" for test, result in zip(tests, results)}


@dataclass
class Ggml(Suite):
    most: int
    PROGRAM = ("/usr/libexec/x86_64-linux-gnu/ggml/test-backend-ops",)
    BATCH = 50

    def batches(self, runner: Runner) -> list[list[str]]:
        listing = runner.run("bare", [*self.PROGRAM, "support", "-b", "Vulkan0", "--output", "csv"])
        by_operation = defaultdict(list)
        for row in csv.reader(line for line in listing.splitlines() if line.startswith('"Vulkan0"')):
            if row[4] == "1":
                by_operation[row[1]].append(f"{row[1]}({row[2]})")
        samples = [cases[:: -(-len(cases) // self.most)] for cases in by_operation.values()]
        return [it[at : at + self.BATCH] for it in samples for at in range(0, len(it), self.BATCH)]

    def command(self, tests: list[str]) -> list[str]:
        return [*self.PROGRAM, "-b", "Vulkan0", "-o", ",".join(tests)]

    def results(self, tests: list[str], output: str) -> dict[str, bool]:
        results = re.findall(r"  (\w+\(.*\)): .*(OK|FAIL|not supported)", output)
        return {test: result == "OK" for test, result in results if test in tests}


def compare(suite: Suite, runner: Runner, tests: list[str]) -> dict[str, tuple[Outcome, list[str], set[str]]]:
    """For each mode: its outcome, the tests that it broke, and its new kinds of error."""
    bare = suite.outcome(runner, "bare", tests)
    results: dict[str, tuple[Outcome, list[str], set[str]]] = {"bare": (bare, [], set())}
    for mode in MODES:
        outcome, broken = suite.outcome(runner, mode, tests), []
        # Alone, since a test may fail by chance or by what ran before it.
        for test in sorted(bare.passed - outcome.passed):
            if suite.outcome(runner, mode, [test]).passed:
                outcome.passed.add(test)
            elif suite.outcome(runner, "bare", [test]).passed:
                broken.append(test)
        errors = outcome.errors - bare.errors
        for test in broken:
            print(f"{mode} breaks {test}", file=sys.stderr, flush=True)
        for error in sorted(errors):
            print(f"{mode} adds {error} to {suite.source_of(error, runner, mode, tests)}", file=sys.stderr, flush=True)
        results[mode] = (outcome, broken, errors)
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--vkmend", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=["piglit", "ggml"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth test of piglit")
    parser.add_argument("--most", type=int, default=3, metavar="N", help="tests for each of ggml's operations (3)")
    parser.add_argument("--timeout", type=int, default=600, metavar="SECONDS", help="the limit of one process (600)")
    parser.add_argument("-j", type=int, default=os.cpu_count(), metavar="N", help="processes at once")
    args = parser.parse_args()

    suites: dict[str, Suite] = {"piglit": Piglit(args.every), "ggml": Ggml(args.most)}
    print("| suite | run | tests | pass | shaders changed | broken | new errors |\n| --- | --- | --: | --: | --: | --: | --- |")
    is_harmless = True
    with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor(args.j) as pool:
        runner = Runner(args.root, args.vkmend.resolve(), Path(home), args.timeout)
        for name in [args.only] if args.only else suites:
            batches = suites[name].batches(runner)
            results = [it.result() for it in [pool.submit(compare, suites[name], runner, batch) for batch in batches]]
            for mode in ["bare", *MODES]:
                outcomes, broken, errors = zip(*(it[mode] for it in results))
                passed, count = sum(len(it.passed) for it in outcomes), sum(map(len, broken))
                changed = f"{sum(it.changed for it in outcomes)} of {sum(it.shaders for it in outcomes)}"
                new = ", ".join(sorted(set().union(*errors)))
                is_harmless &= passed > 0 and not count and not new
                row = [name, mode, sum(map(len, batches)), passed, changed, count, new or "none"]
                print("|", " | ".join(map(str, row)), "|", flush=True)
    return 0 if is_harmless else 1


if __name__ == "__main__":
    sys.exit(main())
