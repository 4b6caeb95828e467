//! Synthesises every sound of the demo into `content/`: `cargo run --example demo_content`.
//!
//! Each recipe has its own seed, so changing one sound leaves the others as they were.

mod battle;
mod cave;
mod forest;
mod instruments;
mod interface;
mod master;
mod models;
mod music;
mod output;
mod random;
mod signal;
mod spectrum;
mod steps;
mod weapons;

use hark::formats::fsb::BankCodec::{Ima, Pcm};
use master::Clip;
use output::{save_bank, save_wav};

fn main() -> anyhow::Result<()> {
    // IMA's hiss hides in noisy or low sounds. Birdsong and ringing brass would expose it, so their banks are PCM.
    save_bank("sounds/player/steps.fsb", Ima, steps::bank())?;
    save_bank("sounds/forest/forest.fsb", Pcm, forest::bank())?;
    save_bank("sounds/cave/cave.fsb", Ima, cave::bank())?;
    save_bank("sounds/weapons/pistol.fsb", Pcm, weapons::pistol())?;
    save_bank("sounds/weapons/handling.fsb", Ima, weapons::handling())?;
    save_bank("sounds/battle/guns.fsb", Ima, weapons::rifles())?;
    save_bank("sounds/battle/explosions.fsb", Ima, battle::explosions())?;
    save_bank("sounds/battle/tank.fsb", Ima, battle::tank())?;
    save_bank("music/forest.fsb", Ima, vec![("theme", music::theme()?)])?;
    save_bank("music/sting.fsb", Ima, vec![("discovery", music::discovery()?)])?;
    save_wav("sounds/ui/chime.wav", &Clip::once(interface::chime(), 24_000))?;
    for (language, phrase) in [("english", interface::ENGLISH), ("french", interface::FRENCH)] {
        let line = Clip::once(interface::robot(phrase), 16_000);
        save_wav(&format!("localization/{language}/guide/cave_ahead.wav"), &line)?;
    }
    Ok(())
}
