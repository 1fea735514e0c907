// Compiled-in directories are invisible to Cargo's own change tracking.
fn main() {
    println!("cargo::rerun-if-changed=migrations");
    println!("cargo::rerun-if-changed=templates");
}
