//! The bulk of a page's data, in small parts that it opens on demand.

use std::collections::HashMap;
use std::sync::Mutex;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use types::key::Key;

const DEFLATE_LEVEL: u8 = 6;
/// Of a part's hash, which is its name.
const NAME_BYTES: usize = 8;

/// JSON, deflated, in Base64, by name. Equal parts stand once.
#[derive(Default)]
pub struct Packs(Mutex<HashMap<String, String>>);

impl Packs {
    pub fn add(&self, value: &impl Serialize) -> String {
        let json = serde_json::to_vec(value).expect("plain data");
        let packed = BASE64_STANDARD
            .encode(miniz_oxide::deflate::compress_to_vec_zlib(&json, DEFLATE_LEVEL));
        let name = BASE64_STANDARD.encode(&Key::of(&packed).0[..NAME_BYTES]);
        self.0.lock().expect("nothing panics with it").insert(name.clone(), packed);
        name
    }

    /// Comments, which a browser reads fastest, and which Base64 cannot close.
    pub fn into_html(self) -> String {
        let mut packs = Vec::from_iter(self.0.into_inner().expect("nothing panics with it"));
        packs.sort();
        packs
            .into_iter()
            .map(|(name, packed)| format!("<i id=\"{name}\"><!--{packed}--></i>\n"))
            .collect()
    }
}
