"""The manifest, which tells the program what there is, and the recipes, which tell the builder."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from matrix import BOUNDARIES_FILE, Toolchain, Variant, derive, expand
from rewriter.edits import unchanged
from rewriter.files import reached_headers
from rewriter.syntax import TEMPLATES, UNIT_TEMPLATES, render
from settings import Table, consulted, read_text
from units import Launcher, Rewriter, include_folders
from workload import Dataset, Sources, padded, read_dataset, read_workloads

import cpu

INSTRUMENT = TEMPLATES.parent / "harness" / "cuda" / "instrument.cu"
GENERATOR_FILES = sorted(Path(__file__).parent.rglob("*.py"))
OWN_INPUTS = (BOUNDARIES_FILE, INSTRUMENT, *GENERATOR_FILES, *UNIT_TEMPLATES)
MAX_STEM = 160


@dataclass
class Plan:
    manifest: dict[str, Any] = field(default_factory=dict)
    recipes: dict[str, dict[str, Any]] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    inputs: set[Path] = field(default_factory=set)
    datasets: dict[str, Dataset] = field(default_factory=dict)  # by group
    entries: dict[str, str] = field(default_factory=dict)  # by workload
    unwritten: dict[str, Callable[[], dict[str, Any]]] = field(default_factory=dict)  # by recipe

    def add(self, folder: str, **recipe: Any) -> dict[str, str]:
        self.recipes[folder] = {"folder": folder, "environment": self.environment, **recipe}
        return {"folder": folder, "stem": stem_of(folder)}


def stem_of(folder: str) -> str:
    """One file name for a folder's path."""
    stem = folder.replace("/", "+")
    if len(stem) > MAX_STEM:
        return stem[:MAX_STEM] + hashlib.sha256(stem.encode()).hexdigest()[:16]
    return stem


