-- The store's database, format 1.

CREATE TABLE runs (
  number  INTEGER PRIMARY KEY,
  id      TEXT NOT NULL UNIQUE,
  app     TEXT NOT NULL,
  machine TEXT NOT NULL,
  status  TEXT NOT NULL,      -- ok, failed, timeout or killed
  seconds REAL,               -- null for an imported failure
  started REAL NOT NULL,      -- seconds since 1970
  params  TEXT NOT NULL,      -- a JSON object of texts, as they were spelt
  command TEXT NOT NULL,      -- a JSON array of words
  ranks   INTEGER NOT NULL,   -- 0 for an imported run
  notes   TEXT NOT NULL       -- a JSON array of sentences
);
CREATE INDEX runs_by_app ON runs (app, machine);
CREATE INDEX runs_by_start ON runs (started);

-- Across ranks.
CREATE TABLE features (
  run  INTEGER NOT NULL REFERENCES runs (number),
  name TEXT NOT NULL,
  kind TEXT NOT NULL,
  file TEXT NOT NULL,
  line INTEGER NOT NULL,
  min  REAL NOT NULL,
  max  REAL NOT NULL,
  sum  REAL NOT NULL
);
CREATE INDEX features_by_run ON features (run);

-- The first ranks' traces, whole. Training replays them to see what a probe would have seen.
CREATE TABLE traces (
  run   INTEGER NOT NULL REFERENCES runs (number),
  bytes BLOB NOT NULL
);
CREATE INDEX traces_by_run ON traces (run);

PRAGMA user_version = 1;
