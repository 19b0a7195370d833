import re

import pytest

from app.store.keys import list_keys

SCOPES = ("read", "write", "moderate", "admin")
# The first match says which scopes a route is open to.
NEEDED = [
    (r"\w+ /health/", None),
    (r"POST /v1/spam/check", "moderate write"),
    (r"\w+ /v1/(spam/|audit|(import/|post_|wave_)?decisions|blocklist)", "moderate"),
    (r"\w+ /v1/(stats|event_kinds|scenarios|vectors|webhooks)", "admin"),
    (r"\w+ /v1/(recommendations|similar|feed|predictions|interests|audiences|experts|opinions)", "read"),
    (r"\w+ (/metrics|/v1/(models|keys|network|export))", "admin"),
    (r"(POST|DELETE) /v1/", "write"),
    (r"GET /v1/", "admin"),
]


@pytest.fixture(scope="module")
def service(new_kith):
    with new_kith() as service:
        yield service


@pytest.fixture(scope="module")
def operations(service):
    schema = service.http.get("/openapi.json", headers={"Authorization": ""}).json()
    return schema, [(m.upper(), path, op) for path, methods in schema["paths"].items() for m, op in methods.items()]


def test_every_route_with_every_scope(service, operations):
    keys = {scope: service.key(scope) for scope in SCOPES}
    requests = [(m, re.sub(r"\{\w+\}", "1", path.replace("{kind}", "ratings"))) for m, path, _ in operations[1]]
    for method, path in [*requests, ("POST", "/v1/import/decisions")]:
        needed = next(scope for pattern, scope in NEEDED if re.match(pattern, f"{method} {path}"))
        for sent in ("", "Bearer ", "Bearer wrong", "Basic a2l0aA=="):
            status = service.http.request(method, path, headers={"Authorization": sent}).status_code
            assert status == (401 if needed else 200), (method, path)
        for scope, headers in keys.items():
            allowed = needed is None or scope in (*needed.split(), "admin")
            # An unknown parameter stops an allowed request before it does any work.
            query = "?unknown=1" if allowed and needed else ""
            status = service.http.request(method, path + query, headers=headers).status_code
            assert status == (403 if not allowed else 422 if needed else 200), (method, path, scope)


def test_a_key_is_stored_as_a_hash_and_dies_when_revoked(service):
    key = service.call("POST", "keys", {"name": "a/b", "scopes": ["read"]})["key"]
    headers = {"Authorization": f"Bearer {key}"}
    assert service.http.get("/v1/recommendations/items", headers=headers).status_code == 200
    with service.runtime.database.connect() as db:
        assert key not in str(list_keys(db)) + str(service.get("keys"))
    assert service.http.post("/v1/keys", json={"name": "a/b", "scopes": ["admin"]}).status_code == 422

    service.call("DELETE", "keys/a%2Fb")

    assert service.http.get("/v1/recommendations/items", headers=headers).status_code == 401


def test_every_route_has_a_description_and_an_example(operations):
    schema, routes = operations
    for method, path, operation in routes:
        assert len(operation["description"].partition("Scope:")[0]) > 10, (method, path)
        for status, response in operation["responses"].items():
            for content in response.get("content", {}).values() if status.startswith("2") else ():
                name = content.get("schema", {}).get("$ref", "").rpartition("/")[2]
                assert "example" in content or "examples" in schema["components"]["schemas"].get(name, {}), path
    assert len({operation["operationId"] for *_, operation in routes}) == len(routes)


def test_metrics_name_routes_and_no_ids(service):
    service.get("recommendations/items", user="private-person")
    service.http.get("/v1/users/private-person")
    service.http.get("/v1/private-person")

    metrics = service.http.get("/metrics").text

    assert 'route="/v1/recommendations/items"' in metrics
    assert "private-person" not in metrics
