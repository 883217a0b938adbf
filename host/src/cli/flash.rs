use std::path::{Path, PathBuf};

use clap::value_parser;
use device::board::LinkOptions;
use device::flash::{Card, Found, probe_rs};
use device::image;
use device::profile::{Boot, Profile};
use types::error::{Error, Result};
use types::say;

use super::progress::Progress;
use super::recovery::RecoveryArgs;

/// Get the firmware onto a board
#[derive(clap::Args)]
pub struct Command {
    /// A profile from `boards`, or the path of your own. A Cortex-M is flashed with probe-rs
    #[arg(long)]
    board: Option<String>,
    /// Write to a Raspberry Pi's boot partition, mounted here, keeping a backup
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["port", "baud"])]
    sd: Option<PathBuf>,
    /// Undo --sd
    #[arg(long, requires = "sd")]
    restore: bool,
    /// Boot it from U-Boot at this console, or replace the barebench that is running there
    #[arg(long, value_name = "DEVICE")]
    port: Vec<String>,
    /// The serial line's speed [default: the profile's, or 115200]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    baud: Option<u32>,
    #[command(flatten)]
    recovery: RecoveryArgs,
}

impl Command {
    pub fn run(self) -> Result<()> {
        let profile = self.board.as_deref().map(Profile::load).transpose()?;
        match (&self.sd, profile.as_ref()) {
            (Some(folder), _) if self.restore => {
                Card::at(folder)?.restore()?;
                say!("{} is as it was", folder.display());
                Ok(())
            }
            (Some(folder), profile) => to_card(folder, profile),
            (None, Some(profile @ Profile { boot: Boot::ProbeRs, .. })) => self.by_probe(profile),
            (None, profile) if !self.port.is_empty() => self.over_links(profile),
            (None, Some(Profile { boot: Boot::Uefi | Boot::Elf { .. }, .. })) => Err(Error::Input(
                "this board boots a file of your placing: write it with `barebench image`".into(),
            )),
            (None, _) => Err(Error::Input(
                "say where: --sd FOLDER for a Raspberry Pi's card, or --port DEVICE for a console"
                    .into(),
            )),
        }
    }

    fn by_probe(&self, profile: &Profile) -> Result<()> {
        let name = &profile.name;
        if !self.port.is_empty() {
            return Err(Error::Input(format!("{name} is flashed through its probe; drop --port")));
        }
        let target =
            profile.cortex_m.as_ref().and_then(|it| Some((it, it.probe_rs_chip.as_ref()?)));
        let (microcontroller, chip) = target
            .ok_or_else(|| Error::Input(format!("{name}: [cortex_m] has no probe_rs_chip")))?;
        probe_rs::flash(chip, microcontroller.flash_address, &image::bootable(profile)?)?;
        say!("barebench is in the flash of {name}; give its serial port to --port");
        Ok(())
    }

    fn over_links(&self, profile: Option<&Profile>) -> Result<()> {
        let options = profile.map_or_else(LinkOptions::default, LinkOptions::for_profile);
        let baud = self.baud.unwrap_or(options.baud);
        for starter in self.recovery.recovery().starters(&self.port, baud, profile)? {
            let port = &starter.port;
            let mut bar = None;
            let mut progress = |bytes| {
                bar.get_or_insert_with(|| Progress::new(starter.image.len(), "bytes"))
                    .advance(bytes);
            };
            let (mut link, found) = starter.start_by_hand(&mut progress)?;
            let how = match found {
                Found::UBoot => "booted from U-Boot",
                Found::Barebench => {
                    starter.replace(&mut link, &mut progress)?;
                    "replaced itself"
                }
            };
            drop(bar);
            let build = hex::encode(image::build_id());
            say!("{}: barebench {how}, and runs build {build} until the next reset", port.name);
        }
        Ok(())
    }
}

fn to_card(folder: &Path, profile: Option<&Profile>) -> Result<()> {
    let card = Card::at(folder)?;
    let Some((profile, pi)) = profile.and_then(|it| Some((it, it.raspberry_pi.as_ref()?))) else {
        return Err(Error::Input(
            "--sd needs --board raspberry-pi-3, -4 or -5, or a profile with a [raspberry_pi] table"
                .to_owned(),
        ));
    };
    card.flash(&image::bootable(profile)?, pi)?;
    say!("barebench is in {}; unmount the card and boot the Pi from it", folder.display());
    Ok(())
}
