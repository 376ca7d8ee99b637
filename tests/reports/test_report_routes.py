"""Reports and comparisons, from a real server on each store."""

import numpy as np
import pytest

from latent_scout.api.schemas import report_replies
from latent_scout.reports.summary import Summary
from latent_scout.reports.survey import survey
from latent_scout.store import open_store, reads


def run(scout, study, labels, dim=2, **options):
    """One session for each entry of `labels`, with those labels."""
    sessions = {}
    for prompt, own in labels.items():
        router = {"mu": np.zeros(dim), "std": np.ones(dim)}
        session = scout.session(prompt, study=study, method="iid", **router, **options)
        session.label(session.next(len(own)), list(own))
        sessions[prompt] = session
    return sessions


def get(http, path, model, **query):
    reply = http.get(path, params=query).raise_for_status().json()
    assert model.model_validate(reply).model_dump() == reply
    return reply


def report_of(http, study, **query):
    return get(http, f"/v1/studies/{study}", report_replies.StudyReport, **query)


def means(report):
    return [point["mean"] for point in report["curve"]]


def test_a_report_worked_by_hand(scout, http, study):
    labels = {"p": ["a", None, "b", "b"], "q": ["a", "a", "a", ["a", "c"]], "r": [None, "b"]}
    sessions = run(scout, study, labels, strategies=["a", "b"])
    extra = sessions["r"].next(3, method="qmc")
    sessions["r"].label(failed=extra.ids[:1])
    scout.session("unlabelled", study=study, mu=[0, 0], std=[1, 1], strategies=["a"])

    report = report_of(http, study)
    counted = (
        "sessions",
        "labelled_sessions",
        "issued",
        "labelled",
        "invalid",
        "pending",
        "failed",
    )
    assert [report[name] for name in counted] == [4, 3, 13, 10, 2, 2, 1]
    assert (report["invalid_rate"], report["fully_covered"]) == (0.2, 1 / 3)
    assert report["methods"] == {"iid": 10, "qmc": 3}
    assert means(report) == pytest.approx([2 / 3, 1, 1.5, 2])
    assert [(p["sessions"], p["common"], p["fully_covered"]) for p in report["curve"]] == [
        *[(3, True, 0)] * 2,
        *[(2, False, 1 / 3)] * 2,
    ]
    assert report["labels"] == [
        {"label": "a", "count": 5, "share": 0.5, "sessions": 2},
        {"label": "b", "count": 3, "share": 0.3, "sessions": 2},
        {"label": "c", "count": 1, "share": 0.1, "sessions": 1},
    ]
    assert "unequal numbers of labels" in report["notes"][0]


def test_a_report_follows_every_kind_of_change(scout, http, study):
    p, q = run(scout, study, {"p": ["a", "a"], "q": ["a", "b"]}).values()
    assert means(report_of(http, study)) == [1, 1.5]
    draw = p.next(2)
    assert report_of(http, study)["pending"] == 2
    p.label(failed=draw.ids[:1])
    assert report_of(http, study)["failed"] == 1
    p.label(draw.ids[1:], ["c"])
    assert means(report_of(http, study)) == [1, 1.5, 2]
    p.label([1], ["b"], overwrite=True)
    assert means(report_of(http, study)) == [1, 2, 3]
    p.delete()
    assert means(report_of(http, study)) == [1, 2]
    q.delete()
    empty = report_of(http, study)
    assert (empty["sessions"], empty["curve"], empty["invalid_rate"]) == (0, [], None)
    scout.study(study).delete()
    run(scout, study, {"p": [None]})
    assert means(report_of(http, study)) == [0]


