//! Opening a campaign file: its format version, its identity and its lock.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};
use types::description::ModelName;
use types::error::{Blame, Error, Result};
use types::experiment::InstructionSet;
use types::identity::Identity;
use types::lock::Lock;

use super::tables::Store;

/// "bbch", which tells a campaign from any other SQLite file.
const APPLICATION_ID: i64 = 0x6262_6368;
const FORMAT: i64 = 1;
/// How long to wait for a commit by a campaign that is still running.
const PATIENCE: Duration = Duration::from_secs(20);

impl Store {
    /// A campaign that lasts as long as the command.
    pub fn in_memory(identity: Identity) -> Result<Store> {
        let connection = Connection::open_in_memory().blame_target("cannot start SQLite")?;
        let store = Store { connection, origin: "the campaign".to_owned(), identity, _lock: None };
        store.initialise()?;
        Ok(store)
    }

    /// Opens a campaign in order to read it.
    pub fn open(path: &Path) -> Result<Store> {
        let origin = path.display().to_string();
        File::open(path).blame_input(format_args!("cannot open {origin}"))?;
        let connection = connect(path)?;
        let identity = read_identity(&connection, &origin)?;
        let identity =
            identity.ok_or_else(|| Error::Input(format!("{origin} is empty, not a campaign")))?;
        Ok(Store { connection, origin, identity, _lock: None })
    }

    /// Opens a campaign that nothing is adding to, and keeps it so.
    pub fn open_at_rest(path: &Path) -> Result<Store> {
        let file = File::open(path).blame_input(format_args!("cannot open {}", path.display()))?;
        let lock = locked(Lock::shared(file), &path.display().to_string())?;
        Ok(Store { _lock: Some(lock), ..Store::open(path)? })
    }

    /// Starts a campaign, or opens one of the same identity in order to add to it.
    pub fn resume(path: &Path, identity: Identity) -> Result<Store> {
        let origin = path.display().to_string();
        if origin == "-" {
            return Err(Error::Input(
                "a campaign cannot go to standard output; name a file, or drop -o".to_owned(),
            ));
        }
        let file = File::options()
            .append(true)
            .create(true)
            .open(path)
            .blame_input(format_args!("cannot write {origin}"))?;
        let lock = locked(Lock::exclusive(file), &origin)?;
        let connection = connect(path)?;
        let stored = read_identity(&connection, &origin)?;
        if let Some(difference) = stored.as_ref().and_then(|stored| stored.mismatch(&identity)) {
            return Err(Error::Input(format!("{origin} is another campaign: {difference}")));
        }
        let is_new = stored.is_none();
        let extension = path.extension().and_then(|extension| extension.to_str());
        if is_new && matches!(extension, Some("csv" | "json" | "md" | "html" | "txt")) {
            log::warn!(
                "{origin} will be a SQLite campaign; `report` turns that into other formats"
            );
        }
        let store =
            Store { connection, origin, identity: stored.unwrap_or(identity), _lock: Some(lock) };
        if is_new {
            store.initialise()?;
        }
        Ok(store)
    }

    fn initialise(&self) -> Result<()> {
        self.transaction(|| {
            let stamps = format!(
                "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
            );
            self.written(self.connection.execute_batch(&(stamps + include_str!("schema.sql"))))?;
            let insert = "INSERT INTO meta VALUES ('target', ?1)";
            self.written(self.connection.execute(insert, [super::tables::json(&self.identity)]))
        })
    }
}

fn locked(attempt: Result<Lock, TryLockError>, origin: &str) -> Result<Lock> {
    match attempt {
        Err(TryLockError::WouldBlock) => {
            Err(Error::Input(format!("{origin} is in use by another barebench")))
        }
        other => other.blame_input(format_args!("cannot lock {origin}")),
    }
}

fn connect(path: &Path) -> Result<Connection> {
    // SQLite gives names such as `:memory:` a meaning, but not absolute ones.
    let doing = format!("cannot open {}", path.display());
    let path = std::path::absolute(path).blame_input(&doing)?;
    // Even a reader must write, to undo a commit that was cut short. A read-only file still opens.
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE).blame_input(&doing)?;
    connection.busy_timeout(PATIENCE).blame_input(&doing)?;
    Ok(connection)
}

/// `None` if the file holds nothing yet.
fn read_identity(connection: &Connection, origin: &str) -> Result<Option<Identity>> {
    let damaged = format!("{origin} is damaged or not a campaign");
    let number = |query: &str| {
        connection.query_row(query, [], |row| row.get::<_, i64>(0)).blame_input(&damaged)
    };
    match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
        (APPLICATION_ID, FORMAT) => {}
        (APPLICATION_ID, format) => {
            return Err(Error::Input(format!(
                "{origin} has campaign format {format}, and this barebench reads up to {FORMAT}: upgrade it"
            )));
        }
        (0, 0) if number("SELECT count(*) FROM sqlite_schema")? == 0 => return Ok(None),
        _ => {
            return Err(Error::Input(format!(
                "{origin} is a database of some other program, not a campaign"
            )));
        }
    }
    let verdict: String = connection
        .query_row("PRAGMA quick_check(1)", [], |row| row.get(0))
        .blame_input(&damaged)?;
    if verdict != "ok" {
        return Err(Error::Input(format!(
            "{damaged}: {}",
            verdict.lines().last().unwrap_or_default()
        )));
    }
    let query = "SELECT value FROM meta WHERE name = 'target'";
    let text: String = connection.query_row(query, [], |row| row.get(0)).blame_input(&damaged)?;
    let mut identity: Identity = serde_json::from_str(&text).blame_input(&damaged)?;
    identity.llvm_model = identity.llvm_model.take().or_else(|| borrowed_in_llvm_19(&identity));
    Ok(Some(identity))
}

/// For a campaign that does not name its model.
fn borrowed_in_llvm_19(identity: &Identity) -> Option<ModelName> {
    identity.llvm_version.as_ref().filter(|version| version.starts_with("19."))?;
    let state = if identity.isa == InstructionSet::A64 { "a64 " } else { "arm32 " };
    include_str!("../../data/llvm-19-borrowed-models.txt").lines().find_map(|line| {
        let mut words = line.strip_prefix(state)?.split(' ');
        let name = ModelName {
            model: words.next()?.to_owned(),
            written_for: words.next().map(str::to_owned),
        };
        words.any(|cpu| cpu == identity.cpu).then_some(name)
    })
}
