"""Write the files that follow from the code: `make docs`. A test checks that they are current."""

import json
from pathlib import Path

from lostcities_env._core import layout
from lostcities_env.benchmark import TASKS, standings, tables
from lostcities_env.training import Config
from lostcities_env.training.config.advice import OTHER_NAMES

from reference import command_lines, python_lines

ROOT = Path(__file__).parents[1]


def parts_table(parts):
    rows = ["| index | name | range | meaning |", "|---|---|---|---|"]
    for part, span in zip(parts, layout.spans(parts).values(), strict=True):
        index = span.start if part.size == 1 else f"{span.start}-{span.stop - 1}"
        rows.append(f"| {index} | `{part.name}` | {part.low} to {part.high} | {part.meaning} |")
    return rows


def key_rows(schema, definitions, prefix=""):
    for name, key in schema["properties"].items():
        if "$ref" in key:
            yield from key_rows(definitions[key["$ref"].split("/")[-1]], definitions, f"{name}.")
            continue
        key = key.get("anyOf", [{}])[0] | key
        values = ", ".join(f"`{value}`" for value in key.get("enum", []))
        if "maximum" in key:
            low = key["minimum"] if "minimum" in key else f"above {key['exclusiveMinimum']}"
            values = f"{low} to {key['maximum']:,}"
        default = json.dumps(key["default"]).strip('"')
        yield f"| `{prefix}{name}` | `{default}` | {values} | {key['description']} |"


def name_rows():
    yield from ("| Stable-Baselines3 | CleanRL | here |", "|---|---|---|")
    for key, libraries in OTHER_NAMES.items():
        sb3, cleanrl = (", ".join(f"`{name}`" for name in names) for names in libraries)
        yield f"| {sb3} | {cleanrl} | `{key}` |"


def reference_rows():
    yield "| task | method | wins, % | points a game | seconds a seed |"
    yield "|---|---|---|---|---|"
    methods = standings.references()
    for task in TASKS.values():
        _, *lines = tables.wide_table(standings.task_rows(task, methods))
        for place, (method, _, wins, points, *_, seconds) in enumerate(lines):
            label = "" if place else f"`{task.name}`"
            yield f"| {label} | `{method}` | {wins} | {points} | {seconds} |"
    _, *lines = tables.table(standings.overall_rows(methods))
    for place, (method, _, wins) in enumerate(lines):
        yield f"| {'' if place else standings.ALL_TASKS} | `{method}` | {wins} | | |"


def with_tables(path, **tables):
    text = path.read_text("utf-8")
    for name, rows in tables.items():
        before, start, rest = text.partition(f"<!-- generated: {name} -->\n")
        text = before + start + "\n".join([*rows, rest[rest.index("<!-- end -->") :]])
    return text


def generated():
    """What each file should hold."""
    schema = Config.model_json_schema()
    keys = ["| key | default | values | meaning |", "|---|---|---|---|"]
    names = "config", "observation", "api", "commands", "benchmark"
    config, observation, api, commands, benchmark = (ROOT / "docs" / f"{n}.md" for n in names)
    return {
        ROOT / "configs" / "schema.json": json.dumps(schema, indent=2) + "\n",
        config: with_tables(
            config, keys=[*keys, *key_rows(schema, schema["$defs"])], names=name_rows()
        ),
        benchmark: with_tables(benchmark, references=reference_rows()),
        api: with_tables(api, python=python_lines()),
        commands: with_tables(commands, commands=command_lines()),
        observation: with_tables(
            observation,
            color=parts_table(layout.COLOR_PARTS),
            table=parts_table(layout.TABLE_PARTS),
            hidden=parts_table(layout.PRIVILEGED_PARTS),
        ),
    }


if __name__ == "__main__":
    for file, content in generated().items():
        file.write_text(content, "utf-8")
