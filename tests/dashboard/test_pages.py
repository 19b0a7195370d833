"""What the pages show and do."""

import html
import re
from urllib.parse import parse_qs, urlsplit

import psycopg
import pytest

from app.dashboard import traffic
from app.dashboard.spam import PAGE_ACCOUNTS
from app.store import jobs
from app.synthetic.world import FIRST_USER
from tests.dashboard.visitor import MARKUP, logged_in, text_of


@pytest.fixture(scope="module")
def admin(society):
    return logged_in(society)


def test_every_empty_page_says_what_to_do_next(kith):
    visitor = logged_in(kith)
    advice = {
        "/": "kith serve --demo",
        "/dashboard/users": "Import ratings",
        "/dashboard/users?user=ana": "holds no user with this id",
        "/dashboard/users/list?user=ana&task=friends&model=auto": "Import edges",
        "/dashboard/spam": "Import messages",
        "/dashboard/spam?view=decided": "Decide on the accounts",
        "/dashboard/experts/list": "Import questions",
        "/dashboard/network/picture": "Import edges",
        "/dashboard/opinions/groups": "Import comments",
    }

    assert [path for path, words in advice.items() if words not in visitor.read(path)] == []


def test_the_overview_follows_a_job_from_the_button_to_its_failure(kith):
    visitor = logged_in(kith)

    def worker_reports(**values):
        with kith.runtime.database.begin() as db:
            jobs.claim(db, jobs.REFRESHES)
            jobs.report(db, **values)
        return visitor.read("/dashboard/status")

    assert visitor.post("/dashboard/refresh").headers["location"] == "/"
    assert "Refresh is waiting for the worker" in visitor.read("/")
    assert "No worker is running" in visitor.read("/")
    assert "Refresh fitting items/auto 30%" in worker_reports(stage="fitting items/auto", progress=0.3)
    visitor.post("/dashboard/evaluate")
    assert "30% Evaluation is waiting for the worker" in visitor.read("/")
    assert f"refresh failed just now. {MARKUP}" in worker_reports(state=jobs.FAILED, outcome={"cause": MARKUP})
    visitor.post("/dashboard/refresh")
    assert "refresh failed" not in worker_reports(state=jobs.DONE)


def test_the_overview_shows_refused_calls_and_a_paused_webhook(kith, monkeypatch):
    monkeypatch.setattr(traffic, "BUSIEST_ROUTES", 1000)  # The histogram holds the other tests' requests too.
    visitor, made = logged_in(kith), kith.call("POST", "webhooks", {"url": "http://127.0.0.1/unused"})
    kith.call("POST", f"webhooks/{made['id']}/pause")  # The audit stays empty, so nothing is sent.
    kith.http.get("/v1/users", headers={"Authorization": "Bearer wrong"})

    assert re.search(r"Any, without a valid key ([\d,]+) \S+ m?s \S+ m?s \1 0", visitor.read("/"))
    assert "/unused is paused" in visitor.read("/")
    visitor.post(f"/dashboard/webhooks/{made['id']}")
    assert "is paused" not in visitor.read("/")


def test_the_overview_counts_records_and_requests(society, admin):
    society.get("recommendations/items")

    page = admin.read("/")

    assert f"Memberships {len(society.everything('memberships', n=1000)):,}" in page
    assert re.search(r"Median latency [\d.]+ m?s 99% within", page)
    assert "NDCG@10, higher is better" in page


def test_the_overview_says_when_postgres_is_down(kith):
    kith.write("ratings", {"user": "ana", "item": "blue-train", "value": 5})
    visitor, url = logged_in(kith), kith.runtime.database.url
    name = psycopg.conninfo.conninfo_to_dict(url)["dbname"]

    with psycopg.connect(url, dbname="postgres", autocommit=True) as postgres:
        postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        postgres.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])

    assert "Postgres is not answering" in logged_in(kith).read("/")
    assert "blue-train rated 5" in visitor.read("/dashboard/users", user="ana")
    assert visitor.post("/dashboard/refresh").status_code == 503


def test_a_history_is_newest_first_and_ends_with_its_user(kith):
    kith.write("items", {"id": "1", "title": "Blue Train"})
    kith.write("ratings", {"user": "ben", "item": "1", "value": 4.5, "at": "2024-03-01"})
    kith.write("events", {"user": "ben", "item": "2", "kind": "play", "weight": 1200, "at": None})
    kith.write("edges", {"source": "ana", "target": "ben", "kind": "friend", "at": "2024-04-01"})
    kith.write("comments", {"id": "c", "author": "ben", "text": "Fine", "at": "2024-02-01"})
    visitor = logged_in(kith)

    history = "ana friend 2024-04-01 Blue Train rated 4.5 2024-03-01 Fine commented 2024-02-01 2 play × 1,200"
    assert history in visitor.read("/dashboard/users", user="ben")
    kith.call("DELETE", "users/ben")
    assert "holds no user" in visitor.read("/dashboard/users", user="ben")


