"""Making and revoking keys."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.api.routing import RuntimeDep, scoped_router
from app.api.schemas import Name, Strict, example
from app.store import keys

router = scoped_router("admin", "Operations")


class NewKey(Strict):
    model_config = example({"name": "web", "scopes": ["read", "write"]})
    name: Name
    scopes: list[Literal["read", "write", "moderate", "admin"]] = Field(min_length=1, max_length=16)


class MadeKey(NewKey):
    model_config = example({"name": "web", "scopes": ["read", "write"], "key": "kith_..."})
    key: str = Field(description="Shown this once: only its hash is stored.")


class StoredKey(BaseModel):
    name: str
    scopes: list[str]
    created: datetime | None


class KeyList(BaseModel):
    model_config = example({"results": [{"name": "web", "scopes": ["read"], "created": "2024-03-01T08:00:00Z"}]})
    results: list[StoredKey]
    next: None = None


@router.post("/keys")
async def add_key(body: NewKey, runtime: RuntimeDep) -> MadeKey:
    """Make a key. `admin` includes the other scopes."""
    made = MadeKey(name=body.name, scopes=list(dict.fromkeys(body.scopes)), key=keys.make_secret())
    await runtime.write(lambda write: keys.add_key(write, made.name, list(made.scopes), made.key))
    return made


@router.get("/keys")
async def list_keys(runtime: RuntimeDep) -> KeyList:
    """The stored keys. KITH_API_KEY is not among them."""
    stored = await runtime.query(keys.list_keys)
    return KeyList(results=[StoredKey(name=key.name, scopes=key.scopes, created=key.created) for key in stored])


@router.delete("/keys/{name:path}", status_code=204)
async def revoke_key(name: Name, runtime: RuntimeDep) -> None:
    """Revoke a key, from the next request on."""
    await runtime.write(lambda write: keys.revoke_key(write, name))
