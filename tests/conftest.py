import pytest
from esrnn import _core
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def in_each_instruction_set():
    """Calls a function once in every instruction set that the machine has, and returns the results."""

    def run(function):
        results = []
        try:
            for name in _core.instruction_sets():
                _core.use_instruction_set(name)
                results.append(function())
        finally:
            _core.use_instruction_set(_core.instruction_sets()[-1])
        return results

    return run
