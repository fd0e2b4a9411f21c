"""Keep problems as a cache, and triage, messages and absences as the facts that alerts are derived from.

Every alert keeps its id, state, series and history. Nothing is judged again here.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
DATE = sa.DateTime(timezone=True)
WORD = sa.String(16)
TICK = datetime.resolution
STATES = {"acknowledged": "acknowledged", "accepted": "accepted", "reopened": "open"}  # by action

Row = dict[str, Any]


def upgrade() -> None:
    _add_columns()
    tables = _create_tables()
    for name, rows in _Converter().rows().items():
        if rows:
            op.get_bind().execute(sa.insert(tables[name]), rows)
    for name in ("alert_members", "retirements", "plans"):
        op.drop_table(name)
    with op.batch_alter_table("alerts", table_kwargs={"sqlite_autoincrement": True}) as alerts:
        alerts.drop_column("announced")


def _add_columns() -> None:
    op.add_column("runs", sa.Column("measured_at", DATE))
    op.create_index("ix_runs_track", "runs", ["track", "measured_at"])
    op.execute(
        """UPDATE runs SET measured_at = COALESCE(
            (SELECT MAX(measured_at) FROM results WHERE run_id = runs.id AND import_format IS NOT NULL), created_at)
        WHERE ended_at IS NOT NULL OR import_format IS NOT NULL"""
    )
    for name in ("is_triaged", "withdrawn"):
        op.add_column("alerts", sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False))
    op.create_index("ix_alerts_last_seen_at", "alerts", ["last_seen_at"])
    op.execute(
        """UPDATE alerts SET is_triaged = TRUE WHERE state IN ('acknowledged', 'accepted')
        OR id IN (SELECT alert_id FROM mutes) OR id IN (SELECT alert_id FROM alert_events WHERE action = 'reopened')
        OR state = 'resolved'
            AND id IN (SELECT alert_id FROM alert_events WHERE action IN ('acknowledged', 'accepted'))"""
    )
    op.add_column("output_watches", sa.Column("after_id", ID, server_default="0", nullable=False))
    op.add_column("output_watches", sa.Column("until_id", ID))
    # When a watch began was not stored. It was before its first alert.
    op.execute(
        """UPDATE output_watches SET after_id = COALESCE(
            (SELECT MIN(first_bad_id) - 1 FROM alert_members JOIN series ON series.id = alert_members.series_id
            WHERE symptom IN ('output_changed', 'nondeterministic')
            AND series.id = COALESCE(output_watches.series_id, series.id)
            AND series.op = COALESCE(output_watches.op, series.op)),
            (SELECT MAX(id) FROM results), 0)"""
    )


def _create_tables() -> dict[str, sa.Table]:
    tables = [
        _create(
            "problems",
            required={"id": ID, "series_id": "series", "symptom": WORD, "stack": sa.Text(), "drifts": sa.Boolean()}
            | dict.fromkeys(("since", "found_at", "last_seen_at"), DATE)
            | {"environment_change": sa.JSON()},
            optional={"alert_id": "alerts", "run_id": "runs", "outcome": WORD, "ending": WORD}
            | dict.fromkeys(("last_good_id", "first_bad_id", "evidence_id", "ended_id"), "results")
            | dict.fromkeys(("doubt_from", "doubt_until", "reported_at", "ended_at"), DATE)
            | dict.fromkeys(("node", "before_bits", "timing_method"), sa.Text())
            | dict.fromkeys(("before_s", "after_s", "level_s", "back_s"), sa.Double()),
            indexes=[
                "series_id",
                "alert_id last_seen_at",
                "run_id",
                "last_good_id",
                "first_bad_id",
                "evidence_id",
                "ended_id",
            ],
        ),
        _create(
            "snapshots",
            required={
                "id": ID,
                "alert_id": "alerts",
                "series_id": "series",
                "since": DATE,
                "until": DATE,
                "last_id": ID,
            }
            | dict.fromkeys(("occasion", "state", "symptom"), WORD),
            optional={"timing_method": sa.Text(), "level_s": sa.Double(), "first_id": ID},
            indexes=["alert_id", "series_id"],
            sqlite_autoincrement=True,
        ),
        _create(
            "absences",
            required={"id": ID, "series_id": "series", "at": DATE, "retires": sa.Boolean()},
            optional={"ending": WORD, "run_id": "runs", "alert_id": "alerts"},
            indexes=["series_id", "run_id", "alert_id"],
        ),
        _create(
            "flags",
            key=("result_id", "flag"),
            required={"result_id": "results", "flag": WORD, "series_id": "series", "run_id": "runs", "at": DATE},
            optional={"step": sa.Text(), "chance": sa.Double()},
            indexes=["series_id at", "run_id", "at", "step"],
        ),
        _create(
            "stale_series",
            required={"id": ID, "series_id": "series", "since": DATE, "deleted": sa.Boolean(), "judged": sa.Boolean()},
            optional={},
            indexes=["series_id"],
        ),
    ]
    return {table.name: table for table in tables}


def _create(
    name: str, *, required: Row, optional: Row, indexes: list[str], key: Sequence[str] = ("id",), **options: Any
) -> sa.Table:
    """Create a table. Each column is given by its type, or by the name of the table whose id it holds."""
    parts: list[Any] = [sa.PrimaryKeyConstraint(*key, name=op.f(f"pk_{name}"))]
    for column, kind in (required | optional).items():
        parts.append(sa.Column(column, ID if isinstance(kind, str) else kind, nullable=column in optional))
        if isinstance(kind, str):
            parts.append(sa.ForeignKeyConstraint([column], [f"{kind}.id"], name=op.f(f"fk_{name}_{column}")))
    table = op.create_table(name, *parts, **options)
    for columns in map(str.split, indexes):
        op.create_index(f"ix_{name}_{columns[0]}", name, columns)
    return table


def _read(query: str, *dates: str, **types: Any) -> list[Any]:
    return list(op.get_bind().execute(sa.text(query).columns(**dict.fromkeys(dates, DATE), **types)))


class _Converter:
    """Turns the members of alerts, and retirements, into the rows of the new tables."""

    def __init__(self) -> None:
        self._rows: dict[str, list[Row]] = {"problems": [], "snapshots": [], "absences": []}
        self._last_id = _read("SELECT COALESCE(MAX(id), 0) FROM results")[0][0]
        self._states = {
            key: STATES[action]
            for key, action in _read("SELECT alert_id, action FROM alert_events ORDER BY id")
            if action in STATES
        }
        self._noted = {key for (key,) in _read("SELECT alert_id FROM alert_events")}
        self._series = {
            row.id: row
            for row in _read(
                """SELECT series.id, latest.measured_at AS latest_at, plans.offered,
                    retirements.result_id >= series.latest_result_id AS is_retired,
                    series.track IN (SELECT track FROM archived_tracks) AS is_archived,
                    EXISTS (SELECT 1 FROM tracked_cases t WHERE t.case_id = series.case_id
                        AND t.backend = series.backend AND t.stopped_at IS NOT NULL) AS is_untracked,
                    (SELECT MAX(a.id) FROM series lost JOIN alert_members m ON m.series_id = lost.id
                        JOIN alerts a ON a.id = m.alert_id WHERE a.kind = 'coverage' AND a.state = 'accepted'
                        AND lost.case_id = series.case_id AND lost.backend = series.backend
                        AND lost.device = series.device AND lost.track = series.track) AS accepted_in,
                    (SELECT MIN(r.measured_at) FROM series other JOIN results r ON r.series_id = other.id
                        WHERE NOT plans.offered AND r.measured_at > latest.measured_at AND r.run_id <> latest.run_id
                        AND other.case_id = series.case_id AND other.backend = series.backend
                        AND other.device = series.device AND other.track = series.track) AS missed_at
                FROM series JOIN results latest ON latest.id = series.latest_result_id
                LEFT JOIN plans ON plans.series_id = series.id
                LEFT JOIN retirements ON retirements.series_id = series.id
                WHERE retirements.series_id IS NOT NULL OR series.id IN (SELECT series_id FROM alert_members)""",
                "latest_at",
                "missed_at",
            )
        }

    def rows(self) -> dict[str, list[Row]]:
        by_alert = defaultdict(list)
        for member in _read(
            """SELECT m.*, a.state, a.announced, a.is_triaged, a.environment_change, a.run_id,
                runs.measured_at AS run_at, good.measured_at AS good_at, bad.outcome,
                (SELECT MIN(id) FROM results WHERE series_id = m.series_id AND measured_at = m.recovered_at
                    AND id > COALESCE(CASE WHEN m.recovered_at = m.since THEN m.first_bad_id END, 0)) AS ended_id,
                (SELECT MAX(measured_at) FROM results WHERE series_id = m.series_id
                    AND measured_at < m.recovered_at) AS last_bad_at
            FROM alert_members m JOIN alerts a ON a.id = m.alert_id LEFT JOIN runs ON runs.id = a.run_id
            LEFT JOIN results good ON good.id = m.last_good_id LEFT JOIN results bad ON bad.id = m.first_bad_id
            ORDER BY m.alert_id, m.series_id""",
            *("since", "recovered_at", "run_at", "good_at", "last_bad_at"),
            environment_change=sa.JSON(),
        ):
            by_alert[member.alert_id].append(member)
        for members in by_alert.values():
            # Give every member the alert's onset, so that they still form one group.
            first = min(member.since for member in members)
            good = min((member.good_at for member in members if member.good_at), default=None)
            last = max(member.since for member in members)
            doubt = (good, last) if good and len({member.since for member in members}) > 1 else (None, None)
            for member in members:
                self._add_member(member, {"reported_at": first, "doubt_from": doubt[0], "doubt_until": doubt[1]})
        for series in self._series.values():
            if series.is_retired:
                self._add_absence(series, series.missed_at or series.latest_at, retires=True)
        return self._rows

    def _add_member(self, member: Any, beginning: Row) -> None:
        series = self._series[member.series_id]
        found_at, last_seen_at = member.since, member.recovered_at or max(series.latest_at, member.since)
        if member.symptom == "vanished":
            found_at = max(member.run_at or member.since, member.since)
            last_seen_at = max(last_seen_at, found_at)
            missed = {"series_id": series.id, "at": found_at, "ending": None, "retires": False}
            self._rows["absences"].append(missed | {"run_id": member.run_id, "alert_id": None})
        ending = member.recovered_at and "recovered"
        if member.recovered_at == member.since and not member.ended_id:
            ending = "withdrawn"
        elif member.last_bad_at and member.recovered_at == member.last_bad_at + TICK and not member.ended_id:
            # In the old tables, an end one tick after the last bad result meant that the series was no longer expected
            # to run.
            is_last = member.last_bad_at == series.latest_at
            last_seen_at = max((is_last and series.missed_at) or member.last_bad_at, found_at)
            ending = _reason_for_absence(series)
            if not (is_last and series.is_retired):
                self._add_absence(series, last_seen_at, retires=False)
        kept = ["series_id", "alert_id", "symptom", "stack", "node", "since", "last_good_id", "first_bad_id", "outcome"]
        kept += ["evidence_id", "before_bits", "timing_method", "before_s", "after_s", "environment_change", "run_id"]
        self._rows["problems"].append(
            {name: getattr(member, name) for name in kept}
            | beginning
            | {"found_at": found_at, "last_seen_at": last_seen_at, "drifts": bool(member.drifts)}
            | {"level_s": member.after_s, "back_s": member.before_s and member.before_s * 1.05}
            | {"ending": ending, "ended_at": member.recovered_at, "ended_id": member.ended_id}
        )
        self._add_snapshots(member, max(member.recovered_at - TICK, member.since) if ending else last_seen_at)

    def _add_snapshots(self, member: Any, until: datetime) -> None:
        state = self._states.get(member.alert_id, "open") if member.state == "resolved" else member.state
        occasions = {
            "announced": member.announced,
            "noted": member.alert_id in self._noted,
            "triaged": member.is_triaged,
        }
        level = member.after_s if state == "accepted" else member.told_s or member.after_s
        same = {name: getattr(member, name) for name in ("alert_id", "series_id", "symptom", "timing_method", "since")}
        own = {
            "state": state,
            "level_s": level,
            "until": until,
            "first_id": member.first_bad_id,
            "last_id": self._last_id,
        }
        self._rows["snapshots"] += [same | own | {"occasion": name} for name, was in occasions.items() if was]

    def _add_absence(self, series: Any, at: datetime, *, retires: bool) -> None:
        ending = _reason_for_absence(series)
        owner = {"run_id": None, "alert_id": series.accepted_in if ending == "dropped" else None}
        self._rows["absences"].append({"series_id": series.id, "at": at, "ending": ending, "retires": retires} | owner)


def _reason_for_absence(series: Any) -> str:
    """Guess the likeliest reason for an absence, which the old tables did not store."""
    reasons = {
        "not_offered": series.offered is not None and not series.offered,
        "dropped": series.accepted_in,
        "untracked": series.is_untracked,
        "archived": series.is_archived,
    }
    return next((reason for reason, holds in reasons.items() if holds), "removed")
