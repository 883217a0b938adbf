//! Arm's generic interrupt controller, and the interrupts that lead to it.

use dtoolkit::fdt::FdtNode;

use super::nodes::{Path, address, cell, is_any};
use crate::platform::InterruptController;

const GIC_V2: [&str; 4] =
    ["arm,gic-400", "arm,cortex-a15-gic", "arm,cortex-a7-gic", "arm,cortex-a9-gic"];
const GIC_V3: &str = "arm,gic-v3";
const FIRST_SHARED_INTERRUPT: u32 = 32;

pub fn is_gic(node: FdtNode) -> bool {
    is_any(node, &GIC_V2) || is_any(node, &[GIC_V3])
}

pub fn controller(path: &Path) -> Option<InterruptController> {
    let (distributor, second) = (address(path, 0)?, address(path, 1)?);
    Some(if is_any(*path.last()?, &[GIC_V3]) {
        InterruptController::GicV3 { distributor, redistributors: second }
    } else {
        InterruptController::GicV2 { distributor, cpu_interface: second }
    })
}

pub fn shared_interrupt(node: FdtNode) -> Option<u32> {
    let is_shared = cell(node, "interrupts", 0)? == 0;
    cell(node, "interrupts", 1)?.checked_add(FIRST_SHARED_INTERRUPT).filter(|_| is_shared)
}
