//! Results as JUnit XML, by the schema that Jenkins checks them against, `junit-10.xsd`.

use super::Outcome;
use crate::base::printable;
use quick_xml::escape::escape;

/// The outcomes as JUnit's XML, with a suite for each file.
pub fn junit(outcomes: &[Outcome]) -> String {
    // XML has no way to hold most control characters, or these two.
    let text = |text: &str| escape(printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into_owned();
    let totals = |outcomes: &[Outcome]| {
        let failures = outcomes.iter().filter(|outcome| !outcome.errors.is_empty()).count();
        let seconds = outcomes.iter().fold(0.0, |sum, outcome| sum + outcome.seconds);
        format!(r#"tests="{}" failures="{failures}" errors="0" time="{seconds:.3}""#, outcomes.len())
    };
    let mut xml =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"hark\" {}>\n", totals(outcomes));
    for suite in outcomes.chunk_by(|a, b| a.file == b.file) {
        let file = text(&suite[0].file);
        // The schema allows this count on a suite, and not on the root.
        let skipped = suite.iter().filter(|outcome| outcome.skipped).count();
        xml += &format!("  <testsuite name=\"{file}\" {} skipped=\"{skipped}\">\n", totals(suite));
        for outcome in suite {
            xml += &format!(
                "    <testcase classname=\"{file}\" name=\"{}\" time=\"{:.3}\">",
                text(&outcome.name),
                outcome.seconds
            );
            if let Some(first) = outcome.errors.first() {
                let details: Vec<_> = outcome.to_string().lines().skip(1).map(|line| text(line.trim_start())).collect();
                xml += &format!("<failure message=\"{}\">{}</failure>", text(&first.to_string()), details.join("\n"));
            }
            xml += if outcome.skipped { "<skipped/></testcase>\n" } else { "</testcase>\n" };
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}
