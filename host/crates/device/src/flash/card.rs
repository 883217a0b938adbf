//! A Raspberry Pi's boot partition, where it is mounted. Only plain files at its top are ever written.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use types::error::{Blame, Error, Result};

use crate::profile::RaspberryPi;

/// Its own name, so that Linux's kernel stays where it is.
const IMAGE: &str = "barebench.img";
const CONFIG: &str = "config.txt";
const BACKUP_SUFFIX: &str = "before-barebench";
/// Marks the card as flashed, so that a second flash does not back up the first.
const HEADING: &str = "# Written by barebench.";

pub struct Card<'a> {
    folder: &'a Path,
}

impl<'a> Card<'a> {
    pub fn at(folder: &'a Path) -> Result<Card<'a>> {
        let shown = folder.display();
        if !fs::metadata(folder).blame_input(format_args!("cannot open {shown}"))?.is_dir() {
            return Err(Error::Input(format!(
                "{shown} is not a folder; mount the card's boot partition and name where it is"
            )));
        }
        Ok(Card { folder })
    }

    /// Refuses a folder from which this Pi could not boot.
    fn check_boot_files(&self, pi: &RaspberryPi) -> Result<()> {
        let shown = self.folder.display();
        let entries = fs::read_dir(self.folder).blame_input(format_args!("cannot open {shown}"))?;
        let names =
            entries.flatten().map(|entry| entry.file_name().to_string_lossy().to_lowercase());
        let trees: Vec<_> =
            names.filter(|name| name.starts_with("bcm2") && name.ends_with(".dtb")).collect();
        if read(&self.path(CONFIG))?.is_none() || trees.is_empty() {
            return Err(Error::Input(format!(
                "{shown} is not a Pi's boot partition, which holds {CONFIG} and bcm2*.dtb; write Raspberry Pi OS to the card first"
            )));
        }
        if !pi.trees.is_empty()
            && !pi.trees.iter().any(|start| trees.iter().any(|name| name.starts_with(start)))
        {
            return Err(Error::Input(format!(
                "{shown} lacks this board's device tree, {}*.dtb; check --board, or write a newer Raspberry Pi OS",
                pi.trees[0]
            )));
        }
        Ok(())
    }

    pub fn flash(&self, image: &[u8], pi: &RaspberryPi) -> Result<()> {
        self.check_boot_files(pi)?;
        if !self.is_flashed()? {
            [CONFIG, IMAGE].into_iter().try_for_each(|name| self.back_up(name))?;
        }
        self.keep_edits()?;
        let settings = format!("{}\nkernel={IMAGE}\n", pi.config.join("\n"));
        let config = format!(
            "{HEADING} `barebench flash --sd FOLDER --restore` undoes it. {}\n{settings}",
            stamp(&settings)
        );
        self.write(&[(self.path(CONFIG), config.as_bytes()), (self.path(IMAGE), image)])?;
        let overlays =
            pi.config.iter().filter_map(|line| line.strip_prefix("dtoverlay=")?.split(',').next());
        for overlay in overlays
            .map(|name| format!("overlays/{name}.dtbo"))
            .filter(|name| !self.path(name).exists())
        {
            log::warn!("{} lacks {overlay}, so the Pi will boot without it", self.folder.display());
        }
        Ok(())
    }

    pub fn restore(&self) -> Result<()> {
        if !self.is_flashed()? {
            return Err(Error::Input(format!(
                "nothing to restore: barebench did not write {}",
                self.path(CONFIG).display()
            )));
        }
        if read(&self.backup(CONFIG))?.is_none() {
            return Err(Error::Input(format!(
                "cannot restore: the backup {} is gone, so nothing was changed; copy {CONFIG} from the system's image",
                self.backup(CONFIG).display()
            )));
        }
        self.keep_edits()?;
        for name in [IMAGE, CONFIG] {
            let (path, backup) = (self.path(name), self.backup(name));
            let restored = match (backup.exists(), path.exists()) {
                (true, _) => fs::rename(backup, &path),
                (false, true) => fs::remove_file(&path),
                (false, false) => Ok(()),
            };
            restored.blame_input(format_args!("cannot restore {}", path.display()))?;
        }
        self.sync_folder();
        Ok(())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn backup(&self, name: &str) -> PathBuf {
        self.path(name).with_added_extension(BACKUP_SUFFIX)
    }

    fn is_flashed(&self) -> Result<bool> {
        // An editor may have put a byte-order mark before the heading.
        let config = read(&self.path(CONFIG))?.unwrap_or_default();
        Ok(encoding_rs::UTF_8.decode(&config).0.contains(HEADING))
    }

    /// Copies a `config.txt` of ours that someone has changed since, under a name that is free.
    fn keep_edits(&self) -> Result<()> {
        let config = read(&self.path(CONFIG))?.unwrap_or_default();
        let text = encoding_rs::UTF_8.decode(&config).0;
        let (heading, settings) = text.split_once('\n').unwrap_or_default();
        if !text.contains(HEADING) || heading.contains(&stamp(settings)) {
            return Ok(());
        }
        let mut names = (1..).map(|number| self.path(&format!("{CONFIG}.edited-{number}")));
        let copy =
            names.find(|path| path.symlink_metadata().is_err()).expect("numbers do not run out");
        log::warn!("{CONFIG} may have been edited, and is kept as {}", copy.display());
        self.write(&[(copy, &config)])
    }

    fn back_up(&self, name: &str) -> Result<()> {
        let (path, backup) = (self.path(name), self.backup(name));
        match (read(&path)?, read(&backup)?) {
            (Some(present), None) => self.write(&[(backup, &present)]),
            (Some(present), Some(earlier)) if present != earlier && name == CONFIG => {
                Err(Error::Input(format!(
                    "{} is in the way, and differs from {name}; keep the one that you want",
                    backup.display()
                )))
            }
            _ => Ok(()),
        }
    }

    /// Replaces no file until all are safely on the card, which may be full or be pulled out.
    fn write(&self, files: &[(PathBuf, &[u8])]) -> Result<()> {
        let draft = |path: &Path| path.with_added_extension("new-barebench");
        let write_all = || {
            for (path, bytes) in files {
                let _ = fs::remove_file(draft(path));
                let mut file = File::create_new(draft(path))?;
                file.write_all(bytes)?;
                file.sync_all()?;
            }
            files.iter().try_for_each(|(path, _)| fs::rename(draft(path), path))
        };
        let written: io::Result<()> = write_all();
        files.iter().for_each(|(path, _)| drop(fs::remove_file(draft(path))));
        self.sync_folder();
        written.blame_input(format_args!("cannot write to {}", self.folder.display()))
    }

    /// Not every system can, and unmounting does it anyway.
    fn sync_folder(&self) {
        let _ = File::open(self.folder).and_then(|folder| folder.sync_all());
    }
}

/// Changes with any line, and not with how an editor ends lines.
fn stamp(settings: &str) -> String {
    let lines = Vec::from_iter(settings.lines().map(str::trim).filter(|line| !line.is_empty()));
    format!("[{:08x}]", shared::region::CHECKSUM.checksum(lines.join("\n").as_bytes()))
}

/// `None` if there is no such file.
fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let doing = format!("cannot read {}", path.display());
    match fs::symlink_metadata(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Ok(found) if !found.is_file() => Err(Error::Input(format!("{doing}: not a plain file"))),
        _ => fs::read(path).map(Some).blame_input(doing),
    }
}
