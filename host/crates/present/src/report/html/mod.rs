//! Campaigns as one web page that needs no network.
//!
//! The page carries its data as JSON and builds itself with DOM calls, so no text is ever markup.
//! `page/types.d.ts` has the types of that data for its scripts.

mod evidence;
mod forms;
mod packs;
mod pipeline;
mod report;

use std::path::PathBuf;

use types::error::Result;

use self::report::Report;
use super::forms::Admits;
use crate::chosen::Chosen;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPTS: [&str; 13] = [
    include_str!("page/report.js"),
    include_str!("page/elements.js"),
    include_str!("page/evidence.js"),
    include_str!("page/spelling.js"),
    include_str!("page/search.js"),
    include_str!("page/forms.js"),
    include_str!("page/form.js"),
    include_str!("page/pipeline.js"),
    include_str!("page/group.js"),
    include_str!("page/plot.js"),
    include_str!("page/snippets.js"),
    include_str!("page/probes.js"),
    include_str!("page/main.js"),
];

pub fn page(sources: &[(PathBuf, Chosen)], admits: Admits) -> Result<String> {
    let (report, packs) = Report::of(sources, admits)?;
    let json = serde_json::to_string(&report).expect("plain data");
    // The data goes in last, so that nothing in it is taken for a slot.
    Ok(TEMPLATE
        .replace("/* style */", STYLE)
        .replace("/* scripts */", &SCRIPTS.join("\n"))
        .replace("<!-- packs -->", &packs.into_html())
        .replace("/* data */", &json.replace('<', "\\u003c").replace('>', "\\u003e")))
}
