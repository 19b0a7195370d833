"""What the pages show and do."""

import html
import re
from urllib.parse import parse_qs, urlsplit

import psycopg
import pytest

from app.dashboard import traffic
from app.store import jobs
from app.synthetic.world import FIRST_USER
from tests.dashboard.visitor import MARKUP, logged_in, text_of
from tests.town import edge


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
        "/dashboard/items": "Import items",
        "/dashboard/spam?view=appeals": "/v1/appeals",
        "/dashboard/spam/posts": "/v1/post_reports",
        "/dashboard/spam/waves": "No waves",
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


def test_the_feed_is_the_apis_with_authors_and_ages(society, admin):
    page = admin.page("/dashboard/users/list", user=FIRST_USER, task="feed", model="auto")

    assert re.findall(r'<b title="(.*?)"', page) == society.ids("feed", user=FIRST_USER) != []
    assert re.search(r"<small>[\w ]+, \d+ \w+ ago</small>", page)
    assert admin.page("/dashboard/users", user=FIRST_USER, task="feed").count("data-part") == 1


def test_two_models_stand_side_by_side(admin):
    page = admin.page("/dashboard/users", user=FIRST_USER, task="friends", right="katz")

    assert re.findall(r'data-part="[^"]*model=(\w+)&amp;task=friends', page) == ["auto", "katz"]


def test_users_and_items_are_found_by_name_title_or_padded_id(kith):
    kith.write("users", {"id": "u1", "name": "José Lima"}, {"id": "u2", "name": "Jose"}, {"id": "u3", "name": "Ben"})
    kith.write("items", {"id": "2571", "title": "Matrix, The (1999)", "attributes": {"price": 9.5, "hd": True}})
    reader = logged_in(kith, "read")

    matches = reader.page("/dashboard/users", user="JOSE", task="friends", right="katz")

    assert "holds no user with this id" in matches
    assert re.findall(r'<li><a href="/dashboard/users\?user=(\w+)&amp;task=friends&amp;right=katz', matches) == [
        "u2",
        "u1",
    ]
    assert reader.get("/dashboard/users", user="u1 ", left="popular").headers["location"].endswith("=u1&left=popular")
    assert "lists that a newcomer gets" in reader.read("/dashboard/users", user="nobody", newcomer=1)
    assert "/dashboard/items?item=2571" in reader.page("/dashboard/items", item="the matrix")
    assert {"price 9.5", "hd true"} <= set(
        re.findall(r"price \S+|hd \S+", reader.read("/dashboard/items", item="2571"))
    )


def test_an_items_neighbours_are_the_apis(society, admin):
    (item,) = society.ids("recommendations/items", n=1)

    page = admin.page("/dashboard/items/similar", item=item)

    assert re.findall(r'<b title="(.*?)"', page) == society.ids("similar/items", id=item) != []


def test_each_typed_subject_has_a_card_beside_the_overall_figure(kith):
    texts = ["A great price, I love it", "Wonderful price", "The delivery was terrible"]
    kith.write("comments", *({"id": k, "author": "ana", "text": text} for k, text in enumerate(texts)))

    page = logged_in(kith, "read").read("/dashboard/opinions/groups", keywords="price, delivery, colour")

    assert re.search(r"Overall positive \S+ 2 positive · 1 negative", page)
    assert re.search(r"price positive .* delivery negative .* colour Nobody mentions it", page)


def test_the_network_counts_a_follow_once_and_says_what_awaits_a_refresh(kith):
    kith.write("users", {"id": "ana"})
    kith.refresh()
    kith.write("edges", edge("ana", "ben"), edge("ben", "cy"), edge("cy", "di", "follow"))
    visitor = logged_in(kith)

    before = visitor.read("/dashboard/network/picture")
    kith.refresh()

    assert ("since the last refresh: 3" in before, "Nobody is linked" in before) == (True, False)
    assert "Linked pairs 3 " in visitor.read("/dashboard/network/picture")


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
        ("users", {"user": MARKUP[:-1] + " onerror"}),
        ("items", {"item": "marked"}),
        ("spam", {"user": MARKUP}),
        ("spam/posts", {"post": "marked"}),
        ("spam/audit", {"text": MARKUP}),
        ("spam/blocklist", {"text": MARKUP}),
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
