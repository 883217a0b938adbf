//! A campaign as a compiler's scheduling model, or in another tool's format.

mod decode;
pub mod exegesis;
pub mod gcc;
pub mod llvm;
pub mod osaca;
pub mod patch;
mod resources;
mod schedule;
pub mod slothy;
mod text;

use std::collections::HashMap;

use codegen::catalog::Catalog;
use codegen::isa::{self, Isa};
use results::store::Store;
use types::error::Result;
use types::identity::Identity;
use types::pipeline::{Forwarding, Front, Group, Pipeline};
use types::probe::Probes;
use types::recipe::FormRecipe;
use types::record::Record;
use types::result::{FormResult, Status};

use self::text::Text;

use crate::chosen::Chosen;

/// What the user says of the core, beside the campaign. Each is a flag of `export`.
#[derive(Debug, Default)]
pub struct Settings {
    pub name: Option<String>,
    pub cpu: Option<String>,
    pub issue_width: Option<u32>,
    pub window: Option<u32>,
    pub mispredict_penalty: Option<u32>,
    pub forms: Chosen,
}

pub struct Source {
    identity: Identity,
    pub catalog: Catalog,
    /// Those that the user chose, by opcode.
    results: Vec<FormResult>,
    /// The rest, which still say what the core is like.
    others: Vec<FormResult>,
    /// The bytes of each form's main instance, by opcode.
    encodings: HashMap<String, Vec<u8>>,
    pipeline: Option<Pipeline>,
    front: Option<Front>,
    pub probes: Probes,
    groups: Vec<Group>,
    /// The index in `groups` of each form and variant, by its label.
    places: HashMap<String, usize>,
    settings: Settings,
}

/// An export's text, and one line on what is in it.
pub struct Written {
    pub text: String,
    pub summary: String,
}

impl Source {
    pub fn read(store: &Store, catalog: Catalog, settings: Settings) -> Result<Source> {
        let (mut results, mut encodings) = (Vec::new(), HashMap::new());
        for recipe in store.all::<FormRecipe>()? {
            let recipe = recipe?;
            results.push(store.result(&recipe)?);
            let main = recipe.cases.into_iter().next();
            encodings.insert(recipe.opcode, main.map(|case| case.encoding).unwrap_or_default());
        }
        settings.forms.check(results.iter().map(|it| (&*it.opcode, &*it.figures.asm)))?;
        let (results, others) =
            results.into_iter().partition(|it| settings.forms.admits(&it.opcode, &it.figures.asm));
        let pipeline = store.pipeline()?;
        let groups: Vec<_> = pipeline
            .iter()
            .flat_map(|it| it.groups.iter().chain(&it.variant_groups))
            .cloned()
            .collect();
        let places = (groups.iter().enumerate())
            .flat_map(|(index, group)| {
                group.members.iter().chain(&group.variants).map(move |name| (name.clone(), index))
            })
            .collect();
        let (identity, front) = (store.identity.clone(), store.get(Front::KIND)?);
        Ok(Source {
            identity,
            catalog,
            results,
            others,
            encodings,
            pipeline,
            front,
            probes: store.probes()?,
            groups,
            places,
            settings,
        })
    }

    pub fn measured(&self) -> impl Iterator<Item = &FormResult> {
        self.results.iter().filter(|result| result.figures.status == Status::Ok)
    }

    /// The figures of a form, whether it was chosen or not.
    fn result(&self, opcode: &str) -> Option<&FormResult> {
        let found = [&self.results, &self.others].into_iter().find_map(|all| {
            Some(&all[all.binary_search_by_key(&opcode, |result| &result.opcode).ok()?])
        });
        found.filter(|result| result.figures.status == Status::Ok)
    }

    fn group(&self, label: &str) -> Option<&Group> {
        Some(&self.groups[*self.places.get(label)?])
    }

    /// A finding as a whole number, with where it comes from.
    fn probed(&self, name: &str) -> Option<(u32, &'static str)> {
        Some((types::result::whole(self.probes.sure(name)?), "From `probe`."))
    }

    fn isa(&self) -> &'static dyn Isa {
        isa::of(self.identity.isa)
    }

    /// The forwarding that amounts to a whole cycle, which is all that a compiler can hold.
    fn forwarding(&self) -> impl Iterator<Item = &Forwarding> {
        let all = self.pipeline.iter().flat_map(|pipeline| &pipeline.forwarding);
        all.filter(|path| path.whole_advance() != 0)
    }

    /// The default leaves the core's own name to the model that the compiler already has.
    fn name(&self) -> String {
        self.settings.name.clone().unwrap_or_else(|| format!("bb-{}", self.identity.cpu))
    }

    /// Says where the figures come from.
    fn introduce(&self, text: &mut Text, what: &str) {
        let identity = &self.identity;
        text.remark(format_args!("{}: {what}", self.name()));
        text.remark("");
        text.remark(format_args!("Core: {}", identity.headline()));
        if let Some((midr, revidr)) = identity.midr.as_ref().zip(identity.revidr.as_ref()) {
            text.remark(format_args!("MIDR {midr}, REVIDR {revidr}"));
        }
        text.remark(format_args!("Instruction set: {}", identity.isa));
        text.remark(format_args!(
            "Exported by barebench {}, from a campaign of barebench {} with {} forms.",
            env!("CARGO_PKG_VERSION"),
            identity.barebench,
            self.results.len() + self.others.len()
        ));
    }

    /// Lists the forms that have no figures, then those of `left_out`, each under its reason.
    fn list_omissions<'a>(&'a self, text: &mut Text, left_out: Vec<(String, &'a str)>) {
        let unmeasured = self.results.iter().filter_map(|result| {
            let figures = &result.figures;
            let reason = format!("{}: {}", figures.status.name(), figures.reason.as_ref()?);
            Some((reason, result.opcode.as_str()))
        });
        text.listing("Timed, but left out", left_out);
        text.listing("Not measured", unmeasured.collect());
    }
}
