//! Which UART the bootloader was talking on.

use dtoolkit::Node;
use dtoolkit::fdt::{Fdt, FdtNode};

use super::nodes::{Path, address, cell, is_any, is_enabled, kind_of, resolve, text};
use crate::platform::{Console, UartKind};

const UARTS: [(&str, UartKind); 16] = [
    ("arm,pl011", UartKind::Pl011),
    ("arm,pl011-axi", UartKind::Pl011),
    ("arm,sbsa-uart", UartKind::Sbsa),
    ("ns16550", UartKind::Ns16550),
    ("ns16550a", UartKind::Ns16550),
    ("snps,dw-apb-uart", UartKind::Ns16550),
    ("brcm,bcm2835-aux-uart", UartKind::MiniUart),
    ("cdns,uart-r1p8", UartKind::Cadence),
    ("cdns,uart-r1p12", UartKind::Cadence),
    ("xlnx,xuartps", UartKind::Cadence),
    ("amlogic,meson-gx-uart", UartKind::Meson),
    ("amlogic,meson-s4-uart", UartKind::Meson),
    ("fsl,imx6q-uart", UartKind::Imx),
    ("fsl,imx21-uart", UartKind::Imx),
    ("fsl,imx7ulp-lpuart", UartKind::Lpuart),
    ("fsl,imx8qxp-lpuart", UartKind::Lpuart),
];
/// Linux's names for early consoles. A 16550's width follows its name.
const EARLY_CONSOLES: [(&str, UartKind); 8] = [
    ("uart", UartKind::Ns16550),
    ("uart8250", UartKind::Ns16550),
    ("ns16550", UartKind::Ns16550),
    ("ns16550a", UartKind::Ns16550),
    ("pl011", UartKind::Pl011),
    ("cdns", UartKind::Cadence),
    ("meson", UartKind::Meson),
    ("ec_imx6q", UartKind::Imx),
];
const RASPBERRY_PIS: [&str; 3] = ["brcm,bcm2837", "brcm,bcm2711", "brcm,bcm2712"];

pub fn is_uart(node: FdtNode) -> bool {
    kind_of(node, &UARTS).is_some()
}

/// The console, with its node unless only the kernel's command line names it.
pub fn choose<'a>(
    tree: Fdt<'a>,
    first_uart: Option<Path<'a>>,
) -> Option<(Console, Option<FdtNode<'a>>)> {
    let chosen = |property| tree.find_node("/chosen").and_then(|node| text(node, property));
    let of_node = |path: Path<'a>| Some((console(&path)?, path.last().copied()));
    let stdout = chosen("stdout-path").or_else(|| chosen("linux,stdout-path"));
    let named = || stdout.and_then(|name| resolve(tree, name));
    // Which alias means a Pi's header differs between its maker's trees and Linux's, and some Pi
    // 400 trees choose the other: Bluetooth's UART, or the idle one once Bluetooth is off.
    if is_any(tree.root(), &RASPBERRY_PIS) {
        let uarts = [named(), resolve(tree, "serial0"), resolve(tree, "serial1")];
        if let Some(header) = uarts.into_iter().flatten().find(is_free) {
            return of_node(header);
        }
    }
    let early = || Some((early_console(chosen("bootargs")?)?, None));
    if stdout.is_some() {
        return named().and_then(of_node).or_else(early);
    }
    let likeliest = || debugger_uart(tree).or_else(|| resolve(tree, "serial0")).or(first_uart);
    early().or_else(|| of_node(likeliest()?))
}

fn is_free(uart: &Path) -> bool {
    let is_radio = |child: FdtNode| child.name().starts_with("bluetooth") && is_enabled(child);
    uart.last().is_some_and(|&uart| is_enabled(uart) && !uart.children().any(is_radio))
}

/// Rockchip's own trees give the console to a debugger, and disable its node. This outlasts their
/// `earlycon=`, which U-Boot may replace.
fn debugger_uart(tree: Fdt<'_>) -> Option<Path<'_>> {
    let debugger = tree.root().children().find(|&node| is_any(node, &["rockchip,fiq-debugger"]))?;
    let number = cell(debugger, "rockchip,serial-id", 0)?;
    resolve(tree, &heapless::format!(16; "serial{number}").ok()?)
}

/// From the likes of `earlycon=uart8250,mmio32,0xfeb50000,1500000n8`.
fn early_console(command_line: &str) -> Option<Console> {
    command_line.split_ascii_whitespace().find_map(|argument| {
        let value = argument.strip_prefix("earlycon=").or(argument.strip_prefix("console="))?;
        let mut fields = value.split(',');
        let name = fields.next()?;
        let &(_, kind) = EARLY_CONSOLES.iter().find(|(known, _)| *known == name)?;
        let (reg_shift, address) = match fields.next()? {
            "mmio" => (0, fields.next()?),
            "mmio16" => (1, fields.next()?),
            "mmio32" => (2, fields.next()?),
            address => (0, address),
        };
        let plain = Console::new(kind, u64::from_str_radix(address.strip_prefix("0x")?, 16).ok()?);
        let spaced = Console { reg_shift, reg_io_width: 1 << reg_shift, ..plain };
        Some(if kind == UartKind::Ns16550 { spaced } else { plain })
    })
}

fn console(path: &Path) -> Option<Console> {
    let node = *path.last()?;
    let small = |property| cell(node, property, 0).and_then(|value| value.try_into().ok());
    let offset = cell(node, "reg-offset", 0).unwrap_or(0);
    let plain = Console::new(kind_of(node, &UARTS)?, address(path, 0)?.checked_add(offset.into())?);
    Some(Console {
        reg_shift: small("reg-shift").unwrap_or(plain.reg_shift),
        reg_io_width: small("reg-io-width").unwrap_or(plain.reg_io_width),
        ..plain
    })
}