def digest_of(values: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()


@cache
def with_headers(sources: Sources) -> set[Path]:
    named = [sources.kernel, *sources.callees, *filter(None, [sources.host])]
    folders = tuple(include_folders(sources, *named))
    return set(named).union(*(reached_headers(path, folders) for path in named))


def plan_variant(plan: Plan, variant: Variant, workload: Table) -> dict[str, Any]:
    sources = variant.sources
    plan.inputs |= with_headers(sources)
    rewriter = Rewriter(variant, plan.environment)
    entry = workload.get("entry", str, "")
    # Controls and remedies are planned without their groups.
    if variant.group not in plan.datasets:
        plan.datasets[variant.group] = read_dataset(workload, variant.parameters, variant.target)
    launcher = Launcher(entry, plan.datasets[variant.group])
    plan.unwritten[variant.name] = partial(rewriter.recipe, launcher)
    if variant.workload not in plan.entries:
        plan.entries[variant.workload] = rewriter.check(entry)
    product = plan.add(
        variant.name,
        target=variant.target,
        link=variant.boundary_spec.link,
        nvcc=variant.nvcc,
        arch=variant.arch,
        flags=variant.flags,
        include=list(map(str, include_folders(sources, sources.kernel, *sources.callees))),
    )
    return {
        **{key: getattr(variant, key) for key in ("name", "workload", "boundary", "group")},
        **{key: getattr(variant, key) for key in ("baseline", "target", "arch", "nvcc", "flags")},
        "boundary_spec": dataclasses.asdict(variant.boundary_spec),
        "functions": sources.functions,
        "entry": plan.entries[variant.workload],
        "block": padded(variant.launch.block),
        "grid": padded(variant.launch.grid),
        "product": product,
    }


def plan_host_code(plan: Plan, variant: Variant, dataset: Dataset) -> dict[str, str] | None:
    path = variant.sources.host
    if not path or not any(a.function or a.reference_function for a in dataset.arguments):
        return None
    unit = render(
        "host.cpp.j2",
        "host.cpp",
        variant=variant,
        text=unchanged(path, variant.sources.include),
        arguments=dataset.arguments,
        parameters=dataset.parameters,
        symbols=[symbol.layout for symbol in dataset.symbols],
    )
    return plan.add(
        f"{variant.group}/_host",
        link="host",
        nvcc=variant.nvcc,
        include=list(map(str, include_folders(variant.sources, path))),
        units={"host": unit},
    )


def plan_group(plan: Plan, first: Variant, workloads: dict[str, Table]) -> dict[str, Any]:
    workload = workloads[first.workload]
    dataset = plan.datasets[first.group] = read_dataset(workload, first.parameters, first.target)
    on_cpu = cpu.cpu_elements(workload, dataset)
    if first.target == "cpu":
        dataset.elements = on_cpu
    plan.inputs |= dataset.array_files
    limit = workload.get("limit", str, "")
    return dataclasses.asdict(dataset) | {
        "name": first.group,
        "about": workload.get("about", str, ""),
        "limit": limit and workload.one_of("limit", limit, workloads),
        "elements": padded(dataset.elements),
        "host_code": plan_host_code(plan, first, dataset),
    }


def check_limits(groups: list[dict[str, Any]], workloads: dict[str, Table]) -> None:
    """A limit's kernel runs on the buffers of the workload that it is the limit of."""

    def shape(group: dict[str, Any]) -> list[Any]:
        keys = ("role", "element", "length", "size", "packed")
        return [
            group["elements"],
            group["dynamic_shared_bytes"],
            [[a[key] for key in keys] for a in group["arguments"]],
            [layout["size"] for layout in group["parameters"]],
            [symbol["name"] for symbol in group["symbols"]],
            [setup["kernel"] for setup in group["setups"]],
        ]

    shapes = {group["name"]: shape(group) for group in groups}
    for group in groups:
        if group["limit"] and shapes.get(group["limit"]) != shape(group):
            workloads[group["name"].partition("/")[0]].fail(
                f"its `limit`, {group['limit']}, has other arguments or elements",
                "Name a workload whose kernel can run on this one's data.",
            )


def plan_support(
    plan: Plan, variants: list[Variant], workloads: dict[str, Table], toolchain: Toolchain
) -> None:
    groups: dict[str, dict[str, Any]] = {}
    instruments = plan.manifest["instruments"]
    for variant in variants:
        if variant.group not in groups:
            groups[variant.group] = plan_group(plan, variant, workloads)
        if variant.target == "cuda" and variant.arch not in instruments:
            instruments[variant.arch] = plan.add(
                f"_instrument/{variant.arch}",
                link="none",
                nvcc=variant.nvcc,
                arch=variant.arch,
                flags=toolchain.first_flags + toolchain.last_flags,
                units={"instrument": read_text(INSTRUMENT)},
            )
    plan.manifest["groups"] = list(groups.values())
    check_limits(plan.manifest["groups"], workloads)


def make_plan(experiment: Path, toolchain: Toolchain, derived: list[dict[str, Any]]) -> Plan:
    plan = Plan(environment=toolchain.environment, inputs={experiment, *OWN_INPUTS})
    workloads = read_workloads(experiment)
    variants = expand(workloads, toolchain)
    plan.manifest = {"groups": [], "instruments": {}}
    if derived:
        variants = derive(variants, derived)
    else:
        plan_support(plan, variants, workloads, toolchain)
    plan.manifest["experiment"] = str(experiment.resolve())
    plan.manifest["variants"] = [plan_variant(plan, v, workloads[v.workload]) for v in variants]
    plan.manifest["digest"] = digest_of(plan.manifest)
    plan.manifest |= {"read": [], "sought": []}
    return plan


def job_limit() -> int:
    """`run --jobs` sets the variable."""
    jobs = os.environ.get("CALLCOST_JOBS", "")
    return (jobs.isdigit() and int(jobs)) or len(os.sched_getaffinity(0))


def write_units(plan: Plan) -> None:
    """Only the run that renders does this, since it may start a compiler for each variant."""
    with ThreadPoolExecutor(job_limit()) as pool:
        written = pool.map(lambda write: write(), plan.unwritten.values())
        for name, parts in zip(plan.unwritten, written, strict=True):
            plan.recipes[name] |= parts
    paths = consulted | {path.absolute(): True for path in plan.inputs}
    plan.inputs |= {path for path in paths if paths[path]}
    plan.manifest["read"] = sorted(str(path) for path in paths if paths[path])
    plan.manifest["sought"] = sorted(str(path) for path in paths if not paths[path])
    # So that the manifest's fingerprint shows when Ninja, run by hand, has rendered other recipes.
    plan.manifest["recipes"] = digest_of(plan.recipes)
