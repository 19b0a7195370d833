"""Someone at the dashboard, without a browser."""

import html
import re

from benchmarks.service import KEY

MARKUP = "<img src=x onerror=alert(1)>\"'&"


class Visitor:
    """Has cookies of their own, and no Authorization header."""

    def __init__(self, service):
        self.http, self.cookie = service.http, ""

    def send(self, method, path, headers=None, **options):
        request = self.http.build_request(method, path, headers=headers, **options)
        del request.headers["Authorization"]
        request.headers["Cookie"] = self.cookie
        reply = self.http.send(request, follow_redirects=False)
        self.http.cookies.clear()
        if "set-cookie" in reply.headers:
            self.cookie = reply.headers["set-cookie"].partition(";")[0]
        return reply

    def log_in(self, key=KEY, headers=None, **fields):
        return self.send("POST", "/dashboard/login", headers, data={"key": key, **fields})

    def get(self, path, **params):
        return self.send("GET", path, params=params or None)

    def page(self, path, **params):
        reply = self.get(path, **params)
        assert reply.status_code == 200, text_of(reply.text)
        return reply.text

    def read(self, path, **params):
        return text_of(self.page(path, **params))

    @property
    def token(self):
        return re.search(r'name="token" content="(.*?)"', self.page("/dashboard/login"))[1]

    def post(self, path, headers=None, **fields):
        return self.send("POST", path, headers, data={"token": self.token} | fields)

    def upload(self, kind, content, **params):
        headers = {"X-Kith-Token": self.token}
        return self.send("POST", f"/dashboard/import/{kind}", headers, content=content, params=params)


def logged_in(service, *scopes):
    visitor = Visitor(service)
    key = service.key(*scopes)["Authorization"].removeprefix("Bearer ") if scopes else KEY
    assert visitor.log_in(key).status_code == 303
    return visitor


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())
