//! Paths, properties and addresses in a device tree.

use dtoolkit::fdt::{Fdt, FdtNode};
use dtoolkit::{Node, Property};

/// A node and its ancestors, from the root down.
pub type Path<'a> = heapless::Vec<FdtNode<'a>, 12>;

pub fn is_enabled(node: FdtNode) -> bool {
    matches!(text(node, "status"), None | Some("okay" | "ok"))
}

pub fn kind_of<Kind: Copy>(node: FdtNode, kinds: &[(&str, Kind)]) -> Option<Kind> {
    node.compatible()?.find_map(|own| Some(kinds.iter().find(|(name, _)| own == *name)?.1))
}

/// A value of one cell or two.
pub fn number(node: FdtNode, property: &str) -> Option<u64> {
    let first = u64::from(cell(node, property, 0)?);
    Some(cell(node, property, 1).map_or(first, |low| first << 32 | u64::from(low)))
}

pub fn is_any(node: FdtNode, names: &[&str]) -> bool {
    node.compatible().is_some_and(|mut own| own.any(|name| names.contains(&name)))
}

pub fn text<'a>(node: FdtNode<'a>, property: &str) -> Option<&'a str> {
    node.property(property)?.value_as().ok()
}

pub fn cell(node: FdtNode, property: &str, index: usize) -> Option<u32> {
    node.property(property)?.value().as_chunks().0.get(index).copied().map(u32::from_be_bytes)
}

/// Follows a full path or an alias, either of which may end in `:options`.
pub fn resolve<'a>(tree: Fdt<'a>, name: &str) -> Option<Path<'a>> {
    let mut name = name.split(':').next()?;
    if !name.starts_with('/') {
        name = text(tree.find_node("/aliases")?, name)?;
    }
    let mut path = Path::from_iter([tree.root()]);
    for step in name.split('/').filter(|step| !step.is_empty()) {
        path.push(path.last()?.child(step)?).ok()?;
    }
    Some(path)
}

/// Visits each enabled node.
pub fn walk<'a>(
    node: FdtNode<'a>,
    path: &mut Path<'a>,
    visit: &mut impl FnMut(&Path<'a>, FdtNode<'a>),
) {
    if is_enabled(node) && path.push(node).is_ok() {
        visit(path, node);
        node.children().for_each(|child| walk(child, path, visit));
        path.pop();
    }
}

/// The physical address of a node's `index`th `reg` entry, through each bus above it.
pub fn address(path: &[FdtNode], index: usize) -> Option<u64> {
    let [_root, buses @ .., node] = path else { return None };
    let address = node.reg().ok()??.nth(index)?.address().ok()?;
    buses.iter().rev().try_fold(address, |address: u64, bus| {
        let mut ranges = bus.ranges().ok()??.peekable();
        if ranges.peek().is_none() {
            return Some(address);
        }
        ranges.find_map(|range| {
            let offset = address.checked_sub(range.child_bus_address().ok()?)?;
            let base: u64 = range.parent_bus_address().ok()?;
            base.checked_add(offset).filter(|_| range.length().is_ok_and(|end: u64| offset < end))
        })
    })
}

/// The size of a node's `index`th `reg` entry.
pub fn size(node: FdtNode, index: usize) -> Option<u64> {
    node.reg().ok()??.nth(index)?.size().ok()
}
