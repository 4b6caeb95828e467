//! What a game is told that was built without an optional feature.
#![cfg(not(any(feature = "tracker", feature = "watch")))]

use hark::{ErrorKind, Event, Runtime};

#[test]
fn watching_names_its_feature() {
    let error = Runtime::builder(env!("CARGO_MANIFEST_DIR")).watch().offline().err().unwrap();
    assert_eq!(error.kind, ErrorKind::MissingFeature);
    assert!(error.message.contains("feature 'watch'"), "{error}");
}

#[test]
fn a_module_names_its_feature() {
    let (send, errors) = std::sync::mpsc::channel();
    let builder = Runtime::builder(env!("CARGO_MANIFEST_DIR")).messages(move |record| {
        if let Event::Error(error) = record.event {
            send.send(error.to_string()).unwrap();
        }
    });
    let script = b"sound.play('music/cave.it')";
    builder.file("scripts/main.lua", &script[..]).offline().unwrap().render(&mut [0.0; 48_000]);
    let error = errors.try_recv().unwrap();
    assert!(error.contains("music/cave.it") && error.contains("feature 'tracker'"), "{error}");
}
