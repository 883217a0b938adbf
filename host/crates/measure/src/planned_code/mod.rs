//! The planner's code, run on QEMU for as long as silicon would run it.

mod a64;
mod arm32;

use codegen::program::listing;
use types::trial::Trial;

fn body(trial: &Trial) -> Vec<String> {
    let listing = listing::read(&trial.listing, "a listing").unwrap().remove(0);
    listing.body.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}
