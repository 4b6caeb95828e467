//! `hark check`.

use super::arguments::Common;
use super::{counted, show};
use hark::{Checked, LevelBudget, Severity, byte_size, column_width, printable};

use std::collections::BTreeMap;

/// How many of the places that a finding was met in are named.
const MAX_CONTEXTS: usize = 3;

pub fn check(common: &Common, seconds: f64, json: bool) -> anyhow::Result<()> {
    let checked = hark::check(common.builder(), seconds)?;
    let errors = checked.findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    if json {
        show(serde_json::to_string_pretty(&checked)?);
    } else {
        show_table(&checked.budgets);
        show_findings(&checked);
        show(format!("{}, {}", counted(errors, "error"), counted(checked.findings.len() - errors, "warning")));
    }
    anyhow::ensure!(errors == 0, "the check found {}", counted(errors, "error"));
    Ok(())
}

fn show_findings(checked: &Checked) {
    for finding in &checked.findings {
        let (mut lines, places) = (finding.error.lines(), &finding.found_in);
        let more = places
            .len()
            .checked_sub(MAX_CONTEXTS + 1)
            .map(|more| format!(", and {} more", more + 1))
            .unwrap_or_default();
        lines.extend(
            (!places.is_empty())
                .then(|| format!("        in {}{more}", places[..places.len().min(MAX_CONTEXTS)].join(", "))),
        );
        show(format!(
            "{}: {}",
            finding.severity,
            lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
        ));
    }
}

/// Each level has the row of the language that takes most.
fn show_table(budgets: &[LevelBudget]) {
    let mut rows = vec![
        ["platform", "language", "level", "globals", "level's", "largest hint", "budget", "left"].map(String::from),
    ];
    let mut worst = BTreeMap::<_, &LevelBudget>::new();
    for row in budgets {
        let (known, used) = (worst.entry((&row.platform, &row.level)).or_insert(row), |row: &LevelBudget| {
            row.globals + row.files + row.hint
        });
        *known = if used(row) > used(known) { row } else { known };
    }
    for LevelBudget { platform, language, level, globals, files, largest_hint, hint, budget } in worst.into_values() {
        let used = globals + files + hint;
        let left = format!("{}{}", if used > *budget { "-" } else { "" }, byte_size(budget.abs_diff(used)));
        let hint = largest_hint.as_ref().map_or("-".into(), |name| format!("{} {name}", byte_size(*hint)));
        let level = level.clone().unwrap_or("-".into());
        rows.push(
            [
                platform.clone(),
                language.clone(),
                level,
                byte_size(*globals),
                byte_size(*files),
                hint,
                byte_size(*budget),
                left,
            ]
            .map(|cell| printable(&cell)),
        );
    }
    let widths: [_; 8] = std::array::from_fn(|column| column_width(rows.iter().map(|row| &row[column])));
    for row in &rows {
        show(
            row.iter()
                .zip(widths)
                .map(|(cell, width)| format!("{cell:width$}"))
                .collect::<Vec<_>>()
                .join("  ")
                .trim_end(),
        );
    }
    show("");
}
