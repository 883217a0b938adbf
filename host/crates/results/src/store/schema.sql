-- 'target' holds the campaign's identity, as JSON.
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- What ran and what it counted, under a hash of `experiment`. All but `listing` are JSON.
CREATE TABLE experiments (
    key TEXT PRIMARY KEY,
    experiment TEXT NOT NULL,
    expected TEXT NOT NULL,
    outcome TEXT NOT NULL,
    yardstick REAL,
    listing TEXT NOT NULL
);

-- What the experiments were for, as JSON. A record is written only once they are all there.
CREATE TABLE records (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (kind, name)
);
