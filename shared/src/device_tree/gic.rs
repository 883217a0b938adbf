//! Arm's generic interrupt controller, and the interrupts that lead to it.

use dtoolkit::fdt::FdtNode;
use dtoolkit::{Node, Property};

use super::nodes::{Path, address, cell, is_any, number, size};
use crate::platform::{InterruptController, PRIVATE_INTERRUPTS};
use crate::redistributors::{MOST_RANGES, Range, Ranges};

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

pub fn redistributor_ranges(path: &Path) -> Ranges {
    let Some(&gic) = path.last().filter(|&&gic| is_any(gic, &[GIC_V3])) else {
        return Ranges::new();
    };
    let count = cell(gic, "#redistributor-regions", 0).unwrap_or(1) as usize;
    let stride = number(gic, "redistributor-stride");
    let range = |at| Some(Range { stride, ..Range::new(address(path, at)?, size(gic, at)?) });
    (1..=count.min(MOST_RANGES)).filter_map(range).collect()
}

/// The virtual timer's is the third, unless the timer names its interrupts.
pub fn timer_interrupt(gic: FdtNode, timer: FdtNode) -> Option<u32> {
    let index = match timer.property("interrupt-names") {
        Some(names) => names.value().split(|&byte| byte == 0).position(|name| name == b"virt")?,
        None => 2,
    };
    let first = index * cell(gic, "#interrupt-cells", 0)? as usize;
    let is_private = cell(timer, "interrupts", first)? == 1;
    let number = cell(timer, "interrupts", first + 1)?.checked_add(PRIVATE_INTERRUPTS.start)?;
    (is_private && PRIVATE_INTERRUPTS.contains(&number)).then_some(number)
}

pub fn shared_interrupt(node: FdtNode) -> Option<u32> {
    let is_shared = cell(node, "interrupts", 0)? == 0;
    cell(node, "interrupts", 1)?.checked_add(FIRST_SHARED_INTERRUPT).filter(|_| is_shared)
}
