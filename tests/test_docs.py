"""Every code block in the README and the manual runs, and so does every example."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)(?: (\S+))?\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# These install the project or run this suite or the benchmarks, so they cannot run inside it.
SET_UP = re.compile(r"(make|pip|git|cd) ")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks_run(page, folder, capsys):
    """Blocks run in order. One with a file name is saved under it; a `text` block is output of the block before."""
    namespace, printed = {"__name__": "__main__"}, ""
    for language, file_name, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file_name:
            (folder / file_name).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            printed = capsys.readouterr().out
        elif language == "sh":
            script = "\n".join(line for line in code.splitlines() if not SET_UP.match(line))
            run = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=False)
            assert run.returncode == 0, run.stderr
            printed = run.stdout
        else:
            assert language == "text", f"a block must be python, sh, text or a named file, not {language!r}"
            for line in code.splitlines():
                assert line.strip() == "..." or line.strip() in printed, f"{line!r} is not in:\n{printed}"


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_example_runs(example, folder, capsys):
    runpy.run_path(str(folder / "examples" / example.name), run_name="__main__")
    assert capsys.readouterr().out
