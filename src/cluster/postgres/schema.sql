-- The schema of a tqd cluster, format 1. The first host to find none runs this, as one transaction.

DO $$ BEGIN
    -- An administrator may have made it, for a role that can't create schemas.
    IF to_regnamespace('tqd') IS NULL THEN CREATE SCHEMA tqd; END IF;
END $$;

-- One row. `format` keeps its name and place in every format.
CREATE TABLE tqd.cluster (
    format bigint NOT NULL,
    link_key bytea NOT NULL,
    jitter_key bytea NOT NULL
);
INSERT INTO tqd.cluster VALUES (1,
    sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())
        || uuid_send(gen_random_uuid())),
    uuid_send(gen_random_uuid()));

-- One row. It is found by its ever new batch number, because under an old snapshot a constant key
-- would lead through all of the row's dead versions.
CREATE TABLE tqd.lease (
    batch bigint PRIMARY KEY,
    token bigint NOT NULL,   -- 0 while it is free
    applied bigint NOT NULL, -- how many of the holder's batches are in the tables
    elapsed_us bigint,       -- the leader's elapsed time was at least this at `stamp`
    stamp timestamptz,
    address text NOT NULL
) WITH (vacuum_truncate = false);
INSERT INTO tqd.lease VALUES (0, 0, 0, NULL, NULL, '');

CREATE TABLE tqd.host (
    address text PRIMARY KEY,
    name text NOT NULL,
    version text NOT NULL,
    seen timestamptz NOT NULL,
    skew_us bigint NOT NULL,
    is_skewed boolean NOT NULL,
    unreached bigint NOT NULL, -- the token of a leader that it can't reach, or 0
    trouble text NOT NULL
);

-- Users ('u' and the name) and groups ('g' and the name), with the numbers that the leader uses.
CREATE TABLE tqd.principal (
    id bigint PRIMARY KEY,
    key bytea NOT NULL UNIQUE,
    is_on_a_host boolean NOT NULL -- false while it has only been seen as a role in the inbox
);
INSERT INTO tqd.principal VALUES (0, 'uroot', true);

-- The leader's objects. Users' text is bytes here, so no encoding can make a commit fail. The
-- columns before `progress` repeat what the view `timer` needs, and are 0 for other objects.
CREATE TABLE tqd.record (
    id bigint PRIMARY KEY,
    owner bigint NOT NULL,
    places bigint NOT NULL, -- where queue, name and payload lie in the definition: see tqd.timer
    status bigint NOT NULL, -- the deadline in microseconds times 8, plus the state
    progress bytea NOT NULL,
    definition bytea NOT NULL
) WITH (vacuum_truncate = false);

CREATE TABLE tqd.inbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    role name NOT NULL,
    submitted timestamptz NOT NULL DEFAULT now(),
    request text NOT NULL,
    error text -- the leader's reply, if it refused the request
) WITH (vacuum_truncate = false);
CREATE INDEX ON tqd.inbox (id) WHERE error IS NULL;
CREATE INDEX ON tqd.inbox (id) WHERE error IS NOT NULL;

-- For people and applications

-- `places` has an offset and a length for each of queue (8 and 8 bits), name (9 and 8) and payload
-- (11 and 19). The view calls no function of ours, as its readers would need a grant for that too.
CREATE VIEW tqd.timer AS
SELECT r.id,
       convert_from(substr(p.key, 2), 'UTF8') AS owner,
       substr(p.key, 1, 1) = 'g' AS owner_is_group,
       nullif(convert_from(substr(definition, ((places >> 55) & 255)::int + 1,
                                  ((places >> 47) & 255)::int), 'UTF8'), '') AS queue,
       nullif(convert_from(substr(definition, ((places >> 38) & 511)::int + 1,
                                  ((places >> 30) & 255)::int), 'UTF8'), '') AS name,
       nullif(convert_from(substr(definition, ((places >> 19) & 2047)::int + 1,
                                  (places & 524287)::int), 'UTF8'), '')::json AS payload,
       timestamptz 'epoch' + (status >> 3) * interval '1 microsecond' AS deadline,
       CASE WHEN status & 7 = 1 AND status >> 3 <= extract(epoch FROM now()) * 1000000 THEN 'ready'
            ELSE (ARRAY['pending', 'ready', 'leased', 'failed'])[status & 7] END AS state
