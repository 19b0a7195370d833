"""The dashboard and /docs in headless Chromium. Any console error, or request to another host, fails a test."""

import shutil
import socket

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from app.synthetic.world import FIRST_USER
from benchmarks.service import KEY
from tests.dashboard.visitor import MARKUP
from tests.waiting import eventually

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE_MS = 120_000

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="There is no Chromium on PATH.")
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def address(society):
    """The service on a real port, on the event loop that it runs on already."""
    server = uvicorn.Server(uvicorn.Config(society.http.app, lifespan="off", log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = society.http.portal.start_task_soon(server.serve, [listener])
        eventually(lambda: server.started)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        serving.result()


@pytest.fixture(scope="module")
def browser(address):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE) as browser:
        yield browser


@pytest.fixture
def page(browser, address):
    """Logged in as an admin."""
    faults = []

    def refuse(route):
        faults.append(f"requested {route.request.url}")
        route.abort()

    with browser.new_context(base_url=address) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.route(lambda url: not url.startswith(f"{address}/"), refuse)
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto("/")
        page.get_by_label("API key").fill(KEY)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Overview")
        yield page
    assert faults == []


def settled(page):
    page.wait_for_load_state()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    return page


def test_every_page_fills_in_and_fits_a_narrow_screen(page):
    page.set_viewport_size({"width": 360, "height": 740})
    filled = {
        "Users": ".people li",
        "Spam": ".plot polyline",
        "Experts": ".ranking > li",
        "Network": ".picture circle",
        "Opinions": ".quotes li",
        "Import": "[data-kind=ratings]",
        "Overview": ".bars rect",
    }
    for title, content in filled.items():
        page.get_by_role("link", name=title, exact=True).click()
        expect(page.locator("h1")).to_have_text(title)
        assert settled(page).locator(content).count(), title
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, title


def test_a_user_is_looked_up_and_a_model_is_changed(page):
    page.goto("/dashboard/users")
    page.keyboard.type(f"/{FIRST_USER}\n")
    page.get_by_role("link", name="Friends").click()
    expect(page.locator(".tabs [aria-current]")).to_have_text("Friends")
    settled(page).locator("select[name=right]").select_option("auto")
    page.wait_for_url("**/*right=auto")

    left, right = settled(page).locator(".ranking").all_inner_texts()
    assert left == right != ""
    page.locator(".ranking a").first.click()
    expect(page.locator("h1")).to_have_text(left.splitlines()[0])


def test_the_spam_queue_is_worked_by_keyboard(page, society):
    society.write("reports", *({"reporter": FIRST_USER, "user": f"reported-{k}"} for k in range(3)))
    first, second, third = (each["user"] for each in society.get("spam/verdicts", pending=True, n=3)["results"])

    def press(keys, then_shown):
        with page.expect_navigation():
            page.keyboard.type(keys)
        expect(page.locator(".evidence h2")).to_have_text(then_shown)

    def decisions():
        stored = (each for user in (first, second) for each in society.get("decisions", user=user)["results"])
        return [(each["user"], each["verdict"], each["note"]) for each in stored]

    page.goto("/dashboard/spam")
    press("j", second)
    press("k", first)
    press("nso sus\ns", second)  # In the note, keys are letters, and Enter only leaves it.
    press("o", third)
    assert decisions() == [(first, "spam", "so sus"), (second, "ok", "")]
    press("u", second)
    assert decisions() == [(first, "spam", "so sus")]


def test_a_file_is_uploaded_checked_and_imported(page, society):
    file = {"name": "plays.dat", "mimeType": "text/plain", "buffer": f"userID\tartistID\nzoe\t{MARKUP}\n".encode()}
    page.goto("/dashboard/import")
    page.locator("[name=file]").set_input_files(file)
    page.get_by_label("What it holds").select_option("events")
    page.locator("[name=set]").fill("kind:play")

    page.get_by_role("button", name="Check the file").click()
    expect(page.locator(".preview")).to_contain_text(MARKUP)
    assert society.get("events", user="zoe")["results"] == []
    page.locator("[name=set]").fill("kind:listen")
    expect(page.locator(".preview")).to_have_count(0)
    page.get_by_role("button", name="Check the file").click()
    page.get_by_role("button", name="Import 1 as events").click()

    expect(page.locator("#outcome")).to_contain_text("Imported 1 as events")
    assert [(each["item"], each["kind"]) for each in society.get("events", user="zoe")["results"]] == [
        (MARKUP, "listen")
    ]


def test_the_overview_keeps_itself_up_to_date(page, society):
    reports = page.locator(".counts div", has_text="Reports").locator("dd")
    before = int(reports.inner_text())

    society.write("reports", {"reporter": FIRST_USER, "user": "one-more"})

    expect(reports).to_have_text(str(before + 1))


def test_the_api_docs_open_with_no_other_host(page):
    page.goto("/docs")

    page.locator(".opblock-summary-path", has_text="/health/live").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()

    expect(page.locator(".live-responses-table")).to_contain_text('"ok"')
