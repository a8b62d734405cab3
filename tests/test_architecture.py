"""Modules depend on each other one way only."""

import ast
import graphlib
import re
from pathlib import Path

import esrnn
import pytest

PACKAGE, CORE = Path(esrnn.__file__).parent, Path(__file__).parents[1] / "rust/core/src"


def test_python_modules_form_no_cycle():
    files = {
        ".".join(["esrnn", *path.relative_to(PACKAGE).with_suffix("").parts]): path for path in PACKAGE.rglob("*.py")
    }
    files = {name.removesuffix(".__init__"): path for name, path in files.items()}
    imports = {name: set() for name in files if name != "esrnn"}
    for name, used in imports.items():
        for node in ast.walk(ast.parse(files[name].read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                used |= {full if (full := f"{node.module}.{one.name}") in files else node.module for one in node.names}
    assert "esrnn._data.timeline" in imports["esrnn._data.grid"]
    graphlib.TopologicalSorter(imports).prepare()
    for name, used in imports.items():
        if name.startswith(("esrnn._data", "esrnn._engines")):
            assert not any(other.startswith(("esrnn.forecaster", "esrnn.cli")) for other in used)


@pytest.mark.skipif(not CORE.exists(), reason="needs the Rust sources")
def test_the_forecasters_stages_form_no_cycle():
    uses = {}
    for path in (CORE / "forecaster").rglob("*.rs"):
        parts, source = path.relative_to(CORE / "forecaster").with_suffix("").parts, path.read_text(encoding="utf-8")
        prefix = "crate::forecaster|super" if len(parts) == 1 or parts[1:] == ("mod",) else "crate::forecaster"
        uses.setdefault(parts[0], set()).update(
            set(re.findall(rf"^use (?:{prefix})::(\w+)", source, re.M)) - {parts[0]}
        )
    assert "features" in uses["train"]
    graphlib.TopologicalSorter(uses).prepare()
