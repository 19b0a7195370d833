"""What a user would run instead, each tuned on the very rows that it is scored on.

That favours the peers: the service never sees those rows. Each function yields
(peer, figure) once per setting, and the best figure of each peer counts.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import scipy.sparse as sp
import surprise
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from scipy.sparse.linalg import eigsh, svds
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler, normalize

from benchmarks import metrics
from benchmarks.datasets import Tables
from benchmarks.splits import Split

Figures = Iterator[tuple[str, float]]
Scorer = Callable[[np.ndarray], np.ndarray | sp.spmatrix]
"""Row numbers of queries -> a score for every target."""


def ids(*columns: pd.Series) -> pd.Index:
    return pd.Index(sorted(set().union(*columns)))


def matrix(rows: pd.Series, columns: pd.Series, row_ids: pd.Index, column_ids: pd.Index) -> sp.csr_matrix:
    where = row_ids.get_indexer(rows), column_ids.get_indexer(columns)
    shape = len(row_ids), len(column_ids)
    return sp.csr_matrix((np.ones(len(rows), np.float32), where), shape=shape)


def binary(counts: sp.spmatrix) -> sp.csr_matrix:
    return (counts > 0).astype(np.float32).tocsr()


def ranking(score: Scorer, seen: sp.csr_matrix, queries: pd.Index, targets: pd.Index, split: Split) -> float:
    """Ties, such as those of a user about whom a peer knows nothing, go to popular targets."""
    asked = queries.get_indexer(split.truth["query"].unique())
    popularity = np.asarray(seen.sum(axis=0), dtype=float).ravel() * 1e-15
    lists = {}
    for rows in np.array_split(asked, 1 + len(asked) // 500):
        scores = score(rows)
        scores = np.broadcast_to(scores.toarray() if sp.issparse(scores) else scores, seen[rows].shape)
        scores = scores + popularity
        scores[seen[rows].nonzero()] = -np.inf
        top = np.argpartition(-scores, metrics.TOP)[:, : metrics.TOP]
        top = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1)), 1)
        lists.update(zip(queries[rows], targets.to_numpy()[top], strict=True))
    return metrics.ndcg(lists, split.truth)


def collaborative(liked: sp.csr_matrix) -> Iterator[tuple[str, Scorer]]:
    popularity = np.asarray(liked.sum(axis=0)).ravel()
    yield "popularity", lambda _: popularity
    for factors in (8, 32, 96):
        for alpha, penalty in ((1, 1), (3, 10), (10, 30), (10, 100)):
            als = AlternatingLeastSquares(factors, penalty, alpha, iterations=12, random_state=0)
            als.fit(liked, show_progress=False)
            yield "implicit ALS", lambda rows, m=als: m.user_factors[rows] @ m.item_factors.T
    for knn in (CosineRecommender(100), BM25Recommender(100), BM25Recommender(400, B=0.3)):
        knn.fit(liked.astype(float), show_progress=False)
        yield "implicit item-kNN", lambda rows, m=knn: liked[rows] @ m.similarity
    to_item, to_user = normalize(liked, "l1"), normalize(liked.T, "l1")
    for beta in (0, 0.2, 0.4):
        damping = sp.diags(np.maximum(popularity, 1) ** -beta)
        yield "RP3beta", lambda rows, d=damping: to_item[rows] @ to_user @ to_item @ d
    # EASE (Steck, 2019) through the SVD: exact up to 2,000 users or items, of rank 500 beyond.
    if min(liked.shape) <= 2000:
        _, singular, axes = np.linalg.svd(liked.toarray(), full_matrices=False)
    else:
        _, singular, axes = svds(liked, k=min(500, min(liked.shape) - 1), random_state=0)
    for penalty in (30, 100, 300, 1000):
        kept = singular**2 / (singular**2 + penalty)
        own = 1 - kept @ axes**2
        yield "EASE", lambda rows, k=kept, o=own: (liked[rows] @ axes.T * k) @ axes / o


def feedback(known: Tables) -> pd.DataFrame:
    return pd.concat(known[kind][["user", "item"]] for kind in ("ratings", "events", "tags") if kind in known)


def items(split: Split) -> Figures:
    known = split.known
    touched = feedback(known)
    users, catalogue = ids(touched.user, split.truth["query"]), ids(touched.item)
    seen = binary(matrix(touched.user, touched.item, users, catalogue))
    rows = known.get("ratings", known.get("events"))
    readings = [rows, rows[rows.value >= 0.7 * rows.value.max()]] if "value" in rows else [rows]
    for liked in readings:
        for peer, score in collaborative(matrix(liked.user, liked.item, users, catalogue)):
            yield peer, ranking(score, seen, users, catalogue, split)


def newcomers(split: Split) -> Figures:
    """Collaborative models can offer only popularity here; counting friends' items is the hand-made remedy."""
    rows = split.known.get("ratings", split.known.get("events"))
    liked = rows[rows.value >= 0.7 * rows.value.max()] if "value" in rows else rows
    ties = split.known["edges"]
    users, catalogue = ids(rows.user, ties.source, ties.target), ids(rows.item)
    likes = matrix(liked.user, liked.item, users, catalogue)
    graph = matrix(ties.source, ties.target, users, users)
    graph = binary(graph + graph.T)
    share = np.asarray(likes.sum(axis=0)).ravel() / likes.shape[0]
    yield "popularity", ranking(lambda _: share, likes, users, catalogue, split)
    for prior in (0, 3, 30):
        counted = ranking(
            lambda rows, p=prior: (graph[rows] @ likes).toarray() + p * share, likes, users, catalogue, split
        )
        yield "friends' items", counted


