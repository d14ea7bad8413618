//! `sim disasm` on the code objects and offload bundles that clang makes.

mod bundles;
mod damage;
mod listing;
mod occupancy;
mod tools;
