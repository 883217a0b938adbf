//! Builds a flattened device tree.

use crate::device_tree::{MAGIC, discover};
use crate::platform::Platform;

const BEGIN_NODE: u32 = 1;
const END_NODE: u32 = 2;
const PROPERTY: u32 = 3;
const END: u32 = 9;

pub struct Node {
    name: &'static str,
    properties: Vec<(&'static str, Vec<u8>)>,
    children: Vec<Node>,
}

pub fn node(name: &'static str) -> Node {
    Node { name, properties: Vec::new(), children: Vec::new() }
}

/// Its children's addresses and sizes take one cell each.
pub fn root(compatible: &str) -> Node {
    node("").text("compatible", compatible).cells("#address-cells", &[1]).cells("#size-cells", &[1])
}

fn words(cells: &[u32]) -> Vec<u8> {
    cells.iter().flat_map(|cell| cell.to_be_bytes()).collect()
}

fn padded(bytes: &[u8]) -> Vec<u8> {
    [bytes, &[0; 3][..bytes.len().wrapping_neg() % 4]].concat()
}

impl Node {
    pub fn text(mut self, name: &'static str, text: &str) -> Node {
        self.properties.push((name, format!("{text}\0").into()));
        self
    }

    pub fn cells(mut self, name: &'static str, cells: &[u32]) -> Node {
        self.properties.push((name, words(cells)));
        self
    }

    pub fn child(mut self, child: Node) -> Node {
        self.children.push(child);
        self
    }

    pub fn discover(&self) -> Platform {
        let (mut structure, mut names) = (Vec::new(), Vec::new());
        self.flatten(&mut structure, &mut names);
        structure.extend(words(&[END]));
        let [structure_bytes, name_bytes] = [&structure, &names].map(|part| part.len() as u32);
        // The header, then an empty list of reserved memory.
        let (reserved_at, structure_at) = (40, 56);
        let names_at = structure_at + structure_bytes;
        let places = words(&[names_at + name_bytes, structure_at, names_at, reserved_at]);
        let versions_and_sizes = words(&[17, 16, 0, name_bytes, structure_bytes]);
        let blob = [&MAGIC[..], &places, &versions_and_sizes, &[0; 16], &structure, &names];
        discover(&blob.concat()).unwrap()
    }

    fn flatten(&self, structure: &mut Vec<u8>, names: &mut Vec<u8>) {
        structure.extend(words(&[BEGIN_NODE]));
        structure.extend(padded(format!("{}\0", self.name).as_bytes()));
        for (name, value) in &self.properties {
            structure.extend(words(&[PROPERTY, value.len() as u32, names.len() as u32]));
            structure.extend(padded(value));
            names.extend(name.bytes().chain([0]));
        }
        self.children.iter().for_each(|child| child.flatten(structure, names));
        structure.extend(words(&[END_NODE]));
    }
}
