"""The parameters of each list's route. A request and a stored scenario are checked against the same ones."""

from typing import Annotated, Any

from pydantic import Field, PositiveInt, StringConstraints, field_validator

from app import limits
from app.data.inputs import Id, Name, Names, Paging, Strict, Time, example, model_names
from app.data.popularity import MAX_WINDOW_HOURS
from app.models.base import Seen
from app.models.communities import registry as communities
from app.models.friends import registry as friends
from app.models.items import registry as items

ITEM_COMPARERS = items.COMPARERS | items.COMPLETERS
USER_COMPARERS = items.USER_COMPARERS | communities.USER_COMPARERS
ItemModel = model_names("ItemModel", items.MODELS)
FriendModel = model_names("FriendModel", friends.MODELS)
CommunityModel = model_names("CommunityModel", communities.MODELS)
SimilarItemsModel = model_names("SimilarItemsModel", ITEM_COMPARERS)
SimilarUsersModel = model_names("SimilarUsersModel", USER_COMPARERS)
SimilarCommunitiesModel = model_names("SimilarCommunitiesModel", communities.COMPARERS)
FeedModel = model_names("FeedModel", ["auto"])
FilterText = Annotated[str, StringConstraints(max_length=limits.FILTER_CHARACTERS)]
Ids = Annotated[list[Id], Field(default_factory=list, max_length=limits.REPEATED_VALUES)]


class ListQuery(Paging):
    """What every ranked list takes."""

    model: Any
    exclude: Names = Field(description="Ids to leave out.")
    filter: FilterText = Field("", description="Only results that pass, such as `price <= 20 and lang == user.lang`.")


class UserQuery(ListQuery):
    user: Name | None = Field(None, description="Whom the list is for, and whose rules apply.")
    scenario: Name | None = Field(None, description="Stored parameters. The request's own win; both filters hold.")


class ExplainedQuery(UserQuery):
    explain: bool = Field(False, description="Give each result its reasons.")


class ShelfQuery(UserQuery):
    """What every list of items takes in an address."""

    type: Name | None = Field(None, description="Only items of this type.")
    category: Names = Field(description="Only items in any of these.")
    since: Time | None = Field(None, description="Only items created at this time or later.")
    seen: Seen = Field("exclude", description="What the user has consumed. What they disliked never returns.")
    max_impressions: PositiveInt | None = Field(
        None, le=2**31 - 1, description="Leave out what the user ignored this often in the last 14 days."
    )
    diversity: float = Field(0, ge=0, le=1, description="How far to trade score for variety.")
    explore: float = Field(0, ge=0, le=1, description="The share of positions for items with too few impressions.")


class BoostRule(Strict):
    if_: FilterText = Field(alias="if", description="A filter.")
    by: float = Field(gt=0, allow_inf_nan=False, description="Multiplies the odds of the items that pass it.")


class Pin(Strict):
    id: Id
    position: int = Field(ge=1, le=limits.PAGE_RESULTS, description="On the first page, from 1.")


class ShelfBody(ShelfQuery):
    """What a list of items also takes in a JSON body or a scenario."""

    user: Id | None = Field(None, description="Whom the list is for, and whose rules apply.")
    exclude: Ids = Field(description="Ids to leave out.")
    boost: list[BoostRule] = Field([], max_length=limits.BOOSTS)
    pin: list[Pin] = Field([], max_length=limits.PINS, description="Shown if the rules and the filter allow them.")
    max_per: dict[Name, PositiveInt] | None = Field(
        None, max_length=limits.CAPS, description="At most so many on a page share a value of the field or attribute."
    )

    @field_validator("pin")
    @classmethod
    def _distinct(cls, pins: list[Pin]) -> list[Pin]:
        if len({pin.id for pin in pins}) < len(pins) or len({pin.position for pin in pins}) < len(pins):
            raise ValueError("may name an id or a position only once")
        return pins


class ItemQuery(ShelfQuery, ExplainedQuery):
    model: ItemModel = ItemModel.auto  # type: ignore[valid-type]
    liked: Names = Field(description="The latest items of a visitor's or the user's history, oldest first.")
    window_hours: float | None = Field(
        None, gt=0, le=MAX_WINDOW_HOURS, description="For `trending`: count only the feedback of this period."
    )


class ItemBody(ShelfBody, ItemQuery):
    model_config = example({"user": "ana", "n": 12, "pin": [{"id": "blue-train", "position": 1}]})
    model: ItemModel = ItemModel.auto  # type: ignore[valid-type]
    liked: Ids = Field(description="The latest items of a visitor's or the user's history, oldest first.")


class FeedQuery(ShelfQuery, ExplainedQuery):
    model: FeedModel = FeedModel.auto  # type: ignore[valid-type]
    following: float = Field(
        0.7, ge=0, le=1, description="The share of a page for friends, followed people and joined communities."
    )


class FeedBody(ShelfBody, FeedQuery):
    model_config = example({"user": "ana", "max_per": {"author": 1}})
    model: FeedModel = FeedModel.auto  # type: ignore[valid-type]


class FriendQuery(ExplainedQuery):
    model: FriendModel = FriendModel.auto  # type: ignore[valid-type]


class CommunityQuery(ExplainedQuery):
    model: CommunityModel = CommunityModel.auto  # type: ignore[valid-type]


class SimilarQuery(UserQuery):
    id: list[Name] = Field(
        min_length=1, max_length=limits.BASKET_IDS, description="What the results should resemble; several for a cart."
    )


class SimilarItemsQuery(SimilarQuery, ShelfQuery):
    model: SimilarItemsModel = SimilarItemsModel.auto  # type: ignore[valid-type]
    kind: Name | None = Field(None, description="For `together`: only baskets of this kind of event.")


class SimilarItemsBody(ShelfBody, SimilarItemsQuery):
    model_config = example({"id": ["blue-train"], "max_per": {"creators": 2}})
    model: SimilarItemsModel = SimilarItemsModel.auto  # type: ignore[valid-type]
    id: list[Id] = Field(min_length=1, max_length=limits.BASKET_IDS, description="What the results should resemble.")


class SimilarUsersQuery(SimilarQuery):
    model: SimilarUsersModel = SimilarUsersModel.auto  # type: ignore[valid-type]


class SimilarCommunitiesQuery(SimilarQuery):
    model: SimilarCommunitiesModel = SimilarCommunitiesModel.auto  # type: ignore[valid-type]
