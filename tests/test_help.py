"""`help()` on every public class and function names each parameter and has an example, which runs."""

import doctest
import importlib
import inspect
import re

import esrnn
import pytest

MODULES = (
    "adapters batch bias_correction esn forecasting.fitted global_residual metrics online per_frequency regression"
)


def public():
    for module in [esrnn, *(importlib.import_module(f"esrnn.{name}") for name in MODULES.split())]:
        yield from ((name, getattr(module, name)) for name in module.__all__ if callable(getattr(module, name)))
    methods = inspect.getmembers(esrnn.ESRNN, inspect.isroutine)
    yield from ((f"ESRNN.{name}", method) for name, method in methods if not name.startswith("_"))


PUBLIC = dict(public())


@pytest.mark.parametrize("name", PUBLIC)
def test_help_is_whole_and_its_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, parameters = inspect.getdoc(PUBLIC[name]), inspect.signature(PUBLIC[name]).parameters.values()
    named = [
        own.name for own in parameters if own.kind not in (own.VAR_POSITIONAL, own.VAR_KEYWORD) and own.name != "self"
    ]
    assert [own for own in named if not re.search(rf"^ +{own}:", text, re.MULTILINE)] == []
    assert "Raises:" in text or not named
    results = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, name, None, 0))
    assert results.attempted and not results.failed
