use super::blob::{Node, node, root};
use crate::platform::Console;
use crate::platform::UartKind::{self, MiniUart, Ns16550, Pl011};

fn uart(name: &'static str, compatible: &str, address: u32, status: &str) -> Node {
    node(name).text("compatible", compatible).cells("reg", &[address, 0x100]).text("status", status)
}

fn word_wide(address: u64) -> Console {
    Console { reg_shift: 2, reg_io_width: 4, ..Console::new(Ns16550, address) }
}

/// As Rockchip's `rk3588-linux.dtsi` leaves it: the console is the disabled UART2.
fn vendor_rk3588(command_line: &str) -> Node {
    let designware = |name, address, status| {
        let plain = uart(name, "snps,dw-apb-uart", address, status);
        plain.cells("reg-shift", &[2]).cells("reg-io-width", &[4])
    };
    root("rockchip,rk3588")
        .child(node("aliases").text("serial0", "/uart0").text("serial2", "/uart2"))
        .child(node("chosen").text("bootargs", command_line))
        .child(designware("uart0", 0xfd89_0000, "disabled"))
        .child(designware("uart2", 0xfeb5_0000, "disabled"))
        .child(designware("uart6", 0xfeb9_0000, "okay"))
}

#[test]
fn a_vendor_rk3588_tree_gives_the_uart_of_its_early_console_or_its_debugger() {
    let early = vendor_rk3588("earlycon=uart8250,mmio32,0xfeb50000 console=ttyFIQ0 rw");
    let debugger = node("fiq-debugger").text("compatible", "rockchip,fiq-debugger");
    let rewritten = vendor_rk3588("rw").child(debugger.cells("rockchip,serial-id", &[2]));
    for tree in [early, rewritten] {
        assert_eq!(tree.discover().console, Some(word_wide(0xfeb5_0000)));
    }
}

#[test]
fn an_early_console_is_read_in_each_spelling_and_a_vague_one_is_passed_over() {
    let serial0 = word_wide(0xfd89_0000);
    for (command_line, console) in [
        ("console=tty0 console=uart,mmio32,0x1000,1500000n8", word_wide(0x1000)),
        ("earlycon=uart8250,mmio,0x1000", Console::new(Ns16550, 0x1000)),
        ("earlycon=pl011,0x107d001000,115200n8", Console::new(Pl011, 0x10_7d00_1000)),
        ("earlycon=pl011,mmio32,0x1000", Console::new(Pl011, 0x1000)),
        ("earlycon console=ttyS2,1500000", serial0),
        ("earlycon=uart8250,io,0x3f8 earlycon=uart8250,mmio32 earlycon=efifb", serial0),
    ] {
        assert_eq!(vendor_rk3588(command_line).discover().console, Some(console), "{command_line}");
    }
}

#[test]
fn the_chosen_uart_outranks_the_command_line_and_none_is_guessed_in_its_place() {
    let tree = |compatible, command_line| {
        root("acme,board")
            .child(node("chosen").text("stdout-path", "/own").text("bootargs", command_line))
            .child(uart("other", "arm,pl011", 0x1000, "okay"))
            .child(uart("own", compatible, 0x2000, "disabled"))
    };
    let chosen = tree("arm,pl011", "earlycon=pl011,0x1000").discover().console;
    assert_eq!(chosen, Some(Console::new(Pl011, 0x2000)));
    assert_eq!(tree("acme,uart", "").discover().console, None);
}

/// The UART that is found on a Pi 400 whose `serial0` and `serial1` are `aliases`.
fn on_pi_400(stdout: &str, aliases: [&str; 2], has_bluetooth: bool) -> UartKind {
    let status = if has_bluetooth { "okay" } else { "disabled" };
    let radio = |status| node("bluetooth").text("status", status);
    let tree = root("raspberrypi,400\0brcm,bcm2711")
        .child(node("aliases").text("serial0", aliases[0]).text("serial1", aliases[1]))
        .child(node("chosen").text("stdout-path", stdout))
        .child(uart("pl011", "arm,pl011", 0xfe20_1000, "okay").child(radio(status)))
        .child(uart("mini", "brcm,bcm2835-aux-uart", 0xfe21_5040, status).child(radio("disabled")));
    tree.discover().console.unwrap().kind
}

#[test]
fn a_pi_400_gives_the_uart_on_its_header_whichever_its_tree_chooses() {
    for stdout in ["serial0:115200n8", "serial1:115200n8"] {
        // Raspberry Pi's aliases, Linux's, and those that `dtoverlay=disable-bt` leaves.
        assert_eq!(on_pi_400(stdout, ["/mini", "/pl011"], true), MiniUart, "{stdout}");
        assert_eq!(on_pi_400(stdout, ["/pl011", "/mini"], true), MiniUart, "{stdout}");
        assert_eq!(on_pi_400(stdout, ["/pl011", "/mini"], false), Pl011, "{stdout}");
    }
}
