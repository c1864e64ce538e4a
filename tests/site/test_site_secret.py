"""With secret labels, nothing published describes an item, a cluster or a small group."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import earbench
from earbench.report.entry_page import write_report
from earbench.report.withholding import WITHHELD, publishable


def text_of(folder):
    return "\n".join(path.read_text() for path in folder.rglob("*") if path.is_file())


def with_sizes(result, **sizes):
    return replace(result, benchmark=replace(result.benchmark, **sizes))


def test_no_output_names_a_cluster_or_a_small_group(secret, published, tmp_path):
    write_report(secret.results["middle"], tmp_path / "out/report.html")
    for kind in ("latex", "markdown", "csv", "methods"):
        earbench.export(secret.tree, kind, out=tmp_path / "out" / kind)
    for word in ("person-1", "rarest", '"without"'):
        assert word in text_of(published.site)
        assert word not in text_of(secret.site) + text_of(tmp_path / "out")


def test_the_published_result_holds_only_large_cells(secret):
    whole = secret.results["middle"]
    public = earbench.read_result(secret.board / "entries/middle/result.json")
    assert (public.leave_out, public.confusion) == ((), ())
    assert all(cell.items >= 12 and cell.clusters >= 5 for cell in public.cells)
    assert not any(summary.quantiles for summary in public.summaries)
    assert not any(probe.class_clusters for probe in public.probes)
    assert public.cell(sex="f", site="a/b") == whole.cell(sex="f", site="a/b")
    assert public.headline == whole.headline
    assert set() < set(public.findings) <= set(whole.findings)


def test_pairing_data_depends_on_no_cluster_alone(secret):
    for path in secret.board.glob("entries/*/pairing.js"):
        cells = json.loads(path.read_text().partition("=")[2].rstrip(";\n"))
        assert max(len(cell.get("coordinates", ())) for cell in cells) in (1, 2)  # distinct entries


def test_a_small_group_cannot_be_had_by_subtraction(secret):
    public = publishable(secret.results["middle"])
    assert [cell.group for cell in public.cells_of(("accent",), "accuracy")] == [
        {"accent": "south"}
    ]
    assert public.summary(("accent",), "accuracy", "std").reason == WITHHELD


def test_a_worst_group_that_is_withheld_is_not_named(secret):
    whole = secret.results["middle"]
    (level,) = whole.headline.worst.group.values()
    assert any(level in finding for finding in whole.findings)
    public = publishable(with_sizes(whole, min_items=100))
    assert (public.headline.worst.group, public.headline.worst.value) == (None, None)
    assert public.headline.gap.value is None
    assert json.dumps(level, ensure_ascii=False)[1:-1] not in public.to_json()


def test_a_rate_on_one_cluster_of_a_large_cell_is_withheld(challenge):
    challenge.table["site"] = "other"
    chosen = (challenge.table.label == "well") | (challenge.table.speaker == "person-1")
    challenge.table.loc[chosen, "site"] = "mostly well"
    challenge.table.to_csv(challenge.folder / "table.csv", index=False)
    challenge.define(secret={"min_items": 10})
    challenge.add("one", 1)
    whole = challenge.score()["one"]
    assert whole.cell("sensitivity", site="mostly well").value is not None
    for metric in ("sensitivity", "balanced_accuracy", "roc_auc"):
        assert publishable(whole).cell(metric, site="mostly well").reason == WITHHELD


@given(items=st.integers(1, 300), clusters=st.integers(2, 70))
def test_what_is_withheld_of_a_factor_is_itself_large(secret, items, clusters):
    whole = secret.results["strong"]
    public = publishable(with_sizes(whole, min_items=items, min_clusters=clusters))
    assert all(cell.items >= items and cell.clusters >= clusters for cell in public.cells)
    shown = [cell.group for cell in public.cells]
    for summary in public.summaries:
        assert all(group in shown for group in (summary.group or {}, *summary.left_out))
    for factor in ("sex", "site", "accent", "device"):
        rest = secret.table[[{factor: level} not in shown for level in secret.table[factor]]]
        assert rest.empty or (len(rest) >= items and rest.speaker.nunique() >= clusters)


def test_labels_made_secret_are_withheld_on_older_boards_too(challenge):
    challenge.add("one", 1)
    assert "person-1" in text_of(challenge.publish().site)
    challenge.define(version=2, secret={"min_items": 10})
    with pytest.raises(earbench.InputError, match="one was scored before 'toy'"):
        challenge.build()
    assert "person-1" not in text_of(challenge.publish().site)
    assert len(list(challenge.site.glob("boards/toy/v*"))) == 2


def test_a_test_set_under_the_size_is_refused(secret):
    with pytest.raises(earbench.InputError, match="whole test set"):
        publishable(with_sizes(secret.results["middle"], min_items=1000))


def test_an_export_notices_that_labels_became_secret(challenge):
    entry = challenge.add("one", 1)
    earlier = challenge.score()["one"]
    assert "person-1" in earbench.export(entry, "csv")
    challenge.define(secret={"min_items": 10})
    assert "person-1" not in earbench.export(entry, "csv")
    with pytest.raises(earbench.InputError, match="scored before 'toy'"):
        earbench.export(entry / "result.json", "csv")
    with pytest.raises(earbench.InputError, match="scored before 'toy'"):
        earbench.export([earlier], "csv", challenge.folder / "toy.yaml")
