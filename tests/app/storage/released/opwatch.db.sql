BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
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
	recovered_at DATETIME, 
	CONSTRAINT pk_alert_members PRIMARY KEY (alert_id, series_id), 
	CONSTRAINT fk_alert_members_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id), 
	CONSTRAINT fk_alert_members_evidence_id FOREIGN KEY(evidence_id) REFERENCES results (id), 
	CONSTRAINT fk_alert_members_first_bad_id FOREIGN KEY(first_bad_id) REFERENCES results (id), 
	CONSTRAINT fk_alert_members_last_good_id FOREIGN KEY(last_good_id) REFERENCES results (id), 
	CONSTRAINT fk_alert_members_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "alert_members" VALUES(1,1,'slower',9,8,NULL,'6f93cbe67bb855b0','nœud',9.99999999999999743e-06,1.99999999999999982479e-05,'2026-12-21 10:08:26.958742',NULL);
INSERT INTO "alert_members" VALUES(2,2,'slower',22,21,NULL,'881761d0794f42a1','nœud',9.99999999999999743e-06,1.40000000000000099538e-05,'2026-12-21 10:08:28.063542',NULL);
INSERT INTO "alert_members" VALUES(3,3,'wrong',28,27,NULL,'6f93cbe67bb855b0','nœud',NULL,NULL,'2026-12-25 10:08:28.577101','2026-12-26 10:08:28.793739');
INSERT INTO "alert_members" VALUES(4,4,'not_run',31,30,NULL,'6f93cbe67bb855b0','nœud',NULL,NULL,'2026-12-25 10:08:28.949647',NULL);
INSERT INTO "alert_members" VALUES(5,6,'vanished',NULL,33,NULL,'4f53cda18c2baa0c',NULL,NULL,NULL,'2026-12-26 10:08:29.189099',NULL);
INSERT INTO "alert_members" VALUES(7,10,'wrong',40,39,NULL,'4f53cda18c2baa0c','sick',NULL,NULL,'2026-12-24 10:08:30.411416','2026-12-24 10:08:30.411416');
INSERT INTO "alert_members" VALUES(8,13,'wrong',43,NULL,NULL,'399440cc31b27123','box',NULL,NULL,'2026-12-26 10:08:24.648232',NULL);
INSERT INTO "alert_members" VALUES(8,17,'wrong',47,NULL,NULL,'399440cc31b27123','box',NULL,NULL,'2026-12-26 10:08:24.683248',NULL);
INSERT INTO "alert_members" VALUES(9,19,'faulty_node',55,52,55,'03a81590bcdd8d28','GPU-a',NULL,NULL,'2026-12-26 10:08:35.412417',NULL);
INSERT INTO "alert_members" VALUES(10,20,'flaky',56,53,56,'03a81590bcdd8d28','GPU-a',NULL,NULL,'2026-12-26 10:08:36.422422',NULL);
INSERT INTO "alert_members" VALUES(11,21,'disturbed_node',57,54,NULL,'03a81590bcdd8d28','GPU-b',NULL,NULL,'2026-12-26 10:08:37.540297',NULL);
INSERT INTO "alert_members" VALUES(12,22,'wrong',60,NULL,60,'399440cc31b27123','box',NULL,NULL,'2026-12-26 10:08:42.362335',NULL);
CREATE TABLE alerts (
	id INTEGER NOT NULL, 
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
	CONSTRAINT pk_alerts PRIMARY KEY (id), 
	CONSTRAINT fk_alerts_first_bad_id FOREIGN KEY(first_bad_id) REFERENCES results (id), 
	CONSTRAINT fk_alerts_last_good_id FOREIGN KEY(last_good_id) REFERENCES results (id), 
	CONSTRAINT fk_alerts_run_id FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT fk_alerts_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id) ON DELETE SET NULL
);
INSERT INTO "alerts" VALUES(1,'performance','slower','accepted','major','softmax got 2.0× slower on cudnn',NULL,'The price of the new layout.','cudnn','NVIDIA H100 80GB HBM3','main',NULL,NULL,1,1,8,9,'{"cudnn":{"before":"9.1","after":"9.2"}}',1,'2026-12-26 10:08:27.459914','2026-12-25 10:08:26.958765',NULL);
INSERT INTO "alerts" VALUES(2,'performance','slower','acknowledged','major','softmax got 40% slower on cudnn',NULL,'Zoë''s on it; 100% sure','cudnn','NVIDIA H100 80GB HBM3','main',NULL,NULL,2,1,21,22,'{"cudnn":{"before":"9.1","after":"9.1.1"}}',1,'2026-12-26 10:08:28.309760','2026-12-25 10:08:28.063567',NULL);
INSERT INTO "alerts" VALUES(3,'correctness','wrong','resolved','critical','softmax went wrong on cudnn',NULL,NULL,'cudnn','NVIDIA H100 80GB HBM3','pr-7',NULL,NULL,3,1,27,28,'{}',1,'2026-12-26 10:08:28.675341','2026-12-25 10:08:28.577101','2026-12-26 10:08:28.936782');
INSERT INTO "alerts" VALUES(4,'coverage','not_run','open','major','softmax stopped running on cudnn',NULL,NULL,'cudnn','NVIDIA H100 80GB HBM3','main',NULL,NULL,5,1,30,31,'{}',1,'2026-12-26 10:08:29.077571','2026-12-25 10:08:28.949647',NULL);
INSERT INTO "alerts" VALUES(5,'coverage','vanished','open','major','Cases of softmax vanished from their suite on cudnn',NULL,NULL,'cudnn','NVIDIA H100 80GB HBM3','main',NULL,NULL,7,1,33,NULL,'{}',1,'2026-12-26 10:08:29.531869','2026-12-26 10:08:29.402531',NULL);
INSERT INTO "alerts" VALUES(6,'coverage','nothing_ran','open','major','Run 8 executed nothing on cupy','No GPU was found.',NULL,'cupy',NULL,'main',NULL,NULL,8,0,NULL,NULL,'{}',1,'2026-12-26 10:08:29.818704','2026-12-26 10:08:29.670873',NULL);
INSERT INTO "alerts" VALUES(7,'correctness','wrong','resolved','critical','softmax went wrong on cudnn',NULL,NULL,'cudnn','NVIDIA H100 80GB HBM3','main',NULL,NULL,12,1,39,40,'{}',1,'2026-12-26 10:08:30.571048','2026-12-24 10:08:30.411416','2026-12-26 10:08:30.861553');
INSERT INTO "alerts" VALUES(8,'correctness','wrong','open','critical','relu, tanh went wrong on mine',NULL,NULL,'mine','CPU: AMD EPYC','main',NULL,NULL,13,2,NULL,43,'{}',1,'2026-12-26 10:08:31.110187','2026-12-26 10:08:24.683248',NULL);
INSERT INTO "alerts" VALUES(9,'node','faulty_node','open','major','Faults are confined to GPU-a',NULL,NULL,'cudnn','NVIDIA H100 80GB HBM3','main','GPU-a',NULL,17,1,52,55,'{}',1,'2026-12-26 10:08:36.002683','2026-12-26 10:08:35.412417',NULL);
INSERT INTO "alerts" VALUES(10,'correctness','flaky','open','major','softmax turned flaky on cudnn',NULL,NULL,'cudnn','NVIDIA H100 80GB HBM3','main',NULL,NULL,18,1,53,56,'{}',1,'2026-12-26 10:08:37.093308','2026-12-26 10:08:36.422422',NULL);
INSERT INTO "alerts" VALUES(11,'node','disturbed_node','open','minor','Measurements on GPU-b stay disturbed',NULL,NULL,'cudnn','NVIDIA H100 80GB HBM3','main','GPU-b',NULL,21,1,54,57,'{}',1,'2026-12-26 10:08:38.723968','2026-12-26 10:08:38.621232',NULL);
INSERT INTO "alerts" VALUES(12,'correctness','wrong','open','critical','relu went wrong on mine',NULL,NULL,'mine','CPU: AMD EPYC','main',NULL,NULL,22,1,NULL,60,'{}',1,'2026-12-26 10:08:44.015989','2026-12-26 10:08:42.362335',NULL);
INSERT INTO "alerts" VALUES(13,'coverage','schedule','open','major','The scheduled run nightly did not happen','No worker matches: no live worker has torch.',NULL,'torch',NULL,'main',NULL,1,NULL,0,NULL,NULL,'{}',1,'2026-12-26 10:08:47.155479','2026-12-26 10:08:47.153823',NULL);
CREATE TABLE cases (
	id TEXT NOT NULL, 
	label TEXT NOT NULL, 
	canonical JSON NOT NULL, 
	source TEXT, 
	CONSTRAINT pk_cases PRIMARY KEY (id)
);
INSERT INTO "cases" VALUES('b7e434ad8a7cbd2d','softmax x=2×4','{"op":"softmax","x":[2,4]}',NULL);
INSERT INTO "cases" VALUES('b27c10696596d18e','softmax x=2×5','{"op":"softmax","x":[2,5]}',NULL);
INSERT INTO "cases" VALUES('df40e68a8fe1233d','softmax x=2×6','{"op":"softmax","x":[2,6]}',NULL);
INSERT INTO "cases" VALUES('b69a9f373885093d','softmax x=2×7','{"op":"softmax","x":[2,7]}',NULL);
INSERT INTO "cases" VALUES('2ec5e7b86fe22a0c','softmax x=2×8','{"op":"softmax","x":[2,8]}',NULL);
INSERT INTO "cases" VALUES('aafb097a0335d261','softmax x=2×9','{"op":"softmax","x":[2,9]}',NULL);
INSERT INTO "cases" VALUES('4821371c884a88a1','softmax x=2×10','{"op":"softmax","x":[2,10]}',NULL);
INSERT INTO "cases" VALUES('e90275fd718fa485','softmax x=2×11','{"op":"softmax","x":[2,11]}',NULL);
INSERT INTO "cases" VALUES('2c0af0deb3ddd3ef','softmax x=2×12','{"op":"softmax","x":[2,12]}',NULL);
INSERT INTO "cases" VALUES('5aa9f6e1d29ce579','relu x=2','{"op":"relu","x":[2]}',NULL);
INSERT INTO "cases" VALUES('6d379522e75aef14','relu x=2×5 bfloat16','{"op":"relu","x":[2,5],"dtype":"bfloat16"}',NULL);
INSERT INTO "cases" VALUES('70a0178778d1bc5e','relu x=2×5','{"op":"relu","x":[2,5]}',NULL);
INSERT INTO "cases" VALUES('a2f00d3ce421c187','relu x=2 bfloat16','{"op":"relu","x":[2],"dtype":"bfloat16"}',NULL);
INSERT INTO "cases" VALUES('b899bb7a33f86643','tanh x=4','{"op":"tanh","x":[4]}',NULL);
INSERT INTO "cases" VALUES('6156d082f934a61b','BM_copy arg0=64','{"benchmark":"BM_copy","params":{"arg0":64}}',NULL);
INSERT INTO "cases" VALUES('700dbeb8b0728998','softmax x=2×13','{"op":"softmax","x":[2,13]}',NULL);
INSERT INTO "cases" VALUES('ad0d62be6539a683','softmax x=2×3','{"op":"softmax","x":[2,3]}',NULL);
INSERT INTO "cases" VALUES('cad5a4f9301fa7d6','softmax x=2×14','{"op":"softmax","x":[2,14]}',NULL);
INSERT INTO "cases" VALUES('0219fe0ed5a45d99','relu x=3','{"op":"relu","x":[3]}',NULL);
INSERT INTO "cases" VALUES('3deb9b5b9bdebd6f','double x=2','{"op":"double","x":[2]}',NULL);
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
INSERT INTO "deliveries" VALUES(1,'JSON 1',1,NULL,NULL,'2026-12-26 10:08:31.664954');
INSERT INTO "deliveries" VALUES(2,'JSON 1',1,NULL,NULL,'2026-12-26 10:08:31.789055');
INSERT INTO "deliveries" VALUES(4,'JSON 1',1,NULL,NULL,'2026-12-26 10:08:31.857054');
INSERT INTO "deliveries" VALUES(5,'JSON 1',1,NULL,NULL,'2026-12-26 10:08:31.918319');
INSERT INTO "deliveries" VALUES(6,'JSON 1',1,NULL,NULL,'2026-12-26 10:08:31.981136');
INSERT INTO "deliveries" VALUES(7,'JSON 1',1,NULL,NULL,'2026-12-26 10:08:32.036020');
INSERT INTO "deliveries" VALUES(8,'JSON 1',1,NULL,NULL,'2026-12-26 10:08:32.076659');
INSERT INTO "deliveries" VALUES(9,'JSON 1',1,'it answered HTTP 500','2026-12-26 10:08:48.613063',NULL);
INSERT INTO "deliveries" VALUES(10,'JSON 1',0,NULL,'2026-12-26 10:08:46.544094',NULL);
INSERT INTO "deliveries" VALUES(11,'JSON 1',0,NULL,'2026-12-26 10:08:46.544094',NULL);
CREATE TABLE drains (
	id INTEGER NOT NULL, 
	node TEXT NOT NULL, 
	note TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_drains PRIMARY KEY (id), 
	CONSTRAINT uq_drains_node UNIQUE (node)
);
INSERT INTO "drains" VALUES(1,'sick','Waiting for a part.','2026-12-26 10:08:46.830944');
CREATE TABLE environments (
	id TEXT NOT NULL, 
	facts JSON NOT NULL, 
	stack TEXT NOT NULL, 
	host TEXT, 
	gpu_uuid TEXT, 
	first_seen DATETIME NOT NULL, 
	CONSTRAINT pk_environments PRIMARY KEY (id)
);
INSERT INTO "environments" VALUES('9946ab2bedbf7221','{"cudnn":"9.1","host":"nœud"}','03a81590bcdd8d28','nœud',NULL,'2026-12-13 10:08:26.958667');
INSERT INTO "environments" VALUES('510a098e2fe69c41','{"cudnn":"9.2","host":"nœud"}','6f93cbe67bb855b0','nœud',NULL,'2026-12-21 10:08:26.958750');
INSERT INTO "environments" VALUES('2597cf42ce31984b','{"cudnn":"9.1.1","host":"nœud"}','881761d0794f42a1','nœud',NULL,'2026-12-21 10:08:28.063550');
INSERT INTO "environments" VALUES('4f53cda18c2baa0c','{}','4f53cda18c2baa0c',NULL,NULL,'2026-12-26 10:08:29.189099');
INSERT INTO "environments" VALUES('834a317a93f7a5d5','{"host":"box"}','4f53cda18c2baa0c','box',NULL,'2026-12-23 10:08:30.260225');
INSERT INTO "environments" VALUES('4de6709f04286a8a','{"host":"sick"}','4f53cda18c2baa0c','sick',NULL,'2026-12-24 10:08:30.411416');
INSERT INTO "environments" VALUES('ef6962a986c76b7b','{"cpu_threads":"1","host":"box","numpy":"2.4.6","opwatch":"0.1.0","plugin_hash":"3ea6688136ec"}','399440cc31b27123','box',NULL,'2026-12-26 10:08:24.415419');
INSERT INTO "environments" VALUES('d1aff66e5664d675','{"cudnn":"9.1","gpu_uuid":"GPU-a","host":"box"}','03a81590bcdd8d28','box','GPU-a','2026-12-26 10:08:34.085950');
INSERT INTO "environments" VALUES('715707ee6600297e','{"cudnn":"9.1","gpu_uuid":"GPU-b","host":"box"}','03a81590bcdd8d28','box','GPU-b','2026-12-26 10:08:34.789886');
INSERT INTO "environments" VALUES('5ef168589e712e32','{"cpu_threads":"1","host":"box","numpy":"2.4.6","opwatch":"0.1.0","plugin_hash":"3ea6688136ec"}','399440cc31b27123','box',NULL,'2026-12-26 10:08:42.362335');
INSERT INTO "environments" VALUES('d09f7a9f900db195','{"commit":"abc123","cpu_threads":"1","host":"box","numpy":"2.4.6","opwatch":"0.1.0","plugin_hash":"3ea6688136ec"}','bb955589d1a7bded','box',NULL,'2026-12-26 10:08:45.262636');
CREATE TABLE exclusions (
	id INTEGER NOT NULL, 
	node TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	until DATETIME NOT NULL, 
	note TEXT NOT NULL, 
	CONSTRAINT pk_exclusions PRIMARY KEY (id)
);
INSERT INTO "exclusions" VALUES(1,'sick','2026-12-23 22:08:30.696806','2026-12-24 22:08:30.696829','A loose cable.');
CREATE TABLE jobs (
	id INTEGER NOT NULL, 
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
	leased_until DATETIME, explores TEXT, 
	CONSTRAINT pk_jobs PRIMARY KEY (id), 
	CONSTRAINT fk_jobs_run_id FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "jobs" VALUES(1,15,'done','NVIDIA H100 80GB HBM3',1,NULL,'a',NULL,0,'["ad0d62be6539a683","700dbeb8b0728998","cad5a4f9301fa7d6"]','[0,1,2]',3,1,0,'a',NULL,NULL);
INSERT INTO "jobs" VALUES(2,16,'done','NVIDIA H100 80GB HBM3',1,NULL,'b',NULL,0,'["ad0d62be6539a683","700dbeb8b0728998","cad5a4f9301fa7d6"]','[0,1,2]',3,1,0,'b',NULL,NULL);
INSERT INTO "jobs" VALUES(3,17,'done','NVIDIA H100 80GB HBM3',1,NULL,'a',NULL,0,'["ad0d62be6539a683"]','[0]',1,1,0,'a',NULL,NULL);
INSERT INTO "jobs" VALUES(4,17,'done','NVIDIA H100 80GB HBM3',0,'a',NULL,'2026-12-26 10:23:35.521094',0,'["ad0d62be6539a683","ad0d62be6539a683","ad0d62be6539a683"]','[]',3,1,0,'a',NULL,NULL);
INSERT INTO "jobs" VALUES(5,17,'done','NVIDIA H100 80GB HBM3',0,'b',NULL,'2026-12-26 10:23:35.521094',0,'["ad0d62be6539a683","ad0d62be6539a683","ad0d62be6539a683"]','[]',3,1,0,'b',NULL,NULL);
INSERT INTO "jobs" VALUES(6,18,'done','NVIDIA H100 80GB HBM3',1,NULL,'a',NULL,0,'["700dbeb8b0728998"]','[0]',1,1,0,'a',NULL,NULL);
INSERT INTO "jobs" VALUES(7,18,'done','NVIDIA H100 80GB HBM3',0,'a',NULL,'2026-12-26 10:23:36.540214',0,'["700dbeb8b0728998","700dbeb8b0728998","700dbeb8b0728998"]','[]',3,1,0,'a',NULL,NULL);
INSERT INTO "jobs" VALUES(8,18,'done','NVIDIA H100 80GB HBM3',0,'b',NULL,'2026-12-26 10:23:36.540214',0,'["700dbeb8b0728998","700dbeb8b0728998","700dbeb8b0728998"]','[]',3,1,0,'b',NULL,NULL);
INSERT INTO "jobs" VALUES(9,19,'done','NVIDIA H100 80GB HBM3',1,NULL,'b',NULL,0,'["cad5a4f9301fa7d6"]','[0]',1,1,0,'b',NULL,NULL);
INSERT INTO "jobs" VALUES(10,20,'done','NVIDIA H100 80GB HBM3',1,NULL,'b',NULL,0,'["cad5a4f9301fa7d6"]','[0]',1,1,0,'b',NULL,NULL);
INSERT INTO "jobs" VALUES(11,21,'done','NVIDIA H100 80GB HBM3',1,NULL,'b',NULL,0,'["cad5a4f9301fa7d6"]','[0]',1,1,0,'b',NULL,NULL);
INSERT INTO "jobs" VALUES(12,22,'done','CPU: AMD EPYC',1,NULL,NULL,NULL,0,'[]','[0]',4,1,0,'node1',NULL,'relu');
INSERT INTO "jobs" VALUES(13,22,'done','CPU: AMD EPYC',0,'node1',NULL,'2026-12-26 10:23:42.603881',0,'["0219fe0ed5a45d99","0219fe0ed5a45d99","0219fe0ed5a45d99"]','[]',3,1,0,'node1',NULL,NULL);
INSERT INTO "jobs" VALUES(14,23,'done','CPU: AMD EPYC',1,NULL,NULL,NULL,0,'["3deb9b5b9bdebd6f"]','[0]',1,1,0,'node1',NULL,NULL);
INSERT INTO "jobs" VALUES(15,24,'cancelled','NVIDIA H100 80GB HBM3',1,NULL,'a',NULL,0,'["ad0d62be6539a683"]','[0]',0,0,0,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(16,25,'running','NVIDIA H100 80GB HBM3',1,NULL,'a',NULL,0,'["ad0d62be6539a683"]','[0]',1,1,0,'a','2026-12-26 10:09:46.273756',NULL);
INSERT INTO "jobs" VALUES(17,25,'queued','NVIDIA H100 80GB HBM3',1,NULL,NULL,NULL,0,'["b7e434ad8a7cbd2d"]','[1]',0,0,0,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(18,26,'queued','NVIDIA H100 80GB HBM3',1,NULL,NULL,NULL,0,'["b27c10696596d18e"]','[0]',0,0,0,NULL,NULL,NULL);
CREATE TABLE messages (
	id INTEGER NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	alert_id INTEGER, 
	track TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	body TEXT NOT NULL, 
	path TEXT NOT NULL, 
	CONSTRAINT pk_messages PRIMARY KEY (id), 
	CONSTRAINT fk_messages_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id)
);
INSERT INTO "messages" VALUES(1,'routed',1,'main','opwatch: softmax got 2.0× slower on cudnn','major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 1. Last good: run 1.
Environment: cudnn 9.1 → 9.2
• softmax x=2×4: 10 µs → 20 µs (2.0× slower)','/alerts/1');
INSERT INTO "messages" VALUES(2,'routed',2,'main','opwatch: softmax got 40% slower on cudnn','major performance alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 2. Last good: run 2.
Environment: cudnn 9.1 → 9.1.1
• softmax x=2×5: 10 µs → 14 µs (40% slower)','/alerts/2');
INSERT INTO "messages" VALUES(3,'routed',3,'pr-7','opwatch: softmax went wrong on cudnn','critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track pr-7
First bad: run 3. Last good: run 3.
Environment: no change
• softmax x=2×6: pass → fail','/alerts/3');
INSERT INTO "messages" VALUES(4,'routed',4,'main','opwatch: softmax stopped running on cudnn','major coverage alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 5. Last good: run 5.
Environment: no change
• softmax x=2×7: pass → unsupported','/alerts/4');
INSERT INTO "messages" VALUES(5,'routed',5,'main','opwatch: Cases of softmax vanished from their suite on cudnn','major coverage alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 7. Last good: run 6.
• softmax x=2×9: no longer in the suite','/alerts/5');
INSERT INTO "messages" VALUES(6,'routed',6,'main','opwatch: Run 8 executed nothing on cupy','major coverage alert, track main
No GPU was found.','/alerts/6');
INSERT INTO "messages" VALUES(7,'routed',7,'main','opwatch: softmax went wrong on cudnn','critical correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 12. Last good: run 11.
Environment: no change
• softmax x=2×12: pass → fail','/alerts/7');
INSERT INTO "messages" VALUES(8,'routed',8,'main','opwatch: relu, tanh went wrong on mine','critical correctness alert, 2 series, CPU: AMD EPYC, track main
First bad: run 13. Last good: none.
• relu x=2×5: fail (2 of 10 elements of y are wrong, worst at [0, 4]: -7 where 0 ± 2.4e-38 is right)
• tanh x=4 (tiled): fail (1 of 4 elements of y are wrong, worst at [3]: -7 where 0.69673295 ± 8.9e-07 is right)','/alerts/8');
INSERT INTO "messages" VALUES(9,'routed',9,'main','opwatch: Faults are confined to GPU-a','major node alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 17. Last good: run 16.
Environment: no change
• softmax x=2×3: pass → fail
  Re-measured on GPU-a: 3 of 3 went wrong
  Re-measured on GPU-b: 0 of 3 went wrong','/alerts/9');
INSERT INTO "messages" VALUES(10,'routed',10,'main','opwatch: softmax turned flaky on cudnn','major correctness alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 18. Last good: run 16.
Environment: no change
• softmax x=2×13: pass → fail
  Re-measured on GPU-a: 0 of 3 went wrong
  Re-measured on GPU-b: 0 of 3 went wrong','/alerts/10');
INSERT INTO "messages" VALUES(11,'routed',11,'main','opwatch: Measurements on GPU-b stay disturbed','minor node alert, 1 series, NVIDIA H100 80GB HBM3, track main
First bad: run 19. Last good: run 16.
Environment: no change
• softmax x=2×14: disturbed: The GPU was throttled.','/alerts/11');
INSERT INTO "messages" VALUES(12,'held',12,'main','opwatch: relu went wrong on mine','critical correctness alert, 1 series, CPU: AMD EPYC, track main
First bad: run 22. Last good: none.
• relu x=3: fail (1 of 3 elements of y are wrong, worst at [2]: -7 where 0.67374867 ± 0 is right)
  Re-measured on box: 3 of 3 went wrong','/alerts/12');
INSERT INTO "messages" VALUES(13,'new',13,'main','opwatch: The scheduled run nightly did not happen','major coverage alert, track main
No worker matches: no live worker has torch.','/alerts/13');
CREATE TABLE mutes (
	id INTEGER NOT NULL, 
	alert_id INTEGER, 
	series_id INTEGER, 
	op TEXT, 
	until DATETIME NOT NULL, 
	note TEXT NOT NULL, 
	CONSTRAINT pk_mutes PRIMARY KEY (id), 
	CONSTRAINT fk_mutes_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id), 
	CONSTRAINT fk_mutes_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "mutes" VALUES(1,12,NULL,NULL,'2027-03-26 10:08:45.729663','Next sprint.');
INSERT INTO "mutes" VALUES(2,NULL,2,NULL,'2027-03-26 10:08:46.725644','Noisy.');
INSERT INTO "mutes" VALUES(3,NULL,NULL,'matmul','2027-03-26 10:08:46.761667','Being rewritten.');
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
INSERT INTO "offers" VALUES('a','default','cudnn',1,'NVIDIA H100 80GB HBM3',NULL,'["softmax"]','{"cudnn":"9.1","host":"box","gpu_uuid":"GPU-a"}');
INSERT INTO "offers" VALUES('b','default','cudnn',1,'NVIDIA H100 80GB HBM3',NULL,'["softmax"]','{"cudnn":"9.1","host":"box","gpu_uuid":"GPU-b"}');
INSERT INTO "offers" VALUES('node1','default','mine',0,'CPU: AMD EPYC',NULL,'["relu","double","tanh"]','{"host":"box","opwatch":"0.1.0","numpy":"2.4.6","plugin_hash":"3ea6688136ec","cpu_threads":"1"}');
CREATE TABLE plans (
	series_id INTEGER NOT NULL, 
	offered BOOLEAN NOT NULL, 
	CONSTRAINT pk_plans PRIMARY KEY (series_id), 
	CONSTRAINT fk_plans_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "plans" VALUES(8,1);
INSERT INTO "plans" VALUES(9,0);
INSERT INTO "plans" VALUES(16,1);
INSERT INTO "plans" VALUES(17,1);
CREATE TABLE remeasurements (
	id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	result_id INTEGER NOT NULL, 
	environment_id TEXT NOT NULL, 
	measured_at DATETIME NOT NULL, 
	outcome VARCHAR(16) NOT NULL, 
	median_s DOUBLE, 
	disturbed BOOLEAN NOT NULL, 
	reason TEXT, 
	CONSTRAINT pk_remeasurements PRIMARY KEY (id), 
	CONSTRAINT fk_remeasurements_environment_id FOREIGN KEY(environment_id) REFERENCES environments (id), 
	CONSTRAINT fk_remeasurements_result_id FOREIGN KEY(result_id) REFERENCES results (id), 
	CONSTRAINT fk_remeasurements_run_id FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "remeasurements" VALUES(1,17,55,'d1aff66e5664d675','2026-12-26 10:08:35.578877','fail',NULL,0,NULL);
INSERT INTO "remeasurements" VALUES(2,17,55,'d1aff66e5664d675','2026-12-26 10:08:35.602383','fail',NULL,0,NULL);
INSERT INTO "remeasurements" VALUES(3,17,55,'d1aff66e5664d675','2026-12-26 10:08:35.625757','fail',NULL,0,NULL);
INSERT INTO "remeasurements" VALUES(4,17,55,'715707ee6600297e','2026-12-26 10:08:35.817919','pass',1.0,0,NULL);
INSERT INTO "remeasurements" VALUES(5,17,55,'715707ee6600297e','2026-12-26 10:08:35.842851','pass',1.0,0,NULL);
INSERT INTO "remeasurements" VALUES(6,17,55,'715707ee6600297e','2026-12-26 10:08:35.855835','pass',1.0,0,NULL);
INSERT INTO "remeasurements" VALUES(7,18,56,'d1aff66e5664d675','2026-12-26 10:08:36.615616','pass',1.0,0,NULL);
INSERT INTO "remeasurements" VALUES(8,18,56,'d1aff66e5664d675','2026-12-26 10:08:36.639395','pass',1.0,0,NULL);
INSERT INTO "remeasurements" VALUES(9,18,56,'d1aff66e5664d675','2026-12-26 10:08:36.659353','pass',1.0,0,NULL);
INSERT INTO "remeasurements" VALUES(10,18,56,'715707ee6600297e','2026-12-26 10:08:36.881068','pass',1.0,0,NULL);
INSERT INTO "remeasurements" VALUES(11,18,56,'715707ee6600297e','2026-12-26 10:08:36.899937','pass',1.0,0,NULL);
INSERT INTO "remeasurements" VALUES(12,18,56,'715707ee6600297e','2026-12-26 10:08:36.923353','pass',1.0,0,NULL);
INSERT INTO "remeasurements" VALUES(13,22,60,'5ef168589e712e32','2026-12-26 10:08:43.834332','fail',NULL,0,'1 of 3 elements of y are wrong, worst at [2]: -7 where 0.67374867 ± 0 is right');
INSERT INTO "remeasurements" VALUES(14,22,60,'5ef168589e712e32','2026-12-26 10:08:43.861093','fail',NULL,0,'1 of 3 elements of y are wrong, worst at [2]: -7 where 0.67374867 ± 0 is right');
INSERT INTO "remeasurements" VALUES(15,22,60,'5ef168589e712e32','2026-12-26 10:08:43.889051','fail',NULL,0,'1 of 3 elements of y are wrong, worst at [2]: -7 where 0.67374867 ± 0 is right');
CREATE TABLE results (
	id INTEGER NOT NULL, 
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
	CONSTRAINT pk_results PRIMARY KEY (id), 
	CONSTRAINT fk_results_environment_id FOREIGN KEY(environment_id) REFERENCES environments (id), 
	CONSTRAINT fk_results_run_id FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT fk_results_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "results" VALUES(1,1,0,1,'9946ab2bedbf7221','2026-12-13 10:08:26.958667','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(2,1,1,1,'9946ab2bedbf7221','2026-12-14 10:08:26.958693','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(3,1,2,1,'9946ab2bedbf7221','2026-12-15 10:08:26.958701','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(4,1,3,1,'9946ab2bedbf7221','2026-12-16 10:08:26.958710','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(5,1,4,1,'9946ab2bedbf7221','2026-12-17 10:08:26.958715','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(6,1,5,1,'9946ab2bedbf7221','2026-12-18 10:08:26.958721','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(7,1,6,1,'9946ab2bedbf7221','2026-12-19 10:08:26.958727','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(8,1,7,1,'9946ab2bedbf7221','2026-12-20 10:08:26.958734','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(9,1,8,1,'510a098e2fe69c41','2026-12-21 10:08:26.958742','pass','pass',1,1.99999999999999982479e-05,0,'{}');
INSERT INTO "results" VALUES(10,1,9,1,'510a098e2fe69c41','2026-12-22 10:08:26.958748','pass','pass',1,1.99999999999999982479e-05,0,'{}');
INSERT INTO "results" VALUES(11,1,10,1,'510a098e2fe69c41','2026-12-23 10:08:26.958754','pass','pass',1,1.99999999999999982479e-05,0,'{}');
INSERT INTO "results" VALUES(12,1,11,1,'510a098e2fe69c41','2026-12-24 10:08:26.958759','pass','pass',1,1.99999999999999982479e-05,0,'{}');
INSERT INTO "results" VALUES(13,1,12,1,'510a098e2fe69c41','2026-12-25 10:08:26.958765','pass','pass',1,1.99999999999999982479e-05,0,'{}');
INSERT INTO "results" VALUES(14,2,0,2,'9946ab2bedbf7221','2026-12-13 10:08:28.063463','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(15,2,1,2,'9946ab2bedbf7221','2026-12-14 10:08:28.063495','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(16,2,2,2,'9946ab2bedbf7221','2026-12-15 10:08:28.063503','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(17,2,3,2,'9946ab2bedbf7221','2026-12-16 10:08:28.063510','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(18,2,4,2,'9946ab2bedbf7221','2026-12-17 10:08:28.063516','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(19,2,5,2,'9946ab2bedbf7221','2026-12-18 10:08:28.063522','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(20,2,6,2,'9946ab2bedbf7221','2026-12-19 10:08:28.063529','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(21,2,7,2,'9946ab2bedbf7221','2026-12-20 10:08:28.063535','pass','pass',1,9.99999999999999912396e-06,0,'{}');
INSERT INTO "results" VALUES(22,2,8,2,'2597cf42ce31984b','2026-12-21 10:08:28.063542','pass','pass',1,1.4e-05,0,'{}');
INSERT INTO "results" VALUES(23,2,9,2,'2597cf42ce31984b','2026-12-22 10:08:28.063548','pass','pass',1,1.4e-05,0,'{}');
INSERT INTO "results" VALUES(24,2,10,2,'2597cf42ce31984b','2026-12-23 10:08:28.063554','pass','pass',1,1.4e-05,0,'{}');
INSERT INTO "results" VALUES(25,2,11,2,'2597cf42ce31984b','2026-12-24 10:08:28.063560','pass','pass',1,1.4e-05,0,'{}');
INSERT INTO "results" VALUES(26,2,12,2,'2597cf42ce31984b','2026-12-25 10:08:28.063567','pass','pass',1,1.4e-05,0,'{}');
INSERT INTO "results" VALUES(27,3,0,3,'510a098e2fe69c41','2026-12-24 10:08:28.577071','pass','pass',1,NULL,0,'{}');
INSERT INTO "results" VALUES(28,3,1,3,'510a098e2fe69c41','2026-12-25 10:08:28.577101','fail','fail',1,NULL,0,'{}');
INSERT INTO "results" VALUES(29,4,0,3,'510a098e2fe69c41','2026-12-26 10:08:28.793739','pass','pass',1,NULL,0,'{}');
INSERT INTO "results" VALUES(30,5,0,4,'510a098e2fe69c41','2026-12-24 10:08:28.949622','pass','pass',1,NULL,0,'{}');
INSERT INTO "results" VALUES(31,5,1,4,'510a098e2fe69c41','2026-12-25 10:08:28.949647','unsupported','unsupported',1,NULL,0,'{}');
INSERT INTO "results" VALUES(32,6,0,5,'4f53cda18c2baa0c','2026-12-26 10:08:29.189099','pass','pass',1,NULL,0,'{}');
INSERT INTO "results" VALUES(33,6,1,6,'4f53cda18c2baa0c','2026-12-26 10:08:29.189099','pass','pass',1,NULL,0,'{}');
INSERT INTO "results" VALUES(34,7,0,5,'4f53cda18c2baa0c','2026-12-26 10:08:29.402531','pass','pass',1,1.0e-05,0,'{}');
INSERT INTO "results" VALUES(35,8,0,7,'4f53cda18c2baa0c','2026-12-26 10:08:29.670873','skipped','skipped',1,NULL,0,'{"reason":"No GPU was found."}');
INSERT INTO "results" VALUES(36,9,0,8,'4f53cda18c2baa0c','2026-12-26 10:08:29.890420','pass','pass',1,NULL,0,'{}');
INSERT INTO "results" VALUES(37,9,1,9,'4f53cda18c2baa0c','2026-12-26 10:08:29.890420','pass','pass',1,NULL,0,'{}');
INSERT INTO "results" VALUES(38,10,0,8,'4f53cda18c2baa0c','2026-12-26 10:08:30.093696','pass','pass',1,NULL,0,'{}');
INSERT INTO "results" VALUES(39,11,0,10,'834a317a93f7a5d5','2026-12-23 10:08:30.260225','pass','pass',1,NULL,0,'{}');
INSERT INTO "results" VALUES(40,12,0,10,'4de6709f04286a8a','2026-12-24 10:08:30.411416','fail','fail',1,NULL,0,'{}');
INSERT INTO "results" VALUES(41,13,0,11,'ef6962a986c76b7b','2026-12-26 10:08:24.415419','pass','pass',1,2.372e-05,0,'{"device_kind":"cpu","ran":"explored_kernels.relu","output_shapes":[[2]],"seed":0,"error_share":0.0,"timing":{"low_s":0.000023605,"high_s":0.000023835,"min_s":0.000022593,"spread":0.04392917369308591,"samples":256,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":8.431703204047217e-8,"gbps":0.0006745362563237774,"peak_tflops":0.0918906454054413,"peak_gbps":93.15707178393745,"roofline_share":7.240848637752952e-6}}');
INSERT INTO "results" VALUES(42,13,1,14,'ef6962a986c76b7b','2026-12-26 10:08:24.609102','pass','pass',1,2.4126e-05,0,'{"device_kind":"cpu","ran":"explored_kernels.relu","output_shapes":[[2]],"seed":0,"error_share":0.0,"timing":{"low_s":0.000024046,"high_s":0.000024236,"min_s":0.000022854,"spread":0.0734891817955733,"samples":224,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":8.289811821271659e-8,"gbps":0.00033159247285086634,"peak_tflops":0.0918906454054413,"peak_gbps":93.15707178393745,"roofline_share":3.559498667153693e-6}}');
INSERT INTO "results" VALUES(43,13,2,13,'ef6962a986c76b7b','2026-12-26 10:08:24.648232','fail','fail',1,NULL,0,'{"device_kind":"cpu","faults":["wrong_value"],"reason":"2 of 10 elements of y are wrong, worst at [0, 4]: -7 where 0 ± 2.4e-38 is right","ran":"explored_kernels.relu","output_shapes":[[2,5]],"seed":0,"error_share":2.9774707105582116e+38,"mismatch":{"output":"y","count":2,"total":10,"index":[0,4],"expected":0.0,"actual":-7.0,"bound":2.350988701644575e-38,"region":[[0,1],[4,4]]}}');
INSERT INTO "results" VALUES(44,13,3,12,'ef6962a986c76b7b','2026-12-26 10:08:24.656636','fail','known',1,NULL,0,'{"device_kind":"cpu","faults":["wrong_value"],"reason":"2 of 10 elements of y are wrong, worst at [0, 4]: -7 where 0.029663086 ± 0 is right","ran":"explored_kernels.relu","output_shapes":[[2,5]],"seed":0,"error_share":2.9774707105582116e+38,"mismatch":{"output":"y","count":2,"total":10,"index":[0,4],"expected":0.0296630859375,"actual":-7.0,"bound":0.0,"region":[[0,1],[4,4]]},"known_issue":{"url":"https://example.com/issues/1","note":"relu spoils the last element of long rows"}}');
INSERT INTO "results" VALUES(45,13,4,15,'ef6962a986c76b7b','2026-12-26 10:08:24.668999','pass','pass',1,1.782e-06,0,'{"device_kind":"cpu","ran":"explored_kernels.tanh","output_shapes":[[4]],"seed":0,"error_share":0.0310169636376787,"timing":{"low_s":1.782e-6,"high_s":1.783e-6,"min_s":1.673e-6,"spread":0.02300785634118962,"samples":512,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":2.244668911335578e-6,"gbps":0.017957351290684622,"peak_tflops":0.0918906454054413,"peak_gbps":93.15707178393745,"roofline_share":0.00019276423085016835},"best_variant":"plain","slower_than_best":1.0}');
INSERT INTO "results" VALUES(46,13,5,16,'ef6962a986c76b7b','2026-12-26 10:08:24.668999','pass','pass',1,1.782e-06,0,'{"device_kind":"cpu","ran":"explored_kernels.tanh","output_shapes":[[4]],"seed":0,"error_share":0.0310169636376787,"timing":{"low_s":1.782e-6,"high_s":1.783e-6,"min_s":1.673e-6,"spread":0.02300785634118962,"samples":512,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":2.244668911335578e-6,"gbps":0.017957351290684622,"peak_tflops":0.0918906454054413,"peak_gbps":93.15707178393745,"roofline_share":0.00019276423085016835}}');
INSERT INTO "results" VALUES(47,13,6,17,'ef6962a986c76b7b','2026-12-26 10:08:24.683248','fail','fail',1,NULL,0,'{"device_kind":"cpu","default_plan":false,"faults":["wrong_value"],"reason":"1 of 4 elements of y are wrong, worst at [3]: -7 where 0.69673295 ± 8.9e-07 is right","ran":"explored_kernels.tiled_tanh","output_shapes":[[4]],"seed":0,"error_share":8627440.948944934,"mismatch":{"output":"y","count":1,"total":4,"index":[3],"expected":0.69673294671664,"actual":-7.0,"bound":8.9212235612669e-7,"region":[[3,3]]}}');
INSERT INTO "results" VALUES(48,14,0,18,'834a317a93f7a5d5','2026-12-26 10:08:31.278922','pass','timed',0,1.25e-05,0,'{}');
INSERT INTO "results" VALUES(49,15,0,19,'d1aff66e5664d675','2026-12-26 10:08:34.085950','pass','pass',1,1.0,0,'{"device_kind":"gpu"}');
INSERT INTO "results" VALUES(50,15,1,20,'d1aff66e5664d675','2026-12-26 10:08:34.158357','pass','pass',1,1.0,0,'{"device_kind":"gpu"}');
INSERT INTO "results" VALUES(51,15,2,21,'d1aff66e5664d675','2026-12-26 10:08:34.213997','pass','pass',1,1.0,0,'{"device_kind":"gpu"}');
INSERT INTO "results" VALUES(52,16,0,19,'715707ee6600297e','2026-12-26 10:08:34.789886','pass','pass',1,1.0,0,'{"device_kind":"gpu"}');
INSERT INTO "results" VALUES(53,16,1,20,'715707ee6600297e','2026-12-26 10:08:34.807220','pass','pass',1,1.0,0,'{"device_kind":"gpu"}');
INSERT INTO "results" VALUES(54,16,2,21,'715707ee6600297e','2026-12-26 10:08:34.829185','pass','pass',1,1.0,0,'{"device_kind":"gpu"}');
INSERT INTO "results" VALUES(55,17,0,19,'d1aff66e5664d675','2026-12-26 10:08:35.412417','fail','fail',1,NULL,0,'{"device_kind":"gpu"}');
INSERT INTO "results" VALUES(56,18,0,20,'d1aff66e5664d675','2026-12-26 10:08:36.422422','fail','fail',1,NULL,0,'{"device_kind":"gpu"}');
INSERT INTO "results" VALUES(57,19,0,21,'715707ee6600297e','2026-12-26 10:08:37.540297','pass','pass',1,1.0,1,'{"device_kind":"gpu","disturbed":["The GPU was throttled."]}');
INSERT INTO "results" VALUES(58,20,0,21,'715707ee6600297e','2026-12-26 10:08:38.050887','pass','pass',1,1.0,1,'{"device_kind":"gpu","disturbed":["The GPU was throttled."]}');
INSERT INTO "results" VALUES(59,21,0,21,'715707ee6600297e','2026-12-26 10:08:38.621232','pass','pass',1,1.0,1,'{"device_kind":"gpu","disturbed":["The GPU was throttled."]}');
INSERT INTO "results" VALUES(60,22,0,22,'5ef168589e712e32','2026-12-26 10:08:42.362335','fail','fail',1,NULL,0,'{"device_kind":"cpu","faults":["wrong_value"],"reason":"1 of 3 elements of y are wrong, worst at [2]: -7 where 0.67374867 ± 0 is right","ran":"explored_kernels.relu","output_shapes":[[3]],"seed":0,"error_share":2.9774707105582116e+38,"mismatch":{"output":"y","count":1,"total":3,"index":[2],"expected":0.6737486720085144,"actual":-7.0,"bound":0.0,"region":[[2,2]]}}');
INSERT INTO "results" VALUES(61,23,0,23,'d09f7a9f900db195','2026-12-26 10:08:45.262636','pass','pass',1,1.74605e-05,0,'{"device_kind":"cpu","ran":"explored_kernels.add_to_itself","output_shapes":[[2]],"seed":0,"error_share":0.0,"timing":{"low_s":0.000017396,"high_s":0.000017536,"min_s":0.000016614,"spread":0.05097219438160419,"samples":384,"method":"cpu_wall_clock","converged":true},"throughput":{"tflops":0.0,"gbps":0.0009163540562985024,"peak_tflops":0.09816644474862433,"peak_gbps":98.7731725697061,"roofline_share":9.277357732453251e-6}}');
INSERT INTO "results" VALUES(62,25,0,19,'d1aff66e5664d675','2026-12-26 10:08:46.275505','pass','pass',1,NULL,0,'{}');
CREATE TABLE runs (
	id INTEGER NOT NULL, 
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
	ended_at DATETIME, explore JSON, 
	CONSTRAINT pk_runs PRIMARY KEY (id), 
	CONSTRAINT fk_runs_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id) ON DELETE SET NULL, 
	CONSTRAINT uq_runs_idempotency_key UNIQUE (idempotency_key)
);
INSERT INTO "runs" VALUES(1,'done',NULL,NULL,NULL,'opwatch','cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	2ec7b13d294cd7a349f0e77a3e976dd4acb92397d9206178ac81254b2f99f48d',NULL,13,13,'{"pass":13}','{"pass":13}','[]',NULL,NULL,'2026-12-26 10:08:27.167662','2026-12-26 10:08:27.397263',NULL);
INSERT INTO "runs" VALUES(2,'done',NULL,NULL,NULL,'opwatch','cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	d04f4f4ffaabf9275f235d2d8cfabcf446011d34c8690c7653bf7ada2cb8ce34',NULL,13,13,'{"pass":13}','{"pass":13}','[]',NULL,NULL,'2026-12-26 10:08:28.112074','2026-12-26 10:08:28.279735',NULL);
INSERT INTO "runs" VALUES(3,'done',NULL,NULL,NULL,'opwatch','cudnn','pr-7',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	d6ba24efa0246c0b0b8da7cd8e5d2c23fcc3957ba67135699fd68d9dfadbc82e',NULL,2,2,'{"pass":1,"fail":1}','{"pass":1,"fail":1}','[]',NULL,NULL,'2026-12-26 10:08:28.609663','2026-12-26 10:08:28.673008',NULL);
INSERT INTO "runs" VALUES(4,'done',NULL,NULL,NULL,'opwatch','cudnn','pr-7',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	a06b9cbd8f06f1c8dacc1e668c426c6b926c89b4f6f8dc73124abe580004f321',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2026-12-26 10:08:28.795040','2026-12-26 10:08:28.884806',NULL);
INSERT INTO "runs" VALUES(5,'done',NULL,NULL,NULL,'opwatch','cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	71e24628d6fa4f24f9953c29f4112f70c5b241ce8897034224412950ec2e5ab4',NULL,2,2,'{"pass":1,"unsupported":1}','{"pass":1,"unsupported":1}','[]',NULL,NULL,'2026-12-26 10:08:28.982160','2026-12-26 10:08:29.061624',NULL);
INSERT INTO "runs" VALUES(6,'done',NULL,NULL,'nightly','opwatch','cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	7919fee92979b37a7e497555b8c9028a2f99f3a985ff28e99e1e85180426eeec',NULL,2,2,'{"pass":2}','{"pass":2}','[]',NULL,NULL,'2026-12-26 10:08:29.190725','2026-12-26 10:08:29.276137',NULL);
INSERT INTO "runs" VALUES(7,'done',NULL,NULL,'nightly','opwatch','cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	cdffebe32da044e356fa7d0984c239cae0a028de8903458f09cfa24fd5d4ea91',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2026-12-26 10:08:29.405432','2026-12-26 10:08:29.455926',NULL);
INSERT INTO "runs" VALUES(8,'done',NULL,NULL,NULL,'opwatch','cupy','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	aa63e8519d040b896a0066d9fe1e448a30fee8f511139d44d4786bf16510b8c7',NULL,1,1,'{"skipped":1}','{"skipped":1}','[]',NULL,NULL,'2026-12-26 10:08:29.672517','2026-12-26 10:08:29.757880',NULL);
INSERT INTO "runs" VALUES(9,'done',NULL,NULL,NULL,'opwatch','cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	1a20bb560abc55c0e114707ddf453f65a4cbfb85ddcb31f3cb722f3776168c39',NULL,2,2,'{"pass":2}','{"pass":2}','[]',NULL,NULL,'2026-12-26 10:08:29.891899','2026-12-26 10:08:29.955880',NULL);
INSERT INTO "runs" VALUES(10,'done',NULL,NULL,NULL,'opwatch','cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	1633be83cef29be8bdb5fcb5760e60781fd9794c3e52af985cd2a8523b7102fe',NULL,1,1,'{"pass":1}','{"pass":1}','["Plans no longer offered for softmax: eng1"]',NULL,NULL,'2026-12-26 10:08:30.095593','2026-12-26 10:08:30.187832',NULL);
INSERT INTO "runs" VALUES(11,'done',NULL,NULL,NULL,'opwatch','cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	8e69161ed0730794aed1f47ab94a6e9bcfbbc3b77cb53d1d115a87888e394cb2',NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2026-12-26 10:08:30.280014','2026-12-26 10:08:30.355231',NULL);
INSERT INTO "runs" VALUES(12,'done',NULL,NULL,NULL,'opwatch','cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	5b91b1a5f3b60d55494e5f23a253ca91e7f7d8f16446ac9446237229e054b588',NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,NULL,'2026-12-26 10:08:30.464378','2026-12-26 10:08:30.544114',NULL);
INSERT INTO "runs" VALUES(13,'done',NULL,NULL,NULL,'opwatch','mine','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	e34edf939d1d8e0989b3c8c4def52729857fe551a123706526e4121c010efaf2',NULL,7,7,'{"pass":4,"fail":3}','{"pass":4,"fail":2,"known":1}','[]',NULL,NULL,'2026-12-26 10:08:30.913536','2026-12-26 10:08:31.082413',NULL);
INSERT INTO "runs" VALUES(14,'done',NULL,NULL,NULL,'google-benchmark','google-benchmark','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}','import	952a64b25449dbbe2900f03e995e187a45c7e7e01940afbd15795c9a3433fac2',NULL,1,1,'{"pass":1}','{"timed":1}','["The file names no device model. Give the import a device, to keep unlike machines apart.","The file has no date, so its results take the time of the import."]',NULL,NULL,'2026-12-26 10:08:31.294482','2026-12-26 10:08:31.416994',NULL);
INSERT INTO "runs" VALUES(15,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,3,3,'{"pass":3}','{"pass":3}','[]',NULL,NULL,'2026-12-26 10:08:32.210455','2026-12-26 10:08:34.291723',NULL);
INSERT INTO "runs" VALUES(16,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,3,3,'{"pass":3}','{"pass":3}','[]',NULL,NULL,'2026-12-26 10:08:34.502202','2026-12-26 10:08:34.959793',NULL);
INSERT INTO "runs" VALUES(17,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,'[19]','2026-12-26 10:08:35.215158','2026-12-26 10:08:35.965560',NULL);
INSERT INTO "runs" VALUES(18,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"fail":1}','{"fail":1}','[]',NULL,'[20]','2026-12-26 10:08:36.232402','2026-12-26 10:08:37.067461',NULL);
INSERT INTO "runs" VALUES(19,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2026-12-26 10:08:37.307389','2026-12-26 10:08:37.661282',NULL);
INSERT INTO "runs" VALUES(20,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2026-12-26 10:08:37.819952','2026-12-26 10:08:38.183730',NULL);
INSERT INTO "runs" VALUES(21,'done',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2026-12-26 10:08:38.404475','2026-12-26 10:08:38.709369',NULL);
INSERT INTO "runs" VALUES(22,'done',NULL,NULL,NULL,NULL,'mine','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,4,4,'{"fail":3,"pass":1}','{"fail":3,"pass":1}','[]',NULL,'[22]','2026-12-26 10:08:40.086628','2026-12-26 10:08:43.967448','{"ops":["relu"],"tries":4,"seed":1}');
INSERT INTO "runs" VALUES(23,'done',NULL,NULL,NULL,NULL,'mine','main',0,NULL,NULL,NULL,NULL,'default','abc123','{"by":"ci"}',NULL,NULL,1,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2026-12-26 10:08:44.216644','2026-12-26 10:08:45.536184',NULL);
INSERT INTO "runs" VALUES(24,'cancelled',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,0,'{}','{}','[]',NULL,NULL,'2026-12-26 10:08:45.792439','2026-12-26 10:08:45.914979',NULL);
INSERT INTO "runs" VALUES(25,'running',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,2,1,'{"pass":1}','{"pass":1}','[]',NULL,NULL,'2026-12-26 10:08:45.987611',NULL,NULL);
INSERT INTO "runs" VALUES(26,'queued',NULL,NULL,NULL,NULL,'cudnn','main',0,NULL,NULL,NULL,NULL,'default',NULL,'{}',NULL,NULL,1,0,'{}','{}','[]',NULL,NULL,'2026-12-26 10:08:46.339422',NULL,NULL);
CREATE TABLE schedules (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	run JSON NOT NULL, 
	next_run_at DATETIME, 
	CONSTRAINT pk_schedules PRIMARY KEY (id), 
	CONSTRAINT uq_schedules_name UNIQUE (name)
);
INSERT INTO "schedules" VALUES(1,'nightly','0 2 * * *','Europe/Paris','{"backend":"torch","suite":"smoke","cases":null,"explore":null,"track":"main","all_plans":false,"device":null,"host":null,"environment":"default","ops":null,"dtypes":null,"commit":null,"labels":{}}','2026-12-27 01:00:00.000000');
INSERT INTO "schedules" VALUES(2,'weekly','0 3 * * 0','UTC','{"backend":"torch","suite":"smoke","cases":null,"explore":null,"track":"main","all_plans":false,"device":null,"host":null,"environment":"default","ops":null,"dtypes":null,"commit":null,"labels":{}}',NULL);
CREATE TABLE series (
	id INTEGER NOT NULL, 
	case_id TEXT NOT NULL, 
	backend TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	device TEXT NOT NULL, 
	track TEXT NOT NULL, 
	op TEXT NOT NULL, 
	on_cpu BOOLEAN NOT NULL, 
	latest_result_id INTEGER, 
	latest_outcome VARCHAR(16), 
	CONSTRAINT pk_series PRIMARY KEY (id), 
	CONSTRAINT fk_series_case_id FOREIGN KEY(case_id) REFERENCES cases (id), 
	CONSTRAINT uq_series_case_id UNIQUE (case_id, backend, variant, device, track)
);
INSERT INTO "series" VALUES(1,'b7e434ad8a7cbd2d','cudnn','','NVIDIA H100 80GB HBM3','main','softmax',0,13,'pass');
INSERT INTO "series" VALUES(2,'b27c10696596d18e','cudnn','','NVIDIA H100 80GB HBM3','main','softmax',0,26,'pass');
INSERT INTO "series" VALUES(3,'df40e68a8fe1233d','cudnn','','NVIDIA H100 80GB HBM3','pr-7','softmax',0,29,'pass');
INSERT INTO "series" VALUES(4,'b69a9f373885093d','cudnn','','NVIDIA H100 80GB HBM3','main','softmax',0,31,'unsupported');
INSERT INTO "series" VALUES(5,'2ec5e7b86fe22a0c','cudnn','','NVIDIA H100 80GB HBM3','main','softmax',0,34,'pass');
INSERT INTO "series" VALUES(6,'aafb097a0335d261','cudnn','','NVIDIA H100 80GB HBM3','main','softmax',0,33,'pass');
INSERT INTO "series" VALUES(7,'4821371c884a88a1','cupy','','NVIDIA H100 80GB HBM3','main','softmax',0,35,'skipped');
INSERT INTO "series" VALUES(8,'e90275fd718fa485','cudnn','eng0','NVIDIA H100 80GB HBM3','main','softmax',0,38,'pass');
INSERT INTO "series" VALUES(9,'e90275fd718fa485','cudnn','eng1','NVIDIA H100 80GB HBM3','main','softmax',0,37,'pass');
INSERT INTO "series" VALUES(10,'2c0af0deb3ddd3ef','cudnn','','NVIDIA H100 80GB HBM3','main','softmax',0,40,'fail');
INSERT INTO "series" VALUES(11,'5aa9f6e1d29ce579','mine','','CPU: AMD EPYC','main','relu',1,41,'pass');
INSERT INTO "series" VALUES(12,'6d379522e75aef14','mine','','CPU: AMD EPYC','main','relu',1,44,'known');
INSERT INTO "series" VALUES(13,'70a0178778d1bc5e','mine','','CPU: AMD EPYC','main','relu',1,43,'fail');
INSERT INTO "series" VALUES(14,'a2f00d3ce421c187','mine','','CPU: AMD EPYC','main','relu',1,42,'pass');
INSERT INTO "series" VALUES(15,'b899bb7a33f86643','mine','','CPU: AMD EPYC','main','tanh',1,45,'pass');
INSERT INTO "series" VALUES(16,'b899bb7a33f86643','mine','plain','CPU: AMD EPYC','main','tanh',1,46,'pass');
INSERT INTO "series" VALUES(17,'b899bb7a33f86643','mine','tiled','CPU: AMD EPYC','main','tanh',1,47,'fail');
INSERT INTO "series" VALUES(18,'6156d082f934a61b','google-benchmark','','Unnamed machine','main','BM_copy',0,48,'timed');
INSERT INTO "series" VALUES(19,'ad0d62be6539a683','cudnn','','NVIDIA H100 80GB HBM3','main','softmax',0,62,'pass');
INSERT INTO "series" VALUES(20,'700dbeb8b0728998','cudnn','','NVIDIA H100 80GB HBM3','main','softmax',0,56,'fail');
INSERT INTO "series" VALUES(21,'cad5a4f9301fa7d6','cudnn','','NVIDIA H100 80GB HBM3','main','softmax',0,59,'pass');
INSERT INTO "series" VALUES(22,'0219fe0ed5a45d99','mine','','CPU: AMD EPYC','main','relu',1,60,'fail');
INSERT INTO "series" VALUES(23,'3deb9b5b9bdebd6f','mine','','CPU: AMD EPYC','main','double',1,61,'pass');
CREATE TABLE thresholds (
	id INTEGER NOT NULL, 
	series_id INTEGER, 
	op TEXT, 
	min_change DOUBLE NOT NULL, 
	CONSTRAINT pk_thresholds PRIMARY KEY (id), 
	CONSTRAINT fk_thresholds_series_id FOREIGN KEY(series_id) REFERENCES series (id), 
	CONSTRAINT uq_thresholds_op UNIQUE (op), 
	CONSTRAINT uq_thresholds_series_id UNIQUE (series_id)
);
INSERT INTO "thresholds" VALUES(1,NULL,'softmax',0.07);
INSERT INTO "thresholds" VALUES(2,1,NULL,0.3);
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
INSERT INTO "tokens" VALUES(1,'for read','read','bdd82039cc3144064c746937f97dad444025730c4194cbe196286c936eff0a9e','2026-12-26 10:08:47.410843',NULL);
INSERT INTO "tokens" VALUES(2,'for write','write','6794bbb20f2ab1958a7acff3622b983f3a0be0b33cbd90161de72e9a1ca5cd29','2026-12-26 10:08:47.412485',NULL);
CREATE TABLE tracked_cases (
	id INTEGER NOT NULL, 
	backend TEXT NOT NULL, 
	track TEXT NOT NULL, 
	case_id TEXT NOT NULL, 
	op TEXT NOT NULL, 
	all_plans BOOLEAN NOT NULL, 
	numbers JSON NOT NULL, 
	run_id INTEGER NOT NULL, 
	found_at DATETIME NOT NULL, 
	stopped_at DATETIME, 
	CONSTRAINT pk_tracked_cases PRIMARY KEY (id), 
	CONSTRAINT fk_tracked_cases_case_id FOREIGN KEY(case_id) REFERENCES cases (id), 
	CONSTRAINT fk_tracked_cases_run_id FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT uq_tracked_cases_backend UNIQUE (backend, track, case_id)
);
INSERT INTO "tracked_cases" VALUES(1,'mine','main','0219fe0ed5a45d99','relu',0,'{"dtype":0,"layout":0,"values":0,"x rank":1,"x-1":3}',22,'2026-12-26 10:08:42.383856',NULL);
CREATE TABLE workers (
	name TEXT NOT NULL, 
	host TEXT NOT NULL, 
	gpu_uuid TEXT, 
	gpu_taken TEXT, 
	plugin_ops JSON NOT NULL, 
	alive_until DATETIME NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (name)
);
INSERT INTO "workers" VALUES('a','box','GPU-a',NULL,'[]','2026-12-26 10:18:36.201002');
INSERT INTO "workers" VALUES('b','box','GPU-b',NULL,'[]','2026-12-26 10:18:37.274313');
INSERT INTO "workers" VALUES('node1','box',NULL,NULL,'[{"name":"double","shapes":["x"],"params":{}}]','2026-12-26 10:08:45.644300');
CREATE INDEX ix_environments_stack ON environments (stack);
CREATE INDEX ix_runs_schedule_id ON runs (schedule_id, ended_at);
CREATE INDEX ix_runs_suite ON runs (suite, backend, track, id);
CREATE INDEX ix_series_track ON series (track, op, id);
CREATE INDEX ix_jobs_run_id ON jobs (run_id);
CREATE INDEX ix_jobs_state ON jobs (state, priority, id);
CREATE INDEX ix_results_run_id ON results (run_id, position, id);
CREATE INDEX ix_results_series_id ON results (series_id, measured_at, id);
CREATE INDEX ix_alerts_state ON alerts (state, id);
CREATE INDEX ix_remeasurements_result_id ON remeasurements (result_id);
CREATE INDEX ix_remeasurements_run_id ON remeasurements (run_id);
CREATE INDEX ix_alert_members_series_id ON alert_members (series_id);
CREATE INDEX ix_messages_alert_id ON messages (alert_id);
CREATE INDEX ix_messages_state ON messages (state);
CREATE INDEX ix_mutes_until ON mutes (until);
CREATE INDEX ix_deliveries_target ON deliveries (target, next_attempt_at);
COMMIT;
