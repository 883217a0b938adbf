//! Options for boards that nobody is watching.

use std::time::Duration;

use clap::Args;
use device::flash::Recovery;

use super::choices::seconds;

#[derive(Clone, Args)]
#[command(next_help_heading = "Recovery")]
pub struct RecoveryArgs {
    /// A shell command that switches the board at $BAREBENCH_PORT off and on; or one for each --port
    #[arg(long, value_name = "COMMAND", requires = "port")]
    power_cycle: Vec<String>,
    /// How long a board may take to boot [default: 120 after a power cycle, else 15]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "port")]
    boot_timeout: Option<Duration>,
    /// What to type to stop a U-Boot that ignores Ctrl-C
    #[arg(long, value_name = "TEXT", requires = "port")]
    stop_string: Option<String>,
}

impl RecoveryArgs {
    pub fn recovery(&self) -> Recovery {
        Recovery {
            power_cycle: self.power_cycle.clone(),
            boot_timeout: self.boot_timeout,
            stop_string: self.stop_string.clone(),
        }
    }
}
