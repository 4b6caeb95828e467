//! `hark test --junit`, against the rules of Jenkins's schema, `junit-10.xsd`.

use crate::project::*;
use hark::formats::xml::Element;

#[track_caller]
fn assert_follows_schema(element: &Element) {
    let (required, optional, children) = match &*element.name {
        "testsuites" => ("", "name time tests failures errors", "testsuite"),
        "testsuite" => ("name tests failures errors", "time skipped timestamp hostname file", "testcase"),
        "testcase" => ("name", "time classname group", "skipped error failure system-out system-err"),
        "failure" | "error" | "skipped" => ("", "type message", ""),
        other => panic!("<{other}> is unknown"),
    };
    let has = |words: &str, word: &str| words.split(' ').any(|known| known == word);
    assert!(required.split_whitespace().all(|name| element.attribute(name).is_some()), "<{}>", element.name);
    for (name, _) in &element.attributes {
        assert!(has(required, name) || has(optional, name), "<{}> cannot have {name}", element.name);
    }
    if let Some(time) = element.attribute("time") {
        let (whole, decimals) = time.split_once('.').unwrap();
        assert!(decimals.len() <= 3 && [whole, decimals].concat().bytes().all(|byte| byte.is_ascii_digit()), "{time}");
    }
    for child in &element.children {
        assert!(has(children, &child.name), "<{}> cannot hold <{}>", element.name, child.name);
        assert_follows_schema(child);
    }
}

fn results(project: &Project, arguments: &[&str]) -> Element {
    project.hark(&[&["test", "--junit", "out.xml"], arguments].concat());
    let root = Element::read(&hark::vfs::File::at(&project.path("out.xml"))).unwrap();
    assert_eq!(root.name, "testsuites");
    assert_follows_schema(&root);
    root
}

#[test]
fn every_kind_of_result_follows_the_schema_and_text_stays_text() {
    let source = r#"
        it('passes', function() end)
        pending('waits')
        it('"/><b> & \0\u{ffff}', function()
          print('</failure>]]><b/>\27')
          error('"><b/>&amp;', 0)
        end)"#;
    let project = Project::new().file("tests/a&b.test.lua", source).file("tests/broken.test.lua", "it(");
    let root = results(&project, &[]);
    let suite = root.children.iter().max_by_key(|suite| suite.children.len()).unwrap();
    let counts = ["name", "tests", "failures", "skipped"].map(|name| suite.attribute(name).unwrap());
    assert_eq!(counts, ["tests/a&b.test.lua", "3", "1", "1"]);
    assert_eq!(["tests", "failures"].map(|name| root.attribute(name).unwrap()), ["4", "2"]);
    let failed = &suite.children[2];
    assert_eq!(failed.attribute("name"), Some("\"/><b> & \\u{0}\u{fffd}"));
    assert!(failed.children[0].attribute("message").unwrap().ends_with("\"><b/>&amp;"));

    let empty = results(&project, &["tests/a&b.test.lua", "--shard", "9/9"]);
    assert_eq!((empty.children.len(), empty.attribute("time")), (0, Some("0.000")));
}
