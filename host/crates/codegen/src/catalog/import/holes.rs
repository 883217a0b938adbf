//! Finding where each register operand shows in an instance's text, and which registers it takes.

use std::collections::BTreeMap;

use types::form::{Access, Field, Instance, Operand};

use super::choose::Choice;
use super::validator::Valid;
use crate::definition::{InstructionDef, RegisterOperand};
use crate::isa::{Isa, Mention};

/// Operands that the instance gives one register, as `eor x0, x1, x1` does, vary as one.
fn groups<'a>(
    form: &'a InstructionDef,
    choice: &Choice,
    isa: &dyn Isa,
) -> Vec<Vec<&'a RegisterOperand>> {
    let mut groups: Vec<Vec<&RegisterOperand>> = Vec::new();
    for operand in &form.registers {
        let key = |operand: &RegisterOperand| {
            (
                isa.register_class(&operand.class).file,
                operand.field.width(),
                operand.field.extract(choice.word),
            )
        };
        let is_same = |other: &RegisterOperand| {
            other.name == operand.name || (choice.name.is_some() && key(other) == key(operand))
        };
        match groups.iter_mut().find(|group| is_same(group[0])) {
            Some(group) => group.push(operand),
            None => groups.push(vec![operand]),
        }
    }
    groups
}

/// The instance's encoding with each value of one group's field in turn.
fn sweep(group: &[&RegisterOperand], word: u32) -> impl Iterator<Item = u32> {
    (0..1 << group[0].field.width()).map(move |value| {
        group.iter().fold(word, |word, operand| operand.field.insert(word, value))
    })
}

pub fn neighbours(form: &InstructionDef, choice: &Choice, isa: &dyn Isa) -> Vec<u32> {
    groups(form, choice, isa).iter().flat_map(|group| sweep(group, choice.word)).collect()
}

/// `text` without its register numbers.
fn shape(text: &str, mentions: &[Mention]) -> String {
    mentions.iter().rev().fold(text.to_owned(), |mut text, mention| {
        text.replace_range(mention.digits.clone(), "");
        text
    })
}

pub(super) fn instance(
    form: &InstructionDef,
    choice: &Choice,
    valid: &Valid,
    isa: &dyn Isa,
) -> Instance {
    let mentions = isa.mentions(&choice.text);
    let own_shape = shape(&choice.text, &mentions);
    let numbers_in = |word: u32| -> Option<Vec<u8>> {
        let text = valid.get(&word)?;
        let mentions = isa.mentions(text);
        (shape(text, &mentions) == own_shape)
            .then(|| mentions.iter().map(|mention| mention.number).collect())
    };

    let mut holes = BTreeMap::new();
    let mut operands = Vec::new();
    for group in groups(form, choice, isa) {
        let (name, class) = (&group[0].name, isa.register_class(&group[0].class));
        let access = Access::of(
            group.iter().any(|o| o.access.reads()),
            group.iter().any(|o| o.access.writes()),
        );
        if group[0].field.width() == 0 {
            operands.extend(
                class
                    .only_register
                    .map(|number| Operand::implicit(name, class.file, number, access)),
            );
            continue;
        }
        let swept: Vec<_> = sweep(&group, choice.word).map(numbers_in).collect();
        let moves = |index: &usize| {
            swept.iter().flatten().any(|numbers| numbers[*index] != mentions[*index].number)
        };
        let own: Vec<usize> = (0..mentions.len()).filter(moves).collect();
        // With no number in the text, the instance fixes the register, as `mov` does `orr`'s to zero.
        let Some(&first) = own.first() else { continue };
        let offset = |numbers: &[u8], index: usize| numbers[index].checked_sub(numbers[first]);
        let numbers: Vec<_> = mentions.iter().map(|mention| mention.number).collect();
        let mut tuple: Vec<u8> = (1..class.length).collect();
        for &index in &own {
            let offset = offset(&numbers, index).unwrap_or_default();
            holes.insert(
                index,
                if offset == 0 { format!("<{name}>") } else { format!("<{name}+{offset}>") },
            );
            tuple.extend(if mentions[index].ends_range {
                1..=offset
            } else {
                offset.max(1)..=offset
            });
        }
        tuple.dedup();
        let width = mentions[first].width;
        let wide = [0].iter().chain(&tuple).flat_map(|offset| offset * width..(offset + 1) * width);
        let tuple = wide.skip(1).collect();
        // A tuple that wraps round to register 0 does not fit the holes.
        let fits = |other: &Vec<u8>| {
            own.iter().all(|&index| offset(other, index) == offset(&numbers, index))
        };
        operands.push(Operand {
            name: name.clone(),
            file: class.file,
            access,
            fields: group.iter().map(|operand| operand.field).collect(),
            registers: swept
                .into_iter()
                .map(|numbers| Some(numbers.filter(fits)?[first] * width))
                .collect(),
            tuple,
            width,
        });
    }
    operands.extend(
        form.implicit.iter().filter_map(|(name, &access)| isa.implicit_operand(name, access)),
    );

    let mut text = choice.text.clone();
    for (&index, hole) in holes.iter().rev() {
        text.replace_range(mentions[index].digits.clone(), hole);
    }
    let fields = operands.iter().flat_map(|operand| &operand.fields);
    let word = fields.fold(choice.word, |word, &Field(mask)| word & !mask);
    let name = choice.name.clone().or(form.variant.map(str::to_owned));
    Instance { name, text, word, operands, privileged: choice.privileged }
}
