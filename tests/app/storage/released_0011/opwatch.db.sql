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
INSERT INTO "alert_events" VALUES(1,1,'accepted',NULL,'2027-01-03 01:54:12.827763','The price of the new layout.',NULL,NULL,NULL,NULL);
INSERT INTO "alert_events" VALUES(2,2,'acknowledged',NULL,'2027-01-03 01:54:14.081876','Zoë is on it.',NULL,NULL,NULL,'2027-01-03 01:54:14.187566');
INSERT INTO "alert_events" VALUES(3,3,'noted',NULL,'2027-01-03 01:54:15.260225','Slight.',NULL,NULL,NULL,NULL);
INSERT INTO "alert_events" VALUES(4,3,'muted',NULL,'2027-01-03 01:54:15.379683','Not now.',NULL,'2027-04-03 01:54:15.345624',NULL,NULL);
INSERT INTO "alert_events" VALUES(5,3,'muted',NULL,'2027-01-03 01:54:15.618756','Not now.',NULL,'2027-04-03 01:54:15.609370',NULL,NULL);
INSERT INTO "alert_events" VALUES(6,4,'acknowledged',NULL,'2027-01-03 01:54:16.767329',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "alert_events" VALUES(7,4,'worsened',NULL,'2027-01-03 01:54:17.104855',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "alert_events" VALUES(8,5,'accepted',NULL,'2027-01-03 01:54:18.380004','For now.',NULL,NULL,NULL,NULL);
INSERT INTO "alert_events" VALUES(9,8,'accepted',NULL,'2027-01-03 01:54:21.200093',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "alert_events" VALUES(10,10,'acknowledged',NULL,'2027-01-03 01:54:22.711541',NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "alert_members" VALUES(1,1,'slower',9,8,NULL,'4f53cda18c2baa0c','box',9.99999999999999743e-06,1.99999999999999982479e-05,'2026-12-30 09:53:57.000000',NULL,0,1.99999999999999982479e-05,NULL,NULL);
INSERT INTO "alert_members" VALUES(2,2,'wrong',15,14,NULL,'4f53cda18c2baa0c','box',NULL,NULL,'2026-12-30 02:53:57.000000',NULL,0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(3,3,'slower',25,24,NULL,'4f53cda18c2baa0c','box',9.99999999999999743e-06,1.3000000000000000894e-05,'2026-12-30 09:53:57.000000',NULL,0,1.3000000000000000894e-05,NULL,NULL);
INSERT INTO "alert_members" VALUES(4,4,'slower',38,37,NULL,'4f53cda18c2baa0c','box',9.99999999999999743e-06,2.99999999999999770426e-05,'2026-12-30 09:53:57.000000',NULL,0,2.99999999999999770426e-05,NULL,NULL);
INSERT INTO "alert_members" VALUES(5,5,'slower',56,55,NULL,'4f53cda18c2baa0c','box',9.99999999999999743e-06,1.99999999999999982479e-05,'2026-12-30 09:53:57.000000','2026-12-30 18:53:57.000000',0,1.99999999999999982479e-05,NULL,NULL);
INSERT INTO "alert_members" VALUES(6,6,'wrong',67,66,NULL,'4f53cda18c2baa0c','sick',NULL,NULL,'2026-12-30 02:53:57.000000','2026-12-30 02:53:57.000000',0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(7,7,'wrong',69,68,NULL,'4f53cda18c2baa0c','box',NULL,NULL,'2026-12-30 02:53:57.000000','2026-12-30 03:53:57.000001',0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(8,7,'not_run',70,69,NULL,'4f53cda18c2baa0c','box',NULL,NULL,'2026-12-30 03:53:57.000000',NULL,0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(9,8,'output_changed',72,71,NULL,'4f53cda18c2baa0c','box',NULL,NULL,'2026-12-30 02:53:57.000000',NULL,0,NULL,NULL,'1:a');
INSERT INTO "alert_members" VALUES(11,11,'vanished',NULL,75,NULL,'4f53cda18c2baa0c',NULL,NULL,NULL,'2026-12-30 01:53:57.000000',NULL,0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(12,13,'wrong',78,NULL,NULL,'4f53cda18c2baa0c',NULL,NULL,NULL,'2026-12-30 01:53:57.000000','2026-12-30 01:53:57.000001',0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(13,14,'wrong',80,NULL,NULL,'4f53cda18c2baa0c','box',NULL,NULL,'2026-12-30 01:53:57.000000','2026-12-30 01:53:57.000001',0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(14,15,'wrong',81,NULL,NULL,'4f53cda18c2baa0c','box',NULL,NULL,'2026-12-30 01:53:57.000000','2026-12-30 01:53:57.000001',0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(15,16,'slower',87,86,87,'6f93cbe67bb855b0','GPU-a',1.0,2.0,'2027-01-03 01:54:31.016061',NULL,0,2.0,NULL,NULL);
INSERT INTO "alert_members" VALUES(16,23,'wrong',94,NULL,NULL,'399440cc31b27123','box',NULL,NULL,'2027-01-03 01:54:01.806241',NULL,0,NULL,NULL,NULL);
INSERT INTO "alert_members" VALUES(16,27,'wrong',90,NULL,NULL,'399440cc31b27123','box',NULL,NULL,'2027-01-03 01:54:01.765368',NULL,0,NULL,NULL,NULL);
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
	CONSTRAINT fk_alerts_run_id FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT fk_alerts_first_bad_id FOREIGN KEY(first_bad_id) REFERENCES results (id), 
	CONSTRAINT fk_alerts_last_good_id FOREIGN KEY(last_good_id) REFERENCES results (id), 
	CONSTRAINT fk_alerts_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id) ON DELETE SET NULL
);
INSERT INTO "alerts" VALUES(1,'performance','slower','accepted','major','softmax got 2.0× slower on accepted',NULL,'The price of the new layout.','accepted','NVIDIA H100 80GB HBM3','main',NULL,NULL,2,1,8,9,'{}',1,'2027-01-03 01:54:11.327021','2026-12-30 13:53:57.000000',NULL);
INSERT INTO "alerts" VALUES(2,'correctness','wrong','acknowledged','critical','softmax went wrong on acknowledged',NULL,'Zoë is on it.','acknowledged','NVIDIA H100 80GB HBM3','main',NULL,NULL,4,1,14,15,'{}',1,'2027-01-03 01:54:13.331661','2026-12-30 03:53:57.000000',NULL);
INSERT INTO "alerts" VALUES(3,'performance','slower','open','major','softmax got 30% slower on muted',NULL,'Slight.','muted','NVIDIA H100 80GB HBM3','main',NULL,NULL,7,1,24,25,'{}',1,'2027-01-03 01:54:14.804854','2026-12-30 13:53:57.000000',NULL);
INSERT INTO "alerts" VALUES(4,'performance','slower','open','minor','softmax got 10% slower on worsened',NULL,NULL,'worsened','NVIDIA H100 80GB HBM3','main',NULL,NULL,9,1,37,38,'{}',1,'2027-01-03 01:54:16.115951','2026-12-30 18:53:57.000000',NULL);
INSERT INTO "alerts" VALUES(5,'performance','slower','resolved','major','softmax got 2.0× slower on recovered',NULL,'For now.','recovered','NVIDIA H100 80GB HBM3','main',NULL,NULL,12,1,55,56,'{}',1,'2027-01-03 01:54:17.796811','2026-12-30 13:53:57.000000','2027-01-03 01:54:18.584938');
INSERT INTO "alerts" VALUES(6,'correctness','wrong','resolved','critical','softmax went wrong on excluded',NULL,NULL,'excluded','NVIDIA H100 80GB HBM3','main',NULL,NULL,15,1,66,67,'{}',1,'2027-01-03 01:54:19.078596','2026-12-30 02:53:57.000000','2027-01-03 01:54:19.744309');
INSERT INTO "alerts" VALUES(7,'correctness','wrong','resolved','critical','softmax went wrong on dropped',NULL,NULL,'dropped','NVIDIA H100 80GB HBM3','main',NULL,NULL,17,1,68,69,'{}',1,'2027-01-03 01:54:20.378882','2026-12-30 03:53:57.000000','2027-01-03 01:54:21.224364');
INSERT INTO "alerts" VALUES(8,'coverage','not_run','accepted','major','softmax stopped running on dropped',NULL,NULL,'dropped','NVIDIA H100 80GB HBM3','main',NULL,NULL,18,1,69,70,'{}',1,'2027-01-03 01:54:20.799692','2026-12-30 03:53:57.000000',NULL);
INSERT INTO "alerts" VALUES(9,'output','output_changed','open','minor','The output of softmax changed on output',NULL,NULL,'output','NVIDIA H100 80GB HBM3','main',NULL,NULL,20,1,71,72,'{}',1,'2027-01-03 01:54:22.020840','2026-12-30 02:53:57.000000',NULL);
INSERT INTO "alerts" VALUES(10,'coverage','nothing_ran','acknowledged','major','Run 21 executed nothing on empty','Every case was skipped or unsupported.',NULL,'empty',NULL,'main',NULL,NULL,21,0,NULL,NULL,'{}',1,'2027-01-03 01:54:22.399284','2026-12-30 01:53:57.000000',NULL);
INSERT INTO "alerts" VALUES(11,'coverage','vanished','open','major','Cases of gelu vanished from their suite on vanished',NULL,NULL,'vanished','NVIDIA H100 80GB HBM3','main',NULL,NULL,23,1,75,NULL,'{}',1,'2027-01-03 01:54:23.652724','2026-12-30 02:53:57.000000',NULL);
INSERT INTO "alerts" VALUES(12,'correctness','wrong','resolved','critical','softmax went wrong on plans',NULL,NULL,'plans','NVIDIA H100 80GB HBM3','main',NULL,NULL,24,1,NULL,78,'{}',1,'2027-01-03 01:54:24.086723','2026-12-30 01:53:57.000000','2027-01-03 01:54:24.510859');
INSERT INTO "alerts" VALUES(13,'correctness','wrong','resolved','critical','softmax went wrong on untracked',NULL,NULL,'untracked','NVIDIA H100 80GB HBM3','main',NULL,NULL,26,1,NULL,80,'{}',1,'2027-01-03 01:54:24.851341','2026-12-30 01:53:57.000000','2027-01-03 01:54:25.224316');
INSERT INTO "alerts" VALUES(14,'correctness','wrong','resolved','critical','softmax went wrong on archived',NULL,NULL,'archived','NVIDIA H100 80GB HBM3','idle',NULL,NULL,27,1,NULL,81,'{}',1,'2027-01-03 01:54:26.326421','2026-12-30 01:53:57.000000','2027-01-03 01:54:26.617011');
INSERT INTO "alerts" VALUES(15,'performance','slower','open','major','softmax got 2.0× slower on cudnn',NULL,NULL,'cudnn','NVIDIA H100 80GB HBM3','main',NULL,NULL,33,1,86,87,'{"cudnn":{"before":"9.1","after":"9.2"}}',1,'2027-01-03 01:54:31.531487','2027-01-03 01:54:31.016061',NULL);
INSERT INTO "alerts" VALUES(16,'correctness','wrong','open','critical','relu went wrong on mine',NULL,NULL,'mine','CPU: AMD EPYC','files',NULL,NULL,34,2,NULL,94,'{}',1,'2027-01-03 01:54:33.189914','2027-01-03 01:54:01.806241',NULL);
CREATE TABLE archived_tracks (
	track TEXT NOT NULL, 
	archived_at DATETIME NOT NULL, 
	CONSTRAINT pk_archived_tracks PRIMARY KEY (track)
);
INSERT INTO "archived_tracks" VALUES('idle','2027-01-03 01:54:26.610927');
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
INSERT INTO "cases" VALUES('4b50be58f6c35b5d','swiglu.backward x=2×6','{"op":"swiglu.backward","x":[2,6]}',NULL);
INSERT INTO "cases" VALUES('5ecb7497b1883eb6','tanh x=2×4 strided','{"op":"tanh","x":[2,4],"layout":"strided"}',NULL);
INSERT INTO "cases" VALUES('6d379522e75aef14','relu x=2×5 bfloat16','{"op":"relu","x":[2,5],"dtype":"bfloat16"}',NULL);
INSERT INTO "cases" VALUES('70a0178778d1bc5e','relu x=2×5','{"op":"relu","x":[2,5]}',NULL);
INSERT INTO "cases" VALUES('8ce3d9dbc3f29607','swiglu x=2×6','{"op":"swiglu","x":[2,6]}',NULL);
INSERT INTO "cases" VALUES('a2f00d3ce421c187','relu x=2 bfloat16','{"op":"relu","x":[2],"dtype":"bfloat16"}',NULL);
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
INSERT INTO "deliveries" VALUES(1,'JSON 1',1,NULL,NULL,'2027-01-03 01:54:12.520523');
INSERT INTO "deliveries" VALUES(2,'JSON 1',1,NULL,NULL,'2027-01-03 01:54:13.883830');
INSERT INTO "deliveries" VALUES(4,'JSON 1',1,NULL,NULL,'2027-01-03 01:54:16.602339');
INSERT INTO "deliveries" VALUES(5,'JSON 1',1,NULL,NULL,'2027-01-03 01:54:18.167422');
INSERT INTO "deliveries" VALUES(6,'JSON 1',1,NULL,NULL,'2027-01-03 01:54:18.249558');
INSERT INTO "deliveries" VALUES(7,'JSON 1',1,NULL,NULL,'2027-01-03 01:54:19.481348');
INSERT INTO "deliveries" VALUES(10,'JSON 1',1,NULL,NULL,'2027-01-03 01:54:32.281343');
INSERT INTO "deliveries" VALUES(12,'JSON 1',1,NULL,NULL,'2027-01-03 01:54:32.499785');
INSERT INTO "deliveries" VALUES(16,'JSON 1',1,NULL,NULL,'2027-01-03 01:54:32.689347');
CREATE TABLE "drains" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	node TEXT NOT NULL, 
	note TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_drains_node UNIQUE (node)
);
INSERT INTO "drains" VALUES(1,'sick','Waiting for a part.','2027-01-03 01:54:34.013975');
CREATE TABLE environments (
	id TEXT NOT NULL, 
	facts JSON NOT NULL, 
	stack TEXT NOT NULL, 
	host TEXT, 
	gpu_uuid TEXT, 
	first_seen DATETIME NOT NULL, 
	CONSTRAINT pk_environments PRIMARY KEY (id)
);
INSERT INTO "environments" VALUES('834a317a93f7a5d5','{"host":"box"}','4f53cda18c2baa0c','box',NULL,'2026-12-30 01:53:57.000000');
INSERT INTO "environments" VALUES('4de6709f04286a8a','{"host":"sick"}','4f53cda18c2baa0c','sick',NULL,'2026-12-30 02:53:57.000000');
INSERT INTO "environments" VALUES('4f53cda18c2baa0c','{}','4f53cda18c2baa0c',NULL,NULL,'2026-12-30 01:53:57.000000');
INSERT INTO "environments" VALUES('d1aff66e5664d675','{"cudnn":"9.1","gpu_uuid":"GPU-a","host":"box"}','03a81590bcdd8d28','box','GPU-a','2027-01-03 01:54:27.492548');
INSERT INTO "environments" VALUES('0ba6a38115c1f78c','{"cudnn":"9.2","gpu_uuid":"GPU-a","host":"box"}','6f93cbe67bb855b0','box','GPU-a','2027-01-03 01:54:31.016061');
INSERT INTO "environments" VALUES('c65e3d332c43e7a9','{"cpu_threads":"1","host":"box","late_imports":"","numpy":"2.4.6","opwatch":"0.1.0","plugin_hash":"3ea6688136ec"}','399440cc31b27123','box',NULL,'2027-01-03 01:54:01.125643');
INSERT INTO "environments" VALUES('ccf7db00350f877c','{"cpu_threads":"1","host":"box","numpy":"2.4.6","opwatch":"0.1.0"}','f79bcadf2d89d75b','box',NULL,'2027-01-03 01:54:05.313935');
CREATE TABLE "exclusions" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	node TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	until DATETIME NOT NULL, 
	note TEXT NOT NULL
);
INSERT INTO "exclusions" VALUES(1,'sick','2026-12-30 01:53:57.000000','2026-12-30 10:53:57.000000','A loose cable.');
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
INSERT INTO "jobs" VALUES(7,33,'done','NVIDIA H100 80GB HBM3',0,'a',NULL,'2027-01-03 02:09:31.196690',0,'["ad0d62be6539a683","ad0d62be6539a683","ad0d62be6539a683"]','[]',3,1,0,'a',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(8,35,'queued',NULL,1,NULL,NULL,NULL,0,'["5aa9f6e1d29ce579","a2f00d3ce421c187","70a0178778d1bc5e","6d379522e75aef14","5ecb7497b1883eb6","8ce3d9dbc3f29607","4b50be58f6c35b5d"]','[0,1,2,3,4,5,6]',0,0,0,NULL,NULL,NULL,NULL);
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
INSERT INTO "messages" VALUES(17,'routed',16,'files','opwatch: relu went wrong on mine','critical correctness alert, 1 series, CPU: AMD EPYC, track files
First bad: run 34. Last good: none.
• relu x=2×5: fail (2 of 10 elements of y are wrong, worst at [0, 4]: got -7, expected 0 ± 2.4e-38)','/alerts/16',0);
CREATE TABLE models (
	id INTEGER NOT NULL, 
	suite TEXT NOT NULL, 
	name TEXT NOT NULL, 
	CONSTRAINT pk_models PRIMARY KEY (id), 
	CONSTRAINT uq_models_suite UNIQUE (suite, name)
);
INSERT INTO "models" VALUES(1,'layer','decode');
INSERT INTO "models" VALUES(2,'layer','prefill');
CREATE TABLE "mutes" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	alert_id INTEGER, 
	series_id INTEGER, 
	op TEXT, 
	until DATETIME NOT NULL, 
	note TEXT NOT NULL, 
	CONSTRAINT fk_mutes_series_id FOREIGN KEY(series_id) REFERENCES series (id), 
	CONSTRAINT fk_mutes_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id)
);
INSERT INTO "mutes" VALUES(1,3,NULL,NULL,'2027-04-03 01:54:15.345624','Not now.');
INSERT INTO "mutes" VALUES(2,3,NULL,NULL,'2027-04-03 01:54:15.609370','Not now.');
INSERT INTO "mutes" VALUES(3,NULL,NULL,'tanh','2027-04-03 01:54:31.973645','Not now.');
INSERT INTO "mutes" VALUES(4,NULL,18,NULL,'2027-04-03 01:54:34.193880','Not now.');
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
INSERT INTO "op_days" VALUES(1,'main','accepted','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,0,1,6.93147180559945397249e-01,NULL);
INSERT INTO "op_days" VALUES(2,'main','acknowledged','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,1,0,0.0,NULL);
INSERT INTO "op_days" VALUES(3,'main','muted','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,0,1,2.62364264467491281607e-01,NULL);
INSERT INTO "op_days" VALUES(4,'main','worsened','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,0,1,1.09861228866810911597e+00,NULL);
INSERT INTO "op_days" VALUES(5,'main','recovered','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,0,1,0.0,NULL);
INSERT INTO "op_days" VALUES(6,'main','excluded','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,0,0,0.0,NULL);
INSERT INTO "op_days" VALUES(7,'main','dropped','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,1,0,0.0,NULL);
INSERT INTO "op_days" VALUES(8,'main','output','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,0,0,0.0,NULL);
INSERT INTO "op_days" VALUES(9,'main','empty','NVIDIA H100 80GB HBM3','softmax','2026-12-30',0,0,0,0.0,NULL);
INSERT INTO "op_days" VALUES(10,'main','vanished','NVIDIA H100 80GB HBM3','gelu','2026-12-30',1,0,0,0.0,NULL);
INSERT INTO "op_days" VALUES(11,'main','vanished','NVIDIA H100 80GB HBM3','relu','2026-12-30',1,0,0,0.0,NULL);
INSERT INTO "op_days" VALUES(12,'main','plans','NVIDIA H100 80GB HBM3','softmax','2026-12-30',2,1,0,0.0,NULL);
INSERT INTO "op_days" VALUES(13,'main','untracked','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,1,0,0.0,NULL);
INSERT INTO "op_days" VALUES(14,'idle','archived','NVIDIA H100 80GB HBM3','softmax','2026-12-30',1,1,0,0.0,NULL);
INSERT INTO "op_days" VALUES(15,'main','cudnn','NVIDIA H100 80GB HBM3','softmax','2027-01-03',1,0,1,6.93147180559945286226e-01,'cudnn 9.1 → 9.2');
INSERT INTO "op_days" VALUES(16,'files','mine','CPU: AMD EPYC','relu','2027-01-03',4,1,2,0.0,NULL);
INSERT INTO "op_days" VALUES(17,'files','numpy','CPU: AMD EPYC','relu','2027-01-03',4,0,4,0.0,NULL);
INSERT INTO "op_days" VALUES(18,'files','mine','CPU: AMD EPYC','swiglu','2027-01-03',0,0,0,0.0,NULL);
INSERT INTO "op_days" VALUES(19,'files','numpy','CPU: AMD EPYC','swiglu','2027-01-03',1,0,1,0.0,NULL);
INSERT INTO "op_days" VALUES(20,'files','mine','CPU: AMD EPYC','swiglu.backward','2027-01-03',0,0,0,0.0,NULL);
INSERT INTO "op_days" VALUES(21,'files','numpy','CPU: AMD EPYC','swiglu.backward','2027-01-03',1,0,1,0.0,NULL);
INSERT INTO "op_days" VALUES(22,'files','mine','CPU: AMD EPYC','tanh','2027-01-03',3,1,1,0.0,NULL);
INSERT INTO "op_days" VALUES(23,'files','numpy','CPU: AMD EPYC','tanh','2027-01-03',1,0,1,0.0,NULL);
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
INSERT INTO "plans" VALUES(22,1);
INSERT INTO "plans" VALUES(23,1);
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
INSERT INTO "remeasurements" VALUES(1,33,87,'0ba6a38115c1f78c','2027-01-03 01:54:31.314602','pass',2.0,0,NULL,NULL,NULL);
INSERT INTO "remeasurements" VALUES(2,33,87,'0ba6a38115c1f78c','2027-01-03 01:54:31.351840','pass',2.0,0,NULL,NULL,NULL);
INSERT INTO "remeasurements" VALUES(3,33,87,'0ba6a38115c1f78c','2027-01-03 01:54:31.359179','pass',2.0,0,NULL,NULL,NULL);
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
	CONSTRAINT fk_results_series_id FOREIGN KEY(series_id) REFERENCES series (id), 
	CONSTRAINT fk_results_run_id FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT fk_results_environment_id FOREIGN KEY(environment_id) REFERENCES environments (id)
);
INSERT INTO "results" VALUES(1,1,0,1,'834a317a93f7a5d5','2026-12-30 01:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(2,1,1,1,'834a317a93f7a5d5','2026-12-30 02:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(3,1,2,1,'834a317a93f7a5d5','2026-12-30 03:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(4,1,3,1,'834a317a93f7a5d5','2026-12-30 04:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(5,1,4,1,'834a317a93f7a5d5','2026-12-30 05:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(6,1,5,1,'834a317a93f7a5d5','2026-12-30 06:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(7,1,6,1,'834a317a93f7a5d5','2026-12-30 07:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(8,1,7,1,'834a317a93f7a5d5','2026-12-30 08:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(9,2,0,1,'834a317a93f7a5d5','2026-12-30 09:53:57.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(10,2,1,1,'834a317a93f7a5d5','2026-12-30 10:53:57.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(11,2,2,1,'834a317a93f7a5d5','2026-12-30 11:53:57.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(12,2,3,1,'834a317a93f7a5d5','2026-12-30 12:53:57.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(13,2,4,1,'834a317a93f7a5d5','2026-12-30 13:53:57.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(14,3,0,2,'834a317a93f7a5d5','2026-12-30 01:53:57.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(15,4,0,2,'834a317a93f7a5d5','2026-12-30 02:53:57.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(16,5,0,2,'834a317a93f7a5d5','2026-12-30 03:53:57.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(17,6,0,3,'834a317a93f7a5d5','2026-12-30 01:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(18,6,1,3,'834a317a93f7a5d5','2026-12-30 02:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(19,6,2,3,'834a317a93f7a5d5','2026-12-30 03:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(20,6,3,3,'834a317a93f7a5d5','2026-12-30 04:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(21,6,4,3,'834a317a93f7a5d5','2026-12-30 05:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(22,6,5,3,'834a317a93f7a5d5','2026-12-30 06:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(23,6,6,3,'834a317a93f7a5d5','2026-12-30 07:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(24,6,7,3,'834a317a93f7a5d5','2026-12-30 08:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(25,7,0,3,'834a317a93f7a5d5','2026-12-30 09:53:57.000000','pass','pass',1,1.3e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(26,7,1,3,'834a317a93f7a5d5','2026-12-30 10:53:57.000000','pass','pass',1,1.3e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(27,7,2,3,'834a317a93f7a5d5','2026-12-30 11:53:57.000000','pass','pass',1,1.3e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(28,7,3,3,'834a317a93f7a5d5','2026-12-30 12:53:57.000000','pass','pass',1,1.3e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(29,7,4,3,'834a317a93f7a5d5','2026-12-30 13:53:57.000000','pass','pass',1,1.3e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(30,8,0,4,'834a317a93f7a5d5','2026-12-30 01:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(31,8,1,4,'834a317a93f7a5d5','2026-12-30 02:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(32,8,2,4,'834a317a93f7a5d5','2026-12-30 03:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(33,8,3,4,'834a317a93f7a5d5','2026-12-30 04:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(34,8,4,4,'834a317a93f7a5d5','2026-12-30 05:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(35,8,5,4,'834a317a93f7a5d5','2026-12-30 06:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(36,8,6,4,'834a317a93f7a5d5','2026-12-30 07:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(37,8,7,4,'834a317a93f7a5d5','2026-12-30 08:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(38,9,0,4,'834a317a93f7a5d5','2026-12-30 09:53:57.000000','pass','pass',1,1.1e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(39,9,1,4,'834a317a93f7a5d5','2026-12-30 10:53:57.000000','pass','pass',1,1.1e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(40,9,2,4,'834a317a93f7a5d5','2026-12-30 11:53:57.000000','pass','pass',1,1.1e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(41,9,3,4,'834a317a93f7a5d5','2026-12-30 12:53:57.000000','pass','pass',1,1.1e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(42,9,4,4,'834a317a93f7a5d5','2026-12-30 13:53:57.000000','pass','pass',1,1.1e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(43,10,0,4,'834a317a93f7a5d5','2026-12-30 14:53:57.000000','pass','pass',1,2.99999999999999973718e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(44,10,1,4,'834a317a93f7a5d5','2026-12-30 15:53:57.000000','pass','pass',1,2.99999999999999973718e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(45,10,2,4,'834a317a93f7a5d5','2026-12-30 16:53:57.000000','pass','pass',1,2.99999999999999973718e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(46,10,3,4,'834a317a93f7a5d5','2026-12-30 17:53:57.000000','pass','pass',1,2.99999999999999973718e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(47,10,4,4,'834a317a93f7a5d5','2026-12-30 18:53:57.000000','pass','pass',1,2.99999999999999973718e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(48,11,0,5,'834a317a93f7a5d5','2026-12-30 01:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(49,11,1,5,'834a317a93f7a5d5','2026-12-30 02:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(50,11,2,5,'834a317a93f7a5d5','2026-12-30 03:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(51,11,3,5,'834a317a93f7a5d5','2026-12-30 04:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(52,11,4,5,'834a317a93f7a5d5','2026-12-30 05:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(53,11,5,5,'834a317a93f7a5d5','2026-12-30 06:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(54,11,6,5,'834a317a93f7a5d5','2026-12-30 07:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(55,11,7,5,'834a317a93f7a5d5','2026-12-30 08:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(56,12,0,5,'834a317a93f7a5d5','2026-12-30 09:53:57.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(57,12,1,5,'834a317a93f7a5d5','2026-12-30 10:53:57.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(58,12,2,5,'834a317a93f7a5d5','2026-12-30 11:53:57.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(59,12,3,5,'834a317a93f7a5d5','2026-12-30 12:53:57.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(60,12,4,5,'834a317a93f7a5d5','2026-12-30 13:53:57.000000','pass','pass',1,1.99999999999999982479e-05,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(61,13,0,5,'834a317a93f7a5d5','2026-12-30 14:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(62,13,1,5,'834a317a93f7a5d5','2026-12-30 15:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(63,13,2,5,'834a317a93f7a5d5','2026-12-30 16:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(64,13,3,5,'834a317a93f7a5d5','2026-12-30 17:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(65,13,4,5,'834a317a93f7a5d5','2026-12-30 18:53:57.000000','pass','pass',1,9.99999999999999912396e-06,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(66,14,0,6,'834a317a93f7a5d5','2026-12-30 01:53:57.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(67,15,0,6,'4de6709f04286a8a','2026-12-30 02:53:57.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(68,16,0,7,'834a317a93f7a5d5','2026-12-30 01:53:57.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(69,17,0,7,'834a317a93f7a5d5','2026-12-30 02:53:57.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(70,18,0,7,'834a317a93f7a5d5','2026-12-30 03:53:57.000000','unsupported','unsupported',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(71,19,0,8,'834a317a93f7a5d5','2026-12-30 01:53:57.000000','pass','pass',1,NULL,0,'{"fingerprint":{"inputs":"1","output":"a","deterministic":true}}',NULL,'1:a');
INSERT INTO "results" VALUES(72,20,0,8,'834a317a93f7a5d5','2026-12-30 02:53:57.000000','pass','pass',1,NULL,0,'{"fingerprint":{"inputs":"1","output":"b","deterministic":true}}',NULL,'1:b');
INSERT INTO "results" VALUES(73,21,0,9,'834a317a93f7a5d5','2026-12-30 01:53:57.000000','skipped','skipped',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(74,22,0,10,'4f53cda18c2baa0c','2026-12-30 01:53:57.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(75,22,1,11,'4f53cda18c2baa0c','2026-12-30 01:53:57.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(76,23,0,10,'4f53cda18c2baa0c','2026-12-30 02:53:57.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(77,24,0,12,'4f53cda18c2baa0c','2026-12-30 01:53:57.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(78,24,1,13,'4f53cda18c2baa0c','2026-12-30 01:53:57.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(79,25,0,12,'4f53cda18c2baa0c','2026-12-30 02:53:57.000000','pass','pass',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(80,26,0,14,'834a317a93f7a5d5','2026-12-30 01:53:57.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(81,27,0,15,'834a317a93f7a5d5','2026-12-30 01:53:57.000000','fail','fail',1,NULL,0,'{}',NULL,NULL);
INSERT INTO "results" VALUES(82,28,0,16,'d1aff66e5664d675','2027-01-03 01:54:27.492548','pass','pass',1,1.0,0,'{"device_kind":"gpu"}',NULL,NULL);
INSERT INTO "results" VALUES(83,29,0,16,'d1aff66e5664d675','2027-01-03 01:54:28.266337','pass','pass',1,1.0,0,'{"device_kind":"gpu"}',NULL,NULL);
INSERT INTO "results" VALUES(84,30,0,16,'d1aff66e5664d675','2027-01-03 01:54:28.900944','pass','pass',1,1.0,0,'{"device_kind":"gpu"}',NULL,NULL);
INSERT INTO "results" VALUES(85,31,0,16,'d1aff66e5664d675','2027-01-03 01:54:29.586271','pass','pass',1,1.0,0,'{"device_kind":"gpu"}',NULL,NULL);
INSERT INTO "results" VALUES(86,32,0,16,'d1aff66e5664d675','2027-01-03 01:54:30.324370','pass','pass',1,1.0,0,'{"device_kind":"gpu"}',NULL,NULL);
INSERT INTO "results" VALUES(87,33,0,16,'0ba6a38115c1f78c','2027-01-03 01:54:31.016061','pass','pass',1,2.0,0,'{"device_kind":"gpu"}',NULL,NULL);
INSERT INTO "results" VALUES(88,34,0,19,'c65e3d332c43e7a9','2027-01-03 01:54:01.125643','pass','pass',1,4.3361e-05,0,'{"device_kind":"cpu","ran":"explored_kernels.relu","output_shapes":[[2]],"seed":0,"error_share":0.0,"transform":false,"fingerprint":{"inputs":"7d05a022","output":"18f4a13e","deterministic":true},"calls":4,"timing":{"low_s":0.000043181,"high_s":0.000043532,"min_s":0.000040196,"spread":0.08270104471760344,"samples":1280,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":4.6124397500057654e-8,"gbps":0.0003689951800004612,"peak_tflops":0.09258409536695743,"peak_gbps":78.32207947415596,"roofline_share":4.71125361427896e-6}}','cpu_wall_clock','7d05a022:18f4a13e');
INSERT INTO "results" VALUES(89,34,1,31,'c65e3d332c43e7a9','2027-01-03 01:54:01.491836','pass','pass',1,4.3842e-05,0,'{"device_kind":"cpu","ran":"explored_kernels.relu","output_shapes":[[2]],"seed":0,"error_share":0.0,"transform":false,"fingerprint":{"inputs":"a2fc564a","output":"2d6f5738","deterministic":true},"calls":4,"timing":{"low_s":0.000043632,"high_s":0.000044022,"min_s":0.000040626,"spread":0.07609141918708096,"samples":1502,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":4.56183568267871e-8,"gbps":0.0001824734273071484,"peak_tflops":0.09258409536695743,"peak_gbps":78.32207947415596,"roofline_share":2.329782719410041e-6}}','cpu_wall_clock','a2fc564a:2d6f5738');
INSERT INTO "results" VALUES(90,34,2,27,'c65e3d332c43e7a9','2027-01-03 01:54:01.765368','fail','fail',1,NULL,0,'{"device_kind":"cpu","faults":["wrong_value"],"reason":"2 of 10 elements of y are wrong, worst at [0, 4]: got -7, expected 0 ± 2.4e-38","ran":"explored_kernels.relu","output_shapes":[[2,5]],"seed":0,"error_share":2.9774707105582116e+38,"mismatch":{"output":"y","count":2,"total":10,"index":[0,4],"expected":0.0,"actual":-7.0,"bound":2.350988701644575e-38,"region":[[0,1],[4,4]]},"transform":false,"calls":4}',NULL,NULL);
INSERT INTO "results" VALUES(91,34,3,25,'c65e3d332c43e7a9','2027-01-03 01:54:01.777498','fail','known',1,NULL,0,'{"device_kind":"cpu","faults":["wrong_value"],"reason":"2 of 10 elements of y are wrong, worst at [0, 4]: got -7, expected 0.029663086 ± 0","ran":"explored_kernels.relu","output_shapes":[[2,5]],"seed":0,"error_share":2.9774707105582116e+38,"mismatch":{"output":"y","count":2,"total":10,"index":[0,4],"expected":0.0296630859375,"actual":-7.0,"bound":0.0,"region":[[0,1],[4,4]]},"transform":false,"calls":4,"known_issue":{"url":"https://example.com/issues/1","note":"relu spoils the last element of long rows"}}',NULL,NULL);
INSERT INTO "results" VALUES(92,34,4,21,'c65e3d332c43e7a9','2027-01-03 01:54:01.789277','pass','pass',1,1.884e-06,0,'{"device_kind":"cpu","ran":"explored_kernels.tanh","output_shapes":[[2,4]],"seed":0,"kernel_variant":"plain","error_share":0.03264052554126208,"transform":false,"fingerprint":{"inputs":"eb993f96","output":"a8500ca9","deterministic":true},"calls":2,"timing":{"low_s":1.883e-6,"high_s":1.884e-6,"min_s":1.813e-6,"spread":0.015923566878980965,"samples":384,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":4.246284501061571e-6,"gbps":0.03397027600849257,"peak_tflops":0.09258409536695743,"peak_gbps":78.32207947415596,"roofline_share":0.00043372540970010613},"best_variant":"plain","slower_than_best":1.0}','cpu_wall_clock','eb993f96:a8500ca9');
INSERT INTO "results" VALUES(93,34,5,22,'c65e3d332c43e7a9','2027-01-03 01:54:01.789277','pass','pass',1,1.884e-06,0,'{"device_kind":"cpu","ran":"explored_kernels.tanh","output_shapes":[[2,4]],"seed":0,"error_share":0.03264052554126208,"transform":false,"fingerprint":{"inputs":"eb993f96","output":"a8500ca9","deterministic":true},"calls":2,"timing":{"low_s":1.883e-6,"high_s":1.884e-6,"min_s":1.813e-6,"spread":0.015923566878980965,"samples":384,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":4.246284501061571e-6,"gbps":0.03397027600849257,"peak_tflops":0.09258409536695743,"peak_gbps":78.32207947415596,"roofline_share":0.00043372540970010613}}','cpu_wall_clock','eb993f96:a8500ca9');
INSERT INTO "results" VALUES(94,34,6,23,'c65e3d332c43e7a9','2027-01-03 01:54:01.806241','fail','fail',1,NULL,0,'{"device_kind":"cpu","default_plan":false,"faults":["wrong_value"],"reason":"2 of 8 elements of y are wrong, worst at [0, 3]: got -7, expected 0.71936 ± 9.1e-07","ran":"explored_kernels.tiled_tanh","output_shapes":[[2,4]],"seed":0,"error_share":10790117.403910428,"mismatch":{"output":"y","count":2,"total":8,"index":[0,3],"expected":0.7193600019639949,"actual":-7.0,"bound":9.056091320300071e-7,"region":[[0,1],[3,3]]},"transform":false,"calls":2}',NULL,NULL);
INSERT INTO "results" VALUES(95,34,7,29,'c65e3d332c43e7a9','2027-01-03 01:54:01.813480','unsupported','unsupported',1,NULL,0,'{"device_kind":"cpu","reason":"mine has no kernel for swiglu","seed":0}',NULL,NULL);
INSERT INTO "results" VALUES(96,34,8,17,'c65e3d332c43e7a9','2027-01-03 01:54:01.814365','unsupported','unsupported',1,NULL,0,'{"device_kind":"cpu","reason":"mine has no kernel for swiglu.backward","seed":0}',NULL,NULL);
INSERT INTO "results" VALUES(97,34,9,20,'ccf7db00350f877c','2027-01-03 01:54:05.313926','pass','pass',1,1.49130000000000010433e-05,0,'{"device_kind":"cpu","ran":"numpy array code for relu","output_shapes":[[2]],"seed":0,"error_share":0.0,"transform":false,"fingerprint":{"inputs":"7d05a022","output":"18f4a13e","deterministic":true},"calls":4,"timing":{"low_s":0.000014858,"high_s":0.000014978,"min_s":0.000014237,"spread":0.062495809025682435,"samples":768,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":1.3411117816670017e-7,"gbps":0.0010728894253336015,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":0.000013121351232984642}}','cpu_wall_clock','7d05a022:18f4a13e');
INSERT INTO "results" VALUES(98,34,10,32,'ccf7db00350f877c','2027-01-03 01:54:05.510839','pass','pass',1,1.17470000000000012016e-05,0,'{"device_kind":"cpu","ran":"numpy array code for relu","output_shapes":[[2]],"seed":0,"error_share":0.0,"transform":false,"fingerprint":{"inputs":"a2fc564a","output":"2d6f5738","deterministic":true},"calls":4,"timing":{"low_s":0.000011702,"high_s":0.000011792,"min_s":0.000011271,"spread":0.04690559291734062,"samples":192,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":1.702562356346301e-7,"gbps":0.0006810249425385204,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":8.328880179513918e-6}}','cpu_wall_clock','a2fc564a:2d6f5738');
INSERT INTO "results" VALUES(99,34,11,28,'ccf7db00350f877c','2027-01-03 01:54:05.534980','pass','pass',1,1.5188e-05,0,'{"device_kind":"cpu","ran":"numpy array code for relu","output_shapes":[[2,5]],"seed":0,"error_share":0.0,"transform":false,"fingerprint":{"inputs":"e209a3e7","output":"0fc8ccce","deterministic":true},"calls":4,"timing":{"low_s":0.000015149,"high_s":0.000015248,"min_s":0.000014518,"spread":0.06208849091387945,"samples":896,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":6.584145377929945e-7,"gbps":0.0052673163023439565,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":0.00006441885400892153}}','cpu_wall_clock','e209a3e7:0fc8ccce');
INSERT INTO "results" VALUES(100,34,12,26,'ccf7db00350f877c','2027-01-03 01:54:05.625366','pass','pass',1,1.1932e-05,0,'{"device_kind":"cpu","ran":"numpy array code for relu","output_shapes":[[2,5]],"seed":0,"error_share":0.0,"transform":false,"fingerprint":{"inputs":"6f7f5c23","output":"0aa69471","deterministic":true},"calls":4,"timing":{"low_s":0.000011893,"high_s":0.000011973,"min_s":0.000011421,"spread":0.047854508883674166,"samples":640,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":8.380824673147837e-7,"gbps":0.003352329869259135,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":0.000040998724215869094}}','cpu_wall_clock','6f7f5c23:0aa69471');
INSERT INTO "results" VALUES(101,34,13,24,'ccf7db00350f877c','2027-01-03 01:54:05.697693','pass','pass',1,1.53935e-05,0,'{"device_kind":"cpu","ran":"numpy array code for tanh","output_shapes":[[2,4]],"seed":0,"error_share":0.055512408968886984,"transform":false,"fingerprint":{"inputs":"eb993f96","output":"56905dd7","deterministic":true},"calls":2,"timing":{"low_s":0.000015329,"high_s":0.000015449,"min_s":0.000014647,"spread":0.05593269886640458,"samples":512,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":5.196998733231558e-7,"gbps":0.004157598986585247,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":0.000050847100643128586}}','cpu_wall_clock','eb993f96:56905dd7');
INSERT INTO "results" VALUES(102,34,14,30,'ccf7db00350f877c','2027-01-03 01:54:05.755271','pass','pass',1,4.8941e-05,0,'{"device_kind":"cpu","ran":"numpy array code for swiglu","output_shapes":[[2,3]],"seed":0,"error_share":0.08637628989835264,"transform":false,"fingerprint":{"inputs":"b767a79f","output":"c9576d3a","deterministic":true},"timing":{"low_s":0.000048772,"high_s":0.000049092,"min_s":0.000045556,"spread":0.06366849880468324,"samples":768,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":7.355795754071228e-7,"gbps":0.0014711591508142457,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":0.00001799215788845242}}','cpu_wall_clock','b767a79f:c9576d3a');
INSERT INTO "results" VALUES(103,34,15,18,'ccf7db00350f877c','2027-01-03 01:54:05.955455','pass','pass',1,7.2696e-05,0,'{"device_kind":"cpu","ran":"numpy array code for swiglu.backward","output_shapes":[[2,6]],"seed":0,"error_share":0.09440260491061779,"transform":false,"fingerprint":{"inputs":"ff0794f9","output":"a241b44d","deterministic":true},"timing":{"low_s":0.000072445,"high_s":0.000073027,"min_s":0.000068829,"spread":0.08323704192802905,"samples":256,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":9.904258831297458e-7,"gbps":0.001650709805216243,"peak_tflops":0.09503250149574993,"peak_gbps":81.7666874610106,"roofline_share":0.000020188047926037884}}','cpu_wall_clock','ff0794f9:a241b44d');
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
INSERT INTO "run_models" VALUES(34,1,'6fc1e26d627f615604fc518b');
INSERT INTO "run_models" VALUES(34,2,'761f0ece36093793f0628582');
INSERT INTO "run_models" VALUES(35,1,'6fc1e26d627f615604fc518b');
INSERT INTO "run_models" VALUES(35,2,'761f0ece36093793f0628582');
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
	CONSTRAINT uq_runs_idempotency_key UNIQUE (idempotency_key), 
	CONSTRAINT fk_runs_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id) ON DELETE SET NULL
);
INSERT INTO "runs" VALUES(1,'done',NULL,NULL,NULL,'opwatch','accepted','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	0802bc7beb37cc93034cef6b4925655ed69868d19d284db113eafc196a61cc93',NULL,8,8,'{"pass":8}','{"pass":8}','[]',NULL,NULL,'2027-01-03 01:54:10.524690','2027-01-03 01:54:10.771328',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(2,'done',NULL,NULL,NULL,'opwatch','accepted','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	dc5d5857579f6277d8f599975d803895d45d43015971f3d33cd411d6900dfb71',NULL,5,5,'{"pass":5}','{"pass":5}','[]',NULL,NULL,'2027-01-03 01:54:11.103005','2027-01-03 01:54:11.250359',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(3,'done',NULL,NULL,NULL,'opwatch','acknowledged','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	ed40824f4365c37e35ad7dbbd53ce6b14418bdc2ebbc924a4a868504cd6631d7',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-03 01:54:12.960295','2027-01-03 01:54:13.063871',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(4,'done',NULL,NULL,NULL,'opwatch','acknowledged','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	40791a016ee45125b81a8aefa3e9c6d88d8cb2820f4c8430b7c777f6085826ca',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2027-01-03 01:54:13.243057','2027-01-03 01:54:13.316105',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(5,'done',NULL,NULL,NULL,'opwatch','acknowledged','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	fb8c610d16a41b427bb8fefc4f8bc7c173f6c2c2b5b1758fba7cbb31fed112fe',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2027-01-03 01:54:13.556087','2027-01-03 01:54:13.637988',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(6,'done',NULL,NULL,NULL,'opwatch','muted','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	3786e71436e6d26e2c8b3b105cebbb8787b15e393adc96cad27a9f32e96e5d18',NULL,8,8,'{"pass":8}','{"pass":8}','[]',NULL,NULL,'2027-01-03 01:54:14.276783','2027-01-03 01:54:14.419422',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(7,'done',NULL,NULL,NULL,'opwatch','muted','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	b978da52e9fb0d4e976de0cba37d409297839c8fccf8543d26cb161cd6637be3',NULL,5,5,'{"pass":5}','{"pass":5}','[]',NULL,NULL,'2027-01-03 01:54:14.694790','2027-01-03 01:54:14.788430',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(8,'done',NULL,NULL,NULL,'opwatch','worsened','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	77dbf8221725d79c78fa10b5eebda259894757adfc9289788659679820669d33',NULL,8,8,'{"pass":8}','{"pass":8}','[]',NULL,NULL,'2027-01-03 01:54:15.667350','2027-01-03 01:54:15.751640',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(9,'done',NULL,NULL,NULL,'opwatch','worsened','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	2769fbdb6396539116850e5b708e4dcf6dc146a3ad2c13807eb8094311b7c553',NULL,5,5,'{"pass":5}','{"pass":5}','[]',NULL,NULL,'2027-01-03 01:54:15.900529','2027-01-03 01:54:15.999903',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(10,'done',NULL,NULL,NULL,'opwatch','worsened','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	187ec6588e97e1b3af8efb2811967670dc9dc8fd6b7b572330b1edef7f810b88',NULL,5,5,'{"pass":5}','{"pass":5}','[]',NULL,NULL,'2027-01-03 01:54:16.902493','2027-01-03 01:54:17.041243',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(11,'done',NULL,NULL,NULL,'opwatch','recovered','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	32971ebf8a1c9e52258265ebdae254c9956c9dd5d9df17bb816c991d97948073',NULL,8,8,'{"pass":8}','{"pass":8}','[]',NULL,NULL,'2027-01-03 01:54:17.362217','2027-01-03 01:54:17.486048',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(12,'done',NULL,NULL,NULL,'opwatch','recovered','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	1bedf792bc7d7c9bc841de53f5f84d4ce39bc4a98c7709c7741deedfb0b4bc50',NULL,5,5,'{"pass":5}','{"pass":5}','[]',NULL,NULL,'2027-01-03 01:54:17.664054','2027-01-03 01:54:17.777819',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(13,'done',NULL,NULL,NULL,'opwatch','recovered','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	263ba59e8125ee0ee0f0bda5395b5031f4f8424604952172d5aad814df673df7',NULL,5,5,'{"pass":5}','{"pass":5}','[]',NULL,NULL,'2027-01-03 01:54:18.464044','2027-01-03 01:54:18.551548',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(14,'done',NULL,NULL,NULL,'opwatch','excluded','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	20ddda897267c09b6946bbb1d9fbd671eb927db585219e1a696edd72c73d1fc2',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-03 01:54:18.708816','2027-01-03 01:54:18.788321',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(15,'done',NULL,NULL,NULL,'opwatch','excluded','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	ae37bf62df7f7be6325a22b596ff0801e24cf5b16d6711f535aab6c3210111b6',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2027-01-03 01:54:18.958156','2027-01-03 01:54:19.032948',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(16,'done',NULL,NULL,NULL,'opwatch','dropped','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	c154c7508e705060ab845fa815238e8c8fcfbece260a84c4dcf8825c7188239b',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-03 01:54:19.882670','2027-01-03 01:54:19.989041',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(17,'done',NULL,NULL,NULL,'opwatch','dropped','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	1f07d207e41e7b09ee1d20b49cf2c63ca5d9361c271c501a48afeca1070b20fa',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2027-01-03 01:54:20.223559','2027-01-03 01:54:20.346584',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(18,'done',NULL,NULL,NULL,'opwatch','dropped','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	b3e79e8ee37b0e99e5215b4f70593d0d6cc19b20cdd5e282bbc0930c9430700e',NULL,1,1,'{"unsupported":1}','{"unsupported":1}','[]',NULL,NULL,'2027-01-03 01:54:20.685374','2027-01-03 01:54:20.767393',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(19,'done',NULL,NULL,NULL,'opwatch','output','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	2ddf0ce1931e78eefb28ca6f86945ef91ad8bcf31589d672ce5ccf5bf34874c0',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-03 01:54:21.506808','2027-01-03 01:54:21.667825',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(20,'done',NULL,NULL,NULL,'opwatch','output','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	c0aca7e0fef64a1d0f4c2f09ee7e987eb90bbd649e1100672d45b1875715a13d',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-03 01:54:21.868634','2027-01-03 01:54:21.971960',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(21,'done',NULL,NULL,NULL,'opwatch','empty','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	24827f071f66520553f5afe6fb219b349a9c25a0cdfb5fab521b7d22ed606a4c',NULL,1,1,'{"skipped":1}','{"skipped":1}','[]',NULL,NULL,'2027-01-03 01:54:22.268090','2027-01-03 01:54:22.343883',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(22,'done',NULL,NULL,'s','opwatch','vanished','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	acad05f50bc201bdc3c201f33a4cab9d349262cde59cac91c4dce947dca5e1dc',NULL,2,2,'{"pass":2}','{"pass":2}','[]',NULL,NULL,'2027-01-03 01:54:22.870229','2027-01-03 01:54:23.019372',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(23,'done',NULL,NULL,'s','opwatch','vanished','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	e886e144409f3ebcee827214b26eefbbf0fcd2c466325f4768a3d6c35219acdd',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-03 01:54:23.375695','2027-01-03 01:54:23.508160',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(24,'done',NULL,NULL,NULL,'opwatch','plans','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	a36691d8b32a20bdb1816c1dc150e5f933b5e4edbee2591e54e51f15966afaa7',NULL,2,2,'{"pass":1,"fail":1}','{"pass":1,"fail":1}','[]',NULL,NULL,'2027-01-03 01:54:23.969116','2027-01-03 01:54:24.065930',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(25,'done',NULL,NULL,NULL,'opwatch','plans','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	72460443306dcbb7e6b9b4c237ec73d76f8bcb205d4230b72c6290ff4de88e98',NULL,1,1,'{"pass":1}','{"pass":1}','["Plans no longer offered for softmax: eng1"]',NULL,NULL,'2027-01-03 01:54:24.283791','2027-01-03 01:54:24.424688',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(26,'done',NULL,NULL,NULL,'opwatch','untracked','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	c4db03bc41687cacda6786fa4d49187c64023244f9f7fb60b0a0939f78957346',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2027-01-03 01:54:24.671054','2027-01-03 01:54:24.805963',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(27,'done',NULL,NULL,NULL,'opwatch','archived','idle',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	747577db14a4574e4960f503241faa9d52752fd03c2c8f3f1d06ac0f041fe474',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2027-01-03 01:54:25.310308','2026-11-20 01:53:57.000000',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(28,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-03 01:54:26.726668','2027-01-03 01:54:27.669459',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(29,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-03 01:54:27.957846','2027-01-03 01:54:28.372807',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(30,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-03 01:54:28.636747','2027-01-03 01:54:29.004461',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(31,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-03 01:54:29.301086','2027-01-03 01:54:29.716068',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(32,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2027-01-03 01:54:30.092195','2027-01-03 01:54:30.432272',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(33,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,'[16]','2027-01-03 01:54:30.800582','2027-01-03 01:54:31.479434',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(34,'done',NULL,NULL,'layer','opwatch',NULL,'files',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	a36ed1296434d95d9cf2cf0c0df72bffa8995985d3b9e665700b31b5529d6b89',NULL,16,16,'{"pass":11,"fail":3,"unsupported":2}','{"pass":11,"fail":2,"known":1,"unsupported":2}','[]',NULL,NULL,'2027-01-03 01:54:32.893876','2027-01-03 01:54:33.106088',NULL,0,0,NULL,0);
INSERT INTO "runs" VALUES(35,'queued',NULL,'No worker matches: no live worker has numpy.','layer',NULL,'numpy','files',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','once','dcc6a41230947cc950caee03f39e2738f3d3d4010cad34b78974a78205785d60',7,0,'{}','{}','[]',NULL,NULL,'2027-01-03 01:54:33.829231',NULL,NULL,0,0,1,0);
CREATE TABLE "schedules" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	run JSON NOT NULL, 
	next_run_at DATETIME, 
	CONSTRAINT uq_schedules_name UNIQUE (name)
);
INSERT INTO "schedules" VALUES(1,'nightly','0 2 * * *','UTC','{"backend":"numpy","suite":"layer","suite_revision":null,"cases":null,"explore":null,"track":"files","all_plans":false,"cuda_graph":false,"device":null,"host":null,"environment":"default","ops":null,"dtypes":null,"commit":null,"labels":{}}',NULL);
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
	CONSTRAINT uq_series_case_id UNIQUE (case_id, backend, variant, device, track), 
	CONSTRAINT fk_series_case_id FOREIGN KEY(case_id) REFERENCES cases (id)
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
INSERT INTO "series" VALUES(17,'4b50be58f6c35b5d','mine','','CPU: AMD EPYC','files','swiglu.backward',1,96,'unsupported');
INSERT INTO "series" VALUES(18,'4b50be58f6c35b5d','numpy','','CPU: AMD EPYC','files','swiglu.backward',1,103,'pass');
INSERT INTO "series" VALUES(19,'5aa9f6e1d29ce579','mine','','CPU: AMD EPYC','files','relu',1,88,'pass');
INSERT INTO "series" VALUES(20,'5aa9f6e1d29ce579','numpy','','CPU: AMD EPYC','files','relu',1,97,'pass');
INSERT INTO "series" VALUES(21,'5ecb7497b1883eb6','mine','','CPU: AMD EPYC','files','tanh',1,92,'pass');
INSERT INTO "series" VALUES(22,'5ecb7497b1883eb6','mine','plain','CPU: AMD EPYC','files','tanh',1,93,'pass');
INSERT INTO "series" VALUES(23,'5ecb7497b1883eb6','mine','tiled','CPU: AMD EPYC','files','tanh',1,94,'fail');
INSERT INTO "series" VALUES(24,'5ecb7497b1883eb6','numpy','','CPU: AMD EPYC','files','tanh',1,101,'pass');
INSERT INTO "series" VALUES(25,'6d379522e75aef14','mine','','CPU: AMD EPYC','files','relu',1,91,'known');
INSERT INTO "series" VALUES(26,'6d379522e75aef14','numpy','','CPU: AMD EPYC','files','relu',1,100,'pass');
INSERT INTO "series" VALUES(27,'70a0178778d1bc5e','mine','','CPU: AMD EPYC','files','relu',1,90,'fail');
INSERT INTO "series" VALUES(28,'70a0178778d1bc5e','numpy','','CPU: AMD EPYC','files','relu',1,99,'pass');
INSERT INTO "series" VALUES(29,'8ce3d9dbc3f29607','mine','','CPU: AMD EPYC','files','swiglu',1,95,'unsupported');
INSERT INTO "series" VALUES(30,'8ce3d9dbc3f29607','numpy','','CPU: AMD EPYC','files','swiglu',1,102,'pass');
INSERT INTO "series" VALUES(31,'a2f00d3ce421c187','mine','','CPU: AMD EPYC','files','relu',1,89,'pass');
INSERT INTO "series" VALUES(32,'a2f00d3ce421c187','numpy','','CPU: AMD EPYC','files','relu',1,98,'pass');
CREATE TABLE steps (
	id TEXT NOT NULL, 
	description TEXT, 
	coverage DOUBLE, 
	calls JSON NOT NULL, 
	CONSTRAINT pk_steps PRIMARY KEY (id)
);
INSERT INTO "steps" VALUES('6fc1e26d627f615604fc518b',NULL,NULL,'{"5aa9f6e1d29ce579":1,"a2f00d3ce421c187":1,"70a0178778d1bc5e":1,"6d379522e75aef14":1,"5ecb7497b1883eb6":2}');
INSERT INTO "steps" VALUES('761f0ece36093793f0628582','One prompt',0.97,'{"5aa9f6e1d29ce579":3,"a2f00d3ce421c187":3,"70a0178778d1bc5e":3,"6d379522e75aef14":3}');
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
INSERT INTO "suite_revisions" VALUES(1,'layer',1,1,'description = "A layer, and its two uses"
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
','A layer, and its two uses',7,'["5aa9f6e1d29ce579","a2f00d3ce421c187","70a0178778d1bc5e","6d379522e75aef14","5ecb7497b1883eb6","8ce3d9dbc3f29607","4b50be58f6c35b5d"]','2027-01-03 01:54:32.779792');
CREATE TABLE "thresholds" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	series_id INTEGER, 
	op TEXT, 
	min_change DOUBLE NOT NULL, 
	CONSTRAINT uq_thresholds_series_id UNIQUE (series_id), 
	CONSTRAINT fk_thresholds_series_id FOREIGN KEY(series_id) REFERENCES series (id), 
	CONSTRAINT uq_thresholds_op UNIQUE (op)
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
INSERT INTO "tracked_cases" VALUES(1,'untracked','main','ad0d62be6539a683','softmax',0,'{}',26,'2027-01-03 01:54:25.101036','2027-01-03 01:54:25.205482');
CREATE TABLE workers (
	name TEXT NOT NULL, 
	host TEXT NOT NULL, 
	gpu_uuid TEXT, 
	gpu_taken TEXT, 
	plugin_ops JSON NOT NULL, 
	alive_until DATETIME NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (name)
);
INSERT INTO "workers" VALUES('a','box','GPU-a',NULL,'[]','2027-01-03 02:04:30.762711');
CREATE INDEX ix_environments_stack ON environments (stack);
CREATE INDEX ix_remeasurements_result_id ON remeasurements (result_id);
CREATE INDEX ix_remeasurements_run_id ON remeasurements (run_id);
CREATE INDEX ix_alert_members_series_id ON alert_members (series_id);
CREATE INDEX ix_deliveries_target ON deliveries (target, next_attempt_at);
CREATE INDEX ix_run_models_model_id ON run_models (model_id, run_id);
CREATE INDEX ix_op_days_track ON op_days (track, day);
CREATE INDEX ix_runs_suite ON runs (suite, backend, track, id);
CREATE INDEX ix_runs_schedule_id ON runs (schedule_id, ended_at);
CREATE INDEX ix_jobs_run_id ON jobs (run_id);
CREATE INDEX ix_jobs_state ON jobs (state, priority, id);
CREATE INDEX ix_series_track ON series (track, op, id);
CREATE INDEX ix_results_run_id ON results (run_id, position, id);
CREATE INDEX ix_results_series_id ON results (series_id, measured_at, id);
CREATE INDEX ix_alerts_state ON alerts (state, id);
CREATE INDEX ix_messages_alert_id ON messages (alert_id);
CREATE INDEX ix_messages_state ON messages (state);
CREATE INDEX ix_mutes_until ON mutes (until);
CREATE INDEX ix_results_environment_id ON results (environment_id);
CREATE INDEX ix_alerts_first_bad_id ON alerts (first_bad_id);
CREATE INDEX ix_alerts_last_good_id ON alerts (last_good_id);
CREATE INDEX ix_alert_members_evidence_id ON alert_members (evidence_id);
CREATE INDEX ix_alert_members_first_bad_id ON alert_members (first_bad_id);
CREATE INDEX ix_alert_members_last_good_id ON alert_members (last_good_id);
CREATE INDEX ix_alert_events_alert_id ON alert_events (alert_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',35);
INSERT INTO "sqlite_sequence" VALUES('jobs',8);
INSERT INTO "sqlite_sequence" VALUES('series',32);
INSERT INTO "sqlite_sequence" VALUES('results',103);
INSERT INTO "sqlite_sequence" VALUES('alerts',16);
INSERT INTO "sqlite_sequence" VALUES('messages',17);
INSERT INTO "sqlite_sequence" VALUES('tracked_cases',1);
INSERT INTO "sqlite_sequence" VALUES('mutes',4);
INSERT INTO "sqlite_sequence" VALUES('thresholds',1);
INSERT INTO "sqlite_sequence" VALUES('output_watches',1);
INSERT INTO "sqlite_sequence" VALUES('exclusions',1);
INSERT INTO "sqlite_sequence" VALUES('drains',1);
INSERT INTO "sqlite_sequence" VALUES('schedules',1);
INSERT INTO "sqlite_sequence" VALUES('alert_events',10);
COMMIT;
