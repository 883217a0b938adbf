use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgGroup;
use codegen::catalog::Catalog;
use measure::model::Model;
use present::compare::models::Models;
use present::compare::reference::Reference;
use present::compare::weigh::Weights;
use present::compare::{Against, Comparison, Side, Tolerance};
use present::report::differences::{Other, Verdict};
use present::tree::Tree;
use results::store::Store;
use types::error::{Error, Result};
use types::identity::Identity;
use types::say;

use super::choices::FormatArg;
use super::forms::ChosenArg;
use super::progress::Progress;

/// List where a campaign disagrees with LLVM's model of a core, another campaign or a published table
#[derive(clap::Args)]
#[command(group(ArgGroup::new("against").required(true)))]
pub struct Command {
    /// A campaign written by `measure -o`, `run -o` or `probe -o`
    file: PathBuf,
    /// The campaign to hold it against
    #[arg(value_name = "OTHER_FILE", group = "against")]
    other: Option<PathBuf>,
    /// Replay its experiments on LLVM's model of CPU; `auto` ranks the models and takes the best
    #[arg(long, value_name = "CPU", group = "against")]
    llvm: Option<String>,
    /// Hold it against a table of results from silicon: WINIC's YAML or insn_bench_aarch64's Markdown
    #[arg(long, value_name = "PATH", group = "against")]
    reference: Option<PathBuf>,
    /// List the rows of --reference's table that were not matched, each with the reason
    #[arg(long, requires = "reference", conflicts_with_all = ["other", "llvm"])]
    unmatched: bool,
    /// The `llvm` folder of LLVM's source, in which to find each figure of --llvm's model
    #[arg(long, value_name = "DIR", requires = "llvm", conflicts_with_all = ["other", "reference"])]
    llvm_source: Option<PathBuf>,
    /// Rank the differences by how often their forms occur in this binary or assembly
    #[arg(long, value_name = "FILE")]
    weigh: Option<PathBuf>,
    #[command(flatten)]
    form: ChosenArg,
    /// How far figures may lie apart: cycles, such as 0.5, or a percentage
    #[arg(long, default_value = "3%", allow_hyphen_values = true)]
    tolerance: Tolerance,
    /// How many groups of differences a table shows
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    #[command(flatten)]
    format: FormatArg,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let store = Store::open_for_results(&self.file)?;
        let set = store.identity.isa;
        let chosen = self.form.chosen(set)?;
        let load = |store: &Store| Side::load(store, &|opcode, asm| chosen.admits(opcode, asm));
        let own = load(&store)?;
        chosen.check(own.forms().map(|(opcode, case)| (opcode, case.asm.as_str())))?;
        let weights = self.weigh.as_deref().map(|path| Weights::read(path, set)).transpose()?;
        let tree = self
            .llvm_source
            .as_deref()
            .map(|it| Tree::read(it, &Catalog::built_in(set)?))
            .transpose()?;
        let (mut model, mut ranking, mut reference) = (None, Vec::new(), None);
        let (side, table);
        let (other, mut comparison) = match (&self.other, &self.reference, self.llvm) {
            (Some(path), ..) => {
                side = load(&Store::open_for_results(path)?)?;
                let comparison = Comparison::of(&own, &side, Against::Campaign, self.tolerance);
                (Other::Timed(&side.identity), comparison)
            }
            (None, Some(path), _) => {
                table = Reference::read(path, &own)?;
                let (comparison, coverage) = table.compare(&own, self.tolerance);
                reference = Some(coverage);
                (Other::Published(&table.source), comparison)
            }
            (None, None, cpu) => {
                let mut cpu = cpu.expect("clap requires a file, --reference or --llvm");
                if cpu.eq_ignore_ascii_case("auto") {
                    say!("ranking LLVM's models");
                    ranking = Models::find(own.identity.isa)?.rank(&own, self.tolerance)?;
                    cpu = ranking[0].cpu.clone();
                }
                let timer = Model::new(&cpu, own.identity.isa)?;
                model = Some(timer.name.clone());
                let mut progress = Progress::new(own.replayable().len(), "experiments");
                side = own
                    .replay(&timer, |count| progress.advance(count))?
                    .with_findings_like(&own)?;
                let comparison = Comparison::of(&own, &side, Against::Replay, self.tolerance);
                (Other::Timed(&side.identity), comparison)
            }
        };
        let differs = !comparison.differences.is_empty();
        if comparison.compared == 0 && !(differs && comparison.overlaps) {
            let commonest = comparison.uncompared.iter().max_by_key(|(_, count)| **count);
            let cause = commonest.map_or("it holds none", |(reason, _)| reason);
            let file = self.file.display();
            return Err(Error::Input(format!("no figure of {file} can be compared: {cause}")));
        }
        comparison.add_listings(&store)?;
        weights.iter().try_for_each(|weights| comparison.weigh(&own, weights))?;
        if let Some((tree, other)) = tree.as_ref().zip(other.identity()) {
            let lacking = comparison.add_origins(&own, &tree.model(&other.cpu)?).join(", ");
            comparison
                .warnings
                .extend((!lacking.is_empty()).then(|| format!("the tree lacks {lacking}")));
        }
        let (own, tolerance) = (&own.identity, self.tolerance);
        let is_unfinished =
            [own].into_iter().chain(other.identity()).any(|side| side.unfinished.is_some());
        let unfinished = is_unfinished.then(|| {
            "an unfinished campaign cannot pass, for what it lacks might differ".to_owned()
        });
        let unlike = match other {
            Other::Timed(other) => warnings(own, other),
            Other::Published(source) => source.warnings(own),
        };
        let warnings =
            unfinished.into_iter().chain(unlike).chain(comparison.warnings.clone()).collect();
        Verdict { own, other, model, ranking, reference, tolerance, warnings, comparison }.print(
            self.format.format,
            self.top,
            self.unmatched,
        )?;
        Ok(ExitCode::from(u8::from(differs || is_unfinished)))
    }
}

/// What makes the two sides unlike, beside their cores.
fn warnings(own: &Identity, other: &Identity) -> Vec<String> {
    let counts_instructions = |side: &Identity| side.timing.counts_instructions() || side.emulated;
    let checks = [
        (
            counts_instructions(own) != counts_instructions(other),
            "one side counts instructions and the other cycles, so a difference says nothing of a core",
        ),
        (own.isa != other.isa, "the sides are of different instruction sets"),
        (
            own.vector_bits.zip(other.vector_bits).is_some_and(|(own, other)| own != other),
            "the sides have different vector lengths",
        ),
    ];
    checks.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.to_owned()).collect()
}
