//! The scenarios are embedded by a macro, which hides them from Cargo.

fn main() {
    println!("cargo::rerun-if-changed=scenarios");
}
