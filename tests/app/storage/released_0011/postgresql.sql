SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.alert_events (
    id bigint NOT NULL,
    alert_id bigint NOT NULL,
    action character varying(16) NOT NULL,
    actor text,
    at timestamp with time zone,
    note text,
    scope text,
    until timestamp with time zone,
    edited_by text,
    edited_at timestamp with time zone
);
CREATE SEQUENCE public.alert_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.alert_events_id_seq OWNED BY public.alert_events.id;
CREATE TABLE public.alert_members (
    alert_id bigint NOT NULL,
    series_id bigint NOT NULL,
    symptom character varying(16) NOT NULL,
    first_bad_id bigint,
    last_good_id bigint,
    evidence_id bigint,
    stack text NOT NULL,
    node text,
    before_s double precision,
    after_s double precision,
    since timestamp with time zone NOT NULL,
    recovered_at timestamp with time zone,
    drifts boolean DEFAULT false NOT NULL,
    told_s double precision,
    timing_method text,
    before_bits text
);
CREATE TABLE public.alerts (
    id bigint NOT NULL,
    kind character varying(16) NOT NULL,
    symptom character varying(16) NOT NULL,
    state character varying(16) NOT NULL,
    severity character varying(16) NOT NULL,
    title text NOT NULL,
    reason text,
    note text,
    backend text,
    device text,
    track text NOT NULL,
    node text,
    schedule_id bigint,
    run_id bigint,
    series_count bigint NOT NULL,
    last_good_id bigint,
    first_bad_id bigint,
    environment_change json NOT NULL,
    announced boolean NOT NULL,
    opened_at timestamp with time zone NOT NULL,
    last_seen_at timestamp with time zone NOT NULL,
    resolved_at timestamp with time zone
);
CREATE SEQUENCE public.alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.alerts_id_seq OWNED BY public.alerts.id;
CREATE TABLE public.archived_tracks (
    track text NOT NULL,
    archived_at timestamp with time zone NOT NULL
);
CREATE TABLE public.cases (
    id text NOT NULL,
    label text NOT NULL,
    canonical json NOT NULL,
    source text
);
CREATE TABLE public.deliveries (
    message_id bigint NOT NULL,
    target text NOT NULL,
    attempts bigint NOT NULL,
    error text,
    next_attempt_at timestamp with time zone,
    sent_at timestamp with time zone
);
CREATE TABLE public.drains (
    id bigint NOT NULL,
    node text NOT NULL,
    note text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.drains_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.drains_id_seq OWNED BY public.drains.id;
CREATE TABLE public.environments (
    id text NOT NULL,
    facts json NOT NULL,
    stack text NOT NULL,
    host text,
    gpu_uuid text,
    first_seen timestamp with time zone NOT NULL
);
CREATE TABLE public.exclusions (
    id bigint NOT NULL,
    node text NOT NULL,
    since timestamp with time zone NOT NULL,
    until timestamp with time zone NOT NULL,
    note text NOT NULL
);
CREATE SEQUENCE public.exclusions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.exclusions_id_seq OWNED BY public.exclusions.id;
CREATE TABLE public.jobs (
    id bigint NOT NULL,
    run_id bigint NOT NULL,
    state character varying(16) NOT NULL,
    device text,
    priority bigint NOT NULL,
    for_worker text,
    home text,
    deadline timestamp with time zone,
    all_plans boolean NOT NULL,
    case_ids json NOT NULL,
    positions json NOT NULL,
    cases_done bigint NOT NULL,
    attempt bigint NOT NULL,
    losses bigint NOT NULL,
    worker_name text,
    leased_until timestamp with time zone,
    explores text,
    shrinking text
);
CREATE SEQUENCE public.jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.jobs_id_seq OWNED BY public.jobs.id;
CREATE TABLE public.messages (
    id bigint NOT NULL,
    state character varying(16) NOT NULL,
    alert_id bigint,
    track text NOT NULL,
    subject text NOT NULL,
    body text NOT NULL,
    path text NOT NULL,
    worse boolean DEFAULT false NOT NULL
);
CREATE SEQUENCE public.messages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.messages_id_seq OWNED BY public.messages.id;
CREATE TABLE public.models (
    id bigint NOT NULL,
    suite text NOT NULL,
    name text NOT NULL
);
CREATE SEQUENCE public.models_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.models_id_seq OWNED BY public.models.id;
CREATE TABLE public.mutes (
    id bigint NOT NULL,
    alert_id bigint,
    series_id bigint,
    op text,
    until timestamp with time zone NOT NULL,
    note text NOT NULL
);
CREATE SEQUENCE public.mutes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.mutes_id_seq OWNED BY public.mutes.id;
CREATE TABLE public.offers (
    worker_name text NOT NULL,
    environment text NOT NULL,
    backend text NOT NULL,
    on_gpu boolean NOT NULL,
    device text,
    missing text,
    ops json NOT NULL,
    env json NOT NULL
);
CREATE TABLE public.op_days (
    id bigint NOT NULL,
    track text NOT NULL,
    backend text NOT NULL,
    device text NOT NULL,
    op text NOT NULL,
    day date NOT NULL,
    ran bigint NOT NULL,
    failed bigint NOT NULL,
    timed bigint NOT NULL,
    log_change double precision NOT NULL,
    upgrade text
);
CREATE SEQUENCE public.op_days_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.op_days_id_seq OWNED BY public.op_days.id;
CREATE TABLE public.output_watches (
    id bigint NOT NULL,
    series_id bigint,
    op text
);
CREATE SEQUENCE public.output_watches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.output_watches_id_seq OWNED BY public.output_watches.id;
CREATE TABLE public.plans (
    series_id bigint NOT NULL,
    offered boolean NOT NULL
);
CREATE TABLE public.remeasurements (
    id bigint NOT NULL,
    run_id bigint NOT NULL,
    result_id bigint NOT NULL,
    environment_id text NOT NULL,
    measured_at timestamp with time zone NOT NULL,
    outcome character varying(16) NOT NULL,
    median_s double precision,
    disturbed boolean NOT NULL,
    reason text,
    timing_method text,
    bits text
);
CREATE SEQUENCE public.remeasurements_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.remeasurements_id_seq OWNED BY public.remeasurements.id;
CREATE TABLE public.results (
    id bigint NOT NULL,
    run_id bigint NOT NULL,
    "position" bigint NOT NULL,
    series_id bigint NOT NULL,
    environment_id text NOT NULL,
    measured_at timestamp with time zone NOT NULL,
    status character varying(16) NOT NULL,
    outcome character varying(16) NOT NULL,
    checked boolean NOT NULL,
    median_s double precision,
    disturbed boolean NOT NULL,
    details json NOT NULL,
    timing_method text,
    bits text
)
WITH (autovacuum_vacuum_insert_scale_factor='0.001');
CREATE SEQUENCE public.results_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.results_id_seq OWNED BY public.results.id;
CREATE TABLE public.retirements (
    series_id bigint NOT NULL,
    result_id bigint NOT NULL
);
CREATE TABLE public.run_models (
    run_id bigint NOT NULL,
    model_id bigint NOT NULL,
    step_id text NOT NULL
);
CREATE TABLE public.runs (
    id bigint NOT NULL,
    state character varying(16) NOT NULL,
    reason text,
    waiting_reason text,
    suite text,
    import_format text,
    backend text,
    track text NOT NULL,
    all_plans boolean NOT NULL,
    device text,
    host text,
    ops json,
    dtypes json,
    environment text DEFAULT 'default'::text NOT NULL,
    commit text,
    labels json DEFAULT '{}'::json NOT NULL,
    idempotency_key text,
    order_digest text,
    cases_total bigint NOT NULL,
    cases_done bigint NOT NULL,
    status_counts json NOT NULL,
    outcome_counts json NOT NULL,
    notes json NOT NULL,
    schedule_id bigint,
    suspects json,
    created_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    explore json,
    cuda_graph boolean DEFAULT false NOT NULL,
    blocked boolean DEFAULT false NOT NULL,
    suite_revision bigint,
    by_hand boolean DEFAULT false NOT NULL
);
CREATE SEQUENCE public.runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.runs_id_seq OWNED BY public.runs.id;
CREATE TABLE public.schedules (
    id bigint NOT NULL,
    name text NOT NULL,
    cron text NOT NULL,
    timezone text NOT NULL,
    run json NOT NULL,
    next_run_at timestamp with time zone
);
CREATE SEQUENCE public.schedules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.schedules_id_seq OWNED BY public.schedules.id;
CREATE TABLE public.series (
    id bigint NOT NULL,
    case_id text NOT NULL,
    backend text NOT NULL,
    variant text NOT NULL,
    device text NOT NULL,
    track text NOT NULL,
    op text NOT NULL,
    on_cpu boolean NOT NULL,
    latest_result_id bigint,
    latest_outcome character varying(16)
);
CREATE SEQUENCE public.series_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.series_id_seq OWNED BY public.series.id;
CREATE TABLE public.steps (
    id text NOT NULL,
    description text,
    coverage double precision,
    calls json NOT NULL
);
CREATE TABLE public.suite_revisions (
    id bigint NOT NULL,
    name text NOT NULL,
    revision bigint NOT NULL,
    current boolean NOT NULL,
    text text NOT NULL,
    description text,
    case_count bigint NOT NULL,
    case_ids json NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.suite_revisions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.suite_revisions_id_seq OWNED BY public.suite_revisions.id;
CREATE TABLE public.thresholds (
    id bigint NOT NULL,
    series_id bigint,
    op text,
    min_change double precision NOT NULL
);
CREATE SEQUENCE public.thresholds_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.thresholds_id_seq OWNED BY public.thresholds.id;
CREATE TABLE public.tokens (
    id bigint NOT NULL,
    name text NOT NULL,
    scope character varying(16) NOT NULL,
    digest text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone
);
CREATE SEQUENCE public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.tokens_id_seq OWNED BY public.tokens.id;
CREATE TABLE public.tracked_cases (
    id bigint NOT NULL,
    backend text NOT NULL,
    track text NOT NULL,
    case_id text NOT NULL,
    op text NOT NULL,
    all_plans boolean NOT NULL,
    numbers json NOT NULL,
    run_id bigint NOT NULL,
    found_at timestamp with time zone NOT NULL,
    stopped_at timestamp with time zone
);
CREATE SEQUENCE public.tracked_cases_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.tracked_cases_id_seq OWNED BY public.tracked_cases.id;
CREATE TABLE public.workers (
    name text NOT NULL,
    host text NOT NULL,
    gpu_uuid text,
    gpu_taken text,
    plugin_ops json NOT NULL,
    alive_until timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.alert_events ALTER COLUMN id SET DEFAULT nextval('public.alert_events_id_seq'::regclass);
ALTER TABLE ONLY public.alerts ALTER COLUMN id SET DEFAULT nextval('public.alerts_id_seq'::regclass);
ALTER TABLE ONLY public.drains ALTER COLUMN id SET DEFAULT nextval('public.drains_id_seq'::regclass);
ALTER TABLE ONLY public.exclusions ALTER COLUMN id SET DEFAULT nextval('public.exclusions_id_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN id SET DEFAULT nextval('public.jobs_id_seq'::regclass);
ALTER TABLE ONLY public.messages ALTER COLUMN id SET DEFAULT nextval('public.messages_id_seq'::regclass);
ALTER TABLE ONLY public.models ALTER COLUMN id SET DEFAULT nextval('public.models_id_seq'::regclass);
ALTER TABLE ONLY public.mutes ALTER COLUMN id SET DEFAULT nextval('public.mutes_id_seq'::regclass);
ALTER TABLE ONLY public.op_days ALTER COLUMN id SET DEFAULT nextval('public.op_days_id_seq'::regclass);
ALTER TABLE ONLY public.output_watches ALTER COLUMN id SET DEFAULT nextval('public.output_watches_id_seq'::regclass);
ALTER TABLE ONLY public.remeasurements ALTER COLUMN id SET DEFAULT nextval('public.remeasurements_id_seq'::regclass);
ALTER TABLE ONLY public.results ALTER COLUMN id SET DEFAULT nextval('public.results_id_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN id SET DEFAULT nextval('public.runs_id_seq'::regclass);
ALTER TABLE ONLY public.schedules ALTER COLUMN id SET DEFAULT nextval('public.schedules_id_seq'::regclass);
ALTER TABLE ONLY public.series ALTER COLUMN id SET DEFAULT nextval('public.series_id_seq'::regclass);
ALTER TABLE ONLY public.suite_revisions ALTER COLUMN id SET DEFAULT nextval('public.suite_revisions_id_seq'::regclass);
ALTER TABLE ONLY public.thresholds ALTER COLUMN id SET DEFAULT nextval('public.thresholds_id_seq'::regclass);
ALTER TABLE ONLY public.tokens ALTER COLUMN id SET DEFAULT nextval('public.tokens_id_seq'::regclass);
ALTER TABLE ONLY public.tracked_cases ALTER COLUMN id SET DEFAULT nextval('public.tracked_cases_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES
	('0011');
INSERT INTO public.alert_events VALUES
	(1, 1, 'accepted', NULL, '2027-01-03 01:54:46.08619+00', 'The price of the new layout.', NULL, NULL, NULL, NULL),
	(2, 2, 'acknowledged', NULL, '2027-01-03 01:54:47.773622+00', 'Zoë is on it.', NULL, NULL, NULL, '2027-01-03 01:54:47.874549+00'),
	(3, 3, 'noted', NULL, '2027-01-03 01:54:49.346438+00', 'Slight.', NULL, NULL, NULL, NULL),
	(4, 3, 'muted', NULL, '2027-01-03 01:54:49.55925+00', 'Not now.', NULL, '2027-04-03 01:54:49.497789+00', NULL, NULL),
	(5, 3, 'muted', NULL, '2027-01-03 01:54:50.234415+00', 'Not now.', NULL, '2027-04-03 01:54:50.218039+00', NULL, NULL),
	(6, 4, 'acknowledged', NULL, '2027-01-03 01:54:52.977914+00', NULL, NULL, NULL, NULL, NULL),
	(7, 4, 'worsened', NULL, '2027-01-03 01:54:53.654197+00', NULL, NULL, NULL, NULL, NULL),
	(8, 5, 'accepted', NULL, '2027-01-03 01:54:56.500378+00', 'For now.', NULL, NULL, NULL, NULL),
	(9, 8, 'accepted', NULL, '2027-01-03 01:55:01.691256+00', NULL, NULL, NULL, NULL, NULL),
	(10, 10, 'acknowledged', NULL, '2027-01-03 01:55:04.521962+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.alert_members VALUES
	(1, 1, 'slower', 9, 8, NULL, '4f53cda18c2baa0c', 'box', 9.999999999999997e-06, 1.9999999999999998e-05, '2026-12-30 09:53:57+00', NULL, false, 1.9999999999999998e-05, NULL, NULL),
	(2, 2, 'wrong', 15, 14, NULL, '4f53cda18c2baa0c', 'box', NULL, NULL, '2026-12-30 02:53:57+00', NULL, false, NULL, NULL, NULL),
	(3, 3, 'slower', 25, 24, NULL, '4f53cda18c2baa0c', 'box', 9.999999999999997e-06, 1.3000000000000001e-05, '2026-12-30 09:53:57+00', NULL, false, 1.3000000000000001e-05, NULL, NULL),
	(4, 4, 'slower', 38, 37, NULL, '4f53cda18c2baa0c', 'box', 9.999999999999997e-06, 2.9999999999999977e-05, '2026-12-30 09:53:57+00', NULL, false, 2.9999999999999977e-05, NULL, NULL),
	(5, 5, 'slower', 56, 55, NULL, '4f53cda18c2baa0c', 'box', 9.999999999999997e-06, 1.9999999999999998e-05, '2026-12-30 09:53:57+00', '2026-12-30 18:53:57+00', false, 1.9999999999999998e-05, NULL, NULL),
	(6, 6, 'wrong', 67, 66, NULL, '4f53cda18c2baa0c', 'sick', NULL, NULL, '2026-12-30 02:53:57+00', '2026-12-30 02:53:57+00', false, NULL, NULL, NULL),
	(8, 7, 'not_run', 70, 69, NULL, '4f53cda18c2baa0c', 'box', NULL, NULL, '2026-12-30 03:53:57+00', NULL, false, NULL, NULL, NULL),
	(7, 7, 'wrong', 69, 68, NULL, '4f53cda18c2baa0c', 'box', NULL, NULL, '2026-12-30 02:53:57+00', '2026-12-30 03:53:57.000001+00', false, NULL, NULL, NULL),
	(9, 8, 'output_changed', 72, 71, NULL, '4f53cda18c2baa0c', 'box', NULL, NULL, '2026-12-30 02:53:57+00', NULL, false, NULL, NULL, '1:a'),
	(11, 11, 'vanished', NULL, 75, NULL, '4f53cda18c2baa0c', NULL, NULL, NULL, '2026-12-30 01:53:57+00', NULL, false, NULL, NULL, NULL),
	(12, 13, 'wrong', 78, NULL, NULL, '4f53cda18c2baa0c', NULL, NULL, NULL, '2026-12-30 01:53:57+00', '2026-12-30 01:53:57.000001+00', false, NULL, NULL, NULL),
	(13, 14, 'wrong', 80, NULL, NULL, '4f53cda18c2baa0c', 'box', NULL, NULL, '2026-12-30 01:53:57+00', '2026-12-30 01:53:57.000001+00', false, NULL, NULL, NULL),
	(14, 15, 'wrong', 81, NULL, NULL, '4f53cda18c2baa0c', 'box', NULL, NULL, '2026-12-30 01:53:57+00', '2026-12-30 01:53:57.000001+00', false, NULL, NULL, NULL),
	(15, 16, 'slower', 87, 86, 87, '6f93cbe67bb855b0', 'GPU-a', 1, 2, '2027-01-03 01:55:15.144453+00', NULL, false, 2, NULL, NULL),
	(16, 23, 'wrong', 94, NULL, NULL, '399440cc31b27123', 'box', NULL, NULL, '2027-01-03 01:54:01.806241+00', NULL, false, NULL, NULL, NULL),
	(16, 27, 'wrong', 90, NULL, NULL, '399440cc31b27123', 'box', NULL, NULL, '2027-01-03 01:54:01.765368+00', NULL, false, NULL, NULL, NULL);
INSERT INTO public.alerts VALUES
	(1, 'performance', 'slower', 'accepted', 'major', 'softmax got 2.0× slower on accepted', NULL, 'The price of the new layout.', 'accepted', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 2, 1, 8, 9, '{}', true, '2027-01-03 01:54:44.529103+00', '2026-12-30 13:53:57+00', NULL),
	(8, 'coverage', 'not_run', 'accepted', 'major', 'softmax stopped running on dropped', NULL, NULL, 'dropped', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 18, 1, 69, 70, '{}', true, '2027-01-03 01:55:01.013323+00', '2026-12-30 03:53:57+00', NULL),
	(7, 'correctness', 'wrong', 'resolved', 'critical', 'softmax went wrong on dropped', NULL, NULL, 'dropped', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 17, 1, 68, 69, '{}', true, '2027-01-03 01:55:00.054292+00', '2026-12-30 03:53:57+00', '2027-01-03 01:55:01.759149+00'),
	(2, 'correctness', 'wrong', 'acknowledged', 'critical', 'softmax went wrong on acknowledged', NULL, 'Zoë is on it.', 'acknowledged', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 4, 1, 14, 15, '{}', true, '2027-01-03 01:54:46.937216+00', '2026-12-30 03:53:57+00', NULL),
	(9, 'output', 'output_changed', 'open', 'minor', 'The output of softmax changed on output', NULL, NULL, 'output', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 20, 1, 71, 72, '{}', true, '2027-01-03 01:55:03.049283+00', '2026-12-30 02:53:57+00', NULL),
	(3, 'performance', 'slower', 'open', 'major', 'softmax got 30% slower on muted', NULL, 'Slight.', 'muted', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 7, 1, 24, 25, '{}', true, '2027-01-03 01:54:48.690874+00', '2026-12-30 13:53:57+00', NULL),
	(16, 'correctness', 'wrong', 'open', 'critical', 'relu went wrong on mine', NULL, NULL, 'mine', 'CPU: AMD EPYC', 'files', NULL, NULL, 34, 2, NULL, 94, '{}', true, '2027-01-03 01:55:17.445274+00', '2027-01-03 01:54:01.806241+00', NULL),
	(10, 'coverage', 'nothing_ran', 'acknowledged', 'major', 'Run 21 executed nothing on empty', 'Every case was skipped or unsupported.', NULL, 'empty', NULL, 'main', NULL, NULL, 21, 0, NULL, NULL, '{}', true, '2027-01-03 01:55:03.926278+00', '2026-12-30 01:53:57+00', NULL),
	(4, 'performance', 'slower', 'open', 'minor', 'softmax got 10% slower on worsened', NULL, NULL, 'worsened', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 9, 1, 37, 38, '{}', true, '2027-01-03 01:54:51.758249+00', '2026-12-30 18:53:57+00', NULL),
	(11, 'coverage', 'vanished', 'open', 'major', 'Cases of gelu vanished from their suite on vanished', NULL, NULL, 'vanished', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 23, 1, 75, NULL, '{}', true, '2027-01-03 01:55:05.609249+00', '2026-12-30 02:53:57+00', NULL),
	(5, 'performance', 'slower', 'resolved', 'major', 'softmax got 2.0× slower on recovered', NULL, 'For now.', 'recovered', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 12, 1, 55, 56, '{}', true, '2027-01-03 01:54:55.333242+00', '2026-12-30 13:53:57+00', '2027-01-03 01:54:57.072231+00'),
	(6, 'correctness', 'wrong', 'resolved', 'critical', 'softmax went wrong on excluded', NULL, NULL, 'excluded', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 15, 1, 66, 67, '{}', true, '2027-01-03 01:54:57.974176+00', '2026-12-30 02:53:57+00', '2027-01-03 01:54:58.79828+00'),
	(12, 'correctness', 'wrong', 'resolved', 'critical', 'softmax went wrong on plans', NULL, NULL, 'plans', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 24, 1, NULL, 78, '{}', true, '2027-01-03 01:55:06.294247+00', '2026-12-30 01:53:57+00', '2027-01-03 01:55:07.079296+00'),
	(13, 'correctness', 'wrong', 'resolved', 'critical', 'softmax went wrong on untracked', NULL, NULL, 'untracked', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 26, 1, NULL, 80, '{}', true, '2027-01-03 01:55:07.613576+00', '2026-12-30 01:53:57+00', '2027-01-03 01:55:08.005858+00'),
	(14, 'correctness', 'wrong', 'resolved', 'critical', 'softmax went wrong on archived', NULL, NULL, 'archived', 'NVIDIA H100 80GB HBM3', 'idle', NULL, NULL, 27, 1, NULL, 81, '{}', true, '2027-01-03 01:55:08.313693+00', '2026-12-30 01:53:57+00', '2027-01-03 01:55:08.739293+00'),
	(15, 'performance', 'slower', 'open', 'major', 'softmax got 2.0× slower on cudnn', NULL, NULL, 'cudnn', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 33, 1, 86, 87, '{"cudnn":{"before":"9.1","after":"9.2"}}', true, '2027-01-03 01:55:15.663343+00', '2027-01-03 01:55:15.144453+00', NULL);
INSERT INTO public.archived_tracks VALUES
	('idle', '2027-01-03 01:55:08.717634+00');
INSERT INTO public.cases VALUES
	('ad0d62be6539a683', 'softmax x=2×3', '{"op":"softmax","x":[2,3]}', NULL),
	('5aa9f6e1d29ce579', 'relu x=2', '{"op":"relu","x":[2]}', NULL),
	('fdda08fcd777e2b2', 'gelu x=2', '{"op":"gelu","x":[2]}', NULL),
	('4b50be58f6c35b5d', 'swiglu.backward x=2×6', '{"op":"swiglu.backward","x":[2,6]}', NULL),
	('5ecb7497b1883eb6', 'tanh x=2×4 strided', '{"op":"tanh","x":[2,4],"layout":"strided"}', NULL),
	('6d379522e75aef14', 'relu x=2×5 bfloat16', '{"op":"relu","x":[2,5],"dtype":"bfloat16"}', NULL),
	('70a0178778d1bc5e', 'relu x=2×5', '{"op":"relu","x":[2,5]}', NULL),
	('8ce3d9dbc3f29607', 'swiglu x=2×6', '{"op":"swiglu","x":[2,6]}', NULL),
	('a2f00d3ce421c187', 'relu x=2 bfloat16', '{"op":"relu","x":[2],"dtype":"bfloat16"}', NULL);
INSERT INTO public.deliveries VALUES
	(1, 'JSON 1', 1, NULL, NULL, '2027-01-03 01:54:45.485286+00'),
	(2, 'JSON 1', 1, NULL, NULL, '2027-01-03 01:54:47.641674+00'),
	(4, 'JSON 1', 1, NULL, NULL, '2027-01-03 01:54:52.577801+00'),
	(5, 'JSON 1', 1, NULL, NULL, '2027-01-03 01:54:55.953353+00'),
	(6, 'JSON 1', 1, NULL, NULL, '2027-01-03 01:54:56.19072+00'),
	(7, 'JSON 1', 1, NULL, NULL, '2027-01-03 01:54:58.361866+00'),
	(10, 'JSON 1', 1, NULL, NULL, '2027-01-03 01:55:16.417311+00'),
	(12, 'JSON 1', 1, NULL, NULL, '2027-01-03 01:55:16.681859+00'),
	(16, 'JSON 1', 1, NULL, NULL, '2027-01-03 01:55:17.008612+00');
INSERT INTO public.drains VALUES
	(1, 'sick', 'Waiting for a part.', '2027-01-03 01:55:18.108363+00');
INSERT INTO public.environments VALUES
	('834a317a93f7a5d5', '{"host":"box"}', '4f53cda18c2baa0c', 'box', NULL, '2026-12-30 01:53:57+00'),
	('4de6709f04286a8a', '{"host":"sick"}', '4f53cda18c2baa0c', 'sick', NULL, '2026-12-30 02:53:57+00'),
	('4f53cda18c2baa0c', '{}', '4f53cda18c2baa0c', NULL, NULL, '2026-12-30 01:53:57+00'),
	('d1aff66e5664d675', '{"cudnn":"9.1","gpu_uuid":"GPU-a","host":"box"}', '03a81590bcdd8d28', 'box', 'GPU-a', '2027-01-03 01:55:09.506503+00'),
	('0ba6a38115c1f78c', '{"cudnn":"9.2","gpu_uuid":"GPU-a","host":"box"}', '6f93cbe67bb855b0', 'box', 'GPU-a', '2027-01-03 01:55:15.144453+00'),
	('c65e3d332c43e7a9', '{"cpu_threads":"1","host":"box","late_imports":"","numpy":"2.4.6","opwatch":"0.1.0","plugin_hash":"3ea6688136ec"}', '399440cc31b27123', 'box', NULL, '2027-01-03 01:54:01.125643+00'),
	('ccf7db00350f877c', '{"cpu_threads":"1","host":"box","numpy":"2.4.6","opwatch":"0.1.0"}', 'f79bcadf2d89d75b', 'box', NULL, '2027-01-03 01:54:05.313935+00');
INSERT INTO public.exclusions VALUES
	(1, 'sick', '2026-12-30 01:53:57+00', '2026-12-30 10:53:57+00', 'A loose cable.');
INSERT INTO public.jobs VALUES
	(1, 28, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL, NULL),
	(2, 29, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL, NULL),
	(3, 30, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL, NULL),
	(4, 31, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL, NULL),
	(5, 32, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL, NULL),
	(6, 33, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL, NULL),
	(7, 33, 'done', 'NVIDIA H100 80GB HBM3', 0, 'a', NULL, '2027-01-03 02:10:15.320224+00', false, '["ad0d62be6539a683","ad0d62be6539a683","ad0d62be6539a683"]', '[]', 3, 1, 0, 'a', NULL, NULL, NULL),
	(8, 35, 'queued', NULL, 1, NULL, NULL, NULL, false, '["5aa9f6e1d29ce579","a2f00d3ce421c187","70a0178778d1bc5e","6d379522e75aef14","5ecb7497b1883eb6","8ce3d9dbc3f29607","4b50be58f6c35b5d"]', '[0,1,2,3,4,5,6]', 0, 0, 0, NULL, NULL, NULL, NULL);
INSERT INTO public.messages VALUES
	(1, 'routed', 1, 'main', 'opwatch: softmax got 2.0× slower on accepted', 'major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 2. Last good: run 1.
Environment: no change
• softmax x=2×3: 10 µs → 20 µs (2.0× slower)', '/alerts/1', false),
	(2, 'routed', 2, 'main', 'opwatch: softmax went wrong on acknowledged', 'critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 4. Last good: run 3.
Environment: no change
• softmax x=2×3: pass → fail', '/alerts/2', false),
	(3, 'new', 3, 'main', 'opwatch: softmax got 30% slower on muted', 'major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 7. Last good: run 6.
Environment: no change
• softmax x=2×3: 10 µs → 13 µs (30% slower)', '/alerts/3', false),
	(4, 'routed', 4, 'main', 'opwatch: softmax got 10% slower on worsened', 'minor performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 9. Last good: run 8.
Environment: no change
• softmax x=2×3: 10 µs → 11 µs (10% slower)', '/alerts/4', false),
	(5, 'routed', 4, 'main', 'opwatch: Worse now: softmax got 3.0× slower on worsened', 'major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 9. Last good: run 8.
Environment: no change
• softmax x=2×3: 10 µs → 30 µs (3.0× slower); the first bad result took 11 µs', '/alerts/4', true),
	(6, 'routed', 5, 'main', 'opwatch: softmax got 2.0× slower on recovered', 'major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 12. Last good: run 11.
Environment: no change
• softmax x=2×3: 10 µs → 20 µs (2.0× slower)', '/alerts/5', false),
	(7, 'routed', 6, 'main', 'opwatch: softmax went wrong on excluded', 'critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 15. Last good: run 14.
Environment: no change
• softmax x=2×3: pass → fail', '/alerts/6', false),
	(8, 'routed', 7, 'main', 'opwatch: softmax went wrong on dropped', 'critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 17. Last good: run 16.
Environment: no change
• softmax x=2×3: pass → fail', '/alerts/7', false),
	(9, 'routed', 8, 'main', 'opwatch: softmax stopped running on dropped', 'major coverage alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 18. Last good: run 17.
Environment: no change
• softmax x=2×3: fail → unsupported', '/alerts/8', false),
	(10, 'routed', 9, 'main', 'opwatch: The output of softmax changed on output', 'minor output alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 20. Last good: run 19.
Environment: no change
• softmax x=2×3: output changed on the same inputs, and is still within the bound', '/alerts/9', false),
	(11, 'routed', 10, 'main', 'opwatch: Run 21 executed nothing on empty', 'major coverage alert, track main
Every case was skipped or unsupported.', '/alerts/10', false),
	(12, 'routed', 11, 'main', 'opwatch: Cases of gelu vanished from their suite on vanished', 'major coverage alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 23. Last good: run 22.
• gelu x=2: no longer in the suite', '/alerts/11', false),
	(13, 'routed', 12, 'main', 'opwatch: softmax went wrong on plans', 'critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 24. Last good: none.
• softmax x=2×3 (eng1): fail', '/alerts/12', false),
	(14, 'routed', 13, 'main', 'opwatch: softmax went wrong on untracked', 'critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 26. Last good: none.
• softmax x=2×3: fail', '/alerts/13', false),
	(15, 'routed', 14, 'idle', 'opwatch: softmax went wrong on archived', 'critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track idle
First bad: run 27. Last good: none.
• softmax x=2×3: fail', '/alerts/14', false),
	(16, 'routed', 15, 'main', 'opwatch: softmax got 2.0× slower on cudnn', 'major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 33. Last good: run 32.
Environment: cudnn 9.1 → 9.2
• softmax x=2×3: 1 s → 2 s (2.0× slower)
  Re-measured on GPU-a: 2 s, the median of 3', '/alerts/15', false),
	(17, 'routed', 16, 'files', 'opwatch: relu went wrong on mine', 'critical correctness alert, 1 series, CPU: AMD EPYC, track files
First bad: run 34. Last good: none.
• relu x=2×5: fail (2 of 10 elements of y are wrong, worst at [0, 4]: got -7, expected 0 ± 2.4e-38)', '/alerts/16', false);
INSERT INTO public.models VALUES
	(1, 'layer', 'decode'),
	(2, 'layer', 'prefill');
INSERT INTO public.mutes VALUES
	(1, 3, NULL, NULL, '2027-04-03 01:54:49.497789+00', 'Not now.'),
	(2, 3, NULL, NULL, '2027-04-03 01:54:50.218039+00', 'Not now.'),
	(3, NULL, NULL, 'tanh', '2027-04-03 01:55:16.097373+00', 'Not now.'),
	(4, NULL, 18, NULL, '2027-04-03 01:55:18.24236+00', 'Not now.');
INSERT INTO public.offers VALUES
	('a', 'default', 'cudnn', true, 'NVIDIA H100 80GB HBM3', NULL, '["softmax"]', '{"cudnn":"9.2","host":"box","gpu_uuid":"GPU-a"}');
INSERT INTO public.op_days VALUES
	(16, 'main', 'accepted', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 0, 1, 0.6931471805599454, NULL),
	(17, 'main', 'acknowledged', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 1, 0, 0, NULL),
	(18, 'main', 'muted', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 0, 1, 0.2623642644674913, NULL),
	(19, 'main', 'worsened', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 0, 1, 1.0986122886681091, NULL),
	(20, 'main', 'recovered', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 0, 1, 0, NULL),
	(21, 'main', 'excluded', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 0, 0, 0, NULL),
	(24, 'main', 'dropped', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 1, 0, 0, NULL),
	(26, 'main', 'output', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 0, 0, 0, NULL),
	(27, 'main', 'empty', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 0, 0, 0, 0, NULL),
	(28, 'main', 'vanished', 'NVIDIA H100 80GB HBM3', 'gelu', '2026-12-30', 1, 0, 0, 0, NULL),
	(30, 'main', 'vanished', 'NVIDIA H100 80GB HBM3', 'relu', '2026-12-30', 1, 0, 0, 0, NULL),
	(32, 'main', 'plans', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 2, 1, 0, 0, NULL),
	(33, 'main', 'untracked', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 1, 0, 0, NULL),
	(34, 'idle', 'archived', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 1, 0, 0, NULL),
	(40, 'main', 'cudnn', 'NVIDIA H100 80GB HBM3', 'softmax', '2027-01-03', 1, 0, 1, 0.6931471805599453, 'cudnn 9.1 → 9.2'),
	(41, 'files', 'mine', 'CPU: AMD EPYC', 'relu', '2027-01-03', 4, 1, 2, 0, NULL),
	(42, 'files', 'numpy', 'CPU: AMD EPYC', 'relu', '2027-01-03', 4, 0, 4, 0, NULL),
	(43, 'files', 'mine', 'CPU: AMD EPYC', 'swiglu', '2027-01-03', 0, 0, 0, 0, NULL),
	(44, 'files', 'numpy', 'CPU: AMD EPYC', 'swiglu', '2027-01-03', 1, 0, 1, 0, NULL),
	(45, 'files', 'mine', 'CPU: AMD EPYC', 'swiglu.backward', '2027-01-03', 0, 0, 0, 0, NULL),
	(46, 'files', 'numpy', 'CPU: AMD EPYC', 'swiglu.backward', '2027-01-03', 1, 0, 1, 0, NULL),
	(47, 'files', 'mine', 'CPU: AMD EPYC', 'tanh', '2027-01-03', 3, 1, 1, 0, NULL),
	(48, 'files', 'numpy', 'CPU: AMD EPYC', 'tanh', '2027-01-03', 1, 0, 1, 0, NULL);
INSERT INTO public.output_watches VALUES
	(1, NULL, 'softmax');
INSERT INTO public.plans VALUES
	(12, true),
	(13, false),
	(22, true),
	(23, true);
INSERT INTO public.remeasurements VALUES
	(1, 33, 87, '0ba6a38115c1f78c', '2027-01-03 01:55:15.441612+00', 'pass', 2, false, NULL, NULL, NULL),
	(2, 33, 87, '0ba6a38115c1f78c', '2027-01-03 01:55:15.473226+00', 'pass', 2, false, NULL, NULL, NULL),
	(3, 33, 87, '0ba6a38115c1f78c', '2027-01-03 01:55:15.498276+00', 'pass', 2, false, NULL, NULL, NULL);
INSERT INTO public.results VALUES
	(1, 1, 0, 1, '834a317a93f7a5d5', '2026-12-30 01:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(2, 1, 1, 1, '834a317a93f7a5d5', '2026-12-30 02:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(3, 1, 2, 1, '834a317a93f7a5d5', '2026-12-30 03:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(4, 1, 3, 1, '834a317a93f7a5d5', '2026-12-30 04:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(5, 1, 4, 1, '834a317a93f7a5d5', '2026-12-30 05:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(6, 1, 5, 1, '834a317a93f7a5d5', '2026-12-30 06:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(7, 1, 6, 1, '834a317a93f7a5d5', '2026-12-30 07:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(8, 1, 7, 1, '834a317a93f7a5d5', '2026-12-30 08:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(9, 2, 0, 1, '834a317a93f7a5d5', '2026-12-30 09:53:57+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(10, 2, 1, 1, '834a317a93f7a5d5', '2026-12-30 10:53:57+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(11, 2, 2, 1, '834a317a93f7a5d5', '2026-12-30 11:53:57+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(12, 2, 3, 1, '834a317a93f7a5d5', '2026-12-30 12:53:57+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(13, 2, 4, 1, '834a317a93f7a5d5', '2026-12-30 13:53:57+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(14, 3, 0, 2, '834a317a93f7a5d5', '2026-12-30 01:53:57+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(15, 4, 0, 2, '834a317a93f7a5d5', '2026-12-30 02:53:57+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(16, 5, 0, 2, '834a317a93f7a5d5', '2026-12-30 03:53:57+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(17, 6, 0, 3, '834a317a93f7a5d5', '2026-12-30 01:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(18, 6, 1, 3, '834a317a93f7a5d5', '2026-12-30 02:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(19, 6, 2, 3, '834a317a93f7a5d5', '2026-12-30 03:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(20, 6, 3, 3, '834a317a93f7a5d5', '2026-12-30 04:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(21, 6, 4, 3, '834a317a93f7a5d5', '2026-12-30 05:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(22, 6, 5, 3, '834a317a93f7a5d5', '2026-12-30 06:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(23, 6, 6, 3, '834a317a93f7a5d5', '2026-12-30 07:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(24, 6, 7, 3, '834a317a93f7a5d5', '2026-12-30 08:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(25, 7, 0, 3, '834a317a93f7a5d5', '2026-12-30 09:53:57+00', 'pass', 'pass', true, 1.3e-05, false, '{}', NULL, NULL),
	(26, 7, 1, 3, '834a317a93f7a5d5', '2026-12-30 10:53:57+00', 'pass', 'pass', true, 1.3e-05, false, '{}', NULL, NULL),
	(27, 7, 2, 3, '834a317a93f7a5d5', '2026-12-30 11:53:57+00', 'pass', 'pass', true, 1.3e-05, false, '{}', NULL, NULL),
	(28, 7, 3, 3, '834a317a93f7a5d5', '2026-12-30 12:53:57+00', 'pass', 'pass', true, 1.3e-05, false, '{}', NULL, NULL),
	(29, 7, 4, 3, '834a317a93f7a5d5', '2026-12-30 13:53:57+00', 'pass', 'pass', true, 1.3e-05, false, '{}', NULL, NULL),
	(30, 8, 0, 4, '834a317a93f7a5d5', '2026-12-30 01:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(31, 8, 1, 4, '834a317a93f7a5d5', '2026-12-30 02:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(32, 8, 2, 4, '834a317a93f7a5d5', '2026-12-30 03:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(33, 8, 3, 4, '834a317a93f7a5d5', '2026-12-30 04:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(34, 8, 4, 4, '834a317a93f7a5d5', '2026-12-30 05:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(35, 8, 5, 4, '834a317a93f7a5d5', '2026-12-30 06:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(36, 8, 6, 4, '834a317a93f7a5d5', '2026-12-30 07:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(37, 8, 7, 4, '834a317a93f7a5d5', '2026-12-30 08:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(38, 9, 0, 4, '834a317a93f7a5d5', '2026-12-30 09:53:57+00', 'pass', 'pass', true, 1.1e-05, false, '{}', NULL, NULL),
	(39, 9, 1, 4, '834a317a93f7a5d5', '2026-12-30 10:53:57+00', 'pass', 'pass', true, 1.1e-05, false, '{}', NULL, NULL),
	(40, 9, 2, 4, '834a317a93f7a5d5', '2026-12-30 11:53:57+00', 'pass', 'pass', true, 1.1e-05, false, '{}', NULL, NULL),
	(41, 9, 3, 4, '834a317a93f7a5d5', '2026-12-30 12:53:57+00', 'pass', 'pass', true, 1.1e-05, false, '{}', NULL, NULL),
	(42, 9, 4, 4, '834a317a93f7a5d5', '2026-12-30 13:53:57+00', 'pass', 'pass', true, 1.1e-05, false, '{}', NULL, NULL),
	(43, 10, 0, 4, '834a317a93f7a5d5', '2026-12-30 14:53:57+00', 'pass', 'pass', true, 2.9999999999999997e-05, false, '{}', NULL, NULL),
	(44, 10, 1, 4, '834a317a93f7a5d5', '2026-12-30 15:53:57+00', 'pass', 'pass', true, 2.9999999999999997e-05, false, '{}', NULL, NULL),
	(45, 10, 2, 4, '834a317a93f7a5d5', '2026-12-30 16:53:57+00', 'pass', 'pass', true, 2.9999999999999997e-05, false, '{}', NULL, NULL),
	(46, 10, 3, 4, '834a317a93f7a5d5', '2026-12-30 17:53:57+00', 'pass', 'pass', true, 2.9999999999999997e-05, false, '{}', NULL, NULL),
	(47, 10, 4, 4, '834a317a93f7a5d5', '2026-12-30 18:53:57+00', 'pass', 'pass', true, 2.9999999999999997e-05, false, '{}', NULL, NULL),
	(48, 11, 0, 5, '834a317a93f7a5d5', '2026-12-30 01:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(49, 11, 1, 5, '834a317a93f7a5d5', '2026-12-30 02:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(50, 11, 2, 5, '834a317a93f7a5d5', '2026-12-30 03:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(51, 11, 3, 5, '834a317a93f7a5d5', '2026-12-30 04:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(52, 11, 4, 5, '834a317a93f7a5d5', '2026-12-30 05:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(53, 11, 5, 5, '834a317a93f7a5d5', '2026-12-30 06:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(54, 11, 6, 5, '834a317a93f7a5d5', '2026-12-30 07:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(55, 11, 7, 5, '834a317a93f7a5d5', '2026-12-30 08:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(56, 12, 0, 5, '834a317a93f7a5d5', '2026-12-30 09:53:57+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(57, 12, 1, 5, '834a317a93f7a5d5', '2026-12-30 10:53:57+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(58, 12, 2, 5, '834a317a93f7a5d5', '2026-12-30 11:53:57+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(59, 12, 3, 5, '834a317a93f7a5d5', '2026-12-30 12:53:57+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(60, 12, 4, 5, '834a317a93f7a5d5', '2026-12-30 13:53:57+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(61, 13, 0, 5, '834a317a93f7a5d5', '2026-12-30 14:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(62, 13, 1, 5, '834a317a93f7a5d5', '2026-12-30 15:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(63, 13, 2, 5, '834a317a93f7a5d5', '2026-12-30 16:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(64, 13, 3, 5, '834a317a93f7a5d5', '2026-12-30 17:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(65, 13, 4, 5, '834a317a93f7a5d5', '2026-12-30 18:53:57+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(66, 14, 0, 6, '834a317a93f7a5d5', '2026-12-30 01:53:57+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(67, 15, 0, 6, '4de6709f04286a8a', '2026-12-30 02:53:57+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(68, 16, 0, 7, '834a317a93f7a5d5', '2026-12-30 01:53:57+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(69, 17, 0, 7, '834a317a93f7a5d5', '2026-12-30 02:53:57+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(70, 18, 0, 7, '834a317a93f7a5d5', '2026-12-30 03:53:57+00', 'unsupported', 'unsupported', true, NULL, false, '{}', NULL, NULL),
	(71, 19, 0, 8, '834a317a93f7a5d5', '2026-12-30 01:53:57+00', 'pass', 'pass', true, NULL, false, '{"fingerprint":{"inputs":"1","output":"a","deterministic":true}}', NULL, '1:a'),
	(72, 20, 0, 8, '834a317a93f7a5d5', '2026-12-30 02:53:57+00', 'pass', 'pass', true, NULL, false, '{"fingerprint":{"inputs":"1","output":"b","deterministic":true}}', NULL, '1:b'),
	(73, 21, 0, 9, '834a317a93f7a5d5', '2026-12-30 01:53:57+00', 'skipped', 'skipped', true, NULL, false, '{}', NULL, NULL),
	(74, 22, 0, 10, '4f53cda18c2baa0c', '2026-12-30 01:53:57+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(75, 22, 1, 11, '4f53cda18c2baa0c', '2026-12-30 01:53:57+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(76, 23, 0, 10, '4f53cda18c2baa0c', '2026-12-30 02:53:57+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(77, 24, 0, 12, '4f53cda18c2baa0c', '2026-12-30 01:53:57+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(78, 24, 1, 13, '4f53cda18c2baa0c', '2026-12-30 01:53:57+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(79, 25, 0, 12, '4f53cda18c2baa0c', '2026-12-30 02:53:57+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(80, 26, 0, 14, '834a317a93f7a5d5', '2026-12-30 01:53:57+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(81, 27, 0, 15, '834a317a93f7a5d5', '2026-12-30 01:53:57+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(82, 28, 0, 16, 'd1aff66e5664d675', '2027-01-03 01:55:09.506503+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}', NULL, NULL),
	(83, 29, 0, 16, 'd1aff66e5664d675', '2027-01-03 01:55:11.694398+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}', NULL, NULL),
	(84, 30, 0, 16, 'd1aff66e5664d675', '2027-01-03 01:55:12.430474+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}', NULL, NULL),
	(85, 31, 0, 16, 'd1aff66e5664d675', '2027-01-03 01:55:13.286372+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}', NULL, NULL),
	(86, 32, 0, 16, 'd1aff66e5664d675', '2027-01-03 01:55:14.201781+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}', NULL, NULL),
	(87, 33, 0, 16, '0ba6a38115c1f78c', '2027-01-03 01:55:15.144453+00', 'pass', 'pass', true, 2, false, '{"device_kind":"gpu"}', NULL, NULL),
	(88, 34, 0, 19, 'c65e3d332c43e7a9', '2027-01-03 01:54:01.125643+00', 'pass', 'pass', true, 4.3361e-05, false, '{"device_kind":"cpu","ran":"explored_kernels.relu","output_shapes":[[2]],"seed":0,"error_share":0.0,"transform":false,"fingerprint":{"inputs":"7d05a022","output":"18f4a13e","deterministic":true},"calls":4,"timing":{"low_s":0.000043181,"high_s":0.000043532,"min_s":0.000040196,"spread":0.08270104471760344,"samples":1280,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":4.6124397500057654e-8,"gbps":0.0003689951800004612,"peak_tflops":0.09258409536695743,"peak_gbps":78.32207947415596,"roofline_share":4.71125361427896e-6}}', 'cpu_wall_clock', '7d05a022:18f4a13e'),
	(89, 34, 1, 31, 'c65e3d332c43e7a9', '2027-01-03 01:54:01.491836+00', 'pass', 'pass', true, 4.3842e-05, false, '{"device_kind":"cpu","ran":"explored_kernels.relu","output_shapes":[[2]],"seed":0,"error_share":0.0,"transform":false,"fingerprint":{"inputs":"a2fc564a","output":"2d6f5738","deterministic":true},"calls":4,"timing":{"low_s":0.000043632,"high_s":0.000044022,"min_s":0.000040626,"spread":0.07609141918708096,"samples":1502,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":4.56183568267871e-8,"gbps":0.0001824734273071484,"peak_tflops":0.09258409536695743,"peak_gbps":78.32207947415596,"roofline_share":2.329782719410041e-6}}', 'cpu_wall_clock', 'a2fc564a:2d6f5738'),
	(90, 34, 2, 27, 'c65e3d332c43e7a9', '2027-01-03 01:54:01.765368+00', 'fail', 'fail', true, NULL, false, '{"device_kind":"cpu","faults":["wrong_value"],"reason":"2 of 10 elements of y are wrong, worst at [0, 4]: got -7, expected 0 ± 2.4e-38","ran":"explored_kernels.relu","output_shapes":[[2,5]],"seed":0,"error_share":2.9774707105582116e+38,"mismatch":{"output":"y","count":2,"total":10,"index":[0,4],"expected":0.0,"actual":-7.0,"bound":2.350988701644575e-38,"region":[[0,1],[4,4]]},"transform":false,"calls":4}', NULL, NULL),
	(91, 34, 3, 25, 'c65e3d332c43e7a9', '2027-01-03 01:54:01.777498+00', 'fail', 'known', true, NULL, false, '{"device_kind":"cpu","faults":["wrong_value"],"reason":"2 of 10 elements of y are wrong, worst at [0, 4]: got -7, expected 0.029663086 ± 0","ran":"explored_kernels.relu","output_shapes":[[2,5]],"seed":0,"error_share":2.9774707105582116e+38,"mismatch":{"output":"y","count":2,"total":10,"index":[0,4],"expected":0.0296630859375,"actual":-7.0,"bound":0.0,"region":[[0,1],[4,4]]},"transform":false,"calls":4,"known_issue":{"url":"https://example.com/issues/1","note":"relu spoils the last element of long rows"}}', NULL, NULL),
	(92, 34, 4, 21, 'c65e3d332c43e7a9', '2027-01-03 01:54:01.789277+00', 'pass', 'pass', true, 1.884e-06, false, '{"device_kind":"cpu","ran":"explored_kernels.tanh","output_shapes":[[2,4]],"seed":0,"kernel_variant":"plain","error_share":0.03264052554126208,"transform":false,"fingerprint":{"inputs":"eb993f96","output":"a8500ca9","deterministic":true},"calls":2,"timing":{"low_s":1.883e-6,"high_s":1.884e-6,"min_s":1.813e-6,"spread":0.015923566878980965,"samples":384,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":4.246284501061571e-6,"gbps":0.03397027600849257,"peak_tflops":0.09258409536695743,"peak_gbps":78.32207947415596,"roofline_share":0.00043372540970010613},"best_variant":"plain","slower_than_best":1.0}', 'cpu_wall_clock', 'eb993f96:a8500ca9'),
	(93, 34, 5, 22, 'c65e3d332c43e7a9', '2027-01-03 01:54:01.789277+00', 'pass', 'pass', true, 1.884e-06, false, '{"device_kind":"cpu","ran":"explored_kernels.tanh","output_shapes":[[2,4]],"seed":0,"error_share":0.03264052554126208,"transform":false,"fingerprint":{"inputs":"eb993f96","output":"a8500ca9","deterministic":true},"calls":2,"timing":{"low_s":1.883e-6,"high_s":1.884e-6,"min_s":1.813e-6,"spread":0.015923566878980965,"samples":384,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":4.246284501061571e-6,"gbps":0.03397027600849257,"peak_tflops":0.09258409536695743,"peak_gbps":78.32207947415596,"roofline_share":0.00043372540970010613}}', 'cpu_wall_clock', 'eb993f96:a8500ca9'),
	(94, 34, 6, 23, 'c65e3d332c43e7a9', '2027-01-03 01:54:01.806241+00', 'fail', 'fail', true, NULL, false, '{"device_kind":"cpu","default_plan":false,"faults":["wrong_value"],"reason":"2 of 8 elements of y are wrong, worst at [0, 3]: got -7, expected 0.71936 ± 9.1e-07","ran":"explored_kernels.tiled_tanh","output_shapes":[[2,4]],"seed":0,"error_share":10790117.403910428,"mismatch":{"output":"y","count":2,"total":8,"index":[0,3],"expected":0.7193600019639949,"actual":-7.0,"bound":9.056091320300071e-7,"region":[[0,1],[3,3]]},"transform":false,"calls":2}', NULL, NULL),
	(95, 34, 7, 29, 'c65e3d332c43e7a9', '2027-01-03 01:54:01.81348+00', 'unsupported', 'unsupported', true, NULL, false, '{"device_kind":"cpu","reason":"mine has no kernel for swiglu","seed":0}', NULL, NULL),
	(96, 34, 8, 17, 'c65e3d332c43e7a9', '2027-01-03 01:54:01.814365+00', 'unsupported', 'unsupported', true, NULL, false, '{"device_kind":"cpu","reason":"mine has no kernel for swiglu.backward","seed":0}', NULL, NULL),
	(97, 34, 9, 20, 'ccf7db00350f877c', '2027-01-03 01:54:05.313926+00', 'pass', 'pass', true, 1.4913000000000001e-05, false, '{"device_kind":"cpu","ran":"numpy array code for relu","output_shapes":[[2]],"seed":0,"error_share":0.0,"transform":false,"fingerprint":{"inputs":"7d05a022","output":"18f4a13e","deterministic":true},"calls":4,"timing":{"low_s":0.000014858,"high_s":0.000014978,"min_s":0.000014237,"spread":0.062495809025682435,"samples":768,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":1.3411117816670017e-7,"gbps":0.0010728894253336015,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":0.000013121351232984642}}', 'cpu_wall_clock', '7d05a022:18f4a13e'),
	(98, 34, 10, 32, 'ccf7db00350f877c', '2027-01-03 01:54:05.510839+00', 'pass', 'pass', true, 1.1747000000000001e-05, false, '{"device_kind":"cpu","ran":"numpy array code for relu","output_shapes":[[2]],"seed":0,"error_share":0.0,"transform":false,"fingerprint":{"inputs":"a2fc564a","output":"2d6f5738","deterministic":true},"calls":4,"timing":{"low_s":0.000011702,"high_s":0.000011792,"min_s":0.000011271,"spread":0.04690559291734062,"samples":192,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":1.702562356346301e-7,"gbps":0.0006810249425385204,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":8.328880179513918e-6}}', 'cpu_wall_clock', 'a2fc564a:2d6f5738'),
	(99, 34, 11, 28, 'ccf7db00350f877c', '2027-01-03 01:54:05.53498+00', 'pass', 'pass', true, 1.5188e-05, false, '{"device_kind":"cpu","ran":"numpy array code for relu","output_shapes":[[2,5]],"seed":0,"error_share":0.0,"transform":false,"fingerprint":{"inputs":"e209a3e7","output":"0fc8ccce","deterministic":true},"calls":4,"timing":{"low_s":0.000015149,"high_s":0.000015248,"min_s":0.000014518,"spread":0.06208849091387945,"samples":896,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":6.584145377929945e-7,"gbps":0.0052673163023439565,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":0.00006441885400892153}}', 'cpu_wall_clock', 'e209a3e7:0fc8ccce'),
	(100, 34, 12, 26, 'ccf7db00350f877c', '2027-01-03 01:54:05.625366+00', 'pass', 'pass', true, 1.1932e-05, false, '{"device_kind":"cpu","ran":"numpy array code for relu","output_shapes":[[2,5]],"seed":0,"error_share":0.0,"transform":false,"fingerprint":{"inputs":"6f7f5c23","output":"0aa69471","deterministic":true},"calls":4,"timing":{"low_s":0.000011893,"high_s":0.000011973,"min_s":0.000011421,"spread":0.047854508883674166,"samples":640,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":8.380824673147837e-7,"gbps":0.003352329869259135,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":0.000040998724215869094}}', 'cpu_wall_clock', '6f7f5c23:0aa69471'),
	(101, 34, 13, 24, 'ccf7db00350f877c', '2027-01-03 01:54:05.697693+00', 'pass', 'pass', true, 1.53935e-05, false, '{"device_kind":"cpu","ran":"numpy array code for tanh","output_shapes":[[2,4]],"seed":0,"error_share":0.055512408968886984,"transform":false,"fingerprint":{"inputs":"eb993f96","output":"56905dd7","deterministic":true},"calls":2,"timing":{"low_s":0.000015329,"high_s":0.000015449,"min_s":0.000014647,"spread":0.05593269886640458,"samples":512,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":5.196998733231558e-7,"gbps":0.004157598986585247,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":0.000050847100643128586}}', 'cpu_wall_clock', 'eb993f96:56905dd7'),
	(102, 34, 14, 30, 'ccf7db00350f877c', '2027-01-03 01:54:05.755271+00', 'pass', 'pass', true, 4.8941e-05, false, '{"device_kind":"cpu","ran":"numpy array code for swiglu","output_shapes":[[2,3]],"seed":0,"error_share":0.08637628989835264,"transform":false,"fingerprint":{"inputs":"b767a79f","output":"c9576d3a","deterministic":true},"timing":{"low_s":0.000048772,"high_s":0.000049092,"min_s":0.000045556,"spread":0.06366849880468324,"samples":768,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":7.355795754071228e-7,"gbps":0.0014711591508142457,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":0.00001799215788845242}}', 'cpu_wall_clock', 'b767a79f:c9576d3a'),
	(103, 34, 15, 18, 'ccf7db00350f877c', '2027-01-03 01:54:05.955455+00', 'pass', 'pass', true, 7.2696e-05, false, '{"device_kind":"cpu","ran":"numpy array code for swiglu.backward","output_shapes":[[2,6]],"seed":0,"error_share":0.09440260491061779,"transform":false,"fingerprint":{"inputs":"ff0794f9","output":"a241b44d","deterministic":true},"timing":{"low_s":0.000072445,"high_s":0.000073027,"min_s":0.000068829,"spread":0.08323704192802905,"samples":256,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":9.904258831297458e-7,"gbps":0.001650709805216243,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":0.000020188047926037884}}', 'cpu_wall_clock', 'ff0794f9:a241b44d');
INSERT INTO public.retirements VALUES
	(13, 78),
	(14, 80);
INSERT INTO public.run_models VALUES
	(34, 1, '6fc1e26d627f615604fc518b'),
	(34, 2, '761f0ece36093793f0628582'),
	(35, 1, '6fc1e26d627f615604fc518b'),
	(35, 2, '761f0ece36093793f0628582');
INSERT INTO public.runs VALUES
	(7, 'done', NULL, NULL, NULL, 'opwatch', 'muted', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	b978da52e9fb0d4e976de0cba37d409297839c8fccf8543d26cb161cd6637be3', NULL, 5, 5, '{"pass":5}', '{"pass":5}', '[]', NULL, NULL, '2027-01-03 01:54:48.459289+00', '2027-01-03 01:54:48.663082+00', NULL, false, false, NULL, false),
	(1, 'done', NULL, NULL, NULL, 'opwatch', 'accepted', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	0802bc7beb37cc93034cef6b4925655ed69868d19d284db113eafc196a61cc93', NULL, 8, 8, '{"pass":8}', '{"pass":8}', '[]', NULL, NULL, '2027-01-03 01:54:42.346615+00', '2027-01-03 01:54:43.454586+00', NULL, false, false, NULL, false),
	(19, 'done', NULL, NULL, NULL, 'opwatch', 'output', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	2ddf0ce1931e78eefb28ca6f86945ef91ad8bcf31589d672ce5ccf5bf34874c0', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-03 01:55:02.073555+00', '2027-01-03 01:55:02.344273+00', NULL, false, false, NULL, false),
	(12, 'done', NULL, NULL, NULL, 'opwatch', 'recovered', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	1bedf792bc7d7c9bc841de53f5f84d4ce39bc4a98c7709c7741deedfb0b4bc50', NULL, 5, 5, '{"pass":5}', '{"pass":5}', '[]', NULL, NULL, '2027-01-03 01:54:54.931709+00', '2027-01-03 01:54:55.232364+00', NULL, false, false, NULL, false),
	(2, 'done', NULL, NULL, NULL, 'opwatch', 'accepted', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	dc5d5857579f6277d8f599975d803895d45d43015971f3d33cd411d6900dfb71', NULL, 5, 5, '{"pass":5}', '{"pass":5}', '[]', NULL, NULL, '2027-01-03 01:54:43.9563+00', '2027-01-03 01:54:44.339772+00', NULL, false, false, NULL, false),
	(8, 'done', NULL, NULL, NULL, 'opwatch', 'worsened', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	77dbf8221725d79c78fa10b5eebda259894757adfc9289788659679820669d33', NULL, 8, 8, '{"pass":8}', '{"pass":8}', '[]', NULL, NULL, '2027-01-03 01:54:50.489282+00', '2027-01-03 01:54:50.93327+00', NULL, false, false, NULL, false),
	(16, 'done', NULL, NULL, NULL, 'opwatch', 'dropped', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	c154c7508e705060ab845fa815238e8c8fcfbece260a84c4dcf8825c7188239b', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-03 01:54:59.041854+00', '2027-01-03 01:54:59.328585+00', NULL, false, false, NULL, false),
	(3, 'done', NULL, NULL, NULL, 'opwatch', 'acknowledged', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	ed40824f4365c37e35ad7dbbd53ce6b14418bdc2ebbc924a4a868504cd6631d7', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-03 01:54:46.252191+00', '2027-01-03 01:54:46.409739+00', NULL, false, false, NULL, false),
	(9, 'done', NULL, NULL, NULL, 'opwatch', 'worsened', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	2769fbdb6396539116850e5b708e4dcf6dc146a3ad2c13807eb8094311b7c553', NULL, 5, 5, '{"pass":5}', '{"pass":5}', '[]', NULL, NULL, '2027-01-03 01:54:51.307708+00', '2027-01-03 01:54:51.57485+00', NULL, false, false, NULL, false),
	(4, 'done', NULL, NULL, NULL, 'opwatch', 'acknowledged', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	40791a016ee45125b81a8aefa3e9c6d88d8cb2820f4c8430b7c777f6085826ca', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2027-01-03 01:54:46.738117+00', '2027-01-03 01:54:46.907721+00', NULL, false, false, NULL, false),
	(13, 'done', NULL, NULL, NULL, 'opwatch', 'recovered', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	263ba59e8125ee0ee0f0bda5395b5031f4f8424604952172d5aad814df673df7', NULL, 5, 5, '{"pass":5}', '{"pass":5}', '[]', NULL, NULL, '2027-01-03 01:54:56.7482+00', '2027-01-03 01:54:57.009287+00', NULL, false, false, NULL, false),
	(5, 'done', NULL, NULL, NULL, 'opwatch', 'acknowledged', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	fb8c610d16a41b427bb8fefc4f8bc7c173f6c2c2b5b1758fba7cbb31fed112fe', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2027-01-03 01:54:47.242127+00', '2027-01-03 01:54:47.380115+00', NULL, false, false, NULL, false),
	(10, 'done', NULL, NULL, NULL, 'opwatch', 'worsened', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	187ec6588e97e1b3af8efb2811967670dc9dc8fd6b7b572330b1edef7f810b88', NULL, 5, 5, '{"pass":5}', '{"pass":5}', '[]', NULL, NULL, '2027-01-03 01:54:53.209826+00', '2027-01-03 01:54:53.516271+00', NULL, false, false, NULL, false),
	(6, 'done', NULL, NULL, NULL, 'opwatch', 'muted', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	3786e71436e6d26e2c8b3b105cebbb8787b15e393adc96cad27a9f32e96e5d18', NULL, 8, 8, '{"pass":8}', '{"pass":8}', '[]', NULL, NULL, '2027-01-03 01:54:47.988485+00', '2027-01-03 01:54:48.168725+00', NULL, false, false, NULL, false),
	(23, 'done', NULL, NULL, 's', 'opwatch', 'vanished', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	e886e144409f3ebcee827214b26eefbbf0fcd2c466325f4768a3d6c35219acdd', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-03 01:55:05.20183+00', '2027-01-03 01:55:05.453795+00', NULL, false, false, NULL, false),
	(17, 'done', NULL, NULL, NULL, 'opwatch', 'dropped', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	1f07d207e41e7b09ee1d20b49cf2c63ca5d9361c271c501a48afeca1070b20fa', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2027-01-03 01:54:59.709532+00', '2027-01-03 01:54:59.97329+00', NULL, false, false, NULL, false),
	(14, 'done', NULL, NULL, NULL, 'opwatch', 'excluded', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	20ddda897267c09b6946bbb1d9fbd671eb927db585219e1a696edd72c73d1fc2', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-03 01:54:57.3419+00', '2027-01-03 01:54:57.555201+00', NULL, false, false, NULL, false),
	(11, 'done', NULL, NULL, NULL, 'opwatch', 'recovered', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	32971ebf8a1c9e52258265ebdae254c9956c9dd5d9df17bb816c991d97948073', NULL, 8, 8, '{"pass":8}', '{"pass":8}', '[]', NULL, NULL, '2027-01-03 01:54:54.110224+00', '2027-01-03 01:54:54.428393+00', NULL, false, false, NULL, false),
	(20, 'done', NULL, NULL, NULL, 'opwatch', 'output', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	c0aca7e0fef64a1d0f4c2f09ee7e987eb90bbd649e1100672d45b1875715a13d', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-03 01:55:02.68768+00', '2027-01-03 01:55:02.929844+00', NULL, false, false, NULL, false),
	(15, 'done', NULL, NULL, NULL, 'opwatch', 'excluded', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	ae37bf62df7f7be6325a22b596ff0801e24cf5b16d6711f535aab6c3210111b6', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2027-01-03 01:54:57.850465+00', '2027-01-03 01:54:57.926837+00', NULL, false, false, NULL, false),
	(18, 'done', NULL, NULL, NULL, 'opwatch', 'dropped', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	b3e79e8ee37b0e99e5215b4f70593d0d6cc19b20cdd5e282bbc0930c9430700e', NULL, 1, 1, '{"unsupported":1}', '{"unsupported":1}', '[]', NULL, NULL, '2027-01-03 01:55:00.647671+00', '2027-01-03 01:55:00.909346+00', NULL, false, false, NULL, false),
	(22, 'done', NULL, NULL, 's', 'opwatch', 'vanished', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	acad05f50bc201bdc3c201f33a4cab9d349262cde59cac91c4dce947dca5e1dc', NULL, 2, 2, '{"pass":2}', '{"pass":2}', '[]', NULL, NULL, '2027-01-03 01:55:04.677587+00', '2027-01-03 01:55:04.834385+00', NULL, false, false, NULL, false),
	(25, 'done', NULL, NULL, NULL, 'opwatch', 'plans', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	72460443306dcbb7e6b9b4c237ec73d76f8bcb205d4230b72c6290ff4de88e98', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '["Plans no longer offered for softmax: eng1"]', NULL, NULL, '2027-01-03 01:55:06.79096+00', '2027-01-03 01:55:06.969283+00', NULL, false, false, NULL, false),
	(21, 'done', NULL, NULL, NULL, 'opwatch', 'empty', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	24827f071f66520553f5afe6fb219b349a9c25a0cdfb5fab521b7d22ed606a4c', NULL, 1, 1, '{"skipped":1}', '{"skipped":1}', '[]', NULL, NULL, '2027-01-03 01:55:03.606648+00', '2027-01-03 01:55:03.818084+00', NULL, false, false, NULL, false),
	(24, 'done', NULL, NULL, NULL, 'opwatch', 'plans', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	a36691d8b32a20bdb1816c1dc150e5f933b5e4edbee2591e54e51f15966afaa7', NULL, 2, 2, '{"pass":1,"fail":1}', '{"pass":1,"fail":1}', '[]', NULL, NULL, '2027-01-03 01:55:06.041887+00', '2027-01-03 01:55:06.22972+00', NULL, false, false, NULL, false),
	(26, 'done', NULL, NULL, NULL, 'opwatch', 'untracked', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	c4db03bc41687cacda6786fa4d49187c64023244f9f7fb60b0a0939f78957346', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2027-01-03 01:55:07.34635+00', '2027-01-03 01:55:07.517271+00', NULL, false, false, NULL, false),
	(30, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-03 01:55:12.166145+00', '2027-01-03 01:55:12.609734+00', NULL, false, false, NULL, false),
	(27, 'done', NULL, NULL, NULL, 'opwatch', 'archived', 'idle', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	747577db14a4574e4960f503241faa9d52752fd03c2c8f3f1d06ac0f041fe474', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2027-01-03 01:55:08.081173+00', '2026-11-20 01:53:57+00', NULL, false, false, NULL, false),
	(31, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-03 01:55:12.970173+00', '2027-01-03 01:55:13.589694+00', NULL, false, false, NULL, false),
	(28, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-03 01:55:08.83871+00', '2027-01-03 01:55:09.729993+00', NULL, false, false, NULL, false),
	(29, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-03 01:55:11.321526+00', '2027-01-03 01:55:11.8428+00', NULL, false, false, NULL, false),
	(32, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-03 01:55:13.925541+00', '2027-01-03 01:55:14.413684+00', NULL, false, false, NULL, false),
	(33, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, '[16]', '2027-01-03 01:55:14.799369+00', '2027-01-03 01:55:15.617236+00', NULL, false, false, NULL, false),
	(34, 'done', NULL, NULL, 'layer', 'opwatch', NULL, 'files', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	a36ed1296434d95d9cf2cf0c0df72bffa8995985d3b9e665700b31b5529d6b89', NULL, 16, 16, '{"pass":11,"fail":3,"unsupported":2}', '{"pass":11,"fail":2,"known":1,"unsupported":2}', '[]', NULL, NULL, '2027-01-03 01:55:17.249263+00', '2027-01-03 01:55:17.39968+00', NULL, false, false, NULL, false),
	(35, 'queued', NULL, 'No worker matches: no live worker has numpy.', 'layer', NULL, 'numpy', 'files', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'once', 'dcc6a41230947cc950caee03f39e2738f3d3d4010cad34b78974a78205785d60', 7, 0, '{}', '{}', '[]', NULL, NULL, '2027-01-03 01:55:17.946585+00', NULL, NULL, false, false, 1, false);
INSERT INTO public.schedules VALUES
	(1, 'nightly', '0 2 * * *', 'UTC', '{"backend":"numpy","suite":"layer","suite_revision":null,"cases":null,"explore":null,"track":"files","all_plans":false,"cuda_graph":false,"device":null,"host":null,"environment":"default","ops":null,"dtypes":null,"commit":null,"labels":{}}', NULL);
INSERT INTO public.series VALUES
	(17, '4b50be58f6c35b5d', 'mine', '', 'CPU: AMD EPYC', 'files', 'swiglu.backward', true, 96, 'unsupported'),
	(1, 'ad0d62be6539a683', 'accepted', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 13, 'pass'),
	(18, '4b50be58f6c35b5d', 'numpy', '', 'CPU: AMD EPYC', 'files', 'swiglu.backward', true, 103, 'pass'),
	(19, '5aa9f6e1d29ce579', 'mine', '', 'CPU: AMD EPYC', 'files', 'relu', true, 88, 'pass'),
	(2, 'ad0d62be6539a683', 'acknowledged', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 16, 'fail'),
	(20, '5aa9f6e1d29ce579', 'numpy', '', 'CPU: AMD EPYC', 'files', 'relu', true, 97, 'pass'),
	(3, 'ad0d62be6539a683', 'muted', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 29, 'pass'),
	(21, '5ecb7497b1883eb6', 'mine', '', 'CPU: AMD EPYC', 'files', 'tanh', true, 92, 'pass'),
	(22, '5ecb7497b1883eb6', 'mine', 'plain', 'CPU: AMD EPYC', 'files', 'tanh', true, 93, 'pass'),
	(4, 'ad0d62be6539a683', 'worsened', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 47, 'pass'),
	(23, '5ecb7497b1883eb6', 'mine', 'tiled', 'CPU: AMD EPYC', 'files', 'tanh', true, 94, 'fail'),
	(24, '5ecb7497b1883eb6', 'numpy', '', 'CPU: AMD EPYC', 'files', 'tanh', true, 101, 'pass'),
	(5, 'ad0d62be6539a683', 'recovered', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 65, 'pass'),
	(25, '6d379522e75aef14', 'mine', '', 'CPU: AMD EPYC', 'files', 'relu', true, 91, 'known'),
	(26, '6d379522e75aef14', 'numpy', '', 'CPU: AMD EPYC', 'files', 'relu', true, 100, 'pass'),
	(6, 'ad0d62be6539a683', 'excluded', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 66, 'pass'),
	(27, '70a0178778d1bc5e', 'mine', '', 'CPU: AMD EPYC', 'files', 'relu', true, 90, 'fail'),
	(28, '70a0178778d1bc5e', 'numpy', '', 'CPU: AMD EPYC', 'files', 'relu', true, 99, 'pass'),
	(7, 'ad0d62be6539a683', 'dropped', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 70, 'unsupported'),
	(29, '8ce3d9dbc3f29607', 'mine', '', 'CPU: AMD EPYC', 'files', 'swiglu', true, 95, 'unsupported'),
	(8, 'ad0d62be6539a683', 'output', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 72, 'pass'),
	(9, 'ad0d62be6539a683', 'empty', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 73, 'skipped'),
	(30, '8ce3d9dbc3f29607', 'numpy', '', 'CPU: AMD EPYC', 'files', 'swiglu', true, 102, 'pass'),
	(11, 'fdda08fcd777e2b2', 'vanished', '', 'NVIDIA H100 80GB HBM3', 'main', 'gelu', false, 75, 'pass'),
	(10, '5aa9f6e1d29ce579', 'vanished', '', 'NVIDIA H100 80GB HBM3', 'main', 'relu', false, 76, 'pass'),
	(31, 'a2f00d3ce421c187', 'mine', '', 'CPU: AMD EPYC', 'files', 'relu', true, 89, 'pass'),
	(13, 'ad0d62be6539a683', 'plans', 'eng1', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 78, 'fail'),
	(12, 'ad0d62be6539a683', 'plans', 'eng0', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 79, 'pass'),
	(14, 'ad0d62be6539a683', 'untracked', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 80, 'fail'),
	(15, 'ad0d62be6539a683', 'archived', '', 'NVIDIA H100 80GB HBM3', 'idle', 'softmax', false, 81, 'fail'),
	(32, 'a2f00d3ce421c187', 'numpy', '', 'CPU: AMD EPYC', 'files', 'relu', true, 98, 'pass'),
	(16, 'ad0d62be6539a683', 'cudnn', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 87, 'pass');
INSERT INTO public.steps VALUES
	('6fc1e26d627f615604fc518b', NULL, NULL, '{"5aa9f6e1d29ce579":1,"a2f00d3ce421c187":1,"70a0178778d1bc5e":1,"6d379522e75aef14":1,"5ecb7497b1883eb6":2}'),
	('761f0ece36093793f0628582', 'One prompt', 0.97, '{"5aa9f6e1d29ce579":3,"a2f00d3ce421c187":3,"70a0178778d1bc5e":3,"6d379522e75aef14":3}');
INSERT INTO public.suite_revisions VALUES
	(1, 'layer', 1, true, 'description = "A layer, and its two uses"
grid.dtype = ["float32", "bfloat16"]
[model.prefill]
description = "One prompt"
coverage = 0.97
[model.decode]
[[case]]
op = "relu"
grid.x = [[2], [2, 5]]
calls = { prefill = 3, decode = 1 }
[[case]]
op = "tanh"
x = [2, 4]
layout = "strided"
dtype = "float32"
calls = { decode = 2 }
[[case]]
grid.op = ["swiglu", "swiglu.backward"]
x = [2, 6]
dtype = "float32"
source = "https://example.com/issues/1"
', 'A layer, and its two uses', 7, '["5aa9f6e1d29ce579","a2f00d3ce421c187","70a0178778d1bc5e","6d379522e75aef14","5ecb7497b1883eb6","8ce3d9dbc3f29607","4b50be58f6c35b5d"]', '2027-01-03 01:55:17.149739+00');
INSERT INTO public.thresholds VALUES
	(1, NULL, 'relu', 0.2);
INSERT INTO public.tracked_cases VALUES
	(1, 'untracked', 'main', 'ad0d62be6539a683', 'softmax', false, '{}', 26, '2027-01-03 01:55:07.930696+00', '2027-01-03 01:55:07.97757+00');
INSERT INTO public.workers VALUES
	('a', 'box', 'GPU-a', NULL, '[]', '2027-01-03 02:05:14.73125+00');
SELECT pg_catalog.setval('public.alert_events_id_seq', 10, true);
SELECT pg_catalog.setval('public.alerts_id_seq', 16, true);
SELECT pg_catalog.setval('public.drains_id_seq', 1, true);
SELECT pg_catalog.setval('public.exclusions_id_seq', 1, true);
SELECT pg_catalog.setval('public.jobs_id_seq', 8, true);
SELECT pg_catalog.setval('public.messages_id_seq', 17, true);
SELECT pg_catalog.setval('public.models_id_seq', 4, true);
SELECT pg_catalog.setval('public.mutes_id_seq', 4, true);
SELECT pg_catalog.setval('public.op_days_id_seq', 48, true);
SELECT pg_catalog.setval('public.output_watches_id_seq', 1, true);
SELECT pg_catalog.setval('public.remeasurements_id_seq', 3, true);
SELECT pg_catalog.setval('public.results_id_seq', 103, true);
SELECT pg_catalog.setval('public.runs_id_seq', 35, true);
SELECT pg_catalog.setval('public.schedules_id_seq', 1, true);
SELECT pg_catalog.setval('public.series_id_seq', 32, true);
SELECT pg_catalog.setval('public.suite_revisions_id_seq', 1, true);
SELECT pg_catalog.setval('public.thresholds_id_seq', 1, true);
SELECT pg_catalog.setval('public.tokens_id_seq', 1, false);
SELECT pg_catalog.setval('public.tracked_cases_id_seq', 1, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.alert_events
    ADD CONSTRAINT pk_alert_events PRIMARY KEY (id);
ALTER TABLE ONLY public.alert_members
    ADD CONSTRAINT pk_alert_members PRIMARY KEY (alert_id, series_id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT pk_alerts PRIMARY KEY (id);
ALTER TABLE ONLY public.archived_tracks
    ADD CONSTRAINT pk_archived_tracks PRIMARY KEY (track);
ALTER TABLE ONLY public.cases
    ADD CONSTRAINT pk_cases PRIMARY KEY (id);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT pk_deliveries PRIMARY KEY (message_id, target);
ALTER TABLE ONLY public.drains
    ADD CONSTRAINT pk_drains PRIMARY KEY (id);
ALTER TABLE ONLY public.environments
    ADD CONSTRAINT pk_environments PRIMARY KEY (id);
ALTER TABLE ONLY public.exclusions
    ADD CONSTRAINT pk_exclusions PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT pk_jobs PRIMARY KEY (id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT pk_messages PRIMARY KEY (id);
ALTER TABLE ONLY public.models
    ADD CONSTRAINT pk_models PRIMARY KEY (id);
ALTER TABLE ONLY public.mutes
    ADD CONSTRAINT pk_mutes PRIMARY KEY (id);
ALTER TABLE ONLY public.offers
    ADD CONSTRAINT pk_offers PRIMARY KEY (worker_name, environment, backend);
ALTER TABLE ONLY public.op_days
    ADD CONSTRAINT pk_op_days PRIMARY KEY (id);
ALTER TABLE ONLY public.output_watches
    ADD CONSTRAINT pk_output_watches PRIMARY KEY (id);
ALTER TABLE ONLY public.plans
    ADD CONSTRAINT pk_plans PRIMARY KEY (series_id);
ALTER TABLE ONLY public.remeasurements
    ADD CONSTRAINT pk_remeasurements PRIMARY KEY (id);
ALTER TABLE ONLY public.results
    ADD CONSTRAINT pk_results PRIMARY KEY (id);
ALTER TABLE ONLY public.retirements
    ADD CONSTRAINT pk_retirements PRIMARY KEY (series_id);
ALTER TABLE ONLY public.run_models
    ADD CONSTRAINT pk_run_models PRIMARY KEY (run_id, model_id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT pk_runs PRIMARY KEY (id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT pk_schedules PRIMARY KEY (id);
ALTER TABLE ONLY public.series
    ADD CONSTRAINT pk_series PRIMARY KEY (id);
ALTER TABLE ONLY public.steps
    ADD CONSTRAINT pk_steps PRIMARY KEY (id);
ALTER TABLE ONLY public.suite_revisions
    ADD CONSTRAINT pk_suite_revisions PRIMARY KEY (id);
ALTER TABLE ONLY public.thresholds
    ADD CONSTRAINT pk_thresholds PRIMARY KEY (id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT pk_tokens PRIMARY KEY (id);
ALTER TABLE ONLY public.tracked_cases
    ADD CONSTRAINT pk_tracked_cases PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT pk_workers PRIMARY KEY (name);
ALTER TABLE ONLY public.drains
    ADD CONSTRAINT uq_drains_node UNIQUE (node);
ALTER TABLE ONLY public.models
    ADD CONSTRAINT uq_models_suite UNIQUE (suite, name);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT uq_runs_idempotency_key UNIQUE (idempotency_key);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT uq_schedules_name UNIQUE (name);
ALTER TABLE ONLY public.series
    ADD CONSTRAINT uq_series_case_id UNIQUE (case_id, backend, variant, device, track);
ALTER TABLE ONLY public.suite_revisions
    ADD CONSTRAINT uq_suite_revisions_name UNIQUE (name, revision);
ALTER TABLE ONLY public.thresholds
    ADD CONSTRAINT uq_thresholds_op UNIQUE (op);
ALTER TABLE ONLY public.thresholds
    ADD CONSTRAINT uq_thresholds_series_id UNIQUE (series_id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT uq_tokens_digest UNIQUE (digest);
ALTER TABLE ONLY public.tracked_cases
    ADD CONSTRAINT uq_tracked_cases_backend UNIQUE (backend, track, case_id);
CREATE INDEX ix_alert_events_alert_id ON public.alert_events USING btree (alert_id);
CREATE INDEX ix_alert_members_evidence_id ON public.alert_members USING btree (evidence_id);
CREATE INDEX ix_alert_members_first_bad_id ON public.alert_members USING btree (first_bad_id);
CREATE INDEX ix_alert_members_last_good_id ON public.alert_members USING btree (last_good_id);
CREATE INDEX ix_alert_members_series_id ON public.alert_members USING btree (series_id);
CREATE INDEX ix_alerts_first_bad_id ON public.alerts USING btree (first_bad_id);
CREATE INDEX ix_alerts_last_good_id ON public.alerts USING btree (last_good_id);
CREATE INDEX ix_alerts_state ON public.alerts USING btree (state, id);
CREATE INDEX ix_deliveries_target ON public.deliveries USING btree (target, next_attempt_at);
CREATE INDEX ix_environments_stack ON public.environments USING btree (stack);
CREATE INDEX ix_jobs_run_id ON public.jobs USING btree (run_id);
CREATE INDEX ix_jobs_state ON public.jobs USING btree (state, priority, id);
CREATE INDEX ix_messages_alert_id ON public.messages USING btree (alert_id);
CREATE INDEX ix_messages_state ON public.messages USING btree (state);
CREATE INDEX ix_mutes_until ON public.mutes USING btree (until);
CREATE INDEX ix_op_days_track ON public.op_days USING btree (track, day);
CREATE INDEX ix_remeasurements_result_id ON public.remeasurements USING btree (result_id);
CREATE INDEX ix_remeasurements_run_id ON public.remeasurements USING btree (run_id);
CREATE INDEX ix_results_environment_id ON public.results USING btree (environment_id);
CREATE INDEX ix_results_run_id ON public.results USING btree (run_id, "position", id);
CREATE INDEX ix_results_series_id ON public.results USING btree (series_id, measured_at, id) INCLUDE (run_id, environment_id, outcome, median_s, disturbed, timing_method, bits);
CREATE INDEX ix_run_models_model_id ON public.run_models USING btree (model_id, run_id);
CREATE INDEX ix_runs_schedule_id ON public.runs USING btree (schedule_id, ended_at);
CREATE INDEX ix_runs_suite ON public.runs USING btree (suite, backend, track, id);
CREATE INDEX ix_series_track ON public.series USING btree (track, op, id);
ALTER TABLE ONLY public.alert_events
    ADD CONSTRAINT fk_alert_events_alert_id FOREIGN KEY (alert_id) REFERENCES public.alerts(id);
ALTER TABLE ONLY public.alert_members
    ADD CONSTRAINT fk_alert_members_alert_id FOREIGN KEY (alert_id) REFERENCES public.alerts(id);
ALTER TABLE ONLY public.alert_members
    ADD CONSTRAINT fk_alert_members_evidence_id FOREIGN KEY (evidence_id) REFERENCES public.results(id);
ALTER TABLE ONLY public.alert_members
    ADD CONSTRAINT fk_alert_members_first_bad_id FOREIGN KEY (first_bad_id) REFERENCES public.results(id);
ALTER TABLE ONLY public.alert_members
    ADD CONSTRAINT fk_alert_members_last_good_id FOREIGN KEY (last_good_id) REFERENCES public.results(id);
ALTER TABLE ONLY public.alert_members
    ADD CONSTRAINT fk_alert_members_series_id FOREIGN KEY (series_id) REFERENCES public.series(id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT fk_alerts_first_bad_id FOREIGN KEY (first_bad_id) REFERENCES public.results(id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT fk_alerts_last_good_id FOREIGN KEY (last_good_id) REFERENCES public.results(id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT fk_alerts_run_id FOREIGN KEY (run_id) REFERENCES public.runs(id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT fk_alerts_schedule_id FOREIGN KEY (schedule_id) REFERENCES public.schedules(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT fk_deliveries_message_id FOREIGN KEY (message_id) REFERENCES public.messages(id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT fk_jobs_run_id FOREIGN KEY (run_id) REFERENCES public.runs(id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT fk_messages_alert_id FOREIGN KEY (alert_id) REFERENCES public.alerts(id);
ALTER TABLE ONLY public.mutes
    ADD CONSTRAINT fk_mutes_alert_id FOREIGN KEY (alert_id) REFERENCES public.alerts(id);
ALTER TABLE ONLY public.mutes
    ADD CONSTRAINT fk_mutes_series_id FOREIGN KEY (series_id) REFERENCES public.series(id);
ALTER TABLE ONLY public.offers
    ADD CONSTRAINT fk_offers_worker_name FOREIGN KEY (worker_name) REFERENCES public.workers(name);
ALTER TABLE ONLY public.output_watches
    ADD CONSTRAINT fk_output_watches_series_id FOREIGN KEY (series_id) REFERENCES public.series(id);
ALTER TABLE ONLY public.plans
    ADD CONSTRAINT fk_plans_series_id FOREIGN KEY (series_id) REFERENCES public.series(id);
ALTER TABLE ONLY public.remeasurements
    ADD CONSTRAINT fk_remeasurements_environment_id FOREIGN KEY (environment_id) REFERENCES public.environments(id);
ALTER TABLE ONLY public.remeasurements
    ADD CONSTRAINT fk_remeasurements_result_id FOREIGN KEY (result_id) REFERENCES public.results(id);
ALTER TABLE ONLY public.remeasurements
    ADD CONSTRAINT fk_remeasurements_run_id FOREIGN KEY (run_id) REFERENCES public.runs(id);
ALTER TABLE ONLY public.results
    ADD CONSTRAINT fk_results_environment_id FOREIGN KEY (environment_id) REFERENCES public.environments(id);
ALTER TABLE ONLY public.results
    ADD CONSTRAINT fk_results_run_id FOREIGN KEY (run_id) REFERENCES public.runs(id);
ALTER TABLE ONLY public.results
    ADD CONSTRAINT fk_results_series_id FOREIGN KEY (series_id) REFERENCES public.series(id);
ALTER TABLE ONLY public.retirements
    ADD CONSTRAINT fk_retirements_series_id FOREIGN KEY (series_id) REFERENCES public.series(id);
ALTER TABLE ONLY public.run_models
    ADD CONSTRAINT fk_run_models_model_id FOREIGN KEY (model_id) REFERENCES public.models(id);
ALTER TABLE ONLY public.run_models
    ADD CONSTRAINT fk_run_models_run_id FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.run_models
    ADD CONSTRAINT fk_run_models_step_id FOREIGN KEY (step_id) REFERENCES public.steps(id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT fk_runs_schedule_id FOREIGN KEY (schedule_id) REFERENCES public.schedules(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.series
    ADD CONSTRAINT fk_series_case_id FOREIGN KEY (case_id) REFERENCES public.cases(id);
ALTER TABLE ONLY public.thresholds
    ADD CONSTRAINT fk_thresholds_series_id FOREIGN KEY (series_id) REFERENCES public.series(id);
ALTER TABLE ONLY public.tracked_cases
    ADD CONSTRAINT fk_tracked_cases_case_id FOREIGN KEY (case_id) REFERENCES public.cases(id);
ALTER TABLE ONLY public.tracked_cases
    ADD CONSTRAINT fk_tracked_cases_run_id FOREIGN KEY (run_id) REFERENCES public.runs(id);
