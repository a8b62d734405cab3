import pytest
from esrnn.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command on `in.csv`, and returns its exit code, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(contents, *arguments, command=("forecast", "in.csv", "--horizon", "3")):
        (tmp_path / "in.csv").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return main([*command, *arguments]), *capfd.readouterr()

    return run


@pytest.fixture
def shell(run):
    """Runs a command line in the test's folder."""
    return lambda line: run("", command=line.split())
