"""Someone at the dashboard, without a browser."""

import hashlib
import html
import re
from html.parser import HTMLParser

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

    def submit(self, page, action, **fields):
        """Send the page's form for this action as a browser would, and follow it to the next page."""
        reply = self.send("POST", action, data=Forms(page).fields[action] | fields)
        return self.get(reply.headers["location"]) if reply.status_code == 303 else reply

    def upload(self, kind, content, checked=None, **params):
        digest = hashlib.sha256((checked or content).encode()).hexdigest()
        headers = {"X-Kith-Token": self.token, "X-Kith-File": "my%20file.csv", "X-Kith-Checked": digest}
        return self.send("POST", f"/dashboard/import/{kind}", headers, content=content, params=params)


class Forms(HTMLParser):
    """The `fields` of a page's first form for each action. Each name has a list of values."""

    def __init__(self, page):
        super().__init__()
        self.fields, self._current, self._in_textarea = {}, {}, False
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self._current = {}
            if attributes.get("method") == "post":
                self.fields.setdefault(attributes["action"], self._current)
        elif tag in ("input", "select", "textarea"):
            self._values = self._current.setdefault(attributes["name"], [])
            self._values.append(attributes.get("value", ""))
        elif "selected" in attributes:
            self._values[-1] = attributes["value"]
        self._in_textarea = tag == "textarea"

    def handle_data(self, data):
        if self._in_textarea:
            self._values[-1] += data

    def handle_endtag(self, tag):
        self._in_textarea = False


def logged_in(service, *scopes):
    visitor = Visitor(service)
    key = service.key(*scopes)["Authorization"].removeprefix("Bearer ") if scopes else KEY
    assert visitor.log_in(key).status_code == 303
    return visitor


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())
