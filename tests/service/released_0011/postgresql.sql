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
	(1, 1, 'accepted', NULL, '2027-01-02 16:24:37.629902+00', 'The price of the new layout.', NULL, NULL, NULL, NULL),
	(2, 2, 'acknowledged', NULL, '2027-01-02 16:24:38.475227+00', 'Zoë is on it.', NULL, NULL, NULL, '2027-01-02 16:24:38.524456+00'),
	(3, 3, 'noted', NULL, '2027-01-02 16:24:39.104562+00', 'Slight.', NULL, NULL, NULL, NULL),
	(4, 3, 'muted', NULL, '2027-01-02 16:24:39.205443+00', 'Not now.', NULL, '2027-04-02 16:24:39.163076+00', NULL, NULL),
	(5, 3, 'muted', NULL, '2027-01-02 16:24:39.45122+00', 'Not now.', NULL, '2027-04-02 16:24:39.436001+00', NULL, NULL),
	(6, 4, 'acknowledged', NULL, '2027-01-02 16:24:40.264045+00', NULL, NULL, NULL, NULL, NULL),
	(7, 4, 'worsened', NULL, '2027-01-02 16:24:40.450877+00', NULL, NULL, NULL, NULL, NULL),
	(8, 5, 'accepted', NULL, '2027-01-02 16:24:41.156005+00', 'For now.', NULL, NULL, NULL, NULL),
	(9, 8, 'accepted', NULL, '2027-01-02 16:24:43.26735+00', NULL, NULL, NULL, NULL, NULL),
	(10, 10, 'acknowledged', NULL, '2027-01-02 16:24:43.971941+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.alert_members VALUES
	(1, 1, 'slower', 9, 8, NULL, '4f53cda18c2baa0c', 'box', 9.999999999999997e-06, 1.9999999999999998e-05, '2026-12-30 00:24:17+00', NULL, false, 1.9999999999999998e-05, NULL, NULL),
	(2, 2, 'wrong', 15, 14, NULL, '4f53cda18c2baa0c', 'box', NULL, NULL, '2026-12-29 17:24:17+00', NULL, false, NULL, NULL, NULL),
	(3, 3, 'slower', 25, 24, NULL, '4f53cda18c2baa0c', 'box', 9.999999999999997e-06, 1.3000000000000001e-05, '2026-12-30 00:24:17+00', NULL, false, 1.3000000000000001e-05, NULL, NULL),
	(4, 4, 'slower', 38, 37, NULL, '4f53cda18c2baa0c', 'box', 9.999999999999997e-06, 2.9999999999999977e-05, '2026-12-30 00:24:17+00', NULL, false, 2.9999999999999977e-05, NULL, NULL),
	(5, 5, 'slower', 56, 55, NULL, '4f53cda18c2baa0c', 'box', 9.999999999999997e-06, 1.9999999999999998e-05, '2026-12-30 00:24:17+00', '2026-12-30 09:24:17+00', false, 1.9999999999999998e-05, NULL, NULL),
	(6, 6, 'wrong', 67, 66, NULL, '4f53cda18c2baa0c', 'sick', NULL, NULL, '2026-12-29 17:24:17+00', '2026-12-29 17:24:17+00', false, NULL, NULL, NULL),
	(8, 7, 'not_run', 70, 69, NULL, '4f53cda18c2baa0c', 'box', NULL, NULL, '2026-12-29 18:24:17+00', NULL, false, NULL, NULL, NULL),
	(7, 7, 'wrong', 69, 68, NULL, '4f53cda18c2baa0c', 'box', NULL, NULL, '2026-12-29 17:24:17+00', '2026-12-29 18:24:17.000001+00', false, NULL, NULL, NULL),
	(9, 8, 'output_changed', 72, 71, NULL, '4f53cda18c2baa0c', 'box', NULL, NULL, '2026-12-29 17:24:17+00', NULL, false, NULL, NULL, '1:a'),
	(11, 11, 'vanished', NULL, 75, NULL, '4f53cda18c2baa0c', NULL, NULL, NULL, '2026-12-29 16:24:17+00', NULL, false, NULL, NULL, NULL),
	(12, 13, 'wrong', 78, NULL, NULL, '4f53cda18c2baa0c', NULL, NULL, NULL, '2026-12-29 16:24:17+00', '2026-12-29 16:24:17.000001+00', false, NULL, NULL, NULL),
	(13, 14, 'wrong', 80, NULL, NULL, '4f53cda18c2baa0c', 'box', NULL, NULL, '2026-12-29 16:24:17+00', '2026-12-29 16:24:17.000001+00', false, NULL, NULL, NULL),
	(14, 15, 'wrong', 81, NULL, NULL, '4f53cda18c2baa0c', 'box', NULL, NULL, '2026-12-29 16:24:17+00', '2026-12-29 16:24:17.000001+00', false, NULL, NULL, NULL),
	(15, 16, 'slower', 87, 86, 87, '6f93cbe67bb855b0', 'GPU-a', 1, 2, '2027-01-02 16:24:48.65175+00', NULL, false, 2, NULL, NULL);
INSERT INTO public.alerts VALUES
	(1, 'performance', 'slower', 'accepted', 'major', 'softmax got 2.0× slower on accepted', NULL, 'The price of the new layout.', 'accepted', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 2, 1, 8, 9, '{}', true, '2027-01-02 16:24:35.773828+00', '2026-12-30 04:24:17+00', NULL),
	(8, 'coverage', 'not_run', 'accepted', 'major', 'softmax stopped running on dropped', NULL, NULL, 'dropped', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 18, 1, 69, 70, '{}', true, '2027-01-02 16:24:43.023351+00', '2026-12-29 18:24:17+00', NULL),
	(7, 'correctness', 'wrong', 'resolved', 'critical', 'softmax went wrong on dropped', NULL, NULL, 'dropped', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 17, 1, 68, 69, '{}', true, '2027-01-02 16:24:42.708541+00', '2026-12-29 18:24:17+00', '2027-01-02 16:24:43.288276+00'),
	(2, 'correctness', 'wrong', 'acknowledged', 'critical', 'softmax went wrong on acknowledged', NULL, 'Zoë is on it.', 'acknowledged', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 4, 1, 14, 15, '{}', true, '2027-01-02 16:24:38.034861+00', '2026-12-29 18:24:17+00', NULL),
	(9, 'output', 'output_changed', 'open', 'minor', 'The output of softmax changed on output', NULL, NULL, 'output', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 20, 1, 71, 72, '{}', true, '2027-01-02 16:24:43.42951+00', '2026-12-29 17:24:17+00', NULL),
	(3, 'performance', 'slower', 'open', 'major', 'softmax got 30% slower on muted', NULL, 'Slight.', 'muted', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 7, 1, 24, 25, '{}', true, '2027-01-02 16:24:38.874427+00', '2026-12-30 04:24:17+00', NULL),
	(10, 'coverage', 'nothing_ran', 'acknowledged', 'major', 'Run 21 executed nothing on empty', 'Every case was skipped or unsupported.', NULL, 'empty', NULL, 'main', NULL, NULL, 21, 0, NULL, NULL, '{}', true, '2027-01-02 16:24:43.711388+00', '2026-12-29 16:24:17+00', NULL),
	(4, 'performance', 'slower', 'open', 'minor', 'softmax got 10% slower on worsened', NULL, NULL, 'worsened', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 9, 1, 37, 38, '{}', true, '2027-01-02 16:24:39.850912+00', '2026-12-30 09:24:17+00', NULL),
	(11, 'coverage', 'vanished', 'open', 'major', 'Cases of gelu vanished from their suite on vanished', NULL, NULL, 'vanished', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 23, 1, 75, NULL, '{}', true, '2027-01-02 16:24:44.431301+00', '2026-12-29 17:24:17+00', NULL),
	(5, 'performance', 'slower', 'resolved', 'major', 'softmax got 2.0× slower on recovered', NULL, 'For now.', 'recovered', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 12, 1, 55, 56, '{}', true, '2027-01-02 16:24:40.927287+00', '2026-12-30 04:24:17+00', '2027-01-02 16:24:41.375945+00'),
	(6, 'correctness', 'wrong', 'resolved', 'critical', 'softmax went wrong on excluded', NULL, NULL, 'excluded', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 15, 1, 66, 67, '{}', true, '2027-01-02 16:24:41.824721+00', '2026-12-29 17:24:17+00', '2027-01-02 16:24:42.279394+00'),
	(12, 'correctness', 'wrong', 'resolved', 'critical', 'softmax went wrong on plans', NULL, NULL, 'plans', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 24, 1, NULL, 78, '{}', true, '2027-01-02 16:24:44.691341+00', '2026-12-29 16:24:17+00', '2027-01-02 16:24:44.979376+00'),
	(13, 'correctness', 'wrong', 'resolved', 'critical', 'softmax went wrong on untracked', NULL, NULL, 'untracked', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 26, 1, NULL, 80, '{}', true, '2027-01-02 16:24:45.179286+00', '2026-12-29 16:24:17+00', '2027-01-02 16:24:45.376232+00'),
	(14, 'correctness', 'wrong', 'resolved', 'critical', 'softmax went wrong on archived', NULL, NULL, 'archived', 'NVIDIA H100 80GB HBM3', 'idle', NULL, NULL, 27, 1, NULL, 81, '{}', true, '2027-01-02 16:24:45.536795+00', '2026-12-29 16:24:17+00', '2027-01-02 16:24:45.727336+00'),
	(15, 'performance', 'slower', 'open', 'major', 'softmax got 2.0× slower on cudnn', NULL, NULL, 'cudnn', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 33, 1, 86, 87, '{"cudnn":{"before":"9.1","after":"9.2"}}', true, '2027-01-02 16:24:48.89929+00', '2027-01-02 16:24:48.65175+00', NULL);
INSERT INTO public.archived_tracks VALUES
	('idle', '2027-01-02 16:24:45.712284+00');
INSERT INTO public.cases VALUES
	('ad0d62be6539a683', 'softmax x=2×3', '{"op":"softmax","x":[2,3]}', NULL),
	('5aa9f6e1d29ce579', 'relu x=2', '{"op":"relu","x":[2]}', NULL),
	('fdda08fcd777e2b2', 'gelu x=2', '{"op":"gelu","x":[2]}', NULL);
INSERT INTO public.deliveries VALUES
	(1, 'JSON 1', 1, NULL, NULL, '2027-01-02 16:24:37.33893+00'),
	(2, 'JSON 1', 1, NULL, NULL, '2027-01-02 16:24:38.39929+00'),
	(4, 'JSON 1', 1, NULL, NULL, '2027-01-02 16:24:40.14895+00'),
	(5, 'JSON 1', 1, NULL, NULL, '2027-01-02 16:24:41.063124+00'),
	(6, 'JSON 1', 1, NULL, NULL, '2027-01-02 16:24:41.095858+00'),
	(7, 'JSON 1', 1, NULL, NULL, '2027-01-02 16:24:42.088188+00'),
	(10, 'JSON 1', 1, NULL, NULL, '2027-01-02 16:24:49.332938+00'),
	(12, 'JSON 1', 1, NULL, NULL, '2027-01-02 16:24:49.452054+00'),
	(16, 'JSON 1', 1, NULL, NULL, '2027-01-02 16:24:49.578924+00');
INSERT INTO public.environments VALUES
	('834a317a93f7a5d5', '{"host":"box"}', '4f53cda18c2baa0c', 'box', NULL, '2026-12-29 16:24:17+00'),
	('4de6709f04286a8a', '{"host":"sick"}', '4f53cda18c2baa0c', 'sick', NULL, '2026-12-29 17:24:17+00'),
	('4f53cda18c2baa0c', '{}', '4f53cda18c2baa0c', NULL, NULL, '2026-12-29 16:24:17+00'),
	('d1aff66e5664d675', '{"cudnn":"9.1","gpu_uuid":"GPU-a","host":"box"}', '03a81590bcdd8d28', 'box', 'GPU-a', '2027-01-02 16:24:46.078939+00'),
	('0ba6a38115c1f78c', '{"cudnn":"9.2","gpu_uuid":"GPU-a","host":"box"}', '6f93cbe67bb855b0', 'box', 'GPU-a', '2027-01-02 16:24:48.65175+00');
INSERT INTO public.exclusions VALUES
	(1, 'sick', '2026-12-29 16:24:17+00', '2026-12-30 01:24:17+00', 'A loose cable.');
INSERT INTO public.jobs VALUES
	(1, 28, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL, NULL),
	(2, 29, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL, NULL),
	(3, 30, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL, NULL),
	(4, 31, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL, NULL),
	(5, 32, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL, NULL),
	(6, 33, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL, NULL),
	(7, 33, 'done', 'NVIDIA H100 80GB HBM3', 0, 'a', NULL, '2027-01-02 16:39:48.732096+00', false, '["ad0d62be6539a683","ad0d62be6539a683","ad0d62be6539a683"]', '[]', 3, 1, 0, 'a', NULL, NULL, NULL);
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
  Re-measured on GPU-a: 2 s, the median of 3', '/alerts/15', false);
INSERT INTO public.mutes VALUES
	(1, 3, NULL, NULL, '2027-04-02 16:24:39.163076+00', 'Not now.'),
	(2, 3, NULL, NULL, '2027-04-02 16:24:39.436001+00', 'Not now.'),
	(3, NULL, NULL, 'tanh', '2027-04-02 16:24:49.126948+00', 'Not now.');
INSERT INTO public.offers VALUES
	('a', 'default', 'cudnn', true, 'NVIDIA H100 80GB HBM3', NULL, '["softmax"]', '{"cudnn":"9.2","host":"box","gpu_uuid":"GPU-a"}');
INSERT INTO public.op_days VALUES
	(16, 'main', 'accepted', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-29', 1, 0, 1, 0, NULL),
	(17, 'main', 'accepted', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 0, 1, 0.6931471805599454, NULL),
	(18, 'main', 'acknowledged', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-29', 1, 1, 0, 0, NULL),
	(19, 'main', 'muted', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-29', 1, 0, 1, 0, NULL),
	(20, 'main', 'muted', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 0, 1, 0.2623642644674913, NULL),
	(21, 'main', 'worsened', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-29', 1, 0, 1, 0, NULL),
	(22, 'main', 'worsened', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 0, 1, 1.0986122886681091, NULL),
	(23, 'main', 'recovered', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-29', 1, 0, 1, 0, NULL),
	(24, 'main', 'recovered', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-30', 1, 0, 1, 0, NULL),
	(25, 'main', 'excluded', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-29', 1, 0, 0, 0, NULL),
	(28, 'main', 'dropped', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-29', 1, 1, 0, 0, NULL),
	(30, 'main', 'output', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-29', 1, 0, 0, 0, NULL),
	(31, 'main', 'empty', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-29', 0, 0, 0, 0, NULL),
	(32, 'main', 'vanished', 'NVIDIA H100 80GB HBM3', 'gelu', '2026-12-29', 1, 0, 0, 0, NULL),
	(34, 'main', 'vanished', 'NVIDIA H100 80GB HBM3', 'relu', '2026-12-29', 1, 0, 0, 0, NULL),
	(36, 'main', 'plans', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-29', 2, 1, 0, 0, NULL),
	(37, 'main', 'untracked', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-29', 1, 1, 0, 0, NULL),
	(38, 'idle', 'archived', 'NVIDIA H100 80GB HBM3', 'softmax', '2026-12-29', 1, 1, 0, 0, NULL),
	(44, 'main', 'cudnn', 'NVIDIA H100 80GB HBM3', 'softmax', '2027-01-02', 1, 0, 1, 0.6931471805599453, 'cudnn 9.1 → 9.2');
INSERT INTO public.output_watches VALUES
	(1, NULL, 'softmax');
INSERT INTO public.plans VALUES
	(12, true),
	(13, false);
INSERT INTO public.remeasurements VALUES
	(1, 33, 87, '0ba6a38115c1f78c', '2027-01-02 16:24:48.769978+00', 'pass', 2, false, NULL, NULL, NULL),
	(2, 33, 87, '0ba6a38115c1f78c', '2027-01-02 16:24:48.787717+00', 'pass', 2, false, NULL, NULL, NULL),
	(3, 33, 87, '0ba6a38115c1f78c', '2027-01-02 16:24:48.794187+00', 'pass', 2, false, NULL, NULL, NULL);
INSERT INTO public.results VALUES
	(1, 1, 0, 1, '834a317a93f7a5d5', '2026-12-29 16:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(2, 1, 1, 1, '834a317a93f7a5d5', '2026-12-29 17:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(3, 1, 2, 1, '834a317a93f7a5d5', '2026-12-29 18:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(4, 1, 3, 1, '834a317a93f7a5d5', '2026-12-29 19:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(5, 1, 4, 1, '834a317a93f7a5d5', '2026-12-29 20:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(6, 1, 5, 1, '834a317a93f7a5d5', '2026-12-29 21:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(7, 1, 6, 1, '834a317a93f7a5d5', '2026-12-29 22:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(8, 1, 7, 1, '834a317a93f7a5d5', '2026-12-29 23:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(9, 2, 0, 1, '834a317a93f7a5d5', '2026-12-30 00:24:17+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(10, 2, 1, 1, '834a317a93f7a5d5', '2026-12-30 01:24:17+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(11, 2, 2, 1, '834a317a93f7a5d5', '2026-12-30 02:24:17+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(12, 2, 3, 1, '834a317a93f7a5d5', '2026-12-30 03:24:17+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(13, 2, 4, 1, '834a317a93f7a5d5', '2026-12-30 04:24:17+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(14, 3, 0, 2, '834a317a93f7a5d5', '2026-12-29 16:24:17+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(15, 4, 0, 2, '834a317a93f7a5d5', '2026-12-29 17:24:17+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(16, 5, 0, 2, '834a317a93f7a5d5', '2026-12-29 18:24:17+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(17, 6, 0, 3, '834a317a93f7a5d5', '2026-12-29 16:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(18, 6, 1, 3, '834a317a93f7a5d5', '2026-12-29 17:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(19, 6, 2, 3, '834a317a93f7a5d5', '2026-12-29 18:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(20, 6, 3, 3, '834a317a93f7a5d5', '2026-12-29 19:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(21, 6, 4, 3, '834a317a93f7a5d5', '2026-12-29 20:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(22, 6, 5, 3, '834a317a93f7a5d5', '2026-12-29 21:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(23, 6, 6, 3, '834a317a93f7a5d5', '2026-12-29 22:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(24, 6, 7, 3, '834a317a93f7a5d5', '2026-12-29 23:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(25, 7, 0, 3, '834a317a93f7a5d5', '2026-12-30 00:24:17+00', 'pass', 'pass', true, 1.3e-05, false, '{}', NULL, NULL),
	(26, 7, 1, 3, '834a317a93f7a5d5', '2026-12-30 01:24:17+00', 'pass', 'pass', true, 1.3e-05, false, '{}', NULL, NULL),
	(27, 7, 2, 3, '834a317a93f7a5d5', '2026-12-30 02:24:17+00', 'pass', 'pass', true, 1.3e-05, false, '{}', NULL, NULL),
	(28, 7, 3, 3, '834a317a93f7a5d5', '2026-12-30 03:24:17+00', 'pass', 'pass', true, 1.3e-05, false, '{}', NULL, NULL),
	(29, 7, 4, 3, '834a317a93f7a5d5', '2026-12-30 04:24:17+00', 'pass', 'pass', true, 1.3e-05, false, '{}', NULL, NULL),
	(30, 8, 0, 4, '834a317a93f7a5d5', '2026-12-29 16:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(31, 8, 1, 4, '834a317a93f7a5d5', '2026-12-29 17:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(32, 8, 2, 4, '834a317a93f7a5d5', '2026-12-29 18:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(33, 8, 3, 4, '834a317a93f7a5d5', '2026-12-29 19:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(34, 8, 4, 4, '834a317a93f7a5d5', '2026-12-29 20:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(35, 8, 5, 4, '834a317a93f7a5d5', '2026-12-29 21:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(36, 8, 6, 4, '834a317a93f7a5d5', '2026-12-29 22:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(37, 8, 7, 4, '834a317a93f7a5d5', '2026-12-29 23:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(38, 9, 0, 4, '834a317a93f7a5d5', '2026-12-30 00:24:17+00', 'pass', 'pass', true, 1.1e-05, false, '{}', NULL, NULL),
	(39, 9, 1, 4, '834a317a93f7a5d5', '2026-12-30 01:24:17+00', 'pass', 'pass', true, 1.1e-05, false, '{}', NULL, NULL),
	(40, 9, 2, 4, '834a317a93f7a5d5', '2026-12-30 02:24:17+00', 'pass', 'pass', true, 1.1e-05, false, '{}', NULL, NULL),
	(41, 9, 3, 4, '834a317a93f7a5d5', '2026-12-30 03:24:17+00', 'pass', 'pass', true, 1.1e-05, false, '{}', NULL, NULL),
	(42, 9, 4, 4, '834a317a93f7a5d5', '2026-12-30 04:24:17+00', 'pass', 'pass', true, 1.1e-05, false, '{}', NULL, NULL),
	(43, 10, 0, 4, '834a317a93f7a5d5', '2026-12-30 05:24:17+00', 'pass', 'pass', true, 2.9999999999999997e-05, false, '{}', NULL, NULL),
	(44, 10, 1, 4, '834a317a93f7a5d5', '2026-12-30 06:24:17+00', 'pass', 'pass', true, 2.9999999999999997e-05, false, '{}', NULL, NULL),
	(45, 10, 2, 4, '834a317a93f7a5d5', '2026-12-30 07:24:17+00', 'pass', 'pass', true, 2.9999999999999997e-05, false, '{}', NULL, NULL),
	(46, 10, 3, 4, '834a317a93f7a5d5', '2026-12-30 08:24:17+00', 'pass', 'pass', true, 2.9999999999999997e-05, false, '{}', NULL, NULL),
	(47, 10, 4, 4, '834a317a93f7a5d5', '2026-12-30 09:24:17+00', 'pass', 'pass', true, 2.9999999999999997e-05, false, '{}', NULL, NULL),
	(48, 11, 0, 5, '834a317a93f7a5d5', '2026-12-29 16:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(49, 11, 1, 5, '834a317a93f7a5d5', '2026-12-29 17:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(50, 11, 2, 5, '834a317a93f7a5d5', '2026-12-29 18:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(51, 11, 3, 5, '834a317a93f7a5d5', '2026-12-29 19:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(52, 11, 4, 5, '834a317a93f7a5d5', '2026-12-29 20:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(53, 11, 5, 5, '834a317a93f7a5d5', '2026-12-29 21:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(54, 11, 6, 5, '834a317a93f7a5d5', '2026-12-29 22:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(55, 11, 7, 5, '834a317a93f7a5d5', '2026-12-29 23:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(56, 12, 0, 5, '834a317a93f7a5d5', '2026-12-30 00:24:17+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(57, 12, 1, 5, '834a317a93f7a5d5', '2026-12-30 01:24:17+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(58, 12, 2, 5, '834a317a93f7a5d5', '2026-12-30 02:24:17+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(59, 12, 3, 5, '834a317a93f7a5d5', '2026-12-30 03:24:17+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(60, 12, 4, 5, '834a317a93f7a5d5', '2026-12-30 04:24:17+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}', NULL, NULL),
	(61, 13, 0, 5, '834a317a93f7a5d5', '2026-12-30 05:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(62, 13, 1, 5, '834a317a93f7a5d5', '2026-12-30 06:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(63, 13, 2, 5, '834a317a93f7a5d5', '2026-12-30 07:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(64, 13, 3, 5, '834a317a93f7a5d5', '2026-12-30 08:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(65, 13, 4, 5, '834a317a93f7a5d5', '2026-12-30 09:24:17+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}', NULL, NULL),
	(66, 14, 0, 6, '834a317a93f7a5d5', '2026-12-29 16:24:17+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(67, 15, 0, 6, '4de6709f04286a8a', '2026-12-29 17:24:17+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(68, 16, 0, 7, '834a317a93f7a5d5', '2026-12-29 16:24:17+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(69, 17, 0, 7, '834a317a93f7a5d5', '2026-12-29 17:24:17+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(70, 18, 0, 7, '834a317a93f7a5d5', '2026-12-29 18:24:17+00', 'unsupported', 'unsupported', true, NULL, false, '{}', NULL, NULL),
	(71, 19, 0, 8, '834a317a93f7a5d5', '2026-12-29 16:24:17+00', 'pass', 'pass', true, NULL, false, '{"fingerprint":{"inputs":"1","output":"a","deterministic":true}}', NULL, '1:a'),
	(72, 20, 0, 8, '834a317a93f7a5d5', '2026-12-29 17:24:17+00', 'pass', 'pass', true, NULL, false, '{"fingerprint":{"inputs":"1","output":"b","deterministic":true}}', NULL, '1:b'),
	(73, 21, 0, 9, '834a317a93f7a5d5', '2026-12-29 16:24:17+00', 'skipped', 'skipped', true, NULL, false, '{}', NULL, NULL),
	(74, 22, 0, 10, '4f53cda18c2baa0c', '2026-12-29 16:24:17+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(75, 22, 1, 11, '4f53cda18c2baa0c', '2026-12-29 16:24:17+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(76, 23, 0, 10, '4f53cda18c2baa0c', '2026-12-29 17:24:17+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(77, 24, 0, 12, '4f53cda18c2baa0c', '2026-12-29 16:24:17+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(78, 24, 1, 13, '4f53cda18c2baa0c', '2026-12-29 16:24:17+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(79, 25, 0, 12, '4f53cda18c2baa0c', '2026-12-29 17:24:17+00', 'pass', 'pass', true, NULL, false, '{}', NULL, NULL),
	(80, 26, 0, 14, '834a317a93f7a5d5', '2026-12-29 16:24:17+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(81, 27, 0, 15, '834a317a93f7a5d5', '2026-12-29 16:24:17+00', 'fail', 'fail', true, NULL, false, '{}', NULL, NULL),
	(82, 28, 0, 16, 'd1aff66e5664d675', '2027-01-02 16:24:46.078939+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}', NULL, NULL),
	(83, 29, 0, 16, 'd1aff66e5664d675', '2027-01-02 16:24:46.423174+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}', NULL, NULL),
	(84, 30, 0, 16, 'd1aff66e5664d675', '2027-01-02 16:24:46.751632+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}', NULL, NULL),
	(85, 31, 0, 16, 'd1aff66e5664d675', '2027-01-02 16:24:47.043668+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}', NULL, NULL),
	(86, 32, 0, 16, 'd1aff66e5664d675', '2027-01-02 16:24:47.426836+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}', NULL, NULL),
	(87, 33, 0, 16, '0ba6a38115c1f78c', '2027-01-02 16:24:48.65175+00', 'pass', 'pass', true, 2, false, '{"device_kind":"gpu"}', NULL, NULL);
INSERT INTO public.retirements VALUES
	(13, 78),
	(14, 80);
INSERT INTO public.runs VALUES
	(7, 'done', NULL, NULL, NULL, 'opwatch', 'muted', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	72fec254fd5b8820b803410c697dbcb815a0f2d74c603c299a97388e45d9f556', NULL, 5, 5, '{"pass":5}', '{"pass":5}', '[]', NULL, NULL, '2027-01-02 16:24:38.743392+00', '2027-01-02 16:24:38.855418+00', NULL, false, false, NULL, false),
	(1, 'done', NULL, NULL, NULL, 'opwatch', 'accepted', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	46b831711f78d1dd50a5d4377f53fdf3120ff5823e8801d1da288010a14903c1', NULL, 8, 8, '{"pass":8}', '{"pass":8}', '[]', NULL, NULL, '2027-01-02 16:24:35.247589+00', '2027-01-02 16:24:35.423243+00', NULL, false, false, NULL, false),
	(19, 'done', NULL, NULL, NULL, 'opwatch', 'output', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	48d241d554266fd13c6a41083cf645d742e4657907fb6bced1ce0d9b881395ba', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-02 16:24:43.330262+00', '2027-01-02 16:24:43.353962+00', NULL, false, false, NULL, false),
	(12, 'done', NULL, NULL, NULL, 'opwatch', 'recovered', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	8c00e83fa00b9a6a762d9d980cf007aa5292b03d2dab1f57dfe89d2c20fc4253', NULL, 5, 5, '{"pass":5}', '{"pass":5}', '[]', NULL, NULL, '2027-01-02 16:24:40.805225+00', '2027-01-02 16:24:40.903389+00', NULL, false, false, NULL, false),
	(2, 'done', NULL, NULL, NULL, 'opwatch', 'accepted', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	ff027b383dd266e4c839bb0668de374e94b9ca301ad9a0b87d4ae04ed449cdb9', NULL, 5, 5, '{"pass":5}', '{"pass":5}', '[]', NULL, NULL, '2027-01-02 16:24:35.615893+00', '2027-01-02 16:24:35.735339+00', NULL, false, false, NULL, false),
	(8, 'done', NULL, NULL, NULL, 'opwatch', 'worsened', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	b8ded28f5843e30f923772c031406833da7aafb1c810a34e533b5f2d8ef54aaa', NULL, 8, 8, '{"pass":8}', '{"pass":8}', '[]', NULL, NULL, '2027-01-02 16:24:39.497702+00', '2027-01-02 16:24:39.579206+00', NULL, false, false, NULL, false),
	(16, 'done', NULL, NULL, NULL, 'opwatch', 'dropped', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	b10d46b399b50a91377df609bd894bba5a487e5e7ce0a519d884f4e74f13b3e5', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-02 16:24:42.380194+00', '2027-01-02 16:24:42.455778+00', NULL, false, false, NULL, false),
	(3, 'done', NULL, NULL, NULL, 'opwatch', 'acknowledged', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	4bf51cd90c1744cdcc08063259a1fa7acbf821e01ffe38408fb98eca83d1ca35', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-02 16:24:37.708415+00', '2027-01-02 16:24:37.780934+00', NULL, false, false, NULL, false),
	(9, 'done', NULL, NULL, NULL, 'opwatch', 'worsened', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	b13bb96d12be8bf7b112c8d86e6f4eaf60f49ba4aa44bc7abdd9e51c4fe2146f', NULL, 5, 5, '{"pass":5}', '{"pass":5}', '[]', NULL, NULL, '2027-01-02 16:24:39.690817+00', '2027-01-02 16:24:39.7833+00', NULL, false, false, NULL, false),
	(4, 'done', NULL, NULL, NULL, 'opwatch', 'acknowledged', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	c597af9b279442ab1ab173f6837b0bf63f387b4f5483241052727c661c5297bc', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2027-01-02 16:24:37.913006+00', '2027-01-02 16:24:38.016419+00', NULL, false, false, NULL, false),
	(13, 'done', NULL, NULL, NULL, 'opwatch', 'recovered', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	78d0d86fec4fd9cec406a5c0ed9fb8d21a05c1b6c6abc97bd23df12b13249558', NULL, 5, 5, '{"pass":5}', '{"pass":5}', '[]', NULL, NULL, '2027-01-02 16:24:41.267366+00', '2027-01-02 16:24:41.355227+00', NULL, false, false, NULL, false),
	(5, 'done', NULL, NULL, NULL, 'opwatch', 'acknowledged', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	2393bf0153a2e549801648002e1ba1426761776ae5ad2bcb96e1ff276fd4d666', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2027-01-02 16:24:38.21809+00', '2027-01-02 16:24:38.265172+00', NULL, false, false, NULL, false),
	(10, 'done', NULL, NULL, NULL, 'opwatch', 'worsened', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	0eac549e7d985388379d731dd2935bc8f65b83bbd9fa56b629f1b0f8563a2a2d', NULL, 5, 5, '{"pass":5}', '{"pass":5}', '[]', NULL, NULL, '2027-01-02 16:24:40.33612+00', '2027-01-02 16:24:40.419246+00', NULL, false, false, NULL, false),
	(6, 'done', NULL, NULL, NULL, 'opwatch', 'muted', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	95d355531fc5da2802072acac3e3e7b3e1fde2faa3060d5c0479226b25fa5e57', NULL, 8, 8, '{"pass":8}', '{"pass":8}', '[]', NULL, NULL, '2027-01-02 16:24:38.568148+00', '2027-01-02 16:24:38.643163+00', NULL, false, false, NULL, false),
	(23, 'done', NULL, NULL, 's', 'opwatch', 'vanished', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	e7b3cbf0ee528d0a4486d5eb21a839a14e97fb9d1cf93dcd5f606f175ab2b407', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-02 16:24:44.286852+00', '2027-01-02 16:24:44.371722+00', NULL, false, false, NULL, false),
	(17, 'done', NULL, NULL, NULL, 'opwatch', 'dropped', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	15d042052371ba5ba887fe62640a629db2eeeeacba0cb38b7d4953c85a1b2204', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2027-01-02 16:24:42.587349+00', '2027-01-02 16:24:42.683947+00', NULL, false, false, NULL, false),
	(14, 'done', NULL, NULL, NULL, 'opwatch', 'excluded', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	ee3b02c60c956efff2bda959b8fcfca9329a5fa321f0820604adb1b3e719ec32', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-02 16:24:41.483378+00', '2027-01-02 16:24:41.587191+00', NULL, false, false, NULL, false),
	(11, 'done', NULL, NULL, NULL, 'opwatch', 'recovered', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	9b0e7d1673e6df144b542285760a4067e61a0018625b43122adf926db685bee4', NULL, 8, 8, '{"pass":8}', '{"pass":8}', '[]', NULL, NULL, '2027-01-02 16:24:40.576977+00', '2027-01-02 16:24:40.65321+00', NULL, false, false, NULL, false),
	(20, 'done', NULL, NULL, NULL, 'opwatch', 'output', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	ee0a6e42e4bcce2e03ea01cea3095f3a0a7d2ad27ff027a067edd420562348cc', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-02 16:24:43.394413+00', '2027-01-02 16:24:43.420846+00', NULL, false, false, NULL, false),
	(15, 'done', NULL, NULL, NULL, 'opwatch', 'excluded', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	6b4b1eeaae302e1d718bfe4f28b84e4831197f6aea94d2537f5f7ef24aa9e383', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2027-01-02 16:24:41.707375+00', '2027-01-02 16:24:41.799847+00', NULL, false, false, NULL, false),
	(18, 'done', NULL, NULL, NULL, 'opwatch', 'dropped', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	0b78c09b8c3fcaafac128526443b9968bc184d5f33099ad3cff382b3ce5e7c4b', NULL, 1, 1, '{"unsupported":1}', '{"unsupported":1}', '[]', NULL, NULL, '2027-01-02 16:24:42.914407+00', '2027-01-02 16:24:42.999174+00', NULL, false, false, NULL, false),
	(22, 'done', NULL, NULL, 's', 'opwatch', 'vanished', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	b6695190489c2ea57a1555505b6b7d6229afc229a74959d0a2e262094b4a166e', NULL, 2, 2, '{"pass":2}', '{"pass":2}', '[]', NULL, NULL, '2027-01-02 16:24:44.061432+00', '2027-01-02 16:24:44.130851+00', NULL, false, false, NULL, false),
	(25, 'done', NULL, NULL, NULL, 'opwatch', 'plans', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	41c2968dee773ca2d306dee3137c3e4e7fe23c4dc18e3ec5ca1149f0511109f1', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '["Plans no longer offered for softmax: eng1"]', NULL, NULL, '2027-01-02 16:24:44.858337+00', '2027-01-02 16:24:44.939803+00', NULL, false, false, NULL, false),
	(21, 'done', NULL, NULL, NULL, 'opwatch', 'empty', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	b8734f7f77f4bf697806f039e3da61e0e683b0c1045bc1a9bbad6aa3a1a7b694', NULL, 1, 1, '{"skipped":1}', '{"skipped":1}', '[]', NULL, NULL, '2027-01-02 16:24:43.534887+00', '2027-01-02 16:24:43.675195+00', NULL, false, false, NULL, false),
	(24, 'done', NULL, NULL, NULL, 'opwatch', 'plans', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	3a76432eb2f69d02fb493ff34806565de8fb5c71d80c9b711976b1e14f614d18', NULL, 2, 2, '{"pass":1,"fail":1}', '{"pass":1,"fail":1}', '[]', NULL, NULL, '2027-01-02 16:24:44.621793+00', '2027-01-02 16:24:44.671799+00', NULL, false, false, NULL, false),
	(26, 'done', NULL, NULL, NULL, 'opwatch', 'untracked', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	cf1f9e03abad60a7723b57c52b623811dbc9ffdb142f34f1f241679c47075879', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2027-01-02 16:24:45.069518+00', '2027-01-02 16:24:45.151915+00', NULL, false, false, NULL, false),
	(30, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-02 16:24:46.622852+00', '2027-01-02 16:24:46.812057+00', NULL, false, false, NULL, false),
	(27, 'done', NULL, NULL, NULL, 'opwatch', 'archived', 'idle', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	7ccdbf0b0062fdd41a6573ecce850701efdfb11a43f79a031bcffa6ce8d817eb', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2027-01-02 16:24:45.432351+00', '2026-11-19 16:24:17+00', NULL, false, false, NULL, false),
	(31, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-02 16:24:46.936536+00', '2027-01-02 16:24:47.103813+00', NULL, false, false, NULL, false),
	(28, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-02 16:24:45.795062+00', '2027-01-02 16:24:46.137274+00', NULL, false, false, NULL, false),
	(29, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-02 16:24:46.264361+00', '2027-01-02 16:24:46.483168+00', NULL, false, false, NULL, false),
	(32, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2027-01-02 16:24:47.259696+00', '2027-01-02 16:24:47.503208+00', NULL, false, false, NULL, false),
	(33, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, '[16]', '2027-01-02 16:24:47.662842+00', '2027-01-02 16:24:48.852558+00', NULL, false, false, NULL, false);
INSERT INTO public.series VALUES
	(1, 'ad0d62be6539a683', 'accepted', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 13, 'pass'),
	(2, 'ad0d62be6539a683', 'acknowledged', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 16, 'fail'),
	(3, 'ad0d62be6539a683', 'muted', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 29, 'pass'),
	(4, 'ad0d62be6539a683', 'worsened', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 47, 'pass'),
	(5, 'ad0d62be6539a683', 'recovered', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 65, 'pass'),
	(6, 'ad0d62be6539a683', 'excluded', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 66, 'pass'),
	(7, 'ad0d62be6539a683', 'dropped', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 70, 'unsupported'),
	(8, 'ad0d62be6539a683', 'output', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 72, 'pass'),
	(9, 'ad0d62be6539a683', 'empty', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 73, 'skipped'),
	(11, 'fdda08fcd777e2b2', 'vanished', '', 'NVIDIA H100 80GB HBM3', 'main', 'gelu', false, 75, 'pass'),
	(10, '5aa9f6e1d29ce579', 'vanished', '', 'NVIDIA H100 80GB HBM3', 'main', 'relu', false, 76, 'pass'),
	(13, 'ad0d62be6539a683', 'plans', 'eng1', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 78, 'fail'),
	(12, 'ad0d62be6539a683', 'plans', 'eng0', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 79, 'pass'),
	(14, 'ad0d62be6539a683', 'untracked', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 80, 'fail'),
	(15, 'ad0d62be6539a683', 'archived', '', 'NVIDIA H100 80GB HBM3', 'idle', 'softmax', false, 81, 'fail'),
	(16, 'ad0d62be6539a683', 'cudnn', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 87, 'pass');
INSERT INTO public.thresholds VALUES
	(1, NULL, 'relu', 0.2);
INSERT INTO public.tracked_cases VALUES
	(1, 'untracked', 'main', 'ad0d62be6539a683', 'softmax', false, '{}', 26, '2027-01-02 16:24:45.331214+00', '2027-01-02 16:24:45.36331+00');
INSERT INTO public.workers VALUES
	('a', 'box', 'GPU-a', NULL, '[]', '2027-01-02 16:34:47.635353+00');
SELECT pg_catalog.setval('public.alert_events_id_seq', 10, true);
SELECT pg_catalog.setval('public.alerts_id_seq', 15, true);
SELECT pg_catalog.setval('public.drains_id_seq', 1, false);
SELECT pg_catalog.setval('public.exclusions_id_seq', 1, true);
SELECT pg_catalog.setval('public.jobs_id_seq', 7, true);
SELECT pg_catalog.setval('public.messages_id_seq', 16, true);
SELECT pg_catalog.setval('public.models_id_seq', 1, false);
SELECT pg_catalog.setval('public.mutes_id_seq', 3, true);
SELECT pg_catalog.setval('public.op_days_id_seq', 44, true);
SELECT pg_catalog.setval('public.output_watches_id_seq', 1, true);
SELECT pg_catalog.setval('public.remeasurements_id_seq', 3, true);
SELECT pg_catalog.setval('public.results_id_seq', 87, true);
SELECT pg_catalog.setval('public.runs_id_seq', 33, true);
SELECT pg_catalog.setval('public.schedules_id_seq', 1, false);
SELECT pg_catalog.setval('public.series_id_seq', 16, true);
SELECT pg_catalog.setval('public.suite_revisions_id_seq', 1, false);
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
