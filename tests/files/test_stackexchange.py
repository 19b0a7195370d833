import pytest

from app.errors import InvalidInput
from app.files import stackexchange
from tests.files.samples import read

DUMP = """\ufeff<?xml version="1.0" encoding="utf-8"?>
<posts>
  <row Id="2" PostTypeId="2" ParentId="3" CreationDate="2020-01-01T10:00:00.250" Score="-1" Body="Yes." />
  <row Id="3" PostTypeId="1" AcceptedAnswerId="2" CreationDate="2020-01-01T09:00:00" OwnerUserId="7"
       Title="Is a &lt; b?" Tags="&lt;tea&gt;&lt;c++&gt;"
       Body="&lt;p&gt;Tea &amp;amp; &lt;b&gt;c&lt;/b&gt;ake&lt;/p&gt;&lt;p&gt;Thanks&lt;/p&gt;" />
  <row Id="4" PostTypeId="5" Body="A tag's wiki" />
  <row Id="5" PostTypeId="1" OwnerUserId="-1" Title="Why?" Tags="|tea|milk|" />
  <row Id="6" PostTypeId="2" ParentId="3" OwnerUserId="8" Score="4" Body="N&#x0E;o&#11;&#xFFFF;\x1b." />
</posts>"""


@pytest.mark.usefixtures("small_blocks")
def test_a_dump_becomes_questions_and_answers(monkeypatch):
    monkeypatch.setattr(stackexchange, "CHUNK_BYTES", 50)

    posts = {post.pop("id"): list(post.values()) for post in read(DUMP, "stackexchange")}

    assert posts == {
        "2": ["3", None, True, -1, "Yes.", "2020-01-01T10:00:00.250Z"],
        "3": ["7", ["tea", "c++"], "Is a < b?\nTea & cake\nThanks", "2020-01-01T09:00:00Z"],
        "5": [None, ["tea", "milk"], "Why?", None],
        "6": ["3", "8", False, 4, "No.", None],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE posts [<!ENTITY a "aaaa">]><posts><row Body="&a;"/></posts>', "DOCTYPE"),
        ('<users><row Id="1"/></users>', "Posts.xml"),
        ("<posts><row><row/></row></posts>", "Posts.xml"),
        (DUMP[:-20], "Line 9 is not valid XML"),
        ('<posts>\n<row PostTypeId="1"/></posts>', "Line 2 has no `id`"),
    ],
)
def test_other_files_are_refused(content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content, "stackexchange")
