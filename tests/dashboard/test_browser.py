"""The dashboard and /docs in headless Chromium. Any console error, or request to another host, fails a test."""

import re
import shutil
import socket
import time
import uuid
from contextlib import ExitStack

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from app.synthetic.world import FIRST_USER
from benchmarks.service import KEY
from tests.dashboard.experiment import run_experiment
from tests.dashboard.proxy import tls_proxy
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
def tls_address(address, tmp_path_factory):
    """It outlasts each test's pages, which may still be loading when the test ends."""
    with tls_proxy(address, tmp_path_factory.mktemp("tls")) as origin:
        yield origin


@pytest.fixture(scope="module")
def browser(address):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE) as browser:
        yield browser


@pytest.fixture
def log_in(browser, address):
    """Opens a browser profile of its own, and logs in with a key. Refusals are expected where a test provokes them."""
    faults = []

    def refuse(route):
        faults.append(f"requested {route.request.url}")
        route.abort()

    def note(message):
        if message.type == "error" and not re.search("status of (401|409|422)|ERR_UPLOAD_FILE_CHANGED", message.text):
            faults.append(message.text)

    def open_page(key, origin=address):
        context = contexts.enter_context(browser.new_context(base_url=origin, ignore_https_errors=True))
        context.set_default_timeout(PATIENCE_MS)
        context.route(lambda url: not url.startswith(f"{origin}/"), refuse)
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto("/")
        enter_key(page, key)
        return page

    with ExitStack() as contexts:
        yield open_page
    assert faults == []


@pytest.fixture
def page(log_in):
    """Logged in as an admin."""
    return log_in(KEY)


@pytest.fixture(scope="module")
def moderators(society):
    """Two keys."""
    return [society.call("POST", "keys", {"name": name, "scopes": ["moderate"]})["key"] for name in ("mia", "noor")]


def enter_key(page, key):
    page.get_by_label("API key").fill(key)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def settled(page):
    page.wait_for_load_state()
    expect(page.locator("[aria-busy], fieldset:disabled")).to_have_count(0)
    return page


def press(page, keys):
    """Type keys of which the last leads to another page."""
    settled(page)
    with page.expect_navigation():
        page.keyboard.type(keys)


def pending(society, count):
    society.write("reports", *({"reporter": FIRST_USER, "user": f"reported-{uuid.uuid4()}"} for _ in range(count)))
    return [each["user"] for each in society.get("spam/verdicts", pending=True, n=count)["results"]]


def decisions(society, *users):
    stored = (each for user in users for each in society.get("decisions", user=user)["results"])
    return [(each["user"], each["verdict"], each["moderator"], each["note"]) for each in stored]


def test_every_page_fills_in_and_fits_a_narrow_screen(page):
    page.set_viewport_size({"width": 360, "height": 740})
    filled = {
        "Users": ".matches li",
        "Items": ".matches li",
        "Scenarios": ".entries li",
        "Results": ".filters",
        "Moderation": ".plot polyline",
        "Experts": ".ranking > li",
        "Network": ".picture circle",
        "Opinions": ".quotes li",
        "Import": "#upload",
        "Overview": ".bars rect",
    }
    for title, content in filled.items():
        page.get_by_label("Pages").get_by_role("link", name=title).click()
        expect(page.locator("h1")).to_have_text(title)
        assert settled(page).locator(content).count(), title
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, title


def test_a_user_is_found_by_name_and_the_models_stay_true_to_the_lists(page, society):
    def models():
        return [settled(page).locator(f"select[name={side}]").input_value() for side in ("left", "right")]

    name = society.get(f"users/{FIRST_USER}")["name"]
    page.goto("/dashboard/users")
    press(page, f"/{name.upper()}\n")
    page.get_by_role("link", name=name).first.click()
    page.get_by_role("link", name="Friends").click()
    expect(page.locator(".tabs [aria-current]")).to_have_text("Friends")
    first_models = models()
    page.locator("select[name=right]").select_option("auto")
    page.wait_for_url("**/*right=auto")
    left, right = settled(page).locator(".ranking").all_inner_texts()
    assert left == right != ""

    page.go_back()
    assert models() == first_models
    page.go_forward()
    settled(page).get_by_label("name or id").fill(f"{MARKUP} ")
    press(page, "\n")
    expect(page.locator("h1")).to_have_text(f"{MARKUP} name")
    assert models() == ["auto", "auto"]


def test_an_item_is_found_by_title_and_shows_its_neighbours_and_opinions(page):
    page.goto("/dashboard/items")
    press(page, "/onerror\n")
    page.locator(".matches a").click()

    expect(page.locator(".overall")).to_contain_text("1 positive")
    expect(page.locator(".ranking > li").first).to_be_visible()


