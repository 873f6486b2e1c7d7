"""The app as people use it: `trilode app` in a process of its own, and Chromium."""

import http.client
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import trilode
from trilode.app.guard import MAX_UPLOAD
from trilode.model.details import PROFILE_GROUP

from support import kinds, shell

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]
COMPILING = 600_000  # milliseconds; the first use of a miner compiles its kernels
# NiceGUI's chart tries to resize itself when its page is left.
HARMLESS = "Resize must be passed a displayed plot div element."

MARKUP = "<img src=x onerror=alert(1)>"
GENES = [MARKUP, "<b>&amp;", *(f"g{i}" for i in range(2, 30))]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """When it ends, it must have said nothing more and left no file."""
    folder = tmp_path_factory.mktemp("working-folder")
    command = [sys.executable, "-m", "trilode", "app", "--port", "0", "--no-browser"]
    env = os.environ | {"TMPDIR": str(folder)}
    env.pop("PYTEST_CURRENT_TEST")  # NiceGUI would behave differently
    log = tmp_path_factory.mktemp("log") / "errors"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=errors
        ) as run,
    ):
        try:
            said = re.search(r"http://(127\.0\.0\.1:\d+)", run.stdout.readline().decode())
            assert said, log.read_text()
            yield SimpleNamespace(url=said[0], host=said[1])
        finally:
            run.terminate()
    assert (run.returncode, log.read_text(), list(folder.iterdir())) == (0, "", [])


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield chromium.new_context(viewport={"width": 1360, "height": 1000})
        chromium.close()


@pytest.fixture
def app(browser, server):
    with closing(App(browser.new_page(), server)) as opened:
        yield opened


class App:
    """One tab. Closing it checks that no script failed and that no request went elsewhere."""

    def __init__(self, page, server):
        self.page, self.server, self.urls, self.faults = page, server, [], []
        page.on("request", lambda request: self.urls.append(request.url))
        page.on("websocket", lambda socket: self.urls.append(socket.url))
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("console", lambda m: m.type == "error" and self.faults.append(m.text))
        page.goto(server.url)
        expect(page.locator(".verdict")).to_contain_text("12 clusters")

    def close(self):
        self.page.close()
        own = (f"http://{self.server.host}/", f"ws://{self.server.host}/", "data:", "blob:")
        assert [url for url in self.urls if not url.startswith(own)] == []
        assert set(self.faults) <= {HARMLESS}

    def go(self, page):
        self.page.get_by_role("tab", name=page).click()

    def step(self, name):
        self.page.locator(".q-stepper__tab", has_text=name).click()

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def field(self, path):
        return self.page.locator(f'[data-field="{path}"]')

    def fill(self, path, text, box=0):
        self.field(path).locator("input").nth(box).fill(text)

    def pick(self, label, option):
        self.page.locator(".q-select", has=self.page.get_by_label(label, exact=True)).click()
        self.page.get_by_role("option", name=option, exact=True).click()
        expect(self.page.get_by_role("listbox")).to_have_count(0)

    def upload(self, path, name, text):
        file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        self.field(path).locator("input[type=file]").set_input_files(file)
        self.sees(name)

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def generate(self, preset, summary):
        self.pick("Preset", preset)
        expect(self.page.locator(".verdict")).to_contain_text(summary)
        self.fill("seed", "1")
        self.click("Generate")
        self.sees(f"{preset}, seed 1")

    def wait_for(self, text):
        """The end of a job."""
        outcome = self.page.get_by_text(text).or_(self.page.locator(".remark.error")).first
        expect(outcome).to_be_visible(timeout=COMPILING)
        expect(outcome).to_contain_text(text)

    def download(self, what, folder):
        with self.page.expect_download(timeout=COMPILING) as event:
            self.click(f"Download {what}")
        event.value.save_as(path := folder / event.value.suggested_filename)
        return path

    def commands(self):
        expect(self.page.get_by_text("The same from the command line")).to_be_visible()
        return [
            shlex.split(line) for line in self.page.locator(".command .parts").all_text_contents()
        ]

    def shows(self, cells):
        """The heat map holds exactly these values."""
        drawn = "z => JSON.stringify(document.querySelector('.js-plotly-plot')?.data?.[0].z)"
        self.page.wait_for_function(
            f"{drawn} === JSON.stringify(z)", arg=np.asarray(cells).tolist()
        )

    def hover_first_cell(self):
        """The lines of its label."""
        self.page.locator(".nsewdrag").hover(position={"x": 3, "y": 3})
        expect(self.page.locator(".hovertext tspan.line")).to_have_count(3)
        return self.page.locator(".hovertext tspan.line").all_text_contents()


