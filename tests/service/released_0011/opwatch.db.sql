BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0011');
CREATE TABLE alert_events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	alert_id INTEGER NOT NULL, 
	action VARCHAR(16) NOT NULL, 
	actor TEXT, 
	at DATETIME, 
	note TEXT, 
	scope TEXT, 
	until DATETIME, 
	edited_by TEXT, 
	edited_at DATETIME, 
	CONSTRAINT fk_alert_events_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id)
);
INSERT INTO "alert_events" VALUES(1,1,'accepted',NULL,'2027-01-02 16:24:22.864986','The price of the new layout.',NULL,NULL,NULL,NULL);
INSERT INTO "alert_events" VALUES(2,2,'acknowledged',NULL,'2027-01-02 16:24:23.471437','Zoë is on it.',NULL,NULL,NULL,'2027-01-02 16:24:23.509483');
INSERT INTO "alert_events" VALUES(3,3,'noted',NULL,'2027-01-02 16:24:23.880605','Slight.',NULL,NULL,NULL,NULL);
INSERT INTO "alert_events" VALUES(4,3,'muted',NULL,'2027-01-02 16:24:23.931858','Not now.',NULL,'2027-04-02 16:24:23.912753',NULL,NULL);
INSERT INTO "alert_events" VALUES(5,3,'muted',NULL,'2027-01-02 16:24:24.091865','Not now.',NULL,'2027-04-02 16:24:24.075646',NULL,NULL);
INSERT INTO "alert_events" VALUES(6,4,'acknowledged',NULL,'2027-01-02 16:24:24.756361',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "alert_events" VALUES(7,4,'worsened',NULL,'2027-01-02 16:24:24.894238',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "alert_events" VALUES(8,5,'accepted',NULL,'2027-01-02 16:24:25.647702','For now.',NULL,NULL,NULL,NULL);
INSERT INTO "alert_events" VALUES(9,8,'accepted',NULL,'2027-01-02 16:24:27.105644',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "alert_events" VALUES(10,10,'acknowledged',NULL,'2027-01-02 16:24:27.854763',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE alert_members (
	alert_id INTEGER NOT NULL, 
	series_id INTEGER NOT NULL, 
	symptom VARCHAR(16) NOT NULL, 
	first_bad_id INTEGER, 
	last_good_id INTEGER, 
	evidence_id INTEGER, 
	stack TEXT NOT NULL, 
	node TEXT, 
	before_s DOUBLE, 
	after_s DOUBLE, 
	since DATETIME NOT NULL, 
	recovered_at DATETIME, drifts BOOLEAN DEFAULT 0 NOT NULL, told_s DOUBLE, timing_method TEXT, before_bits TEXT, 
	CONSTRAINT pk_alert_members PRIMARY KEY (alert_id, series_id), 
	CONSTRAINT fk_alert_members_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id), 
	CONSTRAINT fk_alert_members_evidence_id FOREIGN KEY(evidence_id) REFERENCES results (id), 
	CONSTRAINT fk_alert_members_first_bad_id FOREIGN KEY(first_bad_id) REFERENCES results (id), 
	CONSTRAINT fk_alert_members_last_good_id FOREIGN KEY(last_good_id) REFERENCES results (id), 
	CONSTRAINT fk_alert_members_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "alert_members" VALUES(1,1,'slower',9,8,NULL,'4f53cda18c2baa0c','box',9.99999999999999743e-06,1.99999999999999982479e-05,'2026-12-30 00:24:17.000000',NULL,0,1.99999999999999982479e-05,NULL,NULL);
INSERT INTO "alert_members" VALUES(2,2,'wrong',15,14,NULL,'4f53cda18c2baa0c','box',NULL,NULL,'2026-12-29 17:24:17.000000',NULL,0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(3,3,'slower',25,24,NULL,'4f53cda18c2baa0c','box',9.99999999999999743e-06,1.3000000000000000894e-05,'2026-12-30 00:24:17.000000',NULL,0,1.3000000000000000894e-05,NULL,NULL);
INSERT INTO "alert_members" VALUES(4,4,'slower',38,37,NULL,'4f53cda18c2baa0c','box',9.99999999999999743e-06,2.99999999999999770426e-05,'2026-12-30 00:24:17.000000',NULL,0,2.99999999999999770426e-05,NULL,NULL);
INSERT INTO "alert_members" VALUES(5,5,'slower',56,55,NULL,'4f53cda18c2baa0c','box',9.99999999999999743e-06,1.99999999999999982479e-05,'2026-12-30 00:24:17.000000','2026-12-30 09:24:17.000000',0,1.99999999999999982479e-05,NULL,NULL);
INSERT INTO "alert_members" VALUES(6,6,'wrong',67,66,NULL,'4f53cda18c2baa0c','sick',NULL,NULL,'2026-12-29 17:24:17.000000','2026-12-29 17:24:17.000000',0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(7,7,'wrong',69,68,NULL,'4f53cda18c2baa0c','box',NULL,NULL,'2026-12-29 17:24:17.000000','2026-12-29 18:24:17.000001',0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(8,7,'not_run',70,69,NULL,'4f53cda18c2baa0c','box',NULL,NULL,'2026-12-29 18:24:17.000000',NULL,0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(9,8,'output_changed',72,71,NULL,'4f53cda18c2baa0c','box',NULL,NULL,'2026-12-29 17:24:17.000000',NULL,0,NULL,NULL,'1:a');
INSERT INTO "alert_members" VALUES(11,11,'vanished',NULL,75,NULL,'4f53cda18c2baa0c',NULL,NULL,NULL,'2026-12-29 16:24:17.000000',NULL,0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(12,13,'wrong',78,NULL,NULL,'4f53cda18c2baa0c',NULL,NULL,NULL,'2026-12-29 16:24:17.000000','2026-12-29 16:24:17.000001',0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(13,14,'wrong',80,NULL,NULL,'4f53cda18c2baa0c','box',NULL,NULL,'2026-12-29 16:24:17.000000','2026-12-29 16:24:17.000001',0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(14,15,'wrong',81,NULL,NULL,'4f53cda18c2baa0c','box',NULL,NULL,'2026-12-29 16:24:17.000000','2026-12-29 16:24:17.000001',0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(15,16,'slower',87,86,87,'6f93cbe67bb855b0','GPU-a',1.0,2.0,'2027-01-02 16:24:31.127298',NULL,0,2.0,NULL,NULL);
CREATE TABLE "alerts" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind VARCHAR(16) NOT NULL, 
	symptom VARCHAR(16) NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	severity VARCHAR(16) NOT NULL, 
	title TEXT NOT NULL, 
	reason TEXT, 
	note TEXT, 
	backend TEXT, 
	device TEXT, 
	track TEXT NOT NULL, 
	node TEXT, 
	schedule_id INTEGER, 
	run_id INTEGER, 
	series_count INTEGER NOT NULL, 
	last_good_id INTEGER, 
	first_bad_id INTEGER, 
	environment_change JSON NOT NULL, 
	announced BOOLEAN NOT NULL, 
	opened_at DATETIME NOT NULL, 
	last_seen_at DATETIME NOT NULL, 
	resolved_at DATETIME, 
	CONSTRAINT fk_alerts_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id) ON DELETE SET NULL, 
	CONSTRAINT fk_alerts_run_id FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT fk_alerts_last_good_id FOREIGN KEY(last_good_id) REFERENCES results (id), 
	CONSTRAINT fk_alerts_first_bad_id FOREIGN KEY(first_bad_id) REFERENCES results (id)
);
INSERT INTO "alerts" VALUES(1,'performance','slower','accepted','major','softmax got 2.0× slower on accepted',NULL,'The price of the new layout.','accepted','NVIDIA H100 80GB HBM3','main',NULL,NULL,2,1,8,9,'{}',1,'2027-01-02 16:24:21.708964','2026-12-30 04:24:17.000000',NULL);
INSERT INTO "alerts" VALUES(2,'correctness','wrong','acknowledged','critical','softmax went wrong on acknowledged',NULL,'Zoë is on it.','acknowledged','NVIDIA H100 80GB HBM3','main',NULL,NULL,4,1,14,15,'{}',1,'2027-01-02 16:24:23.087746','2026-12-29 18:24:17.000000',NULL);
INSERT INTO "alerts" VALUES(3,'performance','slower','open','major','softmax got 30% slower on muted',NULL,'Slight.','muted','NVIDIA H100 80GB HBM3','main',NULL,NULL,7,1,24,25,'{}',1,'2027-01-02 16:24:23.724943','2026-12-30 04:24:17.000000',NULL);
INSERT INTO "alerts" VALUES(4,'performance','slower','open','minor','softmax got 10% slower on worsened',NULL,NULL,'worsened','NVIDIA H100 80GB HBM3','main',NULL,NULL,9,1,37,38,'{}',1,'2027-01-02 16:24:24.330563','2026-12-30 09:24:17.000000',NULL);
INSERT INTO "alerts" VALUES(5,'performance','slower','resolved','major','softmax got 2.0× slower on recovered',NULL,'For now.','recovered','NVIDIA H100 80GB HBM3','main',NULL,NULL,12,1,55,56,'{}',1,'2027-01-02 16:24:25.280312','2026-12-30 04:24:17.000000','2027-01-02 16:24:25.734457');
INSERT INTO "alerts" VALUES(6,'correctness','wrong','resolved','critical','softmax went wrong on excluded',NULL,NULL,'excluded','NVIDIA H100 80GB HBM3','main',NULL,NULL,15,1,66,67,'{}',1,'2027-01-02 16:24:25.976716','2026-12-29 17:24:17.000000','2027-01-02 16:24:26.330469');
INSERT INTO "alerts" VALUES(7,'correctness','wrong','resolved','critical','softmax went wrong on dropped',NULL,NULL,'dropped','NVIDIA H100 80GB HBM3','main',NULL,NULL,17,1,68,69,'{}',1,'2027-01-02 16:24:26.626723','2026-12-29 18:24:17.000000','2027-01-02 16:24:27.118092');
INSERT INTO "alerts" VALUES(8,'coverage','not_run','accepted','major','softmax stopped running on dropped',NULL,NULL,'dropped','NVIDIA H100 80GB HBM3','main',NULL,NULL,18,1,69,70,'{}',1,'2027-01-02 16:24:26.869508','2026-12-29 18:24:17.000000',NULL);
INSERT INTO "alerts" VALUES(9,'output','output_changed','open','minor','The output of softmax changed on output',NULL,NULL,'output','NVIDIA H100 80GB HBM3','main',NULL,NULL,20,1,71,72,'{}',1,'2027-01-02 16:24:27.409681','2026-12-29 17:24:17.000000',NULL);
INSERT INTO "alerts" VALUES(10,'coverage','nothing_ran','acknowledged','major','Run 21 executed nothing on empty','Every case was skipped or unsupported.',NULL,'empty',NULL,'main',NULL,NULL,21,0,NULL,NULL,'{}',1,'2027-01-02 16:24:27.660379','2026-12-29 16:24:17.000000',NULL);
INSERT INTO "alerts" VALUES(11,'coverage','vanished','open','major','Cases of gelu vanished from their suite on vanished',NULL,NULL,'vanished','NVIDIA H100 80GB HBM3','main',NULL,NULL,23,1,75,NULL,'{}',1,'2027-01-02 16:24:28.135506','2026-12-29 17:24:17.000000',NULL);
INSERT INTO "alerts" VALUES(12,'correctness','wrong','resolved','critical','softmax went wrong on plans',NULL,NULL,'plans','NVIDIA H100 80GB HBM3','main',NULL,NULL,24,1,NULL,78,'{}',1,'2027-01-02 16:24:28.340982','2026-12-29 16:24:17.000000','2027-01-02 16:24:28.555604');
INSERT INTO "alerts" VALUES(13,'correctness','wrong','resolved','critical','softmax went wrong on untracked',NULL,NULL,'untracked','NVIDIA H100 80GB HBM3','main',NULL,NULL,26,1,NULL,80,'{}',1,'2027-01-02 16:24:28.681674','2026-12-29 16:24:17.000000','2027-01-02 16:24:29.446516');
INSERT INTO "alerts" VALUES(14,'correctness','wrong','resolved','critical','softmax went wrong on archived',NULL,NULL,'archived','NVIDIA H100 80GB HBM3','idle',NULL,NULL,27,1,NULL,81,'{}',1,'2027-01-02 16:24:29.532067','2026-12-29 16:24:17.000000','2027-01-02 16:24:29.658168');
INSERT INTO "alerts" VALUES(15,'performance','slower','open','major','softmax got 2.0× slower on cudnn',NULL,NULL,'cudnn','NVIDIA H100 80GB HBM3','main',NULL,NULL,33,1,86,87,'{"cudnn":{"before":"9.1","after":"9.2"}}',1,'2027-01-02 16:24:31.278541','2027-01-02 16:24:31.127298',NULL);
CREATE TABLE archived_tracks (
	track TEXT NOT NULL, 
	archived_at DATETIME NOT NULL, 
	CONSTRAINT pk_archived_tracks PRIMARY KEY (track)
);
INSERT INTO "archived_tracks" VALUES('idle','2027-01-02 16:24:29.655359');
CREATE TABLE cases (
	id TEXT NOT NULL, 
	label TEXT NOT NULL, 
	canonical JSON NOT NULL, 
	source TEXT, 
	CONSTRAINT pk_cases PRIMARY KEY (id)
);
INSERT INTO "cases" VALUES('ad0d62be6539a683','softmax x=2×3','{"op":"softmax","x":[2,3]}',NULL);
INSERT INTO "cases" VALUES('5aa9f6e1d29ce579','relu x=2','{"op":"relu","x":[2]}',NULL);
INSERT INTO "cases" VALUES('fdda08fcd777e2b2','gelu x=2','{"op":"gelu","x":[2]}',NULL);
CREATE TABLE deliveries (
	message_id INTEGER NOT NULL, 
	target TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	error TEXT, 
	next_attempt_at DATETIME, 
	sent_at DATETIME, 
	CONSTRAINT pk_deliveries PRIMARY KEY (message_id, target), 
	CONSTRAINT fk_deliveries_message_id FOREIGN KEY(message_id) REFERENCES messages (id)
);
INSERT INTO "deliveries" VALUES(1,'JSON 1',1,NULL,NULL,'2027-01-02 16:24:22.672458');
INSERT INTO "deliveries" VALUES(2,'JSON 1',1,NULL,NULL,'2027-01-02 16:24:23.392184');
INSERT INTO "deliveries" VALUES(4,'JSON 1',1,NULL,NULL,'2027-01-02 16:24:24.604428');
INSERT INTO "deliveries" VALUES(5,'JSON 1',1,NULL,NULL,'2027-01-02 16:24:25.490942');
INSERT INTO "deliveries" VALUES(6,'JSON 1',1,NULL,NULL,'2027-01-02 16:24:25.544976');
INSERT INTO "deliveries" VALUES(7,'JSON 1',1,NULL,NULL,'2027-01-02 16:24:26.211499');
INSERT INTO "deliveries" VALUES(10,'JSON 1',1,NULL,NULL,'2027-01-02 16:24:31.613272');
INSERT INTO "deliveries" VALUES(12,'JSON 1',1,NULL,NULL,'2027-01-02 16:24:31.702931');
INSERT INTO "deliveries" VALUES(16,'JSON 1',1,NULL,NULL,'2027-01-02 16:24:31.808187');
CREATE TABLE "drains" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	node TEXT NOT NULL, 
	note TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_drains_node UNIQUE (node)
);
CREATE TABLE environments (
	id TEXT NOT NULL, 
	facts JSON NOT NULL, 
	stack TEXT NOT NULL, 
	host TEXT, 
	gpu_uuid TEXT, 
	first_seen DATETIME NOT NULL, 
	CONSTRAINT pk_environments PRIMARY KEY (id)
);
INSERT INTO "environments" VALUES('834a317a93f7a5d5','{"host":"box"}','4f53cda18c2baa0c','box',NULL,'2026-12-29 16:24:17.000000');
INSERT INTO "environments" VALUES('4de6709f04286a8a','{"host":"sick"}','4f53cda18c2baa0c','sick',NULL,'2026-12-29 17:24:17.000000');
INSERT INTO "environments" VALUES('4f53cda18c2baa0c','{}','4f53cda18c2baa0c',NULL,NULL,'2026-12-29 16:24:17.000000');
INSERT INTO "environments" VALUES('d1aff66e5664d675','{"cudnn":"9.1","gpu_uuid":"GPU-a","host":"box"}','03a81590bcdd8d28','box','GPU-a','2027-01-02 16:24:30.064908');
INSERT INTO "environments" VALUES('0ba6a38115c1f78c','{"cudnn":"9.2","gpu_uuid":"GPU-a","host":"box"}','6f93cbe67bb855b0','box','GPU-a','2027-01-02 16:24:31.127298');
CREATE TABLE "exclusions" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	node TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	until DATETIME NOT NULL, 
	note TEXT NOT NULL
);
INSERT INTO "exclusions" VALUES(1,'sick','2026-12-29 16:24:17.000000','2026-12-30 01:24:17.000000','A loose cable.');
CREATE TABLE "jobs" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run_id INTEGER NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	device TEXT, 
	priority INTEGER NOT NULL, 
	for_worker TEXT, 
	home TEXT, 
	deadline DATETIME, 
	all_plans BOOLEAN NOT NULL, 
	case_ids JSON NOT NULL, 
	positions JSON NOT NULL, 
	cases_done INTEGER NOT NULL, 
	attempt INTEGER NOT NULL, 
	losses INTEGER NOT NULL, 
	worker_name TEXT, 
	leased_until DATETIME, 
	explores TEXT, shrinking TEXT, 
	CONSTRAINT fk_jobs_run_id FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "jobs" VALUES(1,28,'done','NVIDIA H100 80GB HBM3',1,NULL,'a',NULL,0,'["ad0d62be6539a683"]','[0]',1,1,0,'a',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(2,29,'done','NVIDIA H100 80GB HBM3',1,NULL,'a',NULL,0,'["ad0d62be6539a683"]','[0]',1,1,0,'a',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(3,30,'done','NVIDIA H100 80GB HBM3',1,NULL,'a',NULL,0,'["ad0d62be6539a683"]','[0]',1,1,0,'a',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(4,31,'done','NVIDIA H100 80GB HBM3',1,NULL,'a',NULL,0,'["ad0d62be6539a683"]','[0]',1,1,0,'a',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(5,32,'done','NVIDIA H100 80GB HBM3',1,NULL,'a',NULL,0,'["ad0d62be6539a683"]','[0]',1,1,0,'a',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(6,33,'done','NVIDIA H100 80GB HBM3',1,NULL,'a',NULL,0,'["ad0d62be6539a683"]','[0]',1,1,0,'a',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(7,33,'done','NVIDIA H100 80GB HBM3',0,'a',NULL,'2027-01-02 16:39:31.176630',0,'["ad0d62be6539a683","ad0d62be6539a683","ad0d62be6539a683"]','[]',3,1,0,'a',NULL,NULL,NULL);
CREATE TABLE "messages" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	state VARCHAR(16) NOT NULL, 
	alert_id INTEGER, 
	track TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	body TEXT NOT NULL, 
	path TEXT NOT NULL, 
	worse BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT fk_messages_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id)
);
INSERT INTO "messages" VALUES(1,'routed',1,'main','opwatch: softmax got 2.0× slower on accepted','major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 2. Last good: run 1.
Environment: no change
• softmax x=2×3: 10 µs → 20 µs (2.0× slower)','/alerts/1',0);
INSERT INTO "messages" VALUES(2,'routed',2,'main','opwatch: softmax went wrong on acknowledged','critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 4. Last good: run 3.
Environment: no change
• softmax x=2×3: pass → fail','/alerts/2',0);
INSERT INTO "messages" VALUES(3,'new',3,'main','opwatch: softmax got 30% slower on muted','major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 7. Last good: run 6.
Environment: no change
• softmax x=2×3: 10 µs → 13 µs (30% slower)','/alerts/3',0);
INSERT INTO "messages" VALUES(4,'routed',4,'main','opwatch: softmax got 10% slower on worsened','minor performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 9. Last good: run 8.
Environment: no change
• softmax x=2×3: 10 µs → 11 µs (10% slower)','/alerts/4',0);
INSERT INTO "messages" VALUES(5,'routed',4,'main','opwatch: Worse now: softmax got 3.0× slower on worsened','major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 9. Last good: run 8.
Environment: no change
• softmax x=2×3: 10 µs → 30 µs (3.0× slower); the first bad result took 11 µs','/alerts/4',1);
INSERT INTO "messages" VALUES(6,'routed',5,'main','opwatch: softmax got 2.0× slower on recovered','major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 12. Last good: run 11.
Environment: no change
• softmax x=2×3: 10 µs → 20 µs (2.0× slower)','/alerts/5',0);
INSERT INTO "messages" VALUES(7,'routed',6,'main','opwatch: softmax went wrong on excluded','critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 15. Last good: run 14.
Environment: no change
• softmax x=2×3: pass → fail','/alerts/6',0);
INSERT INTO "messages" VALUES(8,'routed',7,'main','opwatch: softmax went wrong on dropped','critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 17. Last good: run 16.
Environment: no change
• softmax x=2×3: pass → fail','/alerts/7',0);
INSERT INTO "messages" VALUES(9,'routed',8,'main','opwatch: softmax stopped running on dropped','major coverage alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 18. Last good: run 17.
Environment: no change
• softmax x=2×3: fail → unsupported','/alerts/8',0);
INSERT INTO "messages" VALUES(10,'routed',9,'main','opwatch: The output of softmax changed on output','minor output alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 20. Last good: run 19.
Environment: no change
• softmax x=2×3: output changed on the same inputs, and is still within the bound','/alerts/9',0);
INSERT INTO "messages" VALUES(11,'routed',10,'main','opwatch: Run 21 executed nothing on empty','major coverage alert, track main
Every case was skipped or unsupported.','/alerts/10',0);
INSERT INTO "messages" VALUES(12,'routed',11,'main','opwatch: Cases of gelu vanished from their suite on vanished','major coverage alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 23. Last good: run 22.
• gelu x=2: no longer in the suite','/alerts/11',0);
INSERT INTO "messages" VALUES(13,'routed',12,'main','opwatch: softmax went wrong on plans','critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 24. Last good: none.
• softmax x=2×3 (eng1): fail','/alerts/12',0);
INSERT INTO "messages" VALUES(14,'routed',13,'main','opwatch: softmax went wrong on untracked','critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 26. Last good: none.
• softmax x=2×3: fail','/alerts/13',0);
INSERT INTO "messages" VALUES(15,'routed',14,'idle','opwatch: softmax went wrong on archived','critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track idle
First bad: run 27. Last good: none.
• softmax x=2×3: fail','/alerts/14',0);
INSERT INTO "messages" VALUES(16,'routed',15,'main','opwatch: softmax got 2.0× slower on cudnn','major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 33. Last good: run 32.
Environment: cudnn 9.1 → 9.2
• softmax x=2×3: 1 s → 2 s (2.0× slower)
  Re-measured on GPU-a: 2 s, the median of 3','/alerts/15',0);
CREATE TABLE models (
	id INTEGER NOT NULL, 
	suite TEXT NOT NULL, 
	name TEXT NOT NULL, 
	CONSTRAINT pk_models PRIMARY KEY (id), 
	CONSTRAINT uq_models_suite UNIQUE (suite, name)
);
CREATE TABLE "mutes" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	alert_id INTEGER, 
	series_id INTEGER, 
	op TEXT, 
	until DATETIME NOT NULL, 
	note TEXT NOT NULL, 
	CONSTRAINT fk_mutes_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id), 
	CONSTRAINT fk_mutes_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "mutes" VALUES(1,3,NULL,NULL,'2027-04-02 16:24:23.912753','Not now.');
INSERT INTO "mutes" VALUES(2,3,NULL,NULL,'2027-04-02 16:24:24.075646','Not now.');
INSERT INTO "mutes" VALUES(3,NULL,NULL,'tanh','2027-04-02 16:24:31.441995','Not now.');
CREATE TABLE offers (
	worker_name TEXT NOT NULL, 
	environment TEXT NOT NULL, 
	backend TEXT NOT NULL, 
	on_gpu BOOLEAN NOT NULL, 
	device TEXT, 
	missing TEXT, 
	ops JSON NOT NULL, 
	env JSON NOT NULL, 
	CONSTRAINT pk_offers PRIMARY KEY (worker_name, environment, backend), 
	CONSTRAINT fk_offers_worker_name FOREIGN KEY(worker_name) REFERENCES workers (name)
);
INSERT INTO "offers" VALUES('a','default','cudnn',1,'NVIDIA H100 80GB HBM3',NULL,'["softmax"]','{"cudnn":"9.2","host":"box","gpu_uuid":"GPU-a"}');
CREATE TABLE op_days (
	id INTEGER NOT NULL, 
	track TEXT NOT NULL, 
	backend TEXT NOT NULL, 
	device TEXT NOT NULL, 
	op TEXT NOT NULL, 
	day DATE NOT NULL, 
	ran INTEGER NOT NULL, 
	failed INTEGER NOT NULL, 
	timed INTEGER NOT NULL, 
	log_change DOUBLE NOT NULL, 
	upgrade TEXT, 
	CONSTRAINT pk_op_days PRIMARY KEY (id)
);
INSERT INTO "op_days" VALUES(1,'main','accepted','NVIDIA H100 80GB HBM3','softmax','2026-12-29',1,0,1,0.0,NULL);
INSERT INTO "op_days" VALUES(2,'main','accepted','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,0,1,6.93147180559945397249e-01,NULL);
INSERT INTO "op_days" VALUES(3,'main','acknowledged','NVIDIA H100 80GB HBM3','softmax','2026-12-29',1,1,0,0.0,NULL);
INSERT INTO "op_days" VALUES(4,'main','muted','NVIDIA H100 80GB HBM3','softmax','2026-12-29',1,0,1,0.0,NULL);
INSERT INTO "op_days" VALUES(5,'main','muted','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,0,1,2.62364264467491281607e-01,NULL);
INSERT INTO "op_days" VALUES(6,'main','worsened','NVIDIA H100 80GB HBM3','softmax','2026-12-29',1,0,1,0.0,NULL);
INSERT INTO "op_days" VALUES(7,'main','worsened','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,0,1,1.09861228866810911597e+00,NULL);
INSERT INTO "op_days" VALUES(8,'main','recovered','NVIDIA H100 80GB HBM3','softmax','2026-12-29',1,0,1,0.0,NULL);
INSERT INTO "op_days" VALUES(9,'main','recovered','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,0,1,0.0,NULL);
INSERT INTO "op_days" VALUES(10,'main','excluded','NVIDIA H100 80GB HBM3','softmax','2026-12-29',1,0,0,0.0,NULL);
INSERT INTO "op_days" VALUES(11,'main','dropped','NVIDIA H100 80GB HBM3','softmax','2026-12-29',1,1,0,0.0,NULL);
INSERT INTO "op_days" VALUES(12,'main','output','NVIDIA H100 80GB HBM3','softmax','2026-12-29',1,0,0,0.0,NULL);
INSERT INTO "op_days" VALUES(13,'main','empty','NVIDIA H100 80GB HBM3','softmax','2026-12-29',0,0,0,0.0,NULL);
INSERT INTO "op_days" VALUES(14,'main','vanished','NVIDIA H100 80GB HBM3','gelu','2026-12-29',1,0,0,0.0,NULL);
INSERT INTO "op_days" VALUES(15,'main','vanished','NVIDIA H100 80GB HBM3','relu','2026-12-29',1,0,0,0.0,NULL);
INSERT INTO "op_days" VALUES(16,'main','plans','NVIDIA H100 80GB HBM3','softmax','2026-12-29',2,1,0,0.0,NULL);
INSERT INTO "op_days" VALUES(17,'main','untracked','NVIDIA H100 80GB HBM3','softmax','2026-12-29',1,1,0,0.0,NULL);
INSERT INTO "op_days" VALUES(18,'idle','archived','NVIDIA H100 80GB HBM3','softmax','2026-12-29',1,1,0,0.0,NULL);
INSERT INTO "op_days" VALUES(19,'main','cudnn','NVIDIA H100 80GB HBM3','softmax','2027-01-02',1,0,1,6.93147180559945286226e-01,'cudnn 9.1 → 9.2');
CREATE TABLE "output_watches" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	series_id INTEGER, 
	op TEXT, 
	CONSTRAINT fk_output_watches_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "output_watches" VALUES(1,NULL,'softmax');
CREATE TABLE plans (
	series_id INTEGER NOT NULL, 
	offered BOOLEAN NOT NULL, 
	CONSTRAINT pk_plans PRIMARY KEY (series_id), 
	CONSTRAINT fk_plans_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "plans" VALUES(12,1);
INSERT INTO "plans" VALUES(13,0);
CREATE TABLE remeasurements (
	id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	result_id INTEGER NOT NULL, 
	environment_id TEXT NOT NULL, 
	measured_at DATETIME NOT NULL, 
	outcome VARCHAR(16) NOT NULL, 
	median_s DOUBLE, 
	disturbed BOOLEAN NOT NULL, 
	reason TEXT, timing_method TEXT, bits TEXT, 
	CONSTRAINT pk_remeasurements PRIMARY KEY (id), 
	CONSTRAINT fk_remeasurements_environment_id FOREIGN KEY(environment_id) REFERENCES environments (id), 
	CONSTRAINT fk_remeasurements_result_id FOREIGN KEY(result_id) REFERENCES results (id), 
	CONSTRAINT fk_remeasurements_run_id FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "remeasurements" VALUES(1,33,87,'0ba6a38115c1f78c','2027-01-02 16:24:31.208418','pass',2.0,0,NULL,NULL,NULL);
INSERT INTO "remeasurements" VALUES(2,33,87,'0ba6a38115c1f78c','2027-01-02 16:24:31.222997','pass',2.0,0,NULL,NULL,NULL);
INSERT INTO "remeasurements" VALUES(3,33,87,'0ba6a38115c1f78c','2027-01-02 16:24:31.224976','pass',2.0,0,NULL,NULL,NULL);
CREATE TABLE "results" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	series_id INTEGER NOT NULL, 
	environment_id TEXT NOT NULL, 
	measured_at DATETIME NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	outcome VARCHAR(16) NOT NULL, 
	checked BOOLEAN NOT NULL, 
	median_s DOUBLE, 
	disturbed BOOLEAN NOT NULL, 
	details JSON NOT NULL, 
	timing_method TEXT, 
	bits TEXT, 
	CONSTRAINT fk_results_run_id FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT fk_results_series_id FOREIGN KEY(series_id) REFERENCES series (id), 
	CONSTRAINT fk_results_environment_id FOREIGN KEY(environment_id) REFERENCES environments (id)
);
INSERT INTO "results" VALUES(1,1,0,1,'834a317a93f7a5d5','2026-12-29 16:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(2,1,1,1,'834a317a93f7a5d5','2026-12-29 17:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(3,1,2,1,'834a317a93f7a5d5','2026-12-29 18:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(4,1,3,1,'834a317a93f7a5d5','2026-12-29 19:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(5,1,4,1,'834a317a93f7a5d5','2026-12-29 20:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(6,1,5,1,'834a317a93f7a5d5','2026-12-29 21:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(7,1,6,1,'834a317a93f7a5d5','2026-12-29 22:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(8,1,7,1,'834a317a93f7a5d5','2026-12-29 23:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(9,2,0,1,'834a317a93f7a5d5','2026-12-30 00:24:17.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(10,2,1,1,'834a317a93f7a5d5','2026-12-30 01:24:17.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(11,2,2,1,'834a317a93f7a5d5','2026-12-30 02:24:17.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(12,2,3,1,'834a317a93f7a5d5','2026-12-30 03:24:17.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(13,2,4,1,'834a317a93f7a5d5','2026-12-30 04:24:17.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(14,3,0,2,'834a317a93f7a5d5','2026-12-29 16:24:17.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(15,4,0,2,'834a317a93f7a5d5','2026-12-29 17:24:17.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(16,5,0,2,'834a317a93f7a5d5','2026-12-29 18:24:17.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(17,6,0,3,'834a317a93f7a5d5','2026-12-29 16:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(18,6,1,3,'834a317a93f7a5d5','2026-12-29 17:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(19,6,2,3,'834a317a93f7a5d5','2026-12-29 18:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(20,6,3,3,'834a317a93f7a5d5','2026-12-29 19:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(21,6,4,3,'834a317a93f7a5d5','2026-12-29 20:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(22,6,5,3,'834a317a93f7a5d5','2026-12-29 21:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(23,6,6,3,'834a317a93f7a5d5','2026-12-29 22:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(24,6,7,3,'834a317a93f7a5d5','2026-12-29 23:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(25,7,0,3,'834a317a93f7a5d5','2026-12-30 00:24:17.000000','pass','pass',1,1.3e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(26,7,1,3,'834a317a93f7a5d5','2026-12-30 01:24:17.000000','pass','pass',1,1.3e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(27,7,2,3,'834a317a93f7a5d5','2026-12-30 02:24:17.000000','pass','pass',1,1.3e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(28,7,3,3,'834a317a93f7a5d5','2026-12-30 03:24:17.000000','pass','pass',1,1.3e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(29,7,4,3,'834a317a93f7a5d5','2026-12-30 04:24:17.000000','pass','pass',1,1.3e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(30,8,0,4,'834a317a93f7a5d5','2026-12-29 16:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(31,8,1,4,'834a317a93f7a5d5','2026-12-29 17:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(32,8,2,4,'834a317a93f7a5d5','2026-12-29 18:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(33,8,3,4,'834a317a93f7a5d5','2026-12-29 19:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(34,8,4,4,'834a317a93f7a5d5','2026-12-29 20:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(35,8,5,4,'834a317a93f7a5d5','2026-12-29 21:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(36,8,6,4,'834a317a93f7a5d5','2026-12-29 22:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(37,8,7,4,'834a317a93f7a5d5','2026-12-29 23:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(38,9,0,4,'834a317a93f7a5d5','2026-12-30 00:24:17.000000','pass','pass',1,1.1e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(39,9,1,4,'834a317a93f7a5d5','2026-12-30 01:24:17.000000','pass','pass',1,1.1e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(40,9,2,4,'834a317a93f7a5d5','2026-12-30 02:24:17.000000','pass','pass',1,1.1e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(41,9,3,4,'834a317a93f7a5d5','2026-12-30 03:24:17.000000','pass','pass',1,1.1e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(42,9,4,4,'834a317a93f7a5d5','2026-12-30 04:24:17.000000','pass','pass',1,1.1e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(43,10,0,4,'834a317a93f7a5d5','2026-12-30 05:24:17.000000','pass','pass',1,2.99999999999999973718e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(44,10,1,4,'834a317a93f7a5d5','2026-12-30 06:24:17.000000','pass','pass',1,2.99999999999999973718e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(45,10,2,4,'834a317a93f7a5d5','2026-12-30 07:24:17.000000','pass','pass',1,2.99999999999999973718e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(46,10,3,4,'834a317a93f7a5d5','2026-12-30 08:24:17.000000','pass','pass',1,2.99999999999999973718e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(47,10,4,4,'834a317a93f7a5d5','2026-12-30 09:24:17.000000','pass','pass',1,2.99999999999999973718e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(48,11,0,5,'834a317a93f7a5d5','2026-12-29 16:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(49,11,1,5,'834a317a93f7a5d5','2026-12-29 17:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(50,11,2,5,'834a317a93f7a5d5','2026-12-29 18:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(51,11,3,5,'834a317a93f7a5d5','2026-12-29 19:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(52,11,4,5,'834a317a93f7a5d5','2026-12-29 20:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(53,11,5,5,'834a317a93f7a5d5','2026-12-29 21:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(54,11,6,5,'834a317a93f7a5d5','2026-12-29 22:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(55,11,7,5,'834a317a93f7a5d5','2026-12-29 23:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(56,12,0,5,'834a317a93f7a5d5','2026-12-30 00:24:17.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(57,12,1,5,'834a317a93f7a5d5','2026-12-30 01:24:17.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(58,12,2,5,'834a317a93f7a5d5','2026-12-30 02:24:17.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(59,12,3,5,'834a317a93f7a5d5','2026-12-30 03:24:17.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(60,12,4,5,'834a317a93f7a5d5','2026-12-30 04:24:17.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(61,13,0,5,'834a317a93f7a5d5','2026-12-30 05:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(62,13,1,5,'834a317a93f7a5d5','2026-12-30 06:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(63,13,2,5,'834a317a93f7a5d5','2026-12-30 07:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(64,13,3,5,'834a317a93f7a5d5','2026-12-30 08:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(65,13,4,5,'834a317a93f7a5d5','2026-12-30 09:24:17.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(66,14,0,6,'834a317a93f7a5d5','2026-12-29 16:24:17.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(67,15,0,6,'4de6709f04286a8a','2026-12-29 17:24:17.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(68,16,0,7,'834a317a93f7a5d5','2026-12-29 16:24:17.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(69,17,0,7,'834a317a93f7a5d5','2026-12-29 17:24:17.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(70,18,0,7,'834a317a93f7a5d5','2026-12-29 18:24:17.000000','unsupported','unsupported',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(71,19,0,8,'834a317a93f7a5d5','2026-12-29 16:24:17.000000','pass','pass',1,NULL,0,'{"fingerprint":{"inputs":"1","output":"a","deterministic":true}}',NULL,'1:a');
INSERT INTO "results" VALUES(72,20,0,8,'834a317a93f7a5d5','2026-12-29 17:24:17.000000','pass','pass',1,NULL,0,'{"fingerprint":{"inputs":"1","output":"b","deterministic":true}}',NULL,'1:b');
INSERT INTO "results" VALUES(73,21,0,9,'834a317a93f7a5d5','2026-12-29 16:24:17.000000','skipped','skipped',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(74,22,0,10,'4f53cda18c2baa0c','2026-12-29 16:24:17.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(75,22,1,11,'4f53cda18c2baa0c','2026-12-29 16:24:17.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(76,23,0,10,'4f53cda18c2baa0c','2026-12-29 17:24:17.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(77,24,0,12,'4f53cda18c2baa0c','2026-12-29 16:24:17.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(78,24,1,13,'4f53cda18c2baa0c','2026-12-29 16:24:17.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(79,25,0,12,'4f53cda18c2baa0c','2026-12-29 17:24:17.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(80,26,0,14,'834a317a93f7a5d5','2026-12-29 16:24:17.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(81,27,0,15,'834a317a93f7a5d5','2026-12-29 16:24:17.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(82,28,0,16,'d1aff66e5664d675','2027-01-02 16:24:30.064908','pass','pass',1,1.0,0,'{"device_kind":"gpu"}',NULL,NULL);
INSERT INTO "results" VALUES(83,29,0,16,'d1aff66e5664d675','2027-01-02 16:24:30.426698','pass','pass',1,1.0,0,'{"device_kind":"gpu"}',NULL,NULL);
INSERT INTO "results" VALUES(84,30,0,16,'d1aff66e5664d675','2027-01-02 16:24:30.650458','pass','pass',1,1.0,0,'{"device_kind":"gpu"}',NULL,NULL);
INSERT INTO "results" VALUES(85,31,0,16,'d1aff66e5664d675','2027-01-02 16:24:30.860197','pass','pass',1,1.0,0,'{"device_kind":"gpu"}',NULL,NULL);
INSERT INTO "results" VALUES(86,32,0,16,'d1aff66e5664d675','2027-01-02 16:24:30.980988','pass','pass',1,1.0,0,'{"device_kind":"gpu"}',NULL,NULL);
INSERT INTO "results" VALUES(87,33,0,16,'0ba6a38115c1f78c','2027-01-02 16:24:31.127298','pass','pass',1,2.0,0,'{"device_kind":"gpu"}',NULL,NULL);
CREATE TABLE retirements (
	series_id INTEGER NOT NULL, 
	result_id INTEGER NOT NULL, 
	CONSTRAINT pk_retirements PRIMARY KEY (series_id), 
	CONSTRAINT fk_retirements_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "retirements" VALUES(13,78);
INSERT INTO "retirements" VALUES(14,80);
CREATE TABLE run_models (
	run_id INTEGER NOT NULL, 
	model_id INTEGER NOT NULL, 
	step_id TEXT NOT NULL, 
	CONSTRAINT pk_run_models PRIMARY KEY (run_id, model_id), 
	CONSTRAINT fk_run_models_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_run_models_model_id FOREIGN KEY(model_id) REFERENCES models (id), 
	CONSTRAINT fk_run_models_step_id FOREIGN KEY(step_id) REFERENCES steps (id)
);
CREATE TABLE "runs" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	state VARCHAR(16) NOT NULL, 
	reason TEXT, 
	waiting_reason TEXT, 
	suite TEXT, 
	import_format TEXT, 
	backend TEXT, 
	track TEXT NOT NULL, 
	all_plans BOOLEAN NOT NULL, 
	device TEXT, 
	host TEXT, 
	ops JSON, 
	dtypes JSON, 
	environment TEXT DEFAULT 'default' NOT NULL, 
	"commit" TEXT, 
	labels JSON DEFAULT '{}' NOT NULL, 
	idempotency_key TEXT, 
	order_digest TEXT, 
	cases_total INTEGER NOT NULL, 
	cases_done INTEGER NOT NULL, 
	status_counts JSON NOT NULL, 
	outcome_counts JSON NOT NULL, 
	notes JSON NOT NULL, 
	schedule_id INTEGER, 
	suspects JSON, 
	created_at DATETIME NOT NULL, 
	ended_at DATETIME, 
	explore JSON, 
	cuda_graph BOOLEAN DEFAULT 0 NOT NULL, 
	blocked BOOLEAN DEFAULT 0 NOT NULL, 
	suite_revision INTEGER, by_hand BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT fk_runs_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id) ON DELETE SET NULL, 
	CONSTRAINT uq_runs_idempotency_key UNIQUE (idempotency_key)
);
INSERT INTO "runs" VALUES(1,'done',NULL,NULL,NULL,'opwatch','accepted','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	46b831711f78d1dd50a5d4377f53fdf3120ff5823e8801d1da288010a14903c1',NULL,8,8,'{"pass":8}','{"pass":8}','[]',NULL,NULL,'2027-01-02 16:24:21.319080','2027-01-02 16:24:21.456436',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(2,'done',NULL,NULL,NULL,'opwatch','accepted','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	ff027b383dd266e4c839bb0668de374e94b9ca301ad9a0b87d4ae04ed449cdb9',NULL,5,5,'{"pass":5}','{"pass":5}','[]',NULL,NULL,'2027-01-02 16:24:21.588405','2027-01-02 16:24:21.661069',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(3,'done',NULL,NULL,NULL,'opwatch','acknowledged','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	4bf51cd90c1744cdcc08063259a1fa7acbf821e01ffe38408fb98eca83d1ca35',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-02 16:24:22.920326','2027-01-02 16:24:22.955741',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(4,'done',NULL,NULL,NULL,'opwatch','acknowledged','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	c597af9b279442ab1ab173f6837b0bf63f387b4f5483241052727c661c5297bc',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2027-01-02 16:24:23.043859','2027-01-02 16:24:23.077418',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(5,'done',NULL,NULL,NULL,'opwatch','acknowledged','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	2393bf0153a2e549801648002e1ba1426761776ae5ad2bcb96e1ff276fd4d666',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2027-01-02 16:24:23.201179','2027-01-02 16:24:23.243618',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(6,'done',NULL,NULL,NULL,'opwatch','muted','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	95d355531fc5da2802072acac3e3e7b3e1fde2faa3060d5c0479226b25fa5e57',NULL,8,8,'{"pass":8}','{"pass":8}','[]',NULL,NULL,'2027-01-02 16:24:23.537656','2027-01-02 16:24:23.590467',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(7,'done',NULL,NULL,NULL,'opwatch','muted','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	72fec254fd5b8820b803410c697dbcb815a0f2d74c603c299a97388e45d9f556',NULL,5,5,'{"pass":5}','{"pass":5}','[]',NULL,NULL,'2027-01-02 16:24:23.666154','2027-01-02 16:24:23.713804',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(8,'done',NULL,NULL,NULL,'opwatch','worsened','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	b8ded28f5843e30f923772c031406833da7aafb1c810a34e533b5f2d8ef54aaa',NULL,8,8,'{"pass":8}','{"pass":8}','[]',NULL,NULL,'2027-01-02 16:24:24.131950','2027-01-02 16:24:24.171701',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(9,'done',NULL,NULL,NULL,'opwatch','worsened','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	b13bb96d12be8bf7b112c8d86e6f4eaf60f49ba4aa44bc7abdd9e51c4fe2146f',NULL,5,5,'{"pass":5}','{"pass":5}','[]',NULL,NULL,'2027-01-02 16:24:24.248257','2027-01-02 16:24:24.292462',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(10,'done',NULL,NULL,NULL,'opwatch','worsened','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	0eac549e7d985388379d731dd2935bc8f65b83bbd9fa56b629f1b0f8563a2a2d',NULL,5,5,'{"pass":5}','{"pass":5}','[]',NULL,NULL,'2027-01-02 16:24:24.821953','2027-01-02 16:24:24.869866',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(11,'done',NULL,NULL,NULL,'opwatch','recovered','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	9b0e7d1673e6df144b542285760a4067e61a0018625b43122adf926db685bee4',NULL,8,8,'{"pass":8}','{"pass":8}','[]',NULL,NULL,'2027-01-02 16:24:25.025116','2027-01-02 16:24:25.077747',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(12,'done',NULL,NULL,NULL,'opwatch','recovered','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	8c00e83fa00b9a6a762d9d980cf007aa5292b03d2dab1f57dfe89d2c20fc4253',NULL,5,5,'{"pass":5}','{"pass":5}','[]',NULL,NULL,'2027-01-02 16:24:25.194395','2027-01-02 16:24:25.267205',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(13,'done',NULL,NULL,NULL,'opwatch','recovered','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	78d0d86fec4fd9cec406a5c0ed9fb8d21a05c1b6c6abc97bd23df12b13249558',NULL,5,5,'{"pass":5}','{"pass":5}','[]',NULL,NULL,'2027-01-02 16:24:25.687220','2027-01-02 16:24:25.726536',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(14,'done',NULL,NULL,NULL,'opwatch','excluded','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	ee3b02c60c956efff2bda959b8fcfca9329a5fa321f0820604adb1b3e719ec32',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-02 16:24:25.808120','2027-01-02 16:24:25.836158',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(15,'done',NULL,NULL,NULL,'opwatch','excluded','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	6b4b1eeaae302e1d718bfe4f28b84e4831197f6aea94d2537f5f7ef24aa9e383',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2027-01-02 16:24:25.914561','2027-01-02 16:24:25.954641',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(16,'done',NULL,NULL,NULL,'opwatch','dropped','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	b10d46b399b50a91377df609bd894bba5a487e5e7ce0a519d884f4e74f13b3e5',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-02 16:24:26.386705','2027-01-02 16:24:26.449399',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(17,'done',NULL,NULL,NULL,'opwatch','dropped','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	15d042052371ba5ba887fe62640a629db2eeeeacba0cb38b7d4953c85a1b2204',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2027-01-02 16:24:26.560439','2027-01-02 16:24:26.606432',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(18,'done',NULL,NULL,NULL,'opwatch','dropped','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	0b78c09b8c3fcaafac128526443b9968bc184d5f33099ad3cff382b3ce5e7c4b',NULL,1,1,'{"unsupported":1}','{"unsupported":1}','[]',NULL,NULL,'2027-01-02 16:24:26.808440','2027-01-02 16:24:26.851946',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(19,'done',NULL,NULL,NULL,'opwatch','output','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	48d241d554266fd13c6a41083cf645d742e4657907fb6bced1ce0d9b881395ba',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-02 16:24:27.206731','2027-01-02 16:24:27.248428',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(20,'done',NULL,NULL,NULL,'opwatch','output','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	ee0a6e42e4bcce2e03ea01cea3095f3a0a7d2ad27ff027a067edd420562348cc',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-02 16:24:27.329773','2027-01-02 16:24:27.385059',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(21,'done',NULL,NULL,NULL,'opwatch','empty','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	b8734f7f77f4bf697806f039e3da61e0e683b0c1045bc1a9bbad6aa3a1a7b694',NULL,1,1,'{"skipped":1}','{"skipped":1}','[]',NULL,NULL,'2027-01-02 16:24:27.589854','2027-01-02 16:24:27.629263',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(22,'done',NULL,NULL,'s','opwatch','vanished','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	b6695190489c2ea57a1555505b6b7d6229afc229a74959d0a2e262094b4a166e',NULL,2,2,'{"pass":2}','{"pass":2}','[]',NULL,NULL,'2027-01-02 16:24:27.936079','2027-01-02 16:24:27.979532',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(23,'done',NULL,NULL,'s','opwatch','vanished','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	e7b3cbf0ee528d0a4486d5eb21a839a14e97fb9d1cf93dcd5f606f175ab2b407',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-02 16:24:28.048012','2027-01-02 16:24:28.077510',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(24,'done',NULL,NULL,NULL,'opwatch','plans','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	3a76432eb2f69d02fb493ff34806565de8fb5c71d80c9b711976b1e14f614d18',NULL,2,2,'{"pass":1,"fail":1}','{"pass":1,"fail":1}','[]',NULL,NULL,'2027-01-02 16:24:28.288244','2027-01-02 16:24:28.331565',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(25,'done',NULL,NULL,NULL,'opwatch','plans','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	41c2968dee773ca2d306dee3137c3e4e7fe23c4dc18e3ec5ca1149f0511109f1',NULL,1,1,'{"pass":1}','{"pass":1}','["Plans no longer offered for softmax: eng1"]',NULL,NULL,'2027-01-02 16:24:28.491820','2027-01-02 16:24:28.526593',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(26,'done',NULL,NULL,NULL,'opwatch','untracked','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	cf1f9e03abad60a7723b57c52b623811dbc9ffdb142f34f1f241679c47075879',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2027-01-02 16:24:28.625206','2027-01-02 16:24:28.668219',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(27,'done',NULL,NULL,NULL,'opwatch','archived','idle',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	7ccdbf0b0062fdd41a6573ecce850701efdfb11a43f79a031bcffa6ce8d817eb',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2027-01-02 16:24:29.480191','2026-11-19 16:24:17.000000',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(28,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-02 16:24:29.699916','2027-01-02 16:24:30.126536',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(29,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-02 16:24:30.290359','2027-01-02 16:24:30.474582',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(30,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-02 16:24:30.564792','2027-01-02 16:24:30.690071',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(31,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-02 16:24:30.791250','2027-01-02 16:24:30.897435',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(32,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-02 16:24:30.939916','2027-01-02 16:24:30.995014',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(33,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,'[16]','2027-01-02 16:24:31.042029','2027-01-02 16:24:31.261605',NULL,0,0,NULL,0);
CREATE TABLE "schedules" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	run JSON NOT NULL, 
	next_run_at DATETIME, 
	CONSTRAINT uq_schedules_name UNIQUE (name)
);
CREATE TABLE "series" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	case_id TEXT NOT NULL, 
	backend TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	device TEXT NOT NULL, 
	track TEXT NOT NULL, 
	op TEXT NOT NULL, 
	on_cpu BOOLEAN NOT NULL, 
	latest_result_id INTEGER, 
	latest_outcome VARCHAR(16), 
	CONSTRAINT fk_series_case_id FOREIGN KEY(case_id) REFERENCES cases (id), 
	CONSTRAINT uq_series_case_id UNIQUE (case_id, backend, variant, device, track)
);
INSERT INTO "series" VALUES(1,'ad0d62be6539a683','accepted','','NVIDIA H100 80GB HBM3','main','softmax',0,13,'pass');
INSERT INTO "series" VALUES(2,'ad0d62be6539a683','acknowledged','','NVIDIA H100 80GB HBM3','main','softmax',0,16,'fail');
INSERT INTO "series" VALUES(3,'ad0d62be6539a683','muted','','NVIDIA H100 80GB HBM3','main','softmax',0,29,'pass');
INSERT INTO "series" VALUES(4,'ad0d62be6539a683','worsened','','NVIDIA H100 80GB HBM3','main','softmax',0,47,'pass');
INSERT INTO "series" VALUES(5,'ad0d62be6539a683','recovered','','NVIDIA H100 80GB HBM3','main','softmax',0,65,'pass');
INSERT INTO "series" VALUES(6,'ad0d62be6539a683','excluded','','NVIDIA H100 80GB HBM3','main','softmax',0,66,'pass');
INSERT INTO "series" VALUES(7,'ad0d62be6539a683','dropped','','NVIDIA H100 80GB HBM3','main','softmax',0,70,'unsupported');
INSERT INTO "series" VALUES(8,'ad0d62be6539a683','output','','NVIDIA H100 80GB HBM3','main','softmax',0,72,'pass');
INSERT INTO "series" VALUES(9,'ad0d62be6539a683','empty','','NVIDIA H100 80GB HBM3','main','softmax',0,73,'skipped');
INSERT INTO "series" VALUES(10,'5aa9f6e1d29ce579','vanished','','NVIDIA H100 80GB HBM3','main','relu',0,76,'pass');
INSERT INTO "series" VALUES(11,'fdda08fcd777e2b2','vanished','','NVIDIA H100 80GB HBM3','main','gelu',0,75,'pass');
INSERT INTO "series" VALUES(12,'ad0d62be6539a683','plans','eng0','NVIDIA H100 80GB HBM3','main','softmax',0,79,'pass');
INSERT INTO "series" VALUES(13,'ad0d62be6539a683','plans','eng1','NVIDIA H100 80GB HBM3','main','softmax',0,78,'fail');
INSERT INTO "series" VALUES(14,'ad0d62be6539a683','untracked','','NVIDIA H100 80GB HBM3','main','softmax',0,80,'fail');
INSERT INTO "series" VALUES(15,'ad0d62be6539a683','archived','','NVIDIA H100 80GB HBM3','idle','softmax',0,81,'fail');
INSERT INTO "series" VALUES(16,'ad0d62be6539a683','cudnn','','NVIDIA H100 80GB HBM3','main','softmax',0,87,'pass');
CREATE TABLE steps (
	id TEXT NOT NULL, 
	description TEXT, 
	coverage DOUBLE, 
	calls JSON NOT NULL, 
	CONSTRAINT pk_steps PRIMARY KEY (id)
);
CREATE TABLE suite_revisions (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	current BOOLEAN NOT NULL, 
	text TEXT NOT NULL, 
	description TEXT, 
	case_count INTEGER NOT NULL, 
	case_ids JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_suite_revisions PRIMARY KEY (id), 
	CONSTRAINT uq_suite_revisions_name UNIQUE (name, revision)
);
CREATE TABLE "thresholds" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	series_id INTEGER, 
	op TEXT, 
	min_change DOUBLE NOT NULL, 
	CONSTRAINT uq_thresholds_op UNIQUE (op), 
	CONSTRAINT fk_thresholds_series_id FOREIGN KEY(series_id) REFERENCES series (id), 
	CONSTRAINT uq_thresholds_series_id UNIQUE (series_id)
);
INSERT INTO "thresholds" VALUES(1,NULL,'relu',0.2);
CREATE TABLE tokens (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	scope VARCHAR(16) NOT NULL, 
	digest TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	CONSTRAINT pk_tokens PRIMARY KEY (id), 
	CONSTRAINT uq_tokens_digest UNIQUE (digest)
);
CREATE TABLE "tracked_cases" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	backend TEXT NOT NULL, 
	track TEXT NOT NULL, 
	case_id TEXT NOT NULL, 
	op TEXT NOT NULL, 
	all_plans BOOLEAN NOT NULL, 
	numbers JSON NOT NULL, 
	run_id INTEGER NOT NULL, 
	found_at DATETIME NOT NULL, 
	stopped_at DATETIME, 
	CONSTRAINT fk_tracked_cases_run_id FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT fk_tracked_cases_case_id FOREIGN KEY(case_id) REFERENCES cases (id), 
	CONSTRAINT uq_tracked_cases_backend UNIQUE (backend, track, case_id)
);
INSERT INTO "tracked_cases" VALUES(1,'untracked','main','ad0d62be6539a683','softmax',0,'{}',26,'2027-01-02 16:24:28.831800','2027-01-02 16:24:29.434287');
CREATE TABLE workers (
	name TEXT NOT NULL, 
	host TEXT NOT NULL, 
	gpu_uuid TEXT, 
	gpu_taken TEXT, 
	plugin_ops JSON NOT NULL, 
	alive_until DATETIME NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (name)
);
INSERT INTO "workers" VALUES('a','box','GPU-a',NULL,'[]','2027-01-02 16:34:31.031645');
CREATE INDEX ix_environments_stack ON environments (stack);
CREATE INDEX ix_remeasurements_result_id ON remeasurements (result_id);
CREATE INDEX ix_remeasurements_run_id ON remeasurements (run_id);
CREATE INDEX ix_alert_members_series_id ON alert_members (series_id);
CREATE INDEX ix_deliveries_target ON deliveries (target, next_attempt_at);
CREATE INDEX ix_run_models_model_id ON run_models (model_id, run_id);
CREATE INDEX ix_op_days_track ON op_days (track, day);
CREATE INDEX ix_runs_schedule_id ON runs (schedule_id, ended_at);
CREATE INDEX ix_runs_suite ON runs (suite, backend, track, id);
CREATE INDEX ix_jobs_state ON jobs (state, priority, id);
CREATE INDEX ix_jobs_run_id ON jobs (run_id);
CREATE INDEX ix_series_track ON series (track, op, id);
CREATE INDEX ix_results_series_id ON results (series_id, measured_at, id);
CREATE INDEX ix_results_run_id ON results (run_id, position, id);
CREATE INDEX ix_alerts_state ON alerts (state, id);
CREATE INDEX ix_messages_state ON messages (state);
CREATE INDEX ix_messages_alert_id ON messages (alert_id);
CREATE INDEX ix_mutes_until ON mutes (until);
CREATE INDEX ix_results_environment_id ON results (environment_id);
CREATE INDEX ix_alerts_first_bad_id ON alerts (first_bad_id);
CREATE INDEX ix_alerts_last_good_id ON alerts (last_good_id);
CREATE INDEX ix_alert_members_evidence_id ON alert_members (evidence_id);
CREATE INDEX ix_alert_members_first_bad_id ON alert_members (first_bad_id);
CREATE INDEX ix_alert_members_last_good_id ON alert_members (last_good_id);
CREATE INDEX ix_alert_events_alert_id ON alert_events (alert_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',33);
INSERT INTO "sqlite_sequence" VALUES('jobs',7);
INSERT INTO "sqlite_sequence" VALUES('series',16);
INSERT INTO "sqlite_sequence" VALUES('results',87);
INSERT INTO "sqlite_sequence" VALUES('alerts',15);
INSERT INTO "sqlite_sequence" VALUES('messages',16);
INSERT INTO "sqlite_sequence" VALUES('tracked_cases',1);
INSERT INTO "sqlite_sequence" VALUES('mutes',3);
INSERT INTO "sqlite_sequence" VALUES('thresholds',1);
INSERT INTO "sqlite_sequence" VALUES('output_watches',1);
INSERT INTO "sqlite_sequence" VALUES('exclusions',1);
INSERT INTO "sqlite_sequence" VALUES('drains',0);
INSERT INTO "sqlite_sequence" VALUES('schedules',0);
INSERT INTO "sqlite_sequence" VALUES('alert_events',10);
COMMIT;
