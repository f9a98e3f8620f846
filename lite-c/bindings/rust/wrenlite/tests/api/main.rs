//! The safe API, as a program uses it. One test program links faster than several.

mod asynchronous;
mod models;
mod operators;
mod pool;
mod running;
mod streams;
