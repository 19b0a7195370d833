"""The signals of `auto`. docs/accuracy.md shows what each adds."""

from app.models.items.auto.signal import Signal
from app.models.items.auto.signals.als import Als
from app.models.items.auto.signals.content import Content
from app.models.items.auto.signals.dislikes import Dislikes
from app.models.items.auto.signals.friends import Friends
from app.models.items.auto.signals.low_rank import LowRank
from app.models.items.auto.signals.popularity import Popularity
from app.models.items.auto.signals.repeats import Repeats
from app.models.items.auto.signals.segments import Segments
from app.models.items.auto.signals.transitions import Transitions
from app.models.items.auto.signals.trends import Trends
from app.models.items.auto.signals.two_steps import TwoSteps
from app.models.items.auto.signals.user_stats import UserStats
from app.models.items.auto.signals.walks import Walks
from app.models.items.auto.signals.wider_network import WiderNetwork

SIGNALS: tuple[type[Signal], ...] = (
    Walks,
    TwoSteps,
    Transitions,
    LowRank,
    Als,
    Content,
    Friends,
    Popularity,
    Trends,
    Repeats,
    UserStats,
    Dislikes,
)
NEWCOMER_SIGNALS: tuple[type[Signal], ...] = (Friends, WiderNetwork, Segments, Popularity, Trends, Dislikes)
"""For users with no history."""