def test_each_session_counts_with_its_latest_labelled_round(scout, http, study):
    handle = scout.study(study)

    def draw(round, prompts):
        mu = np.full((len(prompts), 2), round)
        return handle.next(prompts, mu=mu, std=mu * 0 + 1, n=2, round=round, method="iid")

    handle.label(draw(0, ["p", "q"]), [["a", "a"], ["a", "a"]])
    late = draw(5, ["p"])
    draw(9, ["p"])
    assert means(report_of(http, study)) == [1, 1]
    handle.label(late, [["a", "b"]])
    report = report_of(http, study)
    assert (means(report), report["rounds"]) == ([1, 1.5], {"first": 0, "last": 5})
    assert means(report_of(http, study, round=0)) == [1, 1]
    assert means(report_of(http, study, round=5)) == [1, 2]
    assert report_of(http, study, round=9)["pending"] == 2
    assert http.get(f"/v1/studies/{study}?round=7").json()["field"] == "round"
    rounds = {"study": study, "baseline": study, "round": 5, "baseline_round": 0}
    assert http.get("/v1/compare", params=rounds).json()["test"]["difference"]["mean"] == 1

    handle.label(late, [[None, None]], failed=late.ids, overwrite=True)
    assert report_of(http, study)["rounds"] == {"first": 0, "last": 0}


def test_many_sessions_and_one_off_labels(scout, http, study):
    handle, prompts = scout.study(study), [f"p{i}" for i in range(600)]
    draw = handle.next(prompts, mu=np.zeros((600, 2)), std=np.ones((600, 2)), n=3, method="iid")
    handle.label(draw, [["shared", f"{p} x", f"{p} y"] for p in prompts])
    report = report_of(http, study)
    assert (report["distinct"], len(report["labels"]), means(report)) == (1201, 100, [1, 2, 3])
    assert report["labels"][0]["sessions"] == 600
    assert report["fully_covered"] is None
    assert report["notes"] == ["The 100 commonest of 1,201 labels are listed."]


def test_comparing_pairs_by_prompt_and_stays_fresh(scout, http, study):
    def compared(baseline, **query):
        names = {"study": study, "baseline": baseline}
        return get(http, "/v1/compare", report_replies.Comparison, **names, **query)

    run(scout, study, {"p": "ab", "q": "ab"})
    sessions = run(scout, f"{study}-same", {"q": "aaa", "p": "aaa", "other": "abc"})
    bound = compared(f"{study}-same")
    assert bound["paired"] and bound["left_out"] == {"study": 0, "baseline": 1}
    assert "at least 1.5×" in bound["summary"] and "lower bound" in bound["notes"][-1]
    for session in sessions.values():
        session.label(session.next(1), ["b"])
    saving = compared(f"{study}-same")["saving"]
    assert (saving["value"], saving["lower_bound"]) == (2, False)
    assert compared(f"{study}-same", k=1)["saving"]["value"] == 1
    assert "enough labels" in compared(f"{study}-same", k=50)["summary"]

    run(scout, f"{study}-apart", {"r": "aa", "s": "ab"})
    apart = compared(f"{study}-apart")
    assert (apart["paired"], apart["test"]["name"]) == (False, "Welch")


def test_sessions_without_prompts_are_never_paired(scout, study):
    for name in (study, f"{study}-b") * 2:
        run(scout, name, {None: "ab"})
    comparison = scout.compare(study, f"{study}-b")
    assert (comparison["paired"], comparison["sessions"]["study"]) == (False, 2)


def test_the_diagnosis_and_the_plane_find_the_direction_that_decides(scout, http, study):
    handle, prompts = scout.study(study), [f"p{i}" for i in range(60)]
    router = {"mu": np.zeros((60, 16)), "std": np.ones((60, 16))}
    draw = handle.next(prompts, **router, n=24, method="iid", seed=0)
    assert report_of(http, study)["diagnosis"]["depends_on_latent"] is None
    handle.label(draw, np.where(draw.z[:, :, 11] > 0, "up", "down"))
    report = report_of(http, study)
    assert report["diagnosis"]["depends_on_latent"] is True
    assert sum(row["count"] for row in report["calibration"]) > 500

    plane = get(http, f"/v1/sessions/{draw.sessions[0]}/latents", report_replies.LatentPlane)
    assert plane["axes"] == "study"
    assert np.corrcoef([p["x"] for p in plane["points"]], draw.z[0, :, 11])[0, 1] > 0.95


