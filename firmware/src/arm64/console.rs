//! The UART, and what goes over it unasked: logs and panics.

use core::cell::{Cell, RefCell};
use core::panic::PanicInfo;

use firmware::{MESSAGE_BYTES, report_panic, send_message};
use shared::frame::Kind;
use shared::platform::Console;
use shared::uart::REGISTER_BYTES;

use crate::memory::Solo;
use crate::mmu::Device;

pub type Uart = shared::uart::Uart<Device>;

static UART: Solo<Cell<Option<Uart>>> = Solo(Cell::new(None));
static LOG_MESSAGE: Solo<RefCell<heapless::Vec<u8, MESSAGE_BYTES>>> =
    Solo(RefCell::new(heapless::Vec::new()));

pub fn start(console: Console) -> Uart {
    let uart = Uart::start(console, Device::map(console.address, REGISTER_BYTES));
    UART.set(Some(uart));
    uart
}

#[defmt::global_logger]
struct Logger;

// SAFETY: nothing interrupts a message, so there is no lock to take.
unsafe impl defmt::Logger for Logger {
    fn acquire() {
        LOG_MESSAGE.borrow_mut().clear();
    }

    unsafe fn write(bytes: &[u8]) {
        // The host reports a message that was cut short.
        let _ = LOG_MESSAGE.borrow_mut().extend_from_slice(bytes);
    }

    unsafe fn flush() {}

    unsafe fn release() {
        if let Some(uart) = UART.get() {
            send_message(&uart, Kind::Log, &LOG_MESSAGE.borrow());
        }
    }
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    // Taken, so that a panic in here ends quietly.
    let Some(uart) = UART.take() else { crate::sysreg::halt() };
    report_panic(uart, info)
}
