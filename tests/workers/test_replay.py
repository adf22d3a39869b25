from types import SimpleNamespace

from riskmill.core.plans import Round, pack
from riskmill.workers.replay import MOST_KEPT, MOST_MEGABYTES, Replay, Replays


def counting():
    total = 0
    for number in range(3):
        total += sum((yield Round([], f"round {number}")))
    return total


def replays(megabytes=lambda job_id: 1):
    def start(job_id):
        return Replay(SimpleNamespace(plan=counting, megabytes=megabytes(job_id)), lambda round_: [pack(10**round_)])

    return Replays(start)


def is_kept(kept, job_id):
    """A kept replay answers with the round that it has reached, and a new one with the first."""
    return kept.of(job_id).at(0).stage == "round 2"


def test_a_replay_is_sent_each_rounds_stored_outputs():
    assert replays().of("job").at(3) == 111


def test_the_job_used_longest_ago_is_dropped():
    kept = replays()
    for job_id in [*range(MOST_KEPT), 0, MOST_KEPT]:
        kept.of(job_id).at(2)
    assert [is_kept(kept, job_id) for job_id in (0, 2, MOST_KEPT, 1)] == [True, True, True, False]


def test_a_job_too_large_for_company_is_kept_alone():
    kept = replays(lambda job_id: 2 * MOST_MEGABYTES if job_id == "large" else 1)
    for job_id in ("small", "large"):
        kept.of(job_id).at(2)
    assert [is_kept(kept, job_id) for job_id in ("large", "small", "large")] == [True, False, False]
