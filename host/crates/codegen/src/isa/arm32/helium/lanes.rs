//! What an MVE instruction's text shows of the lanes that it touches.

use types::form::Instance;

/// Whether it is one stage of an interleaving load or store.
pub fn is_staged(instance: &Instance) -> bool {
    instance.text.contains('{')
}

pub fn moves_a_lane(instance: &Instance) -> bool {
    instance.text.contains(">[")
}