@pytest.mark.parametrize(("task", "kind"), [("items", "items"), ("friends", "users"), ("communities", "communities")])
def test_a_list_is_the_apis_with_titles(society, admin, task, kind):
    results = society.get(f"recommendations/{task}", user=FIRST_USER, explain=True)["results"]

    page = admin.page("/dashboard/users/list", user=FIRST_USER, task=task, model="auto")

    assert [html.unescape(name) for name in re.findall(r'<b title="(.*?)"', page)] == [each["id"] for each in results]
    record = society.get(f"{kind}/{results[0]['id']}")
    assert f"{record.get('title') or record['name']} {results[0]['reasons'][0]['text']}" in text_of(page)


def test_two_models_stand_side_by_side(admin):
    page = admin.page("/dashboard/users", user=FIRST_USER, task="friends", right="katz")

    assert re.findall(r'data-part="[^"]*task=friends&amp;model=(\w+)"', page) == ["auto", "katz"]


def test_a_decision_is_stored_under_the_keys_name_and_can_be_withdrawn(kith):
    kith.write("decisions", {"user": "deals4u", "verdict": "ok", "at": "2020-01-01", "expires": "2021-01-01"})
    moderator = logged_in(kith, "moderate")

    reply = moderator.post("/dashboard/spam", user="deals4u", verdict="spam", note="adverts", then="next-one")

    assert parse_qs(urlsplit(reply.headers["location"]).query) == {"user": ["next-one"], "decided": ["deals4u"]}
    assert "deals4u is decided: spam" in moderator.read(reply.headers["location"])
    decision = kith.get("spam/verdicts/deals4u")["decision"]
    assert [decision[field] for field in ("moderator", "note", "expires")] == ["key-1", "adverts", None]
    assert "adverts" in moderator.read("/dashboard/spam", view="decided")
    moderator.post("/dashboard/spam", user="deals4u", verdict="withdraw")
    assert [entry["action"] for entry in kith.get("audit")["results"]][-2:] == ["decided", "withdrawn"]
    assert moderator.post("/dashboard/spam", user="deals4u", verdict="maybe").status_code == 422


def test_the_queue_pages_and_returns_to_its_start_when_a_page_is_done(kith):
    kith.write("reports", *({"reporter": f"r{k}", "user": f"u{k}"} for k in range(PAGE_ACCOUNTS + 1)))
    moderator = logged_in(kith, "moderate")
    second = html.unescape(re.search(r'href="([^"]*)"\s*>Next page', moderator.page("/dashboard/spam"))[1])
    (last,) = re.findall(r'<li><a href="/dashboard/spam\?user=(\w+)', moderator.page(second))

    kith.write("decisions", {"user": last, "verdict": "ok"})

    assert moderator.get(second).headers["location"] == "/dashboard/spam"


def test_the_spam_page_draws_the_apis_mixture(society, admin):
    mixture, page = society.get("spam/mixture"), admin.page("/dashboard/spam")

    assert [int(n) for n in re.findall(r": (\d+) senders</title>", page)] == [b["count"] for b in mixture["histogram"]]
    assert page.count("<polyline") == len(mixture["components"]) + 1 > 1


def test_the_picture_colours_the_apis_clusters(society, admin):
    largest = society.get("network/clusters", n=1, resolution=1)["results"][0]

    page = admin.page("/dashboard/network/picture")

    links = re.findall(r'href="([^"]*)" tabindex="-1"><circle class="colour-0"', page)
    assert {parse_qs(urlsplit(link).query)["user"][0] for link in links} == set(largest["members"])
    assert page.count("<circle") == society.get("network/summary")["users"]


@pytest.mark.parametrize(
    ("path", "params"),
    [
        ("users", {"user": MARKUP}),
        ("users", {"user": FIRST_USER}),
        ("spam", {"user": MARKUP}),
        ("experts", {}),
        ("experts", {"topic": MARKUP}),
        ("experts/list", {"topic": MARKUP}),
        ("network/picture", {}),
        ("opinions", {"item": MARKUP, "keywords": MARKUP}),
        ("opinions/groups", {"item": "marked"}),
        ("login", {"next": MARKUP}),
    ],
)
def test_users_text_stays_text(admin, path, params):
    page = admin.page(f"/dashboard/{path}", **params)

    assert "<img src=x" not in page
    assert "&lt;img src=x onerror=alert(1)&gt;&#34;&#39;&amp;" in page
    assert not re.search(r"<style|\sstyle=|<script(?![^>]* src=)", page)


def test_a_file_is_checked_and_then_imported(kith):
    visitor, file = logged_in(kith, "write"), f"User ID\tmovie_id\trating\t<i>\nana\t{MARKUP}\t5\tx\nben\t2\tlots\tx\n"

    refused = visitor.upload("ratings", file, dry_run=True)
    checked = visitor.upload("ratings", file, dry_run=True, skip_bad=True)

    assert (refused.status_code, text_of(refused.text)[:6]) == (422, "Line 3")
    assert f"user User ID item movie_id value rating ana {MARKUP} 5" in text_of(checked.text)
    assert "Ignored columns: <i>" in text_of(checked.text)
    assert kith.get("ratings")["results"] == []
    assert "Imported 1 as ratings" in visitor.upload("ratings", file, skip_bad=True).text
    assert [rating["item"] for rating in kith.get("ratings")["results"]] == [MARKUP]
