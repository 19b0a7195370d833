"""Sessions, scopes and forged forms."""

import time

import pytest

from app.dashboard.sessions import LIFETIME_SECONDS, find_session, start_session
from app.dashboard.site import ROUTERS
from app.store.keys import Key
from benchmarks.service import KEY
from tests.dashboard.visitor import Visitor, logged_in, text_of

NEEDS = {
    "GET /dashboard/status": "admin",
    "POST /dashboard/refresh": "admin",
    "POST /dashboard/evaluate": "admin",
    "POST /dashboard/webhooks/{webhook}": "admin",
    **{f"GET /dashboard/{page}": "admin" for page in ("scenarios", "scenarios/edit", "results")},
    **{f"POST /dashboard/{form}": "admin" for form in ("scenarios/edit", "scenarios/preview", "scenarios/delete")},
    "POST /dashboard/results": "admin",
    "GET /dashboard/users": "read",
    "GET /dashboard/users/list": "read",
    "GET /dashboard/experts": "read",
    "GET /dashboard/experts/list": "read",
    "GET /dashboard/items": "read",
    "GET /dashboard/items/similar": "read",
    **{f"GET /dashboard/spam{page}": "moderate" for page in ("", "/posts", "/waves", "/audit", "/blocklist")},
    **{f"POST /dashboard/spam/{form}": "moderate" for form in ("decide", "undo", "waves", "blocklist")},
    "GET /dashboard/network": "admin",
    "GET /dashboard/network/picture": "admin",
    "GET /dashboard/opinions": "read",
    "GET /dashboard/opinions/groups": "read",
    "GET /dashboard/import": "write",
    "GET /dashboard/import/latest": "write",
    "POST /dashboard/import/{kind}": "write",
}
UNSCOPED = {"/", "/dashboard", "/dashboard/", "/dashboard/login", "/dashboard/logout", "/dashboard/{rest:path}"}


@pytest.fixture(scope="module")
def kith(new_kith):
    with new_kith() as service:
        yield service


def test_the_table_of_scopes_covers_every_route():
    routes = [route for router in ROUTERS for route in router.routes if route.path not in UNSCOPED]

    assert {f"{method} {route.path}" for route in routes for method in route.methods} == set(NEEDS)


@pytest.mark.parametrize("route", ["GET /", *NEEDS])
def test_a_stranger_is_sent_to_the_login_form(kith, route):
    reply = Visitor(kith).send(*route.split())

    assert reply.status_code == 303
    assert reply.headers["location"].startswith("/dashboard/login")


@pytest.mark.parametrize(("scope", "home"), [("read", "users"), ("moderate", "spam"), ("write", "import")])
def test_a_key_reaches_only_the_pages_of_its_scope(kith, scope, home):
    visitor = logged_in(kith, scope)
    token = {"X-Kith-Token": visitor.token}

    allowed = {route for route in NEEDS if visitor.send(*route.split(), token).status_code != 403}

    assert allowed == {route for route, needed in NEEDS.items() if needed == scope}
    assert visitor.get("/").headers["location"] == f"/dashboard/{home}"
    assert "Network" not in visitor.read(f"/dashboard/{home}")


def test_importing_decisions_needs_the_moderators_scope(kith):
    reply = logged_in(kith, "write").upload("decisions", "user,verdict\nana,spam\n")

    assert (reply.status_code, "moderate" in reply.text) == (403, True)


def test_only_an_admin_sees_raw_records(kith):
    kith.write("users", {"id": "ana", "name": "Ana Lima", "bio": "Plays the oboe"})
    kith.write("messages", {"sender": "ana", "recipient": "ben", "text": "Meet me at eight"})

    for visitor, sees in ((logged_in(kith), True), (logged_in(kith, "read", "moderate", "write"), False)):
        profile = visitor.read("/dashboard/users", user="ana")
        assert ["oboe" in profile, "sent a message" in profile, "at eight" in profile] == [sees, sees, False]
        assert ("Ana Lima" in visitor.read("/dashboard/users")) == sees


def test_only_an_admin_finds_what_is_private(kith):
    kith.write("communities", {"id": "ward", "hidden": True})
    kith.write("memberships", {"user": "patient", "community": "ward"})
    kith.write("users", {"id": "shy", "name": "Secret Sam", "discoverable": False})
    kith.write("events", {"user": "secret-cookie", "item": "open", "kind": "view"})
    kith.write(
        "items",
        {"id": "post", "title": "Secret diagnosis", "author": "writer", "community": "ward"},
        {"id": "draft", "title": "Secret draft", "hidden": True},
        {"id": "open", "attributes": {"price": 20, "_address": "Secret street"}},
    )
    kith.write("comments", {"id": "reply", "author": "writer", "item": "post", "text": "Secret symptoms"})
    pages = [
        *("users?user=ecret", "users?user=shy", "users/list?user=patient&model=popular"),
        *("items", "items?item=ecret", "items?item=post", "items?item=draft", "items?item=open"),
    ]

    def revealing(visitor, pages):
        return [page for page in pages if "secret" in visitor.read(f"/dashboard/{page}").lower()]

    assert set(pages) - set(revealing(logged_in(kith), pages)) <= {"users/list?user=patient&model=popular"}
    assert revealing(logged_in(kith, "read", "moderate"), [*pages, "spam?user=writer", "opinions/groups"]) == []


