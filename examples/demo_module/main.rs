//! Writes the demo's music, `content/music/cave.it`: a calm section at order 0 and a combat section at order 4.
//!
//! Run it with `cargo run --example demo_module`.

mod instruments;
mod it;
mod score;

fn main() -> std::io::Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/content/music/cave.it");
    let file = score::cave().to_bytes();
    std::fs::write(path, &file)?;
    println!("wrote {} bytes to {path}", file.len());
    Ok(())
}
