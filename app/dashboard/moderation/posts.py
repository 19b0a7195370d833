"""The queue of posts that are reported or flagged."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response

from app.api.posts import PostKind, PostsQuery, get_post, list_posts
from app.api.routing import RuntimeDep
from app.api.schemas import Name
from app.dashboard.moderation.decisions import history_values, last_action
from app.dashboard.moderation.evidence import complaints_about_post
from app.dashboard.moderation.queue import PAGE_ENTRIES, QueuePage, QueueParameters
from app.dashboard.pages import MODERATION, redirect, render
from app.dashboard.routing import page_router
from app.store.moderation import Subject

router = page_router(MODERATION.scope)
PATH = f"{MODERATION.path}/posts"


class PostsPage(QueueParameters):
    view: Literal["pending", "decided"] = "pending"
    kind: PostKind = "comment"
    post: Name | None = None
    """Left out: the first on the page."""


@router.get(PATH)
async def show_posts(request: Request, runtime: RuntimeDep, page: Annotated[PostsPage, Query()]) -> Response:
    query = PostsQuery(pending=page.view == "pending", n=PAGE_ENTRIES, cursor=page.cursor or None)
    listed = await list_posts(query, runtime)
    if page.cursor and not listed.results:
        return redirect(PATH, **page.kept | {"cursor": "", "done": page.done})
    subjects = [Subject(each.post, each.kind) for each in listed.results]
    post = await get_post(page.kind, page.post, runtime) if page.post else next(iter(listed.results), None)
    shown, values = None, {}
    if post:
        shown = Subject(post.post, post.kind)
        values = await history_values(runtime, shown)
        values["complaints"] = await runtime.compute(complaints_about_post, runtime.state.world, post.kind, post.post)
    queue = QueuePage(PATH, page.kept, subjects, listed.results, shown, listed.next)
    last = await last_action(request, runtime, page.done)
    return render(request, "moderation/posts", page=page, queue=queue, last=last, shown=post, **values)
