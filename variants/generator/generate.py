"""Reads an experiment and renders its matrix. With no mode, prints the manifest."""

import argparse
import json
import re
import sys
import time
from pathlib import Path

import jinja2
from digests import digests_of
from flags import inherited_flags
from matrix import BOUNDARIES_FILE, Toolchain
from plan import GENERATOR_FILES, Plan, make_plan, stem_of, write_units
from rewriter.syntax import UNIT_TEMPLATES
from settings import ExperimentError


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.write_text(text, encoding="utf-8")


def make_escaped(path: Path) -> str:
    return str(path).replace("$", "$$").replace(" ", "\\ ").replace("#", "\\#")


def ninja_can_name(path: Path) -> bool:
    """It has no escape for these. Only one who runs Ninja by hand then misses a change."""
    return not re.search(r"""[|;*<>?^`'"&:\\\x00-\x1f]""", str(path))


def write_recipes(plan: Plan, folder: Path, depfile: Path) -> None:
    write_if_changed(folder / "manifest.json", json.dumps(plan.manifest, indent=1))
    for name, recipe in plan.recipes.items():
        write_if_changed(folder / f"{stem_of(name)}.recipe.json", json.dumps(recipe, indent=1))
    watched = filter(ninja_can_name, sorted(path.resolve() for path in plan.inputs))
    inputs = " \\\n  ".join(map(make_escaped, watched))
    depfile.write_text(f"{make_escaped(folder / 'manifest.json')}: {inputs}\n", encoding="utf-8")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiment", type=Path)
    parser.add_argument("--target", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--arch", action="append")
    parser.add_argument("--nvcc", nargs=2, action="append", metavar=("LABEL", "PATH"))
    parser.add_argument("--env", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--start", type=Path, default=Path(), help="of the paths in --env's flags")
    parser.add_argument("--derived", type=json.loads, default=[], help="controls and remedies")
    parser.add_argument("--arguments", type=Path, help="a JSON list of the arguments above")
    parser.add_argument("--list", action="store_true", help="name the targets, for Meson")
    parser.add_argument("--digests", action="store_true", help="identify the files by content")
    parser.add_argument("--check", action="append", metavar="GROUP", help="against its code")
    parser.add_argument("--render", type=Path, metavar="FOLDER", help="write the recipes")
    parser.add_argument("--depfile", type=Path)
    options = parser.parse_args()
    if options.arguments:
        parser.parse_args(json.loads(options.arguments.read_bytes()), options)
    return options


def list_targets(options: argparse.Namespace, toolchain: Toolchain) -> None:
    """A mistake in the experiment must not stop Meson: the program is built in the same folder."""
    watched = [options.experiment, BOUNDARIES_FILE, *GENERATOR_FILES]
    try:
        for name in make_plan(options.experiment, toolchain, options.derived).recipes:
            print("target", name, stem_of(name), sep="\t")
    except (ExperimentError, jinja2.TemplateError):
        # Rendering will report it. Until then, any of these could be the one to be mended.
        watched += [*options.experiment.parent.rglob("*.c[up]*"), *UNIT_TEMPLATES]
    for path in map(Path.resolve, watched):
        # Meson stops at a date in the future.
        if ninja_can_name(path) and path.stat().st_mtime <= time.time():
            print("watch", path, sep="\t")


def main() -> None:
    options = parse_arguments()
    environment = dict(variable.split("=", 1) for variable in options.env)
    first, last = inherited_flags(environment, options.start)
    # nvcc may need them even to say where it lives, and the builder asks it from another folder.
    for name, flags in (("NVCC_PREPEND_FLAGS", first), ("NVCC_APPEND_FLAGS", last)):
        environment[name] = " ".join(f'"{flag}"' if " " in flag else flag for flag in flags)
    toolchain = Toolchain(options.target, options.arch, options.nvcc, environment, first, last)
    if options.list:
        list_targets(options, toolchain)
        return
    if options.check:
        # Imported here, since every other mode runs often and should start quickly.
        from interface.checks import check_groups

        check_groups(options.experiment, toolchain, options.check)
        return
    if options.digests:
        print(json.dumps(digests_of(options.experiment, toolchain)))
        return
    plan = make_plan(options.experiment, toolchain, options.derived)
    if options.render:
        write_units(plan)
        plan.inputs |= {options.arguments} - {None}
        write_recipes(plan, options.render, options.depfile)
    else:
        print(json.dumps(plan.manifest))


if __name__ == "__main__":
    try:
        main()
    except ExperimentError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except jinja2.TemplateSyntaxError as error:
        print(f"{error.filename}:{error.lineno}: {error.message}.\nCorrect it.", file=sys.stderr)
        sys.exit(2)