def ratings(split: Split) -> Figures:
    rows = split.known["ratings"][["user", "item", "value"]]
    reader = surprise.Reader(rating_scale=(rows.value.min(), rows.value.max()))
    train = surprise.Dataset.load_from_df(rows, reader).build_full_trainset()
    models = [surprise.BaselineOnly({"reg_u": u, "reg_i": i}, verbose=False) for u, i in ((3, 3), (5, 10), (15, 10))]
    models += [surprise.SVD(k, 40, reg_all=r, random_state=0) for k in (10, 100) for r in (0.05, 0.1, 0.2)]
    models += [surprise.SVDpp(10, 30, reg_all=r, random_state=0, cache_ratings=True) for r in (0.05, 0.1)]
    if train.n_items < 10_000:
        by_item = {"name": "pearson_baseline", "user_based": False}
        models.append(surprise.KNNBaseline(sim_options=by_item, verbose=False))
    for model in models:
        guesses = model.fit(train).test(list(split.truth.itertuples(index=False)))
        yield f"Surprise {type(model).__name__}", metrics.rmse([g.est for g in guesses], split.truth)


def friends(split: Split) -> Figures:
    ties = split.known["edges"]
    users = ids(ties.source, ties.target)
    outgoing = matrix(ties.source, ties.target, users, users)
    graph = binary(outgoing + outgoing.T)
    seen = binary((graph if (ties.kind == "friend").all() else outgoing) + sp.eye(len(users)))
    degree = np.asarray(graph.sum(axis=1)).ravel()
    step = normalize(graph, "l1")

    def katz(rows: np.ndarray, beta: float) -> np.ndarray:
        one = graph[rows].toarray()
        two = one @ graph
        return one + beta * two + beta**2 * (two @ graph)

    def walk(rows: np.ndarray, damping: float) -> np.ndarray:
        start = mass = sp.eye(len(users), format="csr", dtype=np.float32)[rows].toarray()
        for _ in range(10):
            mass = damping * (mass @ step) + (1 - damping) * start
        return mass

    by_log = sp.diags(1 / np.log(np.maximum(degree, 2))) @ graph
    radius = eigsh(graph, k=1, which="LA")[0][0]
    scorers: list[tuple[str, Scorer]] = [
        ("degree", lambda _: degree),
        ("common neighbours", lambda rows: graph[rows] @ graph),
        ("Adamic-Adar", lambda rows: graph[rows] @ by_log),
        ("resource allocation", lambda rows: graph[rows] @ step),
        *(("Katz", lambda rows, b=b: katz(rows, b / radius)) for b in (0.1, 1, 10)),
        *(("personalised PageRank", lambda rows, d=d: walk(rows, d)) for d in (0.5, 0.85)),
    ]
    for peer, score in scorers:
        yield peer, ranking(score, seen, users, users, split)


