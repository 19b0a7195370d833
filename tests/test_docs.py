"""The manual's commands are run against the demo. Blocks marked `bash` are run; those marked `sh` start servers."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from app.cli.main import cli
from app.models.registry import TASKS
from app.settings import Settings
from benchmarks.service import scratch_folder, serve
from tests.waiting import eventually

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = {page.name: re.findall(r"^```bash\n(.*?)^```", page.read_text(), re.M | re.S) for page in PAGES}


@pytest.fixture(scope="module")
def demo():
    with scratch_folder() as folder, serve("--demo", data_dir=folder, api_key=None) as server:
        printed = eventually(lambda: re.search(r"curl .*", server.log.read_text()), seconds=300)[0]
        variables = server.environment | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "KITH_DATA_DIR": str(folder / "demo"),
            "KITH_URL": str(server.http.base_url).rstrip("/"),
            "KEY": (folder / "demo/admin.key").read_text().strip(),
        }
        variables |= {"KITH_API_KEY": variables["KEY"], "PYTHONPATH": str(ROOT / "client")}

        def run(script, cwd=folder, interpreter=("bash", "-euc")):
            script = script.replace("http://127.0.0.1:8000", variables["KITH_URL"])
            done = subprocess.run([*interpreter, script], env=variables, cwd=cwd, capture_output=True, text=True)
            assert done.returncode == 0, script + done.stdout + done.stderr
            assert '"type":"about:blank"' not in done.stdout, script + done.stdout
            return done.stdout

        yield run, printed


def test_the_demos_curl_line_works_as_printed(demo):
    run, printed = demo

    assert '"reasons":[{' in run(printed)


@pytest.mark.parametrize("page", [page for page, blocks in COMMANDS.items() if blocks])
def test_the_commands_work(demo, folder, page):
    run, _ = demo

    assert run("\n".join(COMMANDS[page]), folder)


@pytest.mark.parametrize("page", ["README.md", "docs/client.md"])
def test_the_clients_examples_work(demo, folder, page):
    run, _ = demo
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)

    assert run("\n".join(blocks), folder, (sys.executable, "-c"))


def test_every_setting_command_and_model_is_documented():
    settings, models = ((ROOT / "docs" / name).read_text() for name in ("settings.md", "models.md"))
    commands = [command.name or command.callback.__name__ for command in cli.registered_commands]

    assert set(re.findall(r"^\| `KITH_(\w+)`", settings, re.M)) == {name.upper() for name in Settings.model_fields}
    assert [name for name in commands if f"`kith {name}`" not in settings] == []
    assert [name for task in TASKS.values() for name in task if f"`{name}`" not in models] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], (page.name, anchor)
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