def test_generate_mine_browse_score_and_download(app, tmp_path, monkeypatch):
    made = trilode.generate("demo", seed=1)
    app.generate("demo", str(made))
    app.go("Mine")
    app.fill("n_clusters", "3")
    app.click("Mine")
    app.wait_for("Found 3 clusters with lode")

    found = trilode.mine(made.data, n_clusters=3)
    cells = found[1].select(made.data)
    app.click("Browse them")
    app.page.locator(".clusters tbody tr").nth(1).click()
    app.shows(cells[..., 0])
    app.click("Next slice")
    app.shows(cells[..., 1])
    first = cells[0, 0, 1]
    labels = [f"{dim}: {first[dim].item()}" for dim in ("row", "column")]
    assert app.hover_first_cell() == [f"{first.item():g}", *labels]
    match = trilode.evaluate(found, truth=made.truth).cluster_records[1]["match"]
    app.page.get_by_role("button", name=f"Matches planted {match}").click()
    app.sees(f"Planted cluster {match}")
    app.shows(made.truth[match].select(made.data)[..., 0])

    app.go("Score")
    app.click("Score")
    app.wait_for("The found clusters as a whole")

    app.go("Download")
    files = {what: app.download(what, tmp_path) for what in ("data", "spec", "truth", "solution")}
    np.testing.assert_array_equal(trilode.read(files["data"]), made.data)
    np.testing.assert_array_equal(trilode.generate(files["spec"]).data, made.data)
    assert trilode.read_solution(files["solution"]).clusters == found.clusters
    assert "Clusters by lode" in app.download("report", tmp_path).read_text("utf-8")
    with zipfile.ZipFile(app.download("scores", tmp_path)) as archive:
        scores = json.loads(archive.read("scores.json"))

    generate, mine, evaluate, report = (words[1:] for words in app.commands())
    assert generate == ["generate", "demo", "-o", "run", "--seed", "1"]
    (again := tmp_path / "again").mkdir()
    monkeypatch.chdir(again)
    for words in (generate, mine, [*report, "--top", "0"]):
        assert shell.trilode(*words).code == 0
    assert (again / "run/truth.json").read_bytes() == files["truth"].read_bytes()
    assert trilode.read_solution("found.json").clusters == found.clusters
    assert shell.trilode(*evaluate, "--json").json["summary"] == scores["summary"]


def test_an_upload_is_shown_corrected_and_scored_with_its_text_kept_as_text(app, tmp_path):
    name = "-it's <i>mine.csv"
    values = np.arange(30 * 3 * 4).reshape(30, 3, 4) % 17
    lines = (f"{GENES[g]},c{c},{t},{value}" for (g, c, t), value in np.ndenumerate(values))
    table = "\n".join(["gene,condition,time,value", *lines])
    app.go("Open")
    app.upload("data", name, table)
    app.wait_for(f"How {name} was read")
    app.shows(values[..., 0])
    assert app.hover_first_cell() == ["0", f"gene: {MARKUP}", "condition: c0"]
    expect(app.page.locator(".ytick text").nth(1)).to_have_text(GENES[1])

    app.fill("axes", "gene, tim, condition")
    app.click("Read again")
    expect(app.page.get_by_role("alert")).to_have_text(re.compile(f"^{name}: .* mean 'time'"))
    app.fill("axes", "gene, time, condition")
    app.page.keyboard.press("Enter")
    app.shows(values[:, 0])

    solution = {"format": "trilode-solution", "version": 1, "shape": [30, 4, 3]}
    solution["clusters"] = [{"indices": [list(range(6)), [0, 1, 2], [0, 1]]}]
    app.go("Mine")
    app.upload("solution", "theirs.json", json.dumps(solution))
    app.wait_for("Found 1 cluster.")
    app.go("Browse")
    app.sees(", ".join(GENES[:6]))
    app.go("Score")
    app.upload("annotations", "sets.gmt", "\t".join(["<u>set", "a set", *GENES[:6]]) + "\n")
    app.click("Score")
    app.wait_for("<u>set")
    assert app.page.locator("img[src=x], .q-tab-panel u, i:text('mine')").count() == 0

    app.go("Download")
    np.testing.assert_array_equal(
        trilode.read(app.download("data", tmp_path), axes="gene,time,condition"),
        values.swapaxes(1, 2),
    )
    assert app.commands()[0] == ["trilode", "info", f"./{name}", "--axes", "gene,time,condition"]


def test_a_bad_form_says_what_is_wrong_beside_the_field(app):
    app.fill("shape", "many", box=1)
    expect(app.field("shape")).to_contain_text("Should be a valid integer")
    app.fill("shape", "4", box=1)
    app.click("Generate")  # which opens the step that has the error
    expect(app.field("sizes.columns")).to_contain_text("Asks for more columns than the shape's 4")
    expect(app.page.locator(".held")).to_be_empty()

    app.step("Data")
    app.fill("shape", "", box=2)
    app.pick("Values", "symbolic")
    expect(app.field("alphabet")).to_contain_text("Is required")
    expect(app.field("range")).to_be_hidden()
    app.step("Patterns")
    offered = ["CC", "CN", "NC", "ON", "NO", "NO increasing", "NO decreasing", "reversible order"]
    expect(app.page.locator(".pattern > div:last-child")).to_have_text(offered)

    app.pick("Generator", "biomarkers")
    app.page.get_by_text("Class 2", exact=True).click()
    app.page.get_by_text("Group 2", exact=True).click()
    size = app.field("size").nth(1)
    size.locator("input").fill("0")
    expect(size).to_contain_text("Should be greater than or equal to 1")
    app.upload("spec", "mine.toml", 'kind = "markov"\ngroups = [7, 8]\nseed = 5')
    expect(app.page.locator(".verdict")).to_contain_text("15 series")
    app.click("Generate")
    app.wait_for("with seed 5")


