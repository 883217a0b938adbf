//! The words that every layer of the host shares: experiments, what comes of them, and errors.

pub mod cortex_m;
pub mod description;
pub mod error;
pub mod events;
pub mod experiment;
pub mod form;
pub mod identity;
pub mod key;
pub mod lock;
pub mod outcome;
pub mod pipeline;
pub mod probe;
pub mod process;
pub mod recipe;
pub mod record;
pub mod result;
pub mod shard;
pub mod snippet;
pub mod suggest;
pub mod suspects;
pub mod text;
pub mod timing;
pub mod trial;
pub mod working;