@pytest.mark.parametrize("key", ["", "wrong", "é\x00", pytest.param(KEY[:-1], id="nearly right")])
def test_a_wrong_key_gets_no_session(kith, key):
    reply = Visitor(kith).log_in(key)

    assert (reply.status_code, "set-cookie" in reply.headers) == (401, False)
    assert "not valid" in reply.text


def test_the_cookie_is_guarded_and_opens_nothing_but_pages(kith):
    visitor = Visitor(kith)
    cookie = visitor.log_in(f" {KEY}\n").headers["set-cookie"]

    assert {"HttpOnly", "SameSite=lax", f"Max-Age={LIFETIME_SECONDS}"} <= set(cookie.split("; "))
    assert KEY not in cookie + visitor.page("/")
    assert [visitor.get(path).status_code for path in ("/v1/models", "/metrics")] == [401, 401]
    assert "Secure" not in cookie.split("; ")
    assert "Secure" in visitor.log_in(headers={"Origin": "https://testserver"}).headers["set-cookie"].split("; ")


def test_a_session_expires_and_cannot_be_altered():
    key, other, secret, now = Key("a", b"a", ["read"]), Key("b", b"b", ["admin"]), b"secret", time.time()
    cookie = start_session(secret, key, now)

    assert find_session(secret, [other, key], cookie, now + LIFETIME_SECONDS - 1).key == key
    assert find_session(secret, [key], cookie, now + LIFETIME_SECONDS) is None
    assert find_session(b"another", [key], cookie, now) is None
    altered = [cookie[:k] + ("A" if cookie[k] != "A" else "B") + cookie[k + 1 :] for k in range(len(cookie))]
    assert not any(find_session(secret, [key], each, now) for each in [*altered, "", "é", cookie[:-1]])


def test_a_session_ends_with_its_key_even_if_the_name_is_used_again(kith):
    visitor, new = Visitor(kith), {"name": "leaver", "scopes": ["admin"]}
    visitor.log_in(kith.call("POST", "keys", new)["key"])
    token = {"X-Kith-Token": visitor.token}

    kith.call("DELETE", "keys/leaver")
    kith.call("POST", "keys", new)

    assert visitor.get("/").status_code == 303
    assert visitor.send("GET", "/dashboard/status", token).status_code == 401


def test_logging_out_drops_the_cookie(kith):
    visitor = logged_in(kith)

    visitor.post("/dashboard/logout")

    assert visitor.get("/").status_code == 303


def test_logging_in_leads_back_to_the_page_that_was_asked_for(kith):
    visitor, wanted = Visitor(kith), "/dashboard/users?user=a%26b"

    assert f'name="next" value="{wanted}"' in visitor.page(visitor.get(wanted).headers["location"])
    assert visitor.log_in(next=wanted).headers["location"] == wanted


@pytest.mark.parametrize("wanted", ["https://a.example/", "//a.example/dashboard/", "/\\a.example", "javascript:1"])
def test_logging_in_never_leads_to_another_site(kith, wanted):
    assert Visitor(kith).log_in(next=wanted).headers["location"] == "/"


@pytest.mark.parametrize("route", ["POST /dashboard/logout", *(route for route in NEEDS if route.startswith("POST"))])
def test_a_form_needs_its_own_sessions_token(kith, route):
    visitor, path = logged_in(kith), route.split()[1]

    for token in ("", "é", logged_in(kith).token):
        assert visitor.post(path, token=token).status_code == 403
    assert visitor.send("POST", path).status_code == 403
    assert kith.get("models")["job"] is None


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://a.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_form_from_another_site_is_refused(kith, headers):
    assert Visitor(kith).log_in(headers=headers).status_code == 403
    assert logged_in(kith).post("/dashboard/refresh", headers).status_code == 403


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/dashboard/nowhere", 404, "no page at this address"),
        ("/dashboard/users?user=ana&left=magic", 422, "model: should be one of auto"),
        ("/dashboard/users/list?user=a%00b&model=auto", 422, "user: may not hold control characters"),
        ("/dashboard/network?graph=roads", 422, "graph: should be 'ties'"),
        ("/dashboard/spam?cursor=made-up", 422, "cursor: is not one that this list gave out"),
    ],
)
def test_an_error_is_a_page_that_names_its_cause(kith, path, status, cause):
    reply = logged_in(kith).get(path)

    assert (reply.status_code, reply.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert cause in text_of(reply.text)
    assert "default-src 'none'" in reply.headers["content-security-policy"]


def test_pages_stay_out_of_the_openapi_schema(kith):
    paths = kith.http.get("/openapi.json").json()["paths"]

    assert [path for path in paths if path == "/" or "dashboard" in path] == []
