"""Five-fold RMSE on FilmTrust, to stand beside table 2 of Guo, Zhang and Yorke-Smith (2015)."""

import json

import numpy as np

from app.models.base import Training
from app.models.ratings.registry import MODELS
from benchmarks.datasets import filmtrust
from benchmarks.harness import parser_with_data, print_table
from tests.worlds import make_world

FOLDS, COLD_UNDER = 5, 5


def main() -> None:
    tables = filmtrust(parser_with_data(__doc__).parse_args().data)
    world = make_world(**{kind: json.loads(rows.to_json(orient="records")) for kind, rows in tables.items()})
    ratings = world.ratings.rows
    folds = np.random.default_rng(1).permutation(len(ratings)) % FOLDS

    def row(name: str) -> list[str]:
        predicted, known_count = np.zeros(len(ratings)), np.zeros(len(ratings))
        for hidden in (folds == fold for fold in range(FOLDS)):
            known, asked = world.with_tables(ratings=world.ratings.where(~hidden)), ratings[hidden]
            values = MODELS[name].fit(known, Training()).predict(known, asked.user, asked.item).values
            predicted[hidden] = np.where(np.isnan(values), known.ratings.rows.value.mean(), values)
            known_count[hidden] = known.ratings.counts("user", asked.user)
        groups = (folds >= 0, known_count < COLD_UNDER, np.bincount(ratings.user)[ratings.user] < COLD_UNDER)
        return [name, *(f"{np.sqrt(np.mean((predicted - ratings.value)[group] ** 2)):.3f}" for group in groups)]

    print_table(["", "all users", "under 5 in the training folds", "under 5 in all"], map(row, ["auto", "socialmf"]))


if __name__ == "__main__":
    main()