def communities(split: Split) -> Figures:
    rows = split.known["memberships"]
    users, groups = ids(rows.user), ids(rows.community)
    joined = matrix(rows.user, rows.community, users, groups)
    for peer, score in collaborative(joined):
        yield peer, ranking(score, joined, users, groups, split)


def experts(split: Split) -> Figures:
    questions = split.known["questions"].rename(columns={"id": "question", "author": "asker"})
    answers = split.known["answers"].merge(questions[["question", "asker", "topics"]])
    best, asked = answers[answers.accepted], split.truth
    users = ids(answers.author, answers.asker, asked.author)
    graph = matrix(best.asker, best.author, users, users)
    rank = authority = np.ones(len(users))
    for _ in range(50):
        rank = 0.85 * (rank @ normalize(graph, "l1")) + 0.15
        authority = graph.T @ (graph @ authority)
        authority /= authority.max()
    total = np.asarray(graph.sum(axis=0)).ravel()
    won, wanted = (rows.explode("topics").dropna(subset="topics") for rows in (best, asked))
    topics, queries = ids(won.topics, wanted.topics), pd.Index(asked["query"])
    per_topic = matrix(wanted["query"], wanted.topics, queries, topics) @ matrix(won.topics, won.author, topics, users)
    askers = matrix(asked["query"], asked.author, queries, users)
    scorers: list[tuple[str, Scorer]] = [
        ("best answers", lambda _: total),
        ("best answers per topic", lambda rows: per_topic[rows].toarray() + total * 1e-6),
        ("PageRank", lambda _: rank),
        ("HITS", lambda _: authority),
    ]
    for peer, score in scorers:
        yield peer, ranking(score, askers, queries, users, split)


def mock_spammers(split: Split) -> Figures:
    """Reciprocity under the best cut that hindsight can find."""
    sent, users = split.known["messages"], pd.Index(split.truth.user)
    sent = sent[sent.sender.isin(users)]
    everyone = ids(sent.sender, sent.recipient)
    wrote = binary(matrix(sent.sender, sent.recipient, everyone, everyone))
    answered, contacted = (np.asarray(m.sum(axis=1)).ravel() for m in (wrote.multiply(wrote.T), wrote))
    reciprocity = (answered / np.maximum(contacted, 1))[everyone.get_indexer(users)]
    for cut in np.arange(0.025, 0.6, 0.025):
        yield "reciprocity", metrics.f1(reciprocity < cut, split.truth)


def labelled_spammers(split: Split) -> Figures:
    decided = split.known["decisions"]
    users = ids(decided.user, split.truth.user)
    if "comments" in split.known:
        said = split.known["comments"].groupby("author").text.agg(" ".join)
        features = TfidfVectorizer().fit_transform(said[users])
    else:
        rows = split.known["ratings"]
        by_item = rows.groupby("item").value
        rows = rows.assign(off=(rows.value - by_item.transform("mean")).abs(), fame=np.log(by_item.transform("size")))
        profile = rows.groupby("user")[["value", "off", "fame"]].agg(["mean", "std"]).fillna(0)
        profile["count"] = np.log(rows.groupby("user").size())
        features = StandardScaler().fit_transform(profile.loc[users].to_numpy())
    for strength in (0.1, 1, 10, 100):
        model = LogisticRegression(C=strength, max_iter=1000)
        model.fit(features[users.get_indexer(decided.user)], decided.verdict == "spam")
        yield (
            "logistic regression",
            metrics.f1(model.predict(features[users.get_indexer(split.truth.user)]), split.truth),
        )