def test_the_queue_is_worked_by_keyboard(log_in, moderators, society):
    first, second, third = pending(society, 3)
    page = log_in(moderators[0])

    # In the note, keys are letters, and Enter only leaves it.
    for keys, shown in (("j", second), ("k", first), ("nso sus\ns", second), ("o", third)):
        press(page, keys)
        expect(page.locator(".evidence h2")).to_have_text(shown)
    assert decisions(society, first, second) == [(first, "spam", "mia", "so sus"), (second, "ok", "mia", "")]

    press(page, "u")
    expect(page.locator(".evidence h2")).to_have_text(second)
    assert decisions(society, second) == []
    judged = page.locator(".evidence .badge").first.evaluate("badge => getComputedStyle(badge).backgroundColor")
    press(page, f"/{first}\n")
    assert page.locator(".evidence .badge").first.evaluate("badge => getComputedStyle(badge).backgroundColor") != judged
    press(page, "o")
    press(page, "u")
    assert decisions(society, first) == [(first, "spam", "mia", "so sus")]


def test_two_moderators_decide_one_account_at_once(log_in, moderators, society):
    user, _ = pending(society, 2)
    mia, noor = map(log_in, moderators)

    press(mia, "s")
    press(noor, "nA friend of mine\no")
    expect(noor.get_by_role("alert")).to_contain_text(f"mia decided spam on {user}")
    assert decisions(society, user) == [(user, "spam", "mia", "")]

    with noor.expect_navigation():
        noor.get_by_role("button", name="Decide ok anyway").click()
    press(mia, "u")
    expect(mia.get_by_role("alert")).to_contain_text("Nothing was undone. Meanwhile, noor decided ok")
    assert decisions(society, user) == [(user, "ok", "noor", "A friend of mine")]


@pytest.mark.parametrize("apart_ms", [0, 400])
def test_a_double_click_makes_one_decision(log_in, moderators, society, apart_ms):
    first, second = pending(society, 2)
    page = settled(log_in(moderators[0]))
    page.clock.install()  # The pause runs on this clock, so a slow machine does not outlast it.
    page.clock.pause_at(time.time() + 60)
    box = page.get_by_role("button", name="Spam S").bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    with page.expect_navigation():
        page.mouse.click(*middle, click_count=1 if apart_ms else 2)
    page.clock.run_for(apart_ms)
    page.mouse.click(*middle)
    page.keyboard.press("s")
    page.clock.resume()

    expect(settled(page).locator(".evidence h2")).to_have_text(second)
    assert decisions(society, first, second) == [(first, "spam", "mia", "")]


def test_behind_a_tls_proxy_a_decision_and_its_note_outlive_the_session(log_in, moderators, society, tls_address):
    (user,) = pending(society, 1)
    page = log_in(moderators[0], tls_address)
    assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
    page.context.clear_cookies()

    press(page, "nTook me ten minutes\ns")
    expect(page.get_by_role("alert")).to_contain_text("not saved yet")
    enter_key(page, moderators[0])
    page.get_by_role("button", name="Send it again").click()

    expect(page.get_by_role("status")).to_contain_text("is decided: spam")
    assert page.url.startswith(tls_address)
    assert decisions(society, user) == [(user, "spam", "mia", "Took me ten minutes")]


def test_an_appeal_a_post_a_wave_and_the_blocklist_are_handled(log_in, moderators, society):
    advert = "Cheap followers for your page, only today at https://followers.example/buy"
    society.write("comments", *({"id": f"wave-{k}", "author": f"wave-{k}", "text": advert} for k in range(30)))
    society.write("decisions", {"user": "sorry", "verdict": "spam"})
    society.write("appeals", {"user": "sorry", "text": MARKUP})
    society.write("post_reports", {"reporter": FIRST_USER, "kind": "comment", "post": "marked", "reason": MARKUP})
    page = log_in(moderators[0])
    page.set_viewport_size({"width": 360, "height": 740})

    def open_tab(name):
        with page.expect_navigation():
            page.locator(".tabs").get_by_role("link", name=name).click()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name

    open_tab("Appeals")
    page.get_by_role("link", name="sorry").click()
    expect(page.locator(".evidence .notice")).to_contain_text(MARKUP)
    press(page, "o")
    open_tab("Posts")
    page.goto("/dashboard/spam/posts?kind=comment&post=marked")
    press(page, "a")
    press(page, "u")
    eventually(lambda: advert in [wave["sample"] for wave in society.everything("spam/waves")])
    open_tab("Waves")
    page.locator(".wave", has_text=advert).get_by_role("button", name="Ban all 30").click()
    expect(page.get_by_role("status")).to_contain_text("30")
    open_tab("Blocklist")
    page.get_by_label("Word, phrase or domain").fill("followers.example")
    press(page, "\n")
    expect(page.locator(".entries")).to_contain_text("followers.example suspect")
    open_tab("Audit")
    page.get_by_label("Search").fill("MARKED")
    press(page, "\n")

    assert page.locator(".entries .badge").all_inner_texts() == ["withdrawn", "decided abuse"]
    assert [verdict for _, verdict, *_ in decisions(society, "sorry", "wave-0")] == ["ok", "spam"]


