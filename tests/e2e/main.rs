//! Tests that use barebench as its users do. They share one binary, which links faster.

mod aarch32;
mod boards;
mod campaigns;
mod compare;
mod cortex_m;
mod csky;
mod doctor;
mod exegesis;
mod export;
mod farm;
mod firmware;
mod flash;
mod html;
mod layers;
mod llvm;
mod machine;
mod manual;
mod measure;
mod pipeline;
mod pitfalls;
mod rig;
mod snippets;
mod support;
