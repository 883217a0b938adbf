use super::blob::{Node, node, root};
use crate::redistributors::Range;

/// After its redistributors comes a CPU interface, as on the RK3399.
fn gic() -> Node {
    let reg = [0x1000_0000, 0x1_0000, 0x2000_0000, 0x8_0000, 0x3000_0000, 0x4_0000, 0x4000, 0x100];
    node("gic").text("compatible", "arm,gic-v3").cells("reg", &reg)
}

#[test]
fn every_range_of_redistributors_is_found_with_its_stride() {
    let ranges = |gic| root("acme,board").child(gic).discover().redistributor_ranges;
    let both = [Range::new(0x2000_0000, 0x8_0000), Range::new(0x3000_0000, 0x4_0000)];
    assert_eq!(ranges(gic())[..], both[..1]);
    let two = gic().cells("#redistributor-regions", &[2]);
    let padded = both.map(|range| Range { stride: Some(0x4_0000), ..range });
    assert_eq!(ranges(two.cells("redistributor-stride", &[0, 0x4_0000])), padded);
}

#[test]
fn the_virtual_timers_interrupt_is_found_by_its_place_or_its_name() {
    let timer =
        |cells| node("timer").text("compatible", "arm,armv8-timer").cells("interrupts", cells);
    let found = |timer, cells| {
        let gic = gic().cells("#interrupt-cells", &[cells]);
        root("acme,board").child(timer).child(gic).discover().timer_interrupt
    };
    assert_eq!(found(timer(&[1, 1, 8, 1, 2, 8, 1, 3, 8, 1, 0, 8]), 3), Some(19));
    assert_eq!(found(timer(&[1, 13, 8, 0, 1, 14, 8, 0, 1, 11, 8, 0]), 4), Some(27));
    let named =
        timer(&[1, 14, 8, 1, 11, 8, 1, 10, 8]).text("interrupt-names", "phys\0virt\0hyp-phys");
    assert_eq!(found(named, 3), Some(27));
    assert_eq!(found(timer(&[1, 13, 8, 1, 14, 8]), 3), None);
}