def test_files_are_checked_and_imported_each_in_its_own_way(page, society):
    def check(name, content):
        page.locator("[name=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content.encode()})
        page.get_by_role("button", name="Check the file").click()

    page.goto("/dashboard/import?kind=events")
    page.locator("[name=set]").fill("kind:listen")
    check("plays.dat", f"userID\tartistID\nzoe\t{MARKUP}\nzed\t\n")
    page.get_by_role("button", name="leave them out").click()
    expect(page.locator(".preview")).to_contain_text(MARKUP)
    assert society.get("events", user="zoe")["results"] == []
    page.get_by_role("button", name="Import 1 as events").click()
    expect(page.locator("#outcome")).to_contain_text("Imported 1 as events")
    assert [each["kind"] for each in society.get("events", user="zoe")["results"]] == ["listen"]

    check("groups.csv", "user,community\nzoe,choir\n")
    expect(page.get_by_role("button", name="Import 1 as memberships")).to_be_visible()
    page.locator("[name=columns]").fill("community,user")
    expect(page.locator(".preview")).to_have_count(0)
    page.reload()
    expect(page.locator(".entries")).to_contain_text("done plays.dat as events")


def test_a_file_that_is_edited_after_its_check_is_not_imported(page, society, tmp_path):
    (file := tmp_path / "tags.csv").write_text("user,item,tag\neditor,1,checked\n")
    page.goto("/dashboard/import?kind=tags")
    page.locator("[name=file]").set_input_files(file)
    page.get_by_role("button", name="Check the file").click()
    expect(page.locator(".preview")).to_be_visible()

    file.write_text("user,item,tag\neditor,1,never seen\n")
    page.get_by_role("button", name="Import 1 as tags").click()

    expect(page.get_by_role("alert")).to_contain_text("file has changed")
    assert society.get("tags", user="editor")["results"] == []


def test_a_reader_types_subjects_and_gets_a_card_for_each(log_in, society):
    page = log_in(society.key("read")["Authorization"].removeprefix("Bearer "))
    page.get_by_role("link", name="Opinions").click()
    page.get_by_label("Subjects").fill("piano, xylophone")
    press(page, "\n")

    expect(page.locator(".card h2")).to_have_text(["Overall", "piano", "xylophone", "All other comments"])


def test_a_scenario_is_edited_with_a_live_preview(page, society):
    page.get_by_role("link", name="Scenarios").click()
    page.get_by_label("A new scenario").fill("cheap")
    press(page, "\n")
    shown = page.locator("#preview .ranking > li > div > b")
    expect(shown).to_have_count(10)

    page.get_by_label("Filter").fill("prize < 15")
    expect(page.locator("#preview [role=alert]")).to_contain_text("prize")
    page.get_by_label("Filter").fill("price < 15")
    page.get_by_label("Preview for").fill(FIRST_USER)
    page.get_by_label("Length").fill("3")
    expect(shown).to_have_count(3)
    previewed = [each.get_attribute("title") for each in shown.all()]
    page.get_by_role("button", name="Save").click()

    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert society.ids("recommendations/items", scenario="cheap", user=FIRST_USER) == previewed


def test_the_winner_of_an_experiment_becomes_the_default_in_one_click(page, society):
    run_experiment(society, "trial")
    page.get_by_role("link", name="Results").click()
    settled(page).get_by_label("Scenario").select_option("trial")
    expect(page.get_by_role("status")).to_contain_text("You can decide: short")
    expect(page.locator(".plot polyline")).to_have_count(2)

    page.get_by_role("button", name="Make short the default").click()

    expect(page.get_by_role("status")).to_contain_text("This experiment has ended")
    scenario = society.get("scenarios/trial")
    assert (scenario["parameters"], scenario["arms"]) == ({"n": 2, "model": "popular"}, [])


def test_the_overview_keeps_itself_up_to_date(page, society):
    reports = page.locator(".counts div", has_text=re.compile(r"^\s*Reports")).locator("dd")
    before = int(reports.inner_text())

    society.write("reports", {"reporter": FIRST_USER, "user": "one-more"})
    society.call("POST", "models/evaluate")

    expect(reports).to_have_text(str(before + 1))
    expect(page.locator(".job")).to_contain_text("Evaluation is waiting")


def test_the_api_docs_open_with_no_other_host(page):
    page.goto("/docs")

    page.locator(".opblock-summary-path", has_text="/health/live").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()

    expect(page.locator(".live-responses-table")).to_contain_text('"ok"')
