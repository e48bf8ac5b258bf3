//! Cargo cannot see that the embedded folder is an input, so this tells it.

fn main() {
    println!("cargo::rerun-if-changed=clients");
}