def test_mining_can_be_cancelled_and_holds_up_no_page_and_no_other_tab(app, browser, server):
    app.generate("demo", str(trilode.generate("demo")))
    app.go("Mine")
    app.pick("Method", "trigen")
    app.fill("generations", "100000000")
    app.click("Mine")
    app.wait_for(re.compile(r"Mining: \w+ \d+%"))
    app.go("Browse")
    app.page.locator(".clusters tbody tr").nth(2).click()
    app.sees("Planted cluster 2")
    with closing(App(browser.new_page(), server)) as other:
        other.go("Browse")
        other.sees("There is no data yet")
        expect(other.page.locator(".job")).to_be_hidden()

    app.go("Mine")
    app.click("Cancel")
    app.sees("Mining was cancelled")
    app.pick("Method", "random")
    expect(app.field("generations")).to_have_count(0)
    app.click("Mine")
    app.wait_for("Found 10 clusters with random")


def status(server, method="GET", path="/", **headers):
    with closing(http.client.HTTPConnection(server.host, timeout=60)) as connection:
        connection.request(
            method, path, headers={k.replace("_", "-"): v for k, v in headers.items()}
        )
        with connection.getresponse() as response:
            return response.status


SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport="
UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec_WebSocket_Version": "13"}
UPGRADE["Sec_WebSocket_Key"] = "A" * 22 + "=="


@pytest.mark.parametrize(
    ("path", "headers", "welcome"),
    [("/", {}, 200), (f"{SOCKET}polling", {}, 200), (f"{SOCKET}websocket", UPGRADE, 101)],
    ids=["page", "polling", "websocket"],
)
def test_only_its_own_host_and_origin_are_let_in(server, path, headers, welcome):
    def answer(**own):
        return status(server, path=path, **headers, **own)

    by_name = server.host.replace("127.0.0.1", "localhost")
    assert answer(Origin=server.url) == answer(Host=by_name, Origin=f"http://{by_name}") == welcome
    renamed = server.host.replace("127.0.0.1", "other.example")
    assert answer(Host=renamed) == answer(Host=renamed, Origin=f"http://{renamed}") == 403
    for origin in ("http://other.example", "null", "http://127.0.0.1:1"):
        assert answer(Origin=origin) == 403


def test_an_upload_over_the_limit_is_refused_before_it_is_sent(server):
    path = "/_nicegui/client/any/upload/1"
    assert status(server, "POST", path, Content_Length=str(2 * MAX_UPLOAD)) == 413
    assert status(server, "POST", path, Transfer_Encoding="chunked") == 411


def test_a_port_in_use_is_a_plain_error(server):
    result = shell.trilode("app", "--no-browser", "--port", server.host.partition(":")[2])
    assert result.code == 2
    assert "choose another with --port" in result.err


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "nicegui", None)
    result = shell.trilode("app")
    assert result.code == 2
    assert 'pip install ".[app]"' in result.err


def test_the_kinds_of_result_are_told_apart(app, tmp_path):
    app.fill("shape", "120")
    app.fill("shape", "8", box=1)
    app.fill("shape", "6", box=2)
    app.step("Structure")
    app.fill("n_clusters", "1")
    app.step("Patterns")
    expect(app.field("modules.weights")).to_be_hidden()
    app.click("module")
    expect(app.field("modules.weights")).to_be_visible()
    app.fill("seed", "1")
    app.click("Generate")
    app.sees("base-real, seed 1")
    trilode.write(kinds.solution(), tmp_path / "found.json")
    app.go("Mine")
    app.upload("solution", "found.json", (tmp_path / "found.json").read_text("utf-8"))
    app.wait_for("Found 3 clusters and 2 profile groups.")
    app.go("Browse")
    app.sees(f"module: {kinds.DESCRIPTION}")
    app.page.get_by_text("profile group CNN: high late").click()
    app.sees("Found profile group 3")
    expect(app.page.get_by_text(PROFILE_GROUP).locator("visible=true")).to_have_count(1)
    app.go("Score")
    app.click("Score")
    app.wait_for("The found clusters as a whole")
    expect(app.page.get_by_role("cell", name=f"module: {kinds.DESCRIPTION}")).to_be_visible()
    expect(app.page.get_by_role("cell", name="profile group")).to_have_count(2)
    expect(app.page.get_by_text("0.765")).to_have_count(0)
