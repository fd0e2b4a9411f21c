SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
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
    recovered_at timestamp with time zone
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
    explores text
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
    path text NOT NULL
);
CREATE SEQUENCE public.messages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.messages_id_seq OWNED BY public.messages.id;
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
    reason text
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
    details json NOT NULL
)
WITH (autovacuum_vacuum_insert_scale_factor='0.001');
CREATE SEQUENCE public.results_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.results_id_seq OWNED BY public.results.id;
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
    explore json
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
ALTER TABLE ONLY public.alerts ALTER COLUMN id SET DEFAULT nextval('public.alerts_id_seq'::regclass);
ALTER TABLE ONLY public.drains ALTER COLUMN id SET DEFAULT nextval('public.drains_id_seq'::regclass);
ALTER TABLE ONLY public.exclusions ALTER COLUMN id SET DEFAULT nextval('public.exclusions_id_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN id SET DEFAULT nextval('public.jobs_id_seq'::regclass);
ALTER TABLE ONLY public.messages ALTER COLUMN id SET DEFAULT nextval('public.messages_id_seq'::regclass);
ALTER TABLE ONLY public.mutes ALTER COLUMN id SET DEFAULT nextval('public.mutes_id_seq'::regclass);
ALTER TABLE ONLY public.remeasurements ALTER COLUMN id SET DEFAULT nextval('public.remeasurements_id_seq'::regclass);
ALTER TABLE ONLY public.results ALTER COLUMN id SET DEFAULT nextval('public.results_id_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN id SET DEFAULT nextval('public.runs_id_seq'::regclass);
ALTER TABLE ONLY public.schedules ALTER COLUMN id SET DEFAULT nextval('public.schedules_id_seq'::regclass);
ALTER TABLE ONLY public.series ALTER COLUMN id SET DEFAULT nextval('public.series_id_seq'::regclass);
ALTER TABLE ONLY public.thresholds ALTER COLUMN id SET DEFAULT nextval('public.thresholds_id_seq'::regclass);
ALTER TABLE ONLY public.tokens ALTER COLUMN id SET DEFAULT nextval('public.tokens_id_seq'::regclass);
ALTER TABLE ONLY public.tracked_cases ALTER COLUMN id SET DEFAULT nextval('public.tracked_cases_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES
	('0004');
INSERT INTO public.alert_members VALUES
	(1, 1, 'slower', 9, 8, NULL, '6f93cbe67bb855b0', 'nœud', 9.999999999999997e-06, 1.9999999999999998e-05, '2026-12-21 10:08:57.639417+00', NULL),
	(2, 2, 'slower', 22, 21, NULL, '881761d0794f42a1', 'nœud', 9.999999999999997e-06, 1.400000000000001e-05, '2026-12-21 10:08:59.33544+00', NULL),
	(3, 3, 'wrong', 28, 27, NULL, '6f93cbe67bb855b0', 'nœud', NULL, NULL, '2026-12-25 10:09:00.363572+00', '2026-12-26 10:09:01.008895+00'),
	(4, 4, 'not_run', 31, 30, NULL, '6f93cbe67bb855b0', 'nœud', NULL, NULL, '2026-12-25 10:09:01.41172+00', NULL),
	(5, 6, 'vanished', NULL, 33, NULL, '4f53cda18c2baa0c', NULL, NULL, NULL, '2026-12-26 10:09:02.270542+00', NULL),
	(7, 10, 'wrong', 40, 39, NULL, '4f53cda18c2baa0c', 'sick', NULL, NULL, '2026-12-24 10:09:04.892879+00', '2026-12-24 10:09:04.892879+00'),
	(8, 13, 'wrong', 43, NULL, NULL, '399440cc31b27123', 'box', NULL, NULL, '2026-12-26 10:08:24.648232+00', NULL),
	(8, 17, 'wrong', 47, NULL, NULL, '399440cc31b27123', 'box', NULL, NULL, '2026-12-26 10:08:24.683248+00', NULL),
	(9, 19, 'faulty_node', 55, 52, 55, '03a81590bcdd8d28', 'GPU-a', NULL, NULL, '2026-12-26 10:09:10.537065+00', NULL),
	(10, 20, 'flaky', 56, 53, 56, '03a81590bcdd8d28', 'GPU-a', NULL, NULL, '2026-12-26 10:09:13.06492+00', NULL),
	(11, 21, 'disturbed_node', 57, 54, NULL, '03a81590bcdd8d28', 'GPU-b', NULL, NULL, '2026-12-26 10:09:15.462056+00', NULL),
	(12, 22, 'wrong', 60, NULL, 60, '399440cc31b27123', 'box', NULL, NULL, '2026-12-26 10:09:22.416358+00', NULL);
INSERT INTO public.alerts VALUES
	(12, 'correctness', 'wrong', 'open', 'critical', 'relu went wrong on mine', NULL, NULL, 'mine', 'CPU: AMD EPYC', 'main', NULL, NULL, 22, 1, NULL, 60, '{}', true, '2026-12-26 10:09:24.486609+00', '2026-12-26 10:09:22.416358+00', NULL),
	(1, 'performance', 'slower', 'accepted', 'major', 'softmax got 2.0× slower on cudnn', NULL, 'The price of the new layout.', 'cudnn', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 1, 1, 8, 9, '{"cudnn":{"before":"9.1","after":"9.2"}}', true, '2026-12-26 10:08:58.270187+00', '2026-12-25 10:08:57.639443+00', NULL),
	(13, 'coverage', 'schedule', 'open', 'major', 'The scheduled run nightly did not happen', 'No worker matches: no live worker has torch.', NULL, 'torch', NULL, 'main', NULL, 1, NULL, 0, NULL, NULL, '{}', true, '2026-12-26 10:09:39.68245+00', '2026-12-26 10:09:39.674463+00', NULL),
	(2, 'performance', 'slower', 'acknowledged', 'major', 'softmax got 40% slower on cudnn', NULL, 'Zoë''s on it; 100% sure', 'cudnn', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 2, 1, 21, 22, '{"cudnn":{"before":"9.1","after":"9.1.1"}}', true, '2026-12-26 10:08:59.840802+00', '2026-12-25 10:08:59.335468+00', NULL),
	(3, 'correctness', 'wrong', 'resolved', 'critical', 'softmax went wrong on cudnn', NULL, NULL, 'cudnn', 'NVIDIA H100 80GB HBM3', 'pr-7', NULL, NULL, 3, 1, 27, 28, '{}', true, '2026-12-26 10:09:00.670964+00', '2026-12-25 10:09:00.363572+00', '2026-12-26 10:09:01.34603+00'),
	(4, 'coverage', 'not_run', 'open', 'major', 'softmax stopped running on cudnn', NULL, NULL, 'cudnn', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 5, 1, 30, 31, '{}', true, '2026-12-26 10:09:01.924774+00', '2026-12-25 10:09:01.41172+00', NULL),
	(5, 'coverage', 'vanished', 'open', 'major', 'Cases of softmax vanished from their suite on cudnn', NULL, NULL, 'cudnn', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 7, 1, 33, NULL, '{}', true, '2026-12-26 10:09:03.176799+00', '2026-12-26 10:09:02.849061+00', NULL),
	(6, 'coverage', 'nothing_ran', 'open', 'major', 'Run 8 executed nothing on cupy', 'No GPU was found.', NULL, 'cupy', NULL, 'main', NULL, NULL, 8, 0, NULL, NULL, '{}', true, '2026-12-26 10:09:03.732788+00', '2026-12-26 10:09:03.419554+00', NULL),
	(7, 'correctness', 'wrong', 'resolved', 'critical', 'softmax went wrong on cudnn', NULL, NULL, 'cudnn', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 12, 1, 39, 40, '{}', true, '2026-12-26 10:09:05.098532+00', '2026-12-24 10:09:04.892879+00', '2026-12-26 10:09:05.492709+00'),
	(8, 'correctness', 'wrong', 'open', 'critical', 'relu, tanh went wrong on mine', NULL, NULL, 'mine', 'CPU: AMD EPYC', 'main', NULL, NULL, 13, 2, NULL, 43, '{}', true, '2026-12-26 10:09:05.946775+00', '2026-12-26 10:08:24.683248+00', NULL),
	(9, 'node', 'faulty_node', 'open', 'major', 'Faults are confined to GPU-a', NULL, NULL, 'cudnn', 'NVIDIA H100 80GB HBM3', 'main', 'GPU-a', NULL, 17, 1, 52, 55, '{}', true, '2026-12-26 10:09:12.025949+00', '2026-12-26 10:09:10.537065+00', NULL),
	(10, 'correctness', 'flaky', 'open', 'major', 'softmax turned flaky on cudnn', NULL, NULL, 'cudnn', 'NVIDIA H100 80GB HBM3', 'main', NULL, NULL, 18, 1, 53, 56, '{}', true, '2026-12-26 10:09:14.613326+00', '2026-12-26 10:09:13.06492+00', NULL),
	(11, 'node', 'disturbed_node', 'open', 'minor', 'Measurements on GPU-b stay disturbed', NULL, NULL, 'cudnn', 'NVIDIA H100 80GB HBM3', 'main', 'GPU-b', NULL, 21, 1, 54, 57, '{}', true, '2026-12-26 10:09:18.072796+00', '2026-12-26 10:09:17.740972+00', NULL);
INSERT INTO public.cases VALUES
	('b7e434ad8a7cbd2d', 'softmax x=2×4', '{"op":"softmax","x":[2,4]}', NULL),
	('b27c10696596d18e', 'softmax x=2×5', '{"op":"softmax","x":[2,5]}', NULL),
	('df40e68a8fe1233d', 'softmax x=2×6', '{"op":"softmax","x":[2,6]}', NULL),
	('b69a9f373885093d', 'softmax x=2×7', '{"op":"softmax","x":[2,7]}', NULL),
	('2ec5e7b86fe22a0c', 'softmax x=2×8', '{"op":"softmax","x":[2,8]}', NULL),
	('aafb097a0335d261', 'softmax x=2×9', '{"op":"softmax","x":[2,9]}', NULL),
	('4821371c884a88a1', 'softmax x=2×10', '{"op":"softmax","x":[2,10]}', NULL),
	('e90275fd718fa485', 'softmax x=2×11', '{"op":"softmax","x":[2,11]}', NULL),
	('2c0af0deb3ddd3ef', 'softmax x=2×12', '{"op":"softmax","x":[2,12]}', NULL),
	('5aa9f6e1d29ce579', 'relu x=2', '{"op":"relu","x":[2]}', NULL),
	('6d379522e75aef14', 'relu x=2×5 bfloat16', '{"op":"relu","x":[2,5],"dtype":"bfloat16"}', NULL),
	('70a0178778d1bc5e', 'relu x=2×5', '{"op":"relu","x":[2,5]}', NULL),
	('a2f00d3ce421c187', 'relu x=2 bfloat16', '{"op":"relu","x":[2],"dtype":"bfloat16"}', NULL),
	('b899bb7a33f86643', 'tanh x=4', '{"op":"tanh","x":[4]}', NULL),
	('6156d082f934a61b', 'BM_copy arg0=64', '{"benchmark":"BM_copy","params":{"arg0":64}}', NULL),
	('700dbeb8b0728998', 'softmax x=2×13', '{"op":"softmax","x":[2,13]}', NULL),
	('ad0d62be6539a683', 'softmax x=2×3', '{"op":"softmax","x":[2,3]}', NULL),
	('cad5a4f9301fa7d6', 'softmax x=2×14', '{"op":"softmax","x":[2,14]}', NULL),
	('0219fe0ed5a45d99', 'relu x=3', '{"op":"relu","x":[3]}', NULL),
	('3deb9b5b9bdebd6f', 'double x=2', '{"op":"double","x":[2]}', NULL);
INSERT INTO public.deliveries VALUES
	(1, 'JSON 1', 1, NULL, NULL, '2026-12-26 10:09:06.688985+00'),
	(2, 'JSON 1', 1, NULL, NULL, '2026-12-26 10:09:06.856059+00'),
	(4, 'JSON 1', 1, NULL, NULL, '2026-12-26 10:09:06.940808+00'),
	(5, 'JSON 1', 1, NULL, NULL, '2026-12-26 10:09:07.049073+00'),
	(6, 'JSON 1', 1, NULL, NULL, '2026-12-26 10:09:07.148932+00'),
	(7, 'JSON 1', 1, NULL, NULL, '2026-12-26 10:09:07.233559+00'),
	(8, 'JSON 1', 1, NULL, NULL, '2026-12-26 10:09:07.306684+00'),
	(10, 'JSON 1', 0, NULL, '2026-12-26 10:09:39.023477+00', NULL),
	(11, 'JSON 1', 0, NULL, '2026-12-26 10:09:39.023477+00', NULL),
	(9, 'JSON 1', 1, 'it answered HTTP 500', '2026-12-26 10:09:41.110587+00', NULL);
INSERT INTO public.drains VALUES
	(1, 'sick', 'Waiting for a part.', '2026-12-26 10:09:39.405505+00');
INSERT INTO public.environments VALUES
	('9946ab2bedbf7221', '{"cudnn":"9.1","host":"nœud"}', '03a81590bcdd8d28', 'nœud', NULL, '2026-12-13 10:08:57.639337+00'),
	('510a098e2fe69c41', '{"cudnn":"9.2","host":"nœud"}', '6f93cbe67bb855b0', 'nœud', NULL, '2026-12-21 10:08:57.639425+00'),
	('2597cf42ce31984b', '{"cudnn":"9.1.1","host":"nœud"}', '881761d0794f42a1', 'nœud', NULL, '2026-12-21 10:08:59.335448+00'),
	('4f53cda18c2baa0c', '{}', '4f53cda18c2baa0c', NULL, NULL, '2026-12-26 10:09:02.270542+00'),
	('834a317a93f7a5d5', '{"host":"box"}', '4f53cda18c2baa0c', 'box', NULL, '2026-12-23 10:09:04.588936+00'),
	('4de6709f04286a8a', '{"host":"sick"}', '4f53cda18c2baa0c', 'sick', NULL, '2026-12-24 10:09:04.892879+00'),
	('ef6962a986c76b7b', '{"cpu_threads":"1","host":"box","numpy":"2.4.6","opwatch":"0.1.0","plugin_hash":"3ea6688136ec"}', '399440cc31b27123', 'box', NULL, '2026-12-26 10:08:24.415419+00'),
	('d1aff66e5664d675', '{"cudnn":"9.1","gpu_uuid":"GPU-a","host":"box"}', '03a81590bcdd8d28', 'box', 'GPU-a', '2026-12-26 10:09:08.285291+00'),
	('715707ee6600297e', '{"cudnn":"9.1","gpu_uuid":"GPU-b","host":"box"}', '03a81590bcdd8d28', 'box', 'GPU-b', '2026-12-26 10:09:09.416792+00'),
	('5ef168589e712e32', '{"cpu_threads":"1","host":"box","numpy":"2.4.6","opwatch":"0.1.0","plugin_hash":"3ea6688136ec"}', '399440cc31b27123', 'box', NULL, '2026-12-26 10:09:22.416358+00'),
	('d09f7a9f900db195', '{"commit":"abc123","cpu_threads":"1","host":"box","numpy":"2.4.6","opwatch":"0.1.0","plugin_hash":"3ea6688136ec"}', 'bb955589d1a7bded', 'box', NULL, '2026-12-26 10:09:27.122265+00');
INSERT INTO public.exclusions VALUES
	(1, 'sick', '2026-12-23 22:09:05.317286+00', '2026-12-24 22:09:05.317314+00', 'A loose cable.');
INSERT INTO public.jobs VALUES
	(6, 18, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["700dbeb8b0728998"]', '[0]', 1, 1, 0, 'a', NULL, NULL),
	(1, 15, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683","700dbeb8b0728998","cad5a4f9301fa7d6"]', '[0,1,2]', 3, 1, 0, 'a', NULL, NULL),
	(12, 22, 'done', 'CPU: AMD EPYC', 1, NULL, NULL, NULL, false, '[]', '[0]', 4, 1, 0, 'node1', NULL, 'relu'),
	(2, 16, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'b', NULL, false, '["ad0d62be6539a683","700dbeb8b0728998","cad5a4f9301fa7d6"]', '[0,1,2]', 3, 1, 0, 'b', NULL, NULL),
	(7, 18, 'done', 'NVIDIA H100 80GB HBM3', 0, 'a', NULL, '2026-12-26 10:24:13.360823+00', false, '["700dbeb8b0728998","700dbeb8b0728998","700dbeb8b0728998"]', '[]', 3, 1, 0, 'a', NULL, NULL),
	(3, 17, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', NULL, NULL),
	(8, 18, 'done', 'NVIDIA H100 80GB HBM3', 0, 'b', NULL, '2026-12-26 10:24:13.360823+00', false, '["700dbeb8b0728998","700dbeb8b0728998","700dbeb8b0728998"]', '[]', 3, 1, 0, 'b', NULL, NULL),
	(4, 17, 'done', 'NVIDIA H100 80GB HBM3', 0, 'a', NULL, '2026-12-26 10:24:10.745889+00', false, '["ad0d62be6539a683","ad0d62be6539a683","ad0d62be6539a683"]', '[]', 3, 1, 0, 'a', NULL, NULL),
	(5, 17, 'done', 'NVIDIA H100 80GB HBM3', 0, 'b', NULL, '2026-12-26 10:24:10.745889+00', false, '["ad0d62be6539a683","ad0d62be6539a683","ad0d62be6539a683"]', '[]', 3, 1, 0, 'b', NULL, NULL),
	(13, 22, 'done', 'CPU: AMD EPYC', 0, 'node1', NULL, '2026-12-26 10:24:22.908855+00', false, '["0219fe0ed5a45d99","0219fe0ed5a45d99","0219fe0ed5a45d99"]', '[]', 3, 1, 0, 'node1', NULL, NULL),
	(9, 19, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'b', NULL, false, '["cad5a4f9301fa7d6"]', '[0]', 1, 1, 0, 'b', NULL, NULL),
	(10, 20, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'b', NULL, false, '["cad5a4f9301fa7d6"]', '[0]', 1, 1, 0, 'b', NULL, NULL),
	(14, 23, 'done', 'CPU: AMD EPYC', 1, NULL, NULL, NULL, false, '["3deb9b5b9bdebd6f"]', '[0]', 1, 1, 0, 'node1', NULL, NULL),
	(11, 21, 'done', 'NVIDIA H100 80GB HBM3', 1, NULL, 'b', NULL, false, '["cad5a4f9301fa7d6"]', '[0]', 1, 1, 0, 'b', NULL, NULL),
	(15, 24, 'cancelled', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 0, 0, 0, NULL, NULL, NULL),
	(17, 25, 'queued', 'NVIDIA H100 80GB HBM3', 1, NULL, NULL, NULL, false, '["b7e434ad8a7cbd2d"]', '[1]', 0, 0, 0, NULL, NULL, NULL),
	(16, 25, 'running', 'NVIDIA H100 80GB HBM3', 1, NULL, 'a', NULL, false, '["ad0d62be6539a683"]', '[0]', 1, 1, 0, 'a', '2026-12-26 10:10:38.683956+00', NULL),
	(18, 26, 'queued', 'NVIDIA H100 80GB HBM3', 1, NULL, NULL, NULL, false, '["b27c10696596d18e"]', '[0]', 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.messages VALUES
	(1, 'routed', 1, 'main', 'opwatch: softmax got 2.0× slower on cudnn', 'major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 1. Last good: run 1.
Environment: cudnn 9.1 → 9.2
• softmax x=2×4: 10 µs → 20 µs (2.0× slower)', '/alerts/1'),
	(2, 'routed', 2, 'main', 'opwatch: softmax got 40% slower on cudnn', 'major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 2. Last good: run 2.
Environment: cudnn 9.1 → 9.1.1
• softmax x=2×5: 10 µs → 14 µs (40% slower)', '/alerts/2'),
	(3, 'routed', 3, 'pr-7', 'opwatch: softmax went wrong on cudnn', 'critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track pr-7
First bad: run 3. Last good: run 3.
Environment: no change
• softmax x=2×6: pass → fail', '/alerts/3'),
	(4, 'routed', 4, 'main', 'opwatch: softmax stopped running on cudnn', 'major coverage alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 5. Last good: run 5.
Environment: no change
• softmax x=2×7: pass → unsupported', '/alerts/4'),
	(5, 'routed', 5, 'main', 'opwatch: Cases of softmax vanished from their suite on cudnn', 'major coverage alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 7. Last good: run 6.
• softmax x=2×9: no longer in the suite', '/alerts/5'),
	(6, 'routed', 6, 'main', 'opwatch: Run 8 executed nothing on cupy', 'major coverage alert, track main
No GPU was found.', '/alerts/6'),
	(7, 'routed', 7, 'main', 'opwatch: softmax went wrong on cudnn', 'critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 12. Last good: run 11.
Environment: no change
• softmax x=2×12: pass → fail', '/alerts/7'),
	(8, 'routed', 8, 'main', 'opwatch: relu, tanh went wrong on mine', 'critical correctness alert, 2 series, CPU: AMD EPYC, track main
First bad: run 13. Last good: none.
• relu x=2×5: fail (2 of 10 elements of y are wrong, worst at [0, 4]: -7 where 0 ± 2.4e-38 is right)
• tanh x=4 (tiled): fail (1 of 4 elements of y are wrong, worst at [3]: -7 where 0.69673295 ± 8.9e-07 is right)', '/alerts/8'),
	(9, 'routed', 9, 'main', 'opwatch: Faults are confined to GPU-a', 'major node alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 17. Last good: run 16.
Environment: no change
• softmax x=2×3: pass → fail
  Re-measured on GPU-a: 3 of 3 went wrong
  Re-measured on GPU-b: 0 of 3 went wrong', '/alerts/9'),
	(10, 'routed', 10, 'main', 'opwatch: softmax turned flaky on cudnn', 'major correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 18. Last good: run 16.
Environment: no change
• softmax x=2×13: pass → fail
  Re-measured on GPU-a: 0 of 3 went wrong
  Re-measured on GPU-b: 0 of 3 went wrong', '/alerts/10'),
	(11, 'routed', 11, 'main', 'opwatch: Measurements on GPU-b stay disturbed', 'minor node alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 19. Last good: run 16.
Environment: no change
• softmax x=2×14: disturbed: The GPU was throttled.', '/alerts/11'),
	(12, 'held', 12, 'main', 'opwatch: relu went wrong on mine', 'critical correctness alert, 1 series, CPU: AMD EPYC, track main
First bad: run 22. Last good: none.
• relu x=3: fail (1 of 3 elements of y are wrong, worst at [2]: -7 where 0.67374867 ± 0 is right)
  Re-measured on box: 3 of 3 went wrong', '/alerts/12'),
	(13, 'new', 13, 'main', 'opwatch: The scheduled run nightly did not happen', 'major coverage alert, track main
No worker matches: no live worker has torch.', '/alerts/13');
INSERT INTO public.mutes VALUES
	(1, 12, NULL, NULL, '2027-03-26 10:09:37.898122+00', 'Next sprint.'),
	(2, NULL, 2, NULL, '2027-03-26 10:09:39.257279+00', 'Noisy.'),
	(3, NULL, NULL, 'matmul', '2027-03-26 10:09:39.305722+00', 'Being rewritten.');
INSERT INTO public.offers VALUES
	('b', 'default', 'cudnn', true, 'NVIDIA H100 80GB HBM3', NULL, '["softmax"]', '{"cudnn":"9.1","host":"box","gpu_uuid":"GPU-b"}'),
	('node1', 'default', 'mine', false, 'CPU: AMD EPYC', NULL, '["relu","double","tanh"]', '{"host":"box","opwatch":"0.1.0","numpy":"2.4.6","plugin_hash":"3ea6688136ec","cpu_threads":"1"}'),
	('a', 'default', 'cudnn', true, 'NVIDIA H100 80GB HBM3', NULL, '["softmax"]', '{"cudnn":"9.1","host":"box","gpu_uuid":"GPU-a"}');
INSERT INTO public.plans VALUES
	(8, true),
	(9, false),
	(16, true),
	(17, true);
INSERT INTO public.remeasurements VALUES
	(1, 17, 55, 'd1aff66e5664d675', '2026-12-26 10:09:10.96902+00', 'fail', NULL, false, NULL),
	(2, 17, 55, 'd1aff66e5664d675', '2026-12-26 10:09:11.048968+00', 'fail', NULL, false, NULL),
	(3, 17, 55, 'd1aff66e5664d675', '2026-12-26 10:09:11.128902+00', 'fail', NULL, false, NULL),
	(4, 17, 55, '715707ee6600297e', '2026-12-26 10:09:11.57502+00', 'pass', 1, false, NULL),
	(5, 17, 55, '715707ee6600297e', '2026-12-26 10:09:11.64107+00', 'pass', 1, false, NULL),
	(6, 17, 55, '715707ee6600297e', '2026-12-26 10:09:11.721058+00', 'pass', 1, false, NULL),
	(7, 18, 56, 'd1aff66e5664d675', '2026-12-26 10:09:13.613058+00', 'pass', 1, false, NULL),
	(8, 18, 56, 'd1aff66e5664d675', '2026-12-26 10:09:13.688949+00', 'pass', 1, false, NULL),
	(9, 18, 56, 'd1aff66e5664d675', '2026-12-26 10:09:13.755309+00', 'pass', 1, false, NULL),
	(10, 18, 56, '715707ee6600297e', '2026-12-26 10:09:14.217015+00', 'pass', 1, false, NULL),
	(11, 18, 56, '715707ee6600297e', '2026-12-26 10:09:14.280096+00', 'pass', 1, false, NULL),
	(12, 18, 56, '715707ee6600297e', '2026-12-26 10:09:14.341028+00', 'pass', 1, false, NULL),
	(13, 22, 60, '5ef168589e712e32', '2026-12-26 10:09:24.108528+00', 'fail', NULL, false, '1 of 3 elements of y are wrong, worst at [2]: -7 where 0.67374867 ± 0 is right'),
	(14, 22, 60, '5ef168589e712e32', '2026-12-26 10:09:24.156775+00', 'fail', NULL, false, '1 of 3 elements of y are wrong, worst at [2]: -7 where 0.67374867 ± 0 is right'),
	(15, 22, 60, '5ef168589e712e32', '2026-12-26 10:09:24.204908+00', 'fail', NULL, false, '1 of 3 elements of y are wrong, worst at [2]: -7 where 0.67374867 ± 0 is right');
INSERT INTO public.results VALUES
	(1, 1, 0, 1, '9946ab2bedbf7221', '2026-12-13 10:08:57.639337+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(2, 1, 1, 1, '9946ab2bedbf7221', '2026-12-14 10:08:57.63937+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(3, 1, 2, 1, '9946ab2bedbf7221', '2026-12-15 10:08:57.639378+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(4, 1, 3, 1, '9946ab2bedbf7221', '2026-12-16 10:08:57.639384+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(5, 1, 4, 1, '9946ab2bedbf7221', '2026-12-17 10:08:57.63939+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(6, 1, 5, 1, '9946ab2bedbf7221', '2026-12-18 10:08:57.639397+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(7, 1, 6, 1, '9946ab2bedbf7221', '2026-12-19 10:08:57.639405+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(8, 1, 7, 1, '9946ab2bedbf7221', '2026-12-20 10:08:57.63941+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(9, 1, 8, 1, '510a098e2fe69c41', '2026-12-21 10:08:57.639417+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}'),
	(10, 1, 9, 1, '510a098e2fe69c41', '2026-12-22 10:08:57.639423+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}'),
	(11, 1, 10, 1, '510a098e2fe69c41', '2026-12-23 10:08:57.639429+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}'),
	(12, 1, 11, 1, '510a098e2fe69c41', '2026-12-24 10:08:57.639436+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}'),
	(13, 1, 12, 1, '510a098e2fe69c41', '2026-12-25 10:08:57.639443+00', 'pass', 'pass', true, 1.9999999999999998e-05, false, '{}'),
	(14, 2, 0, 2, '9946ab2bedbf7221', '2026-12-13 10:08:59.33535+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(15, 2, 1, 2, '9946ab2bedbf7221', '2026-12-14 10:08:59.335385+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(16, 2, 2, 2, '9946ab2bedbf7221', '2026-12-15 10:08:59.335394+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(17, 2, 3, 2, '9946ab2bedbf7221', '2026-12-16 10:08:59.335402+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(18, 2, 4, 2, '9946ab2bedbf7221', '2026-12-17 10:08:59.33541+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(19, 2, 5, 2, '9946ab2bedbf7221', '2026-12-18 10:08:59.335417+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(20, 2, 6, 2, '9946ab2bedbf7221', '2026-12-19 10:08:59.335425+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(21, 2, 7, 2, '9946ab2bedbf7221', '2026-12-20 10:08:59.335432+00', 'pass', 'pass', true, 9.999999999999999e-06, false, '{}'),
	(22, 2, 8, 2, '2597cf42ce31984b', '2026-12-21 10:08:59.33544+00', 'pass', 'pass', true, 1.4e-05, false, '{}'),
	(23, 2, 9, 2, '2597cf42ce31984b', '2026-12-22 10:08:59.335447+00', 'pass', 'pass', true, 1.4e-05, false, '{}'),
	(24, 2, 10, 2, '2597cf42ce31984b', '2026-12-23 10:08:59.335454+00', 'pass', 'pass', true, 1.4e-05, false, '{}'),
	(25, 2, 11, 2, '2597cf42ce31984b', '2026-12-24 10:08:59.335461+00', 'pass', 'pass', true, 1.4e-05, false, '{}'),
	(26, 2, 12, 2, '2597cf42ce31984b', '2026-12-25 10:08:59.335468+00', 'pass', 'pass', true, 1.4e-05, false, '{}'),
	(27, 3, 0, 3, '510a098e2fe69c41', '2026-12-24 10:09:00.363547+00', 'pass', 'pass', true, NULL, false, '{}'),
	(28, 3, 1, 3, '510a098e2fe69c41', '2026-12-25 10:09:00.363572+00', 'fail', 'fail', true, NULL, false, '{}'),
	(29, 4, 0, 3, '510a098e2fe69c41', '2026-12-26 10:09:01.008895+00', 'pass', 'pass', true, NULL, false, '{}'),
	(30, 5, 0, 4, '510a098e2fe69c41', '2026-12-24 10:09:01.411687+00', 'pass', 'pass', true, NULL, false, '{}'),
	(31, 5, 1, 4, '510a098e2fe69c41', '2026-12-25 10:09:01.41172+00', 'unsupported', 'unsupported', true, NULL, false, '{}'),
	(32, 6, 0, 5, '4f53cda18c2baa0c', '2026-12-26 10:09:02.270542+00', 'pass', 'pass', true, NULL, false, '{}'),
	(33, 6, 1, 6, '4f53cda18c2baa0c', '2026-12-26 10:09:02.270542+00', 'pass', 'pass', true, NULL, false, '{}'),
	(34, 7, 0, 5, '4f53cda18c2baa0c', '2026-12-26 10:09:02.849061+00', 'pass', 'pass', true, 1e-05, false, '{}'),
	(35, 8, 0, 7, '4f53cda18c2baa0c', '2026-12-26 10:09:03.419554+00', 'skipped', 'skipped', true, NULL, false, '{"reason":"No GPU was found."}'),
	(36, 9, 0, 8, '4f53cda18c2baa0c', '2026-12-26 10:09:03.929315+00', 'pass', 'pass', true, NULL, false, '{}'),
	(37, 9, 1, 9, '4f53cda18c2baa0c', '2026-12-26 10:09:03.929315+00', 'pass', 'pass', true, NULL, false, '{}'),
	(38, 10, 0, 8, '4f53cda18c2baa0c', '2026-12-26 10:09:04.274028+00', 'pass', 'pass', true, NULL, false, '{}'),
	(39, 11, 0, 10, '834a317a93f7a5d5', '2026-12-23 10:09:04.588936+00', 'pass', 'pass', true, NULL, false, '{}'),
	(40, 12, 0, 10, '4de6709f04286a8a', '2026-12-24 10:09:04.892879+00', 'fail', 'fail', true, NULL, false, '{}'),
	(41, 13, 0, 11, 'ef6962a986c76b7b', '2026-12-26 10:08:24.415419+00', 'pass', 'pass', true, 2.372e-05, false, '{"device_kind":"cpu","ran":"explored_kernels.relu","output_shapes":[[2]],"seed":0,"error_share":0.0,"timing":{"low_s":0.000023605,"high_s":0.000023835,"min_s":0.000022593,"spread":0.04392917369308591,"samples":256,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":8.431703204047217e-8,"gbps":0.0006745362563237774,"peak_tflops":0.0918906454054413,"peak_gbps":93.15707178393745,"roofline_share":7.240848637752952e-6}}'),
	(42, 13, 1, 14, 'ef6962a986c76b7b', '2026-12-26 10:08:24.609102+00', 'pass', 'pass', true, 2.4126e-05, false, '{"device_kind":"cpu","ran":"explored_kernels.relu","output_shapes":[[2]],"seed":0,"error_share":0.0,"timing":{"low_s":0.000024046,"high_s":0.000024236,"min_s":0.000022854,"spread":0.0734891817955733,"samples":224,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":8.289811821271659e-8,"gbps":0.00033159247285086634,"peak_tflops":0.0918906454054413,"peak_gbps":93.15707178393745,"roofline_share":3.559498667153693e-6}}'),
	(43, 13, 2, 13, 'ef6962a986c76b7b', '2026-12-26 10:08:24.648232+00', 'fail', 'fail', true, NULL, false, '{"device_kind":"cpu","faults":["wrong_value"],"reason":"2 of 10 elements of y are wrong, worst at [0, 4]: -7 where 0 ± 2.4e-38 is right","ran":"explored_kernels.relu","output_shapes":[[2,5]],"seed":0,"error_share":2.9774707105582116e+38,"mismatch":{"output":"y","count":2,"total":10,"index":[0,4],"expected":0.0,"actual":-7.0,"bound":2.350988701644575e-38,"region":[[0,1],[4,4]]}}'),
	(44, 13, 3, 12, 'ef6962a986c76b7b', '2026-12-26 10:08:24.656636+00', 'fail', 'known', true, NULL, false, '{"device_kind":"cpu","faults":["wrong_value"],"reason":"2 of 10 elements of y are wrong, worst at [0, 4]: -7 where 0.029663086 ± 0 is right","ran":"explored_kernels.relu","output_shapes":[[2,5]],"seed":0,"error_share":2.9774707105582116e+38,"mismatch":{"output":"y","count":2,"total":10,"index":[0,4],"expected":0.0296630859375,"actual":-7.0,"bound":0.0,"region":[[0,1],[4,4]]},"known_issue":{"url":"https://example.com/issues/1","note":"relu spoils the last element of long rows"}}'),
	(45, 13, 4, 15, 'ef6962a986c76b7b', '2026-12-26 10:08:24.668999+00', 'pass', 'pass', true, 1.782e-06, false, '{"device_kind":"cpu","ran":"explored_kernels.tanh","output_shapes":[[4]],"seed":0,"error_share":0.0310169636376787,"timing":{"low_s":1.782e-6,"high_s":1.783e-6,"min_s":1.673e-6,"spread":0.02300785634118962,"samples":512,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":2.244668911335578e-6,"gbps":0.017957351290684622,"peak_tflops":0.0918906454054413,"peak_gbps":93.15707178393745,"roofline_share":0.00019276423085016835},"best_variant":"plain","slower_than_best":1.0}'),
	(46, 13, 5, 16, 'ef6962a986c76b7b', '2026-12-26 10:08:24.668999+00', 'pass', 'pass', true, 1.782e-06, false, '{"device_kind":"cpu","ran":"explored_kernels.tanh","output_shapes":[[4]],"seed":0,"error_share":0.0310169636376787,"timing":{"low_s":1.782e-6,"high_s":1.783e-6,"min_s":1.673e-6,"spread":0.02300785634118962,"samples":512,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":2.244668911335578e-6,"gbps":0.017957351290684622,"peak_tflops":0.0918906454054413,"peak_gbps":93.15707178393745,"roofline_share":0.00019276423085016835}}'),
	(47, 13, 6, 17, 'ef6962a986c76b7b', '2026-12-26 10:08:24.683248+00', 'fail', 'fail', true, NULL, false, '{"device_kind":"cpu","default_plan":false,"faults":["wrong_value"],"reason":"1 of 4 elements of y are wrong, worst at [3]: -7 where 0.69673295 ± 8.9e-07 is right","ran":"explored_kernels.tiled_tanh","output_shapes":[[4]],"seed":0,"error_share":8627440.948944934,"mismatch":{"output":"y","count":1,"total":4,"index":[3],"expected":0.69673294671664,"actual":-7.0,"bound":8.9212235612669e-7,"region":[[3,3]]}}'),
	(48, 14, 0, 18, '834a317a93f7a5d5', '2026-12-26 10:09:06.17779+00', 'pass', 'timed', false, 1.25e-05, false, '{}'),
	(49, 15, 0, 19, 'd1aff66e5664d675', '2026-12-26 10:09:08.285291+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}'),
	(50, 15, 1, 20, 'd1aff66e5664d675', '2026-12-26 10:09:08.398177+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}'),
	(51, 15, 2, 21, 'd1aff66e5664d675', '2026-12-26 10:09:08.489785+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}'),
	(52, 16, 0, 19, '715707ee6600297e', '2026-12-26 10:09:09.416792+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}'),
	(53, 16, 1, 20, '715707ee6600297e', '2026-12-26 10:09:09.495833+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}'),
	(54, 16, 2, 21, '715707ee6600297e', '2026-12-26 10:09:09.577754+00', 'pass', 'pass', true, 1, false, '{"device_kind":"gpu"}'),
	(55, 17, 0, 19, 'd1aff66e5664d675', '2026-12-26 10:09:10.537065+00', 'fail', 'fail', true, NULL, false, '{"device_kind":"gpu"}'),
	(56, 18, 0, 20, 'd1aff66e5664d675', '2026-12-26 10:09:13.06492+00', 'fail', 'fail', true, NULL, false, '{"device_kind":"gpu"}'),
	(57, 19, 0, 21, '715707ee6600297e', '2026-12-26 10:09:15.462056+00', 'pass', 'pass', true, 1, true, '{"device_kind":"gpu","disturbed":["The GPU was throttled."]}'),
	(58, 20, 0, 21, '715707ee6600297e', '2026-12-26 10:09:16.630124+00', 'pass', 'pass', true, 1, true, '{"device_kind":"gpu","disturbed":["The GPU was throttled."]}'),
	(59, 21, 0, 21, '715707ee6600297e', '2026-12-26 10:09:17.740972+00', 'pass', 'pass', true, 1, true, '{"device_kind":"gpu","disturbed":["The GPU was throttled."]}'),
	(60, 22, 0, 22, '5ef168589e712e32', '2026-12-26 10:09:22.416358+00', 'fail', 'fail', true, NULL, false, '{"device_kind":"cpu","faults":["wrong_value"],"reason":"1 of 3 elements of y are wrong, worst at [2]: -7 where 0.67374867 ± 0 is right","ran":"explored_kernels.relu","output_shapes":[[3]],"seed":0,"error_share":2.9774707105582116e+38,"mismatch":{"output":"y","count":1,"total":3,"index":[2],"expected":0.6737486720085144,"actual":-7.0,"bound":0.0,"region":[[2,2]]}}'),
	(61, 23, 0, 23, 'd09f7a9f900db195', '2026-12-26 10:09:27.122265+00', 'pass', 'pass', true, 1.7556e-05, false, '{"device_kind":"cpu","ran":"explored_kernels.add_to_itself","output_shapes":[[2]],"seed":0,"error_share":0.0,"timing":{"low_s":0.000017496,"high_s":0.000017606,"min_s":0.000016755,"spread":0.1614832535885169,"samples":896,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":0.0,"gbps":0.0009113693324219641,"peak_tflops":0.10074174863675087,"peak_gbps":94.16091954022988,"roofline_share":9.6788491114149e-6}}'),
	(62, 25, 0, 19, 'd1aff66e5664d675', '2026-12-26 10:09:38.702042+00', 'pass', 'pass', true, NULL, false, '{}');
INSERT INTO public.runs VALUES
	(9, 'done', NULL, NULL, NULL, 'opwatch', 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	1a20bb560abc55c0e114707ddf453f65a4cbfb85ddcb31f3cb722f3776168c39', NULL, 2, 2, '{"pass":2}', '{"pass":2}', '[]', NULL, NULL, '2026-12-26 10:09:03.939419+00', '2026-12-26 10:09:04.108809+00', NULL),
	(1, 'done', NULL, NULL, NULL, 'opwatch', 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	c03de7b13e794ad83638d761992d65356e0866b3c786606f10f48e8a58ca8e2a', NULL, 13, 13, '{"pass":13}', '{"pass":13}', '[]', NULL, NULL, '2026-12-26 10:08:57.856102+00', '2026-12-26 10:08:58.213883+00', NULL),
	(14, 'done', NULL, NULL, NULL, 'google-benchmark', 'google-benchmark', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	952a64b25449dbbe2900f03e995e187a45c7e7e01940afbd15795c9a3433fac2', NULL, 1, 1, '{"pass":1}', '{"timed":1}', '["The file names no device model. Give the import a device, to keep unlike machines apart.","The file has no date, so its results take the time of the import."]', NULL, NULL, '2026-12-26 10:09:06.196805+00', '2026-12-26 10:09:06.375868+00', NULL),
	(2, 'done', NULL, NULL, NULL, 'opwatch', 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	3b9a8bcf1ba0b7f89dff10e3a66f202e75d8d65bbf1852b60bf86b26a12852c3', NULL, 13, 13, '{"pass":13}', '{"pass":13}', '[]', NULL, NULL, '2026-12-26 10:08:59.428377+00', '2026-12-26 10:08:59.801912+00', NULL),
	(10, 'done', NULL, NULL, NULL, 'opwatch', 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	1633be83cef29be8bdb5fcb5760e60781fd9794c3e52af985cd2a8523b7102fe', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '["Plans no longer offered for softmax: eng1"]', NULL, NULL, '2026-12-26 10:09:04.293833+00', '2026-12-26 10:09:04.445632+00', NULL),
	(3, 'done', NULL, NULL, NULL, 'opwatch', 'cudnn', 'pr-7', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	3914fc5bb2f1e6b0c4ef09959f5a753c633fac91d4c0087b2e8eb73295dc253a', NULL, 2, 2, '{"pass":1,"fail":1}', '{"pass":1,"fail":1}', '[]', NULL, NULL, '2026-12-26 10:09:00.405564+00', '2026-12-26 10:09:00.63944+00', NULL),
	(4, 'done', NULL, NULL, NULL, 'opwatch', 'cudnn', 'pr-7', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	a06b9cbd8f06f1c8dacc1e668c426c6b926c89b4f6f8dc73124abe580004f321', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2026-12-26 10:09:01.019864+00', '2026-12-26 10:09:01.287952+00', NULL),
	(11, 'done', NULL, NULL, NULL, 'opwatch', 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	e3467081184d4d13e47d7e3f7fd0092b3b9cc8b7235296206eb2e5638c986095', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2026-12-26 10:09:04.638914+00', '2026-12-26 10:09:04.805826+00', NULL),
	(5, 'done', NULL, NULL, NULL, 'opwatch', 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	e21c38d4db0531cc6e3f0b0a3faf56d056fce3773b6ae1da7d17dde3accea26d', NULL, 2, 2, '{"pass":1,"unsupported":1}', '{"pass":1,"unsupported":1}', '[]', NULL, NULL, '2026-12-26 10:09:01.504818+00', '2026-12-26 10:09:01.853073+00', NULL),
	(17, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, '[19]', '2026-12-26 10:09:10.185955+00', '2026-12-26 10:09:11.972712+00', NULL),
	(6, 'done', NULL, NULL, 'nightly', 'opwatch', 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	7919fee92979b37a7e497555b8c9028a2f99f3a985ff28e99e1e85180426eeec', NULL, 2, 2, '{"pass":2}', '{"pass":2}', '[]', NULL, NULL, '2026-12-26 10:09:02.33003+00', '2026-12-26 10:09:02.590034+00', NULL),
	(12, 'done', NULL, NULL, NULL, 'opwatch', 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	7e46699a2e7faccb0c3a69a2428cb5de1725ada0f0f9f3084d10ce061b7cdae6', NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, NULL, '2026-12-26 10:09:04.939092+00', '2026-12-26 10:09:05.0739+00', NULL),
	(7, 'done', NULL, NULL, 'nightly', 'opwatch', 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	cdffebe32da044e356fa7d0984c239cae0a028de8903458f09cfa24fd5d4ea91', NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2026-12-26 10:09:02.878527+00', '2026-12-26 10:09:03.040705+00', NULL),
	(8, 'done', NULL, NULL, NULL, 'opwatch', 'cupy', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	aa63e8519d040b896a0066d9fe1e448a30fee8f511139d44d4786bf16510b8c7', NULL, 1, 1, '{"skipped":1}', '{"skipped":1}', '[]', NULL, NULL, '2026-12-26 10:09:03.437864+00', '2026-12-26 10:09:03.628747+00', NULL),
	(21, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2026-12-26 10:09:17.36673+00', '2026-12-26 10:09:18.022373+00', NULL),
	(15, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 3, 3, '{"pass":3}', '{"pass":3}', '[]', NULL, NULL, '2026-12-26 10:09:07.489449+00', '2026-12-26 10:09:08.721366+00', NULL),
	(13, 'done', NULL, NULL, NULL, 'opwatch', 'mine', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', 'import	e34edf939d1d8e0989b3c8c4def52729857fe551a123706526e4121c010efaf2', NULL, 7, 7, '{"pass":4,"fail":3}', '{"pass":4,"fail":2,"known":1}', '[]', NULL, NULL, '2026-12-26 10:09:05.669687+00', '2026-12-26 10:09:05.89276+00', NULL),
	(24, 'cancelled', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 0, '{}', '{}', '[]', NULL, NULL, '2026-12-26 10:09:38.031855+00', '2026-12-26 10:09:38.23397+00', NULL),
	(18, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"fail":1}', '{"fail":1}', '[]', NULL, '[20]', '2026-12-26 10:09:12.589606+00', '2026-12-26 10:09:14.569507+00', NULL),
	(25, 'running', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 2, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2026-12-26 10:09:38.360763+00', NULL, NULL),
	(16, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 3, 3, '{"pass":3}', '{"pass":3}', '[]', NULL, NULL, '2026-12-26 10:09:09.038154+00', '2026-12-26 10:09:09.793758+00', NULL),
	(22, 'done', NULL, NULL, NULL, NULL, 'mine', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 4, 4, '{"fail":3,"pass":1}', '{"fail":3,"pass":1}', '[]', NULL, '[22]', '2026-12-26 10:09:19.940751+00', '2026-12-26 10:09:24.427328+00', '{"ops":["relu"],"tries":4,"seed":1}'),
	(19, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2026-12-26 10:09:15.0659+00', '2026-12-26 10:09:15.760793+00', NULL),
	(26, 'queued', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 0, '{}', '{}', '[]', NULL, NULL, '2026-12-26 10:09:38.818587+00', NULL, NULL),
	(20, 'done', NULL, NULL, NULL, NULL, 'cudnn', 'main', false, NULL, NULL, NULL, NULL, 'default', NULL, '{}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2026-12-26 10:09:16.229079+00', '2026-12-26 10:09:16.841621+00', NULL),
	(23, 'done', NULL, NULL, NULL, NULL, 'mine', 'main', false, NULL, NULL, NULL, NULL, 'default', 'abc123', '{"by":"ci"}', NULL, NULL, 1, 1, '{"pass":1}', '{"pass":1}', '[]', NULL, NULL, '2026-12-26 10:09:25.90569+00', '2026-12-26 10:09:37.465838+00', NULL);
INSERT INTO public.schedules VALUES
	(1, 'nightly', '0 2 * * *', 'Europe/Paris', '{"backend":"torch","suite":"smoke","cases":null,"explore":null,"track":"main","all_plans":false,"device":null,"host":null,"environment":"default","ops":null,"dtypes":null,"commit":null,"labels":{}}', '2026-12-27 01:00:00+00'),
	(2, 'weekly', '0 3 * * 0', 'UTC', '{"backend":"torch","suite":"smoke","cases":null,"explore":null,"track":"main","all_plans":false,"device":null,"host":null,"environment":"default","ops":null,"dtypes":null,"commit":null,"labels":{}}', NULL);
INSERT INTO public.series VALUES
	(1, 'b7e434ad8a7cbd2d', 'cudnn', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 13, 'pass'),
	(2, 'b27c10696596d18e', 'cudnn', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 26, 'pass'),
	(3, 'df40e68a8fe1233d', 'cudnn', '', 'NVIDIA H100 80GB HBM3', 'pr-7', 'softmax', false, 29, 'pass'),
	(4, 'b69a9f373885093d', 'cudnn', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 31, 'unsupported'),
	(6, 'aafb097a0335d261', 'cudnn', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 33, 'pass'),
	(5, '2ec5e7b86fe22a0c', 'cudnn', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 34, 'pass'),
	(7, '4821371c884a88a1', 'cupy', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 35, 'skipped'),
	(9, 'e90275fd718fa485', 'cudnn', 'eng1', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 37, 'pass'),
	(8, 'e90275fd718fa485', 'cudnn', 'eng0', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 38, 'pass'),
	(10, '2c0af0deb3ddd3ef', 'cudnn', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 40, 'fail'),
	(11, '5aa9f6e1d29ce579', 'mine', '', 'CPU: AMD EPYC', 'main', 'relu', true, 41, 'pass'),
	(12, '6d379522e75aef14', 'mine', '', 'CPU: AMD EPYC', 'main', 'relu', true, 44, 'known'),
	(13, '70a0178778d1bc5e', 'mine', '', 'CPU: AMD EPYC', 'main', 'relu', true, 43, 'fail'),
	(14, 'a2f00d3ce421c187', 'mine', '', 'CPU: AMD EPYC', 'main', 'relu', true, 42, 'pass'),
	(15, 'b899bb7a33f86643', 'mine', '', 'CPU: AMD EPYC', 'main', 'tanh', true, 45, 'pass'),
	(16, 'b899bb7a33f86643', 'mine', 'plain', 'CPU: AMD EPYC', 'main', 'tanh', true, 46, 'pass'),
	(17, 'b899bb7a33f86643', 'mine', 'tiled', 'CPU: AMD EPYC', 'main', 'tanh', true, 47, 'fail'),
	(18, '6156d082f934a61b', 'google-benchmark', '', 'Unnamed machine', 'main', 'BM_copy', false, 48, 'timed'),
	(20, '700dbeb8b0728998', 'cudnn', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 56, 'fail'),
	(21, 'cad5a4f9301fa7d6', 'cudnn', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 59, 'pass'),
	(22, '0219fe0ed5a45d99', 'mine', '', 'CPU: AMD EPYC', 'main', 'relu', true, 60, 'fail'),
	(23, '3deb9b5b9bdebd6f', 'mine', '', 'CPU: AMD EPYC', 'main', 'double', true, 61, 'pass'),
	(19, 'ad0d62be6539a683', 'cudnn', '', 'NVIDIA H100 80GB HBM3', 'main', 'softmax', false, 62, 'pass');
INSERT INTO public.thresholds VALUES
	(1, NULL, 'softmax', 0.07),
	(2, 1, NULL, 0.3);
INSERT INTO public.tokens VALUES
	(1, 'for read', 'read', 'b0344fccc516c37fe104ed41c93c49c29f96cc60eac4321c320adabfb72a0d3e', '2026-12-26 10:09:39.929196+00', NULL),
	(2, 'for write', 'write', '794f42d3cec2ee5236c458bd2e24ec85b20c13b23a8fa04bd74ba0b8929f72b7', '2026-12-26 10:09:39.936954+00', NULL);
INSERT INTO public.tracked_cases VALUES
	(1, 'mine', 'main', '0219fe0ed5a45d99', 'relu', false, '{"dtype":0,"layout":0,"values":0,"x rank":1,"x-1":3}', 22, '2026-12-26 10:09:22.466963+00', NULL);
INSERT INTO public.workers VALUES
	('a', 'box', 'GPU-a', NULL, '[]', '2026-12-26 10:19:12.520734+00'),
	('b', 'box', 'GPU-b', NULL, '[]', '2026-12-26 10:19:14.971145+00'),
	('node1', 'box', NULL, NULL, '[{"name":"double","shapes":["x"],"params":{}}]', '2026-12-26 10:09:37.73868+00');
SELECT pg_catalog.setval('public.alerts_id_seq', 13, true);
SELECT pg_catalog.setval('public.drains_id_seq', 1, true);
SELECT pg_catalog.setval('public.exclusions_id_seq', 1, true);
SELECT pg_catalog.setval('public.jobs_id_seq', 18, true);
SELECT pg_catalog.setval('public.messages_id_seq', 13, true);
SELECT pg_catalog.setval('public.mutes_id_seq', 3, true);
SELECT pg_catalog.setval('public.remeasurements_id_seq', 15, true);
SELECT pg_catalog.setval('public.results_id_seq', 62, true);
SELECT pg_catalog.setval('public.runs_id_seq', 26, true);
SELECT pg_catalog.setval('public.schedules_id_seq', 2, true);
SELECT pg_catalog.setval('public.series_id_seq', 23, true);
SELECT pg_catalog.setval('public.thresholds_id_seq', 2, true);
SELECT pg_catalog.setval('public.tokens_id_seq', 2, true);
SELECT pg_catalog.setval('public.tracked_cases_id_seq', 1, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.alert_members
    ADD CONSTRAINT pk_alert_members PRIMARY KEY (alert_id, series_id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT pk_alerts PRIMARY KEY (id);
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
ALTER TABLE ONLY public.mutes
    ADD CONSTRAINT pk_mutes PRIMARY KEY (id);
ALTER TABLE ONLY public.offers
    ADD CONSTRAINT pk_offers PRIMARY KEY (worker_name, environment, backend);
ALTER TABLE ONLY public.plans
    ADD CONSTRAINT pk_plans PRIMARY KEY (series_id);
ALTER TABLE ONLY public.remeasurements
    ADD CONSTRAINT pk_remeasurements PRIMARY KEY (id);
ALTER TABLE ONLY public.results
    ADD CONSTRAINT pk_results PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT pk_runs PRIMARY KEY (id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT pk_schedules PRIMARY KEY (id);
ALTER TABLE ONLY public.series
    ADD CONSTRAINT pk_series PRIMARY KEY (id);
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
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT uq_runs_idempotency_key UNIQUE (idempotency_key);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT uq_schedules_name UNIQUE (name);
ALTER TABLE ONLY public.series
    ADD CONSTRAINT uq_series_case_id UNIQUE (case_id, backend, variant, device, track);
ALTER TABLE ONLY public.thresholds
    ADD CONSTRAINT uq_thresholds_op UNIQUE (op);
ALTER TABLE ONLY public.thresholds
    ADD CONSTRAINT uq_thresholds_series_id UNIQUE (series_id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT uq_tokens_digest UNIQUE (digest);
ALTER TABLE ONLY public.tracked_cases
    ADD CONSTRAINT uq_tracked_cases_backend UNIQUE (backend, track, case_id);
CREATE INDEX ix_alert_members_series_id ON public.alert_members USING btree (series_id);
CREATE INDEX ix_alerts_state ON public.alerts USING btree (state, id);
CREATE INDEX ix_deliveries_target ON public.deliveries USING btree (target, next_attempt_at);
CREATE INDEX ix_environments_stack ON public.environments USING btree (stack);
CREATE INDEX ix_jobs_run_id ON public.jobs USING btree (run_id);
CREATE INDEX ix_jobs_state ON public.jobs USING btree (state, priority, id);
CREATE INDEX ix_messages_alert_id ON public.messages USING btree (alert_id);
CREATE INDEX ix_messages_state ON public.messages USING btree (state);
CREATE INDEX ix_mutes_until ON public.mutes USING btree (until);
CREATE INDEX ix_remeasurements_result_id ON public.remeasurements USING btree (result_id);
CREATE INDEX ix_remeasurements_run_id ON public.remeasurements USING btree (run_id);
CREATE INDEX ix_results_run_id ON public.results USING btree (run_id, "position", id);
CREATE INDEX ix_results_series_id ON public.results USING btree (series_id, measured_at, id) INCLUDE (run_id, environment_id, outcome, median_s, disturbed);
CREATE INDEX ix_runs_schedule_id ON public.runs USING btree (schedule_id, ended_at);
CREATE INDEX ix_runs_suite ON public.runs USING btree (suite, backend, track, id);
CREATE INDEX ix_series_track ON public.series USING btree (track, op, id);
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
