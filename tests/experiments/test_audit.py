import numpy as np

import samesplit as ss
from samesplit.experiments.audit import NEAR, _jaccard, find_leaks
from samesplit.tasks import get_task

TASK = get_task("classification")
PRIZE = "You have won a weekend by the sea! To claim your prize call {} before Friday, terms apply."


def test_exact_and_near_duplicates_are_found_and_others_are_not():
    train = ["ok", "The café is shut", PRIZE.format("0101"), ""]
    test = ["the  CAFE\u0301 is shut", PRIZE.format("0987"), "The bakery is open", "no", "ok"]
    leakage = find_leaks(TASK, train, test)
    assert leakage.twins.tolist() == [1, 2, -1, -1, 0]
    assert (leakage.n_exact, leakage.n_near) == (2, 1)


def test_minhash_finds_nearly_all_that_comparing_every_pair_finds():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefgh"), 5)) for _ in range(500)]
    train = [rng.choice(words, 30) for _ in range(300)]
    test = [np.where(rng.random(30) < 0.1, rng.choice(words, 30), text) for text in train]
    train, test = ([" ".join(text) for text in texts] for texts in (train, test))
    truly_near = np.array([_jaccard(a, b) >= NEAR for a, b in zip(train, test, strict=True)])
    found = find_leaks(TASK, train, test).twins >= 0
    assert not (found & ~truly_near).any()
    assert found.sum() >= 0.98 * truly_near.sum() > 100


def test_a_naive_split_of_sms_spam_leaks_and_the_default_one_has_no_exact_leak(real_data):
    def leakage(**options):
        corpus = ss.datasets.load("sms_spam", root=real_data("sms_spam"), **options)
        return find_leaks(TASK, corpus.train.X, corpus.test.X)

    assert leakage(naive_split=True).n_exact > 80
    assert leakage().n_exact == 0
    assert leakage().n_near > 20
