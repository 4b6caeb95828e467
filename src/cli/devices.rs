//! `hark devices`.

use super::show;
use hark::{Speakers, column_width, printable};

pub fn devices(json: bool) -> anyhow::Result<()> {
    let devices = Speakers::devices()?;
    if json {
        show(serde_json::to_string_pretty(&devices)?);
        return Ok(());
    }
    let names = Vec::from_iter(devices.iter().map(|device| printable(&device.name)));
    let width = column_width(&names);
    for (device, name) in devices.iter().zip(&names) {
        let mark = if device.is_default { '*' } else { ' ' };
        show(format!("{mark} {name:width$}  {}", printable(&device.description)));
    }
    Ok(())
}