@pytest.mark.parametrize("dim", [1, 2, 5])
@pytest.mark.parametrize("labels", [[], ["a"], [None] * 3, ["a"] * 3, ["a", ["b", "c"], None]])
def test_any_session_has_a_plane(scout, http, dim, labels):
    session = scout.session(mu=np.arange(dim), std=[1, 0, 1, 1, 1][:dim], method="iid")
    path = f"/v1/sessions/{session.id}/latents"
    assert get(http, path, report_replies.LatentPlane)["points"] == []
    draw = session.next(4)
    session.label(draw.ids[: len(labels)], labels)
    points = get(http, path, report_replies.LatentPlane)["points"]
    statuses = ["labelled" if label else "invalid" for label in labels]
    assert [point["status"] for point in points] == statuses + ["pending"] * (4 - len(labels))
    if dim <= 2:
        assert [point["x"] for point in points] == pytest.approx(draw.z[:, 0])


def test_studies_are_listed_in_pages(scout, http, study):
    for name in ("a", "b"):
        run(scout, f"{study}-{name}", {"p": "xyz"}, dim=3)
    total = http.get("/v1/studies").json()["total"]
    page = get(http, "/v1/studies", report_replies.StudyPage, offset=total - 2, limit=1)
    [listed] = page["studies"]
    shown = [listed[name] for name in ("name", "dim", "method", "sessions", "labels_received")]
    assert shown == [f"{study}-a", 3, "iid", 1, 3]
    newest = get(http, "/v1/studies", report_replies.StudyPage, order="newest", limit=2)
    assert [one["name"] for one in newest["studies"]] == [f"{study}-b", f"{study}-a"]


def test_bad_requests_name_their_field(scout, http, study):
    run(scout, study, {"p": "a"})
    for path, status, field in [
        ("/v1/studies/absent", 404, "study"),
        ("/v1/studies/no good", 422, "study"),
        (f"/v1/studies/{study}?round=-1", 422, "round"),
        (f"/v1/compare?study={study}", 422, "baseline"),
        (f"/v1/compare?study={study}&baseline=no good", 422, "baseline[0]"),
        (f"/v1/compare?study={study}&baseline=absent", 404, "baseline"),
        (f"/v1/compare?study={study}&baseline={study}&k=0", 422, "k"),
        (f"/v1/studies/{study}/sessions?sort=name", 422, "sort"),
        (f"/v1/studies/{study}/sessions?round=3", 404, "round"),
        (f"/v1/studies/{study}/sessions?search={'a' * 501}", 422, "search"),
        ("/v1/studies/absent/trend", 404, "study"),
        (f"/v1/sessions/{'0' * 32}/latents", 404, None),
    ]:
        reply = http.get(path)
        assert (reply.status_code, reply.json()["field"]) == (status, field), path


def test_a_summary_that_follows_the_changes_is_the_one_read_afresh(scout, server, study):
    rng, store = np.random.default_rng(0), open_store(server.settings["store"])
    rounds, followed = dict.fromkeys("pqr", 0), None
    for _ in range(40):
        prompt, action = rng.choice(list(rounds)).item(), rng.integers(6)
        rounds[prompt] += int(action == 0)
        options = {"round": rounds[prompt], "method": "iid", "strategies": ["0", "1"]}
        draw = scout.study(study).next([prompt], mu=[0], std=[1], n=3, **options)
        session, ids = scout.session(prompt, study=study, mu=[0], std=[1]), draw.ids[0]
        if action < 4:
            session.label(ids[:2], rng.integers(3, size=2))
        if action == 3:
            session.label(ids[:1], [None], failed=ids[1:2], overwrite=True)
        if action == 5:
            session.delete()
        with store.snapshot() as db:
            row = reads.study(db, study)
            followed = followed or Summary(db, row)
            followed.catch_up(db, row)
            assert survey(followed, None).figures == survey(Summary(db, row), None).figures
    store.close()