FROM tqd.record r LEFT JOIN tqd.principal p ON p.id = r.owner
WHERE status & 7 BETWEEN 1 AND 4;

CREATE FUNCTION tqd.submit(request text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller name := coalesce(nullif(current_setting('role'), 'none'), session_user);
    fields json;
    row_id bigint;
BEGIN
    IF octet_length(convert_to(request, 'UTF8')) > 500 * 1024 THEN
        RAISE 'tqd.submit: a request may have at most 500 KiB' USING ERRCODE = '54000';
    END IF;
    -- PostgreSQL reads no field of a document that has a NUL or half a surrogate pair anywhere.
    fields := regexp_replace(request, '\\u(0000|[dD][0-9a-fA-F]{3})', '\\u0020', 'g')::json;
    IF coalesce(lower(fields ->> 'op'), '') NOT IN ('schedule', 'cancel', 'reschedule', 'trigger')
    THEN
        RAISE 'tqd.submit: "op" must be schedule, cancel, reschedule or trigger'
            USING ERRCODE = '22023';
    ELSIF fields ->> 'queue' IS NULL THEN
        RAISE 'tqd.submit: the request needs a "queue"' USING ERRCODE = '22023';
    END IF;
    IF NOT EXISTS (SELECT FROM tqd.principal
                   WHERE key = 'u' || convert_to(caller::text, 'UTF8') AND is_on_a_host) THEN
        RAISE WARNING 'tqd.submit: no host has seen a Unix user "%" yet', caller
            USING HINT = 'The jobs of this role wait for a worker that runs as that user.';
    END IF;
    -- In valid JSON a line break can only be white space.
    INSERT INTO tqd.inbox (role, request) VALUES (caller, translate(request, E'\r\n', '  '))
    RETURNING id INTO row_id;
    RETURN row_id;
END $$;

CREATE FUNCTION tqd.submit(request json) RETURNS bigint LANGUAGE sql
RETURN tqd.submit(request::text);

CREATE FUNCTION tqd.submit(request jsonb) RETURNS bigint LANGUAGE sql
RETURN tqd.submit(request::text);

-- For every host

CREATE FUNCTION tqd.micros(span interval) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN (extract(epoch FROM span) * 1000000)::bigint;

CREATE FUNCTION tqd.current_lease() RETURNS SETOF tqd.lease
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off AS $$ BEGIN
    RETURN QUERY SELECT * FROM tqd.lease ORDER BY batch DESC LIMIT 1;
END $$;

CREATE VIEW tqd.live_host AS SELECT * FROM tqd.host WHERE seen > now() - interval '4 seconds';

CREATE FUNCTION tqd.look(me text)
RETURNS TABLE (format bigint, batch bigint, token bigint, leader text, clock_us bigint,
               hosts bigint, cut_off bigint, rivals bigint)
LANGUAGE plpgsql AS $$ BEGIN
    RETURN QUERY
    SELECT c.format, l.batch, l.token, l.address, tqd.micros(clock_timestamp() - 'epoch'), h.*
    FROM (SELECT k.format FROM tqd.cluster k LIMIT 1) c, tqd.current_lease() l,
         LATERAL (SELECT count(*), count(*) FILTER (WHERE unreached = l.token AND unreached <> 0),
                         count(*) FILTER (WHERE address <> me AND NOT is_skewed)
                  FROM tqd.live_host) h;
END $$;

CREATE FUNCTION tqd.status() RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    lease tqd.lease := (SELECT l FROM tqd.current_lease() l);
    standbys bigint := (SELECT count(*) FROM pg_stat_replication);
BEGIN
    RETURN json_strip_nulls(json_build_object(
        'leader', CASE WHEN lease.token <> 0 THEN lease.address END,
        'replication', CASE WHEN current_setting('synchronous_standby_names') <> ''
                            THEN 'synchronous' WHEN standbys > 0 THEN 'asynchronous'
                            ELSE 'none' END,
        'standbys', standbys,
        'inbox_waiting', (SELECT count(*) FROM
            (SELECT FROM tqd.inbox WHERE error IS NULL LIMIT 100000) i),
        'inbox_refused', (SELECT count(*) FROM
            (SELECT FROM tqd.inbox WHERE error IS NOT NULL LIMIT 100000) i),
        'hosts', (SELECT coalesce(json_agg(h ORDER BY name, address), '[]') FROM (
            SELECT name, address, version, skew_us, nullif(trouble, '') AS trouble,
                   greatest(tqd.micros(now() - seen), 0) AS silent_us,
                   CASE WHEN address NOT IN (SELECT address FROM tqd.live_host) THEN 'lost'
                        WHEN lease.token = 0 THEN 'waiting'
                        WHEN address = lease.address THEN 'leader'
                        WHEN unreached = lease.token THEN 'cut_off'
                        ELSE 'follower' END AS state
            FROM tqd.host ORDER BY seen DESC LIMIT 200) h)));
END $$;

CREATE FUNCTION tqd.report(me text, name text, version text, skew_us bigint, is_skewed bigint,
                           unreached bigint, trouble text) RETURNS text
LANGUAGE plpgsql AS $$ BEGIN
    PERFORM set_config('synchronous_commit', 'off', true);
    PERFORM set_config('lock_timeout', '500ms', true);
    DELETE FROM tqd.host WHERE address = me OR seen < now() - interval '1 day';
    INSERT INTO tqd.host
    VALUES (me, name, version, now(), skew_us, is_skewed <> 0, unreached, trouble);
    RETURN tqd.status();
END $$;

-- A number comes from the name's hash, so that a database that has lost the row still gives no
-- other name that number.
CREATE FUNCTION tqd.identify(wanted bytea, by_a_host boolean) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    hash bigint := ('x' || left(encode(sha256(wanted), 'hex'), 7))::bit(28)::bigint;
    number bigint;
BEGIN
    LOOP
        SELECT id INTO number FROM tqd.principal WHERE key = wanted;
        EXIT WHEN FOUND;
        INSERT INTO tqd.principal VALUES (x'70000000'::bigint + hash, wanted, by_a_host)
        ON CONFLICT DO NOTHING;
        hash := (hash + 1) % (1 << 28);
    END LOOP;
    IF by_a_host THEN
        UPDATE tqd.principal SET is_on_a_host = true WHERE id = number AND NOT is_on_a_host;
    END IF;
    RETURN number;
END $$;

-- A holder that froze inside its commit keeps the row locked through every timeout, so its session
-- is ended. The caller then tries again.
CREATE FUNCTION tqd.take_lease(seen_batch bigint, new_token bigint, me text) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET lock_timeout = '300ms' AS $$ BEGIN
    UPDATE tqd.lease SET batch = batch + 1, token = new_token, applied = 0, address = me
    WHERE batch = seen_batch;
EXCEPTION WHEN lock_not_available THEN
    PERFORM pg_terminate_backend(a.pid) FROM pg_stat_activity a, tqd.lease l
    WHERE l.batch = seen_batch AND a.backend_xid = l.xmax AND a.usename = session_user;
END $$;

CREATE FUNCTION tqd.release_lease(old_token bigint) RETURNS void
LANGUAGE sql SET lock_timeout = '300ms' BEGIN ATOMIC
    UPDATE tqd.lease SET batch = batch + 1, token = 0
    WHERE token = old_token AND batch >= (SELECT batch FROM tqd.current_lease());
END;

-- For the leader. The tables' sizes swing too fast for statistics, so the plans are fixed.

-- A commit that failed on a reply's bytes would fail for ever.
CREATE FUNCTION tqd.reply_text(reply bytea) RETURNS text LANGUAGE plpgsql STABLE AS $$ BEGIN
    RETURN convert_from(reply, 'UTF8');
EXCEPTION WHEN character_not_in_repertoire THEN
    RETURN encode(reply, 'escape');
END $$;

CREATE FUNCTION tqd.commit(known_batch bigint, my_token bigint, now_applied bigint, elapsed bigint,
    deleted bigint[],
    new_ids bigint[], new_owners bigint[], new_places bigint[], new_statuses bigint[],
    new_progresses bytea[], new_definitions bytea[],
    moved_ids bigint[], moved_statuses bigint[], moved_progresses bytea[],
    done bigint[], refused bigint[], errors bytea[]) RETURNS bigint
LANGUAGE plpgsql SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off
SET jit = off SET plan_cache_mode = force_generic_plan SET lock_timeout = '2s' AS $$ BEGIN
    IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    UPDATE tqd.lease SET batch = batch + 1, applied = now_applied,
        elapsed_us = coalesce(elapsed, elapsed_us),
        stamp = CASE WHEN elapsed IS NULL THEN stamp ELSE clock_timestamp() END
    WHERE batch = known_batch AND token = my_token;
    IF NOT FOUND THEN RETURN 0; END IF;
    IF deleted IS NOT NULL THEN
        DELETE FROM tqd.record WHERE id = ANY (deleted);
    END IF;
    IF new_ids IS NOT NULL THEN
        INSERT INTO tqd.record
        SELECT unnest(new_ids), unnest(new_owners), unnest(new_places), unnest(new_statuses),
               unnest(new_progresses), unnest(new_definitions);
    END IF;
    IF moved_ids IS NOT NULL THEN
        UPDATE tqd.record r SET progress = m.progress,
            status = CASE WHEN r.status = 0 THEN 0 ELSE m.status END
        FROM (SELECT unnest(moved_ids), unnest(moved_statuses), unnest(moved_progresses))
            m (id, status, progress)
        WHERE r.id = m.id;
    END IF;
    IF done IS NOT NULL THEN
        DELETE FROM tqd.inbox WHERE id = ANY (done);
    END IF;
    IF refused IS NOT NULL THEN
        UPDATE tqd.inbox i SET error = tqd.reply_text(r.error)
        FROM unnest(refused, errors) r (id, error) WHERE i.id = r.id;
    END IF;
    RETURN 1;
END $$;

CREATE FUNCTION tqd.waiting_requests() RETURNS TABLE (id bigint, uid bigint, request bytea)
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$ BEGIN
    RETURN QUERY
    SELECT w.id, tqd.identify('u' || convert_to(w.role::text, 'UTF8'), false),
           convert_to(w.request, 'UTF8')
    FROM (SELECT i.*, sum(octet_length(i.request)) OVER (ORDER BY i.id) AS total
          FROM tqd.inbox i WHERE i.error IS NULL ORDER BY i.id LIMIT 2000) w
    WHERE w.total - octet_length(w.request) < 1024 * 1024 ORDER BY w.id;
END $$;

-- Other roles get nothing, whatever the database's default privileges say. A role acts as the user
-- of its name, so it must be granted tqd.submit(text). The two below only lead to that.
DO $$
DECLARE
    grantee text;
BEGIN
    FOR grantee IN
        SELECT 'PUBLIC' UNION SELECT a.grantee::regrole::text
        FROM pg_default_acl d, aclexplode(d.defaclacl) a
        WHERE a.grantee NOT IN (0, (SELECT oid FROM pg_roles WHERE rolname = current_user))
    LOOP
        EXECUTE 'REVOKE ALL ON ALL TABLES IN SCHEMA tqd FROM ' || grantee;
        EXECUTE 'REVOKE ALL ON ALL SEQUENCES IN SCHEMA tqd FROM ' || grantee;
        EXECUTE 'REVOKE ALL ON ALL FUNCTIONS IN SCHEMA tqd FROM ' || grantee;
        EXECUTE 'REVOKE CREATE ON SCHEMA tqd FROM ' || grantee;
    END LOOP;
END $$;
GRANT USAGE ON SCHEMA tqd TO PUBLIC;
GRANT EXECUTE ON FUNCTION tqd.submit(json), tqd.submit(jsonb) TO PUBLIC;
